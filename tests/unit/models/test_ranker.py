from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support.models import create_labels
from tests.support.short_training import SHORT_CONFIG
from wedge_core import WedgeError
from wedge_core.models import ranker as ranker_module
from wedge_core.models.ensemble.ranker import EnsembleRanker
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranker import fit_ranker


@pytest.fixture(scope="module")
def labels(payments):
    return create_labels(payments, payments.sample_groups(6))


@pytest.fixture(scope="module")
def ranking(payments, labels):
    return fit_ranker(payments.features, labels, SHORT_CONFIG).ranking


def test_ranking_records_the_device_stages_and_losses(ranking):
    assert ranking.device == "CPU"
    assert list(ranking.stage_seconds) == ["train", "score"]
    assert np.shape(ranking.losses) == (SHORT_CONFIG.ensemble.mlp.step_count, 2)


def test_ranking_holds_raw_scores(payments):
    labels = LabelSet([], fraud=np.array([0]), cleared=np.array([1]))
    ranker = fit_ranker(payments.features, labels, SHORT_CONFIG)
    assert not ranker.ranking.includes_verdicts
    assert np.array_equal(ranker.ranking.scores, ranker.predict_scores(slice(None))[0])


def test_scores_do_not_depend_on_the_order_of_groups(payments, labels, ranking):
    reversed_labels = replace(labels, suspicious=labels.suspicious[::-1])
    scores = fit_ranker(payments.features, reversed_labels, SHORT_CONFIG).ranking.scores
    assert np.array_equal(scores, ranking.scores)


def test_labels_with_equal_fingerprints_give_equal_scores(payments, labels, ranking):
    all_accounts = np.arange(len(ranking.scores))
    padded_labels = replace(labels, suspicious=[all_accounts, *labels.suspicious])
    assert padded_labels.fingerprint == labels.fingerprint
    scores = fit_ranker(payments.features, padded_labels, SHORT_CONFIG).ranking.scores
    assert np.array_equal(scores, ranking.scores)


def test_gpu_out_of_memory_falls_back_to_the_cpu(payments, labels, ranking, monkeypatch):
    train_ranker = ranker_module.train_ranker

    def train_only_on_cpu(features, labels, config, on_step):
        if config.device != "cpu":
            raise torch.OutOfMemoryError
        return train_ranker(features, labels, config, on_step)

    monkeypatch.setattr(ranker_module, "train_ranker", train_only_on_cpu)
    fallback = fit_ranker(payments.features, labels, replace(SHORT_CONFIG, device="auto")).ranking
    assert fallback.device == "CPU, because the GPU ran out of memory"
    assert np.array_equal(fallback.scores, ranking.scores)


def test_fully_cleared_group_is_refused(payments):
    account_id = payments.get_ids([0])[0]
    with pytest.raises(WedgeError, match="nothing to learn from"):
        payments.study.train([[account_id]], verdicts={account_id: "cleared"})


def test_non_finite_scores_are_refused(payments, labels, monkeypatch):
    scores = np.array([0, np.nan, 1])
    monkeypatch.setattr(EnsembleRanker, "predict_scores", lambda *_: (scores, scores))
    with pytest.raises(WedgeError, match="1 of 3 scores are not finite"):
        fit_ranker(payments.features, labels, SHORT_CONFIG)
