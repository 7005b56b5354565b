import numpy as np
import pandas as pd
import pytest

import wedge_core
from tests.unit.analysis.leakage.ledger import (
    BAD_IDS,
    IDS,
    IS_BAD,
    VERDICTS,
    build_accounts,
    build_dated_verdicts,
    build_events,
    build_status,
)
from wedge_core.analysis.leakage.columns import LeakageWarning
from wedge_core.errors import WedgeError

pytestmark = pytest.mark.usefixtures("fake_ranker")
UNTIL = "2025-07-15"
# Chance is 20 of 380.
MAX_CHANCE_AUC_PR = 0.15


@pytest.fixture(scope="module")
def study():
    closing_dates = build_dated_verdicts().set_index("id")["confirmed on"].reindex(IDS)
    return wedge_core.load(
        build_events(),
        build_accounts(status=build_status(), ended=closing_dates.to_numpy()),
        use={"status": "category", "ended": "date"},
        side_tables={
            "kyc": pd.DataFrame({"account": IDS, "x1": 1 * IS_BAD}),
            "losses": build_dated_verdicts(),
        },
        side_schema={"losses.purpose": "outcomes"},
    )


@pytest.fixture
def default_result(study):
    with pytest.warns(LeakageWarning, match="'ended'"):
        return study.backtest(UNTIL, "losses")


def test_undated_columns_are_left_out_and_listed(default_result):
    assert default_result.undated == ["age", "status", "kyc"]
    assert "no date: 'age', 'status', 'kyc'." in str(default_result)
    assert default_result.evaluation.auc_pr < MAX_CHANCE_AUC_PR
    assert (default_result.verdict_count, default_result.evaluation.bad_count) == (20, 20)


def test_included_columns_are_still_tested(study):
    with pytest.warns(LeakageWarning):
        result = study.backtest(UNTIL, "losses", include_undated=True)
    assert (result.undated, sorted(result.held_out)) == ([], ["ended", "kyc.x1", "status"])


def test_included_and_confirmed_column_is_used_with_a_doubt(study):
    result = study.backtest(
        UNTIL, "losses", include_undated="status", known_before=["status", "ended"]
    )
    assert result.undated == ["age", "kyc"]
    assert result.evaluation.auc_pr > 2 * MAX_CHANCE_AUC_PR
    assert list(result.evaluation.leaks) == ["status"]


def test_unknown_undated_column_is_an_error(study):
    with pytest.raises(WedgeError, match="no undated column 'ended'"):
        study.backtest(UNTIL, "losses", include_undated=["ended"])


def test_event_column_that_marks_the_known_frauds_after_the_cutoff_is_held_out():
    events = build_events()
    is_reversed = events["from"].isin(BAD_IDS)
    is_reversed &= ~events["from"].isin(VERDICTS) | (events["time"] > "2025-08-01")
    events["state"] = np.where(is_reversed, "reversed", "settled")
    study = wedge_core.load(events, use={"state": "category"})
    with pytest.warns(LeakageWarning, match="state = reversed"):
        result = study.backtest(UNTIL, build_dated_verdicts())
    assert result.evaluation.auc_pr < MAX_CHANCE_AUC_PR
