"""Add datasets to a workspace, and reuse their cached artifacts between tests."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

from tests.support.samples import get_small_payments


def add_project(workspace, dataset=None, name="small"):
    """Add `dataset` (default: the small payments sample) with automatic retraining off."""
    project = workspace.add(name, get_small_payments() if dataset is None else dataset)
    project.set_auto_retrain(False)
    return project


def add_prepared_project(workspace, dataset=None, name="small"):
    """Like `add_project`, but with features, detections and the default embedding computed.

    They are computed once per process for each dataset, and copied from then on.
    """
    project = add_project(workspace, dataset, name)
    directory_name = workspace.datasets.get_record(project.id).directory_name
    cache_directory = workspace.directory / "datasets" / directory_name / "cache"
    template = Path(_get_template_root().name, project.dataset.fingerprint)
    if template.exists():
        _copy_cache(template, cache_directory)
    prepare_project(project)
    if not template.exists():
        _copy_cache(cache_directory, template)
    return project


def prepare_project(project):
    """Compute the features, detections and selected embedding of `project`, and return it."""
    project.jobs.start_preparation()
    project.jobs.wait_for_jobs()
    assert project.get_job_statuses() == ()
    return project


def _copy_cache(source, destination):
    ignore_locks = shutil.ignore_patterns("*.lock")
    shutil.copytree(source, destination, ignore=ignore_locks, dirs_exist_ok=True)


@cache
def _get_template_root():
    """Return a temporary directory that is removed when the process exits."""
    return tempfile.TemporaryDirectory(prefix="wedge-test-caches-")
