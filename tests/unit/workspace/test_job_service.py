import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from wedge_core.analysis.study import Study
from wedge_core.models.config import TrainingConfig
from wedge_core.store.run_repository import RunRepository


def give_verdict(project, index, verdict="fraud"):
    project.labelling.give_verdicts({project.dataset.accounts[index]: verdict})


@pytest.mark.slow
def test_resumed_preparation_also_trains_the_missing_run(project, barrier, monkeypatch):
    give_verdict(project, 0)
    project.set_auto_retrain(True)

    def block_until_cancelled(study, progress):
        barrier(None, None, lambda *_: progress("Blocked", 0))

    with monkeypatch.context() as patch:
        patch.setattr(Study, "get_detections", block_until_cancelled)
        project.jobs.start_preparation()
        project.jobs.cancel_jobs()
        project.jobs.wait_for_jobs()
    (status,) = project.get_job_statuses()
    assert (status.state, project.desk().run) == ("cancelled", None)
    barrier.release.set()
    project.jobs.retry_job(status.key)
    project.jobs.wait_for_jobs()
    assert (project.desk().is_prepared, project.desk().run.number) == (True, 1)


def test_successful_run_clears_only_failures_of_its_config(labeled_project, fake_ranker):
    fake_ranker.on_fit = lambda labels, config, _: {}[config.seed]
    for seed in (0, 1):
        labeled_project.runs.start_training(TrainingConfig(seed=seed))
    labeled_project.jobs.wait_for_jobs()
    fake_ranker.on_fit = None
    give_verdict(labeled_project, 50)
    labeled_project.runs.start_training()
    labeled_project.jobs.wait_for_jobs()
    (status,) = labeled_project.get_job_statuses()
    assert "KeyError: 1" in status.error


def test_unsure_verdict_during_a_run_does_not_lose_its_quality_check(prepared_project, barrier):
    prepared_project.set_auto_retrain(True)
    give_verdict(prepared_project, 0)
    assert barrier.started.wait(30)
    give_verdict(prepared_project, 1, "unsure")
    barrier.release.set()
    prepared_project.jobs.wait_for_jobs()
    (run,) = prepared_project.desk().list_runs()
    assert run.quality is not None


def test_cached_result_is_readable_while_a_run_waits_to_commit(labeled_project, monkeypatch):
    labeled_project.train()
    is_committing, may_commit = threading.Event(), threading.Event()
    add_run = RunRepository.add_run

    def add_run_after_release(*arguments):
        is_committing.set()
        may_commit.wait()
        return add_run(*arguments)

    monkeypatch.setattr(RunRepository, "add_run", add_run_after_release)
    labeled_project.runs.start_training()
    with ThreadPoolExecutor() as pool:
        try:
            assert is_committing.wait(30)
            assert pool.submit(lambda: labeled_project.desk().ranked).result(30).is_supervised
        finally:
            may_commit.set()
