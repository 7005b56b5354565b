import pickle

import numpy as np
import pandas as pd
import pytest

import wedge_core
from tests.unit.analysis.leakage.ledger import (
    IDS,
    IS_BAD,
    VERDICTS,
    build_accounts,
    build_events,
    build_status,
)
from wedge_core.analysis.leakage.columns import LeakageWarning
from wedge_core.errors import WedgeError

COLUMNS = ("fee", "kyc.risk", "state", "status", "x1")


def load_study(is_marked):
    events = build_events()
    is_marked_event = events["from"].isin(IDS[is_marked])
    events = events.assign(state=build_status(is_marked_event), fee=15.0 * is_marked_event)
    events["device"] = [
        f"d-{number}" for number in np.random.default_rng(0).integers(900, size=len(events))
    ]
    kyc = pd.DataFrame({"account": IDS, "risk": 1 * is_marked, "height": np.arange(len(IDS)) % 47})
    accounts = build_accounts(status=build_status(is_marked), x1=1 * is_marked)
    use = {"state": "category", "status": "category", "fee": "number"}
    return wedge_core.load(events, accounts, use=use, side_tables={"kyc": kyc})


@pytest.fixture(scope="module")
def study():
    return load_study(IS_BAD)


@pytest.fixture
def result(study, fake_ranker):
    with pytest.warns(LeakageWarning, match="20 of 20 confirmed frauds"):
        return study.train(verdicts=VERDICTS)


def test_masked_features_do_not_depend_on_the_held_out_cells(study):
    first, second = (
        each.get_masked_statistics(COLUMNS).feature_set
        for each in (study, load_study(np.roll(IS_BAD, 1)))
    )
    assert first.features == second.features
    np.testing.assert_array_equal(first.matrix[:], second.matrix[:])


@pytest.mark.parametrize("column", ["age", "device", "height", "amount"])
def test_other_column_keeps_its_features(study, column):
    features = study.get_masked_statistics(COLUMNS).feature_set.features
    assert column in {dict(feature.arguments).get("column") for feature in features}


def test_masked_matrix_is_the_same_on_a_worker(study):
    matrix = study.get_masked_statistics(COLUMNS).feature_set.matrix
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(matrix))[:5], matrix[:5])


def test_run_lists_the_held_out_columns(result):
    assert tuple(result.held_out) == COLUMNS


def test_reasons_do_not_mention_a_held_out_column(result):
    reasons = " ".join(result.scores(explained=10)["reasons"]).lower()
    assert not any(word in reasons for word in ("status", "suspended", "x1", "fee", "risk"))


def test_known_before_restores_a_column(study, fake_ranker):
    result = study.train(verdicts=VERDICTS, known_before=[name.upper() for name in COLUMNS])
    assert result.held_out == {}
    assert "fee" in " ".join(result.scores(explained=10)["reasons"])


def test_known_before_rejects_an_unknown_column(study):
    with pytest.raises(WedgeError, match=r"'nope'.*'status'"):
        study.train(verdicts=VERDICTS, known_before="nope")


def test_evaluation_doubts_only_the_columns_that_the_run_reads(study, result):
    truth = pd.Series(IS_BAD, IDS)
    assert result.evaluate(truth).doubts == []
    with pytest.warns(LeakageWarning):
        trusting = study.train(verdicts=VERDICTS, known_before="status")
    (doubt,) = trusting.evaluate(truth).doubts
    assert doubt.startswith("'status' alone matches the truth: 40 of 40 bad accounts and none")
