"""Minimal and invalid inputs to the Python ranking calls."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import wedge_core
from tests.support.samples import load_inline_study
from tests.support.short_training import SHORT_CONFIG
from wedge_core import WedgeError
from wedge_core.analysis.result import train_result
from wedge_core.data.labels import Group
from wedge_core.models.config import TrainingConfig


@pytest.mark.slow
@settings(max_examples=40)
@example(rows=[(0, 0, 0, 0)], kind="transactions", column_count=4, config=TrainingConfig())
@example(rows=[(0, 1, 0, 0)] * 5, kind="reviews", column_count=4, config=TrainingConfig())
@example(rows=[(0, 0, 1, 1), (1, 1, 1, 1)], kind="graph", column_count=2, config=TrainingConfig())
@given(
    rows=st.lists(st.tuples(*[st.integers(0, 5)] * 4), min_size=1, max_size=12),
    kind=st.sampled_from(["reviews", "transactions", "graph"]),
    column_count=st.integers(2, 4),
    config=st.just(SHORT_CONFIG),
)
def test_any_tiny_table_has_finite_scores_and_reasons(rows, kind, column_count, config):
    events = pd.DataFrame(rows, columns=["from", "to", "amount", "time"]).iloc[:, :column_count]
    study = wedge_core.load(events, kind=kind)
    account_ids = tuple(study.dataset.accounts)
    for groups in ([], [Group("one", (str(rows[0][0]),))], [Group("all", account_ids)]):
        scores = train_result(study, groups, {}, config).scores(explained=2)
        assert np.isfinite(scores["score"]).all()
        assert scores["rank"].tolist() == list(range(1, len(account_ids) + 1))


def test_tied_accounts_are_ordered_by_id():
    scores = wedge_core.rank(pd.DataFrame({"user": list("dcba"), "item": "p"}))
    assert scores["id"].tolist() == list("abcd")


def test_unknown_load_option_is_named():
    with pytest.raises(TypeError, match="'group'"):
        wedge_core.rank(pd.DataFrame({"user": ["a"], "item": ["p"]}), group=[])


def test_unknown_training_option_is_named():
    with pytest.raises(TypeError, match="'sed'"):
        load_inline_study("a,b").train([["a"]], sed=1)


def test_list_of_verdicts_is_refused():
    with pytest.raises(WedgeError, match="or a dict"):
        load_inline_study("a,b").train(verdicts=["a"])


def test_workspace_refuses_a_study_in_place_of_its_dataset(sqlite_workspace):
    with pytest.raises(WedgeError, match="takes loaded data"):
        sqlite_workspace.add("x", load_inline_study("a,b"))
