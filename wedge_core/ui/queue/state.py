"""The list that a tab is working through, which never reorders by itself."""

import uuid
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from wedge_core.analysis.result import RankingResult
from wedge_core.review.queue import QueueOptions, select_queue_rows, sort_queue_rows
from wedge_core.store.records import Run
from wedge_core.ui.context import PageContext
from wedge_core.workspace.snapshot import ProjectSnapshot

_STATE_KEY = "queue"


@dataclass(frozen=True, eq=False)
class CachedCard:
    """A card's JSON `payload`, the `revision` that it shows, and the nodes of its network."""

    revision: int
    node_indices: np.ndarray
    payload: dict[str, Any]


@dataclass(eq=False)
class QueueState:
    """One list of accounts. Its `rows` never change: other options or a newer run make a new list.

    Attributes:
        run: The run that ranked the rows, or None for the unsupervised ranking.
        result: That run's result, which stays usable if the run's files are pruned.
        baseline_run_number: The run that the rows' `new` column is measured against.
        cursor: The position of the current row.
        is_started: Whether the user has moved the cursor.
        cards: The cards near the cursor, by row position.
    """

    run: Run | None
    result: RankingResult
    options: QueueOptions
    rows: pd.DataFrame
    baseline_run_number: int | None
    cursor: int = 0
    is_started: bool = False
    list_id: str = field(init=False, default_factory=lambda: uuid.uuid4().hex)
    cards: dict[int, CachedCard] = field(init=False, default_factory=dict)

    @property
    def run_number(self) -> int | None:
        return self.run.number if self.run else None


def get_queue_state(context: PageContext, options: QueueOptions, *, is_mounted: bool) -> QueueState:
    """Return the tab's list for `options`.

    A list that is on screen or has been started keeps its run. Any other is rebuilt.

    Args:
        is_mounted: Whether the previous script run rendered the list.
    """
    state: QueueState | None = context.tab.version_state.get(_STATE_KEY)
    if state is None or not (state.is_started or is_mounted):
        return restart_queue(context, options)
    if state.options != options:
        snapshot = context.snapshot.with_result(state.result)
        if state.options.has_same_filters(options):
            state = _reorder_list(snapshot, state, options)
        else:
            state = _create_list(snapshot, state.run, options, state)
        context.tab.version_state[_STATE_KEY] = state
    return state


def restart_queue(context: PageContext, options: QueueOptions) -> QueueState:
    """Replace the tab's list with a new one from the current run."""
    version_state = context.tab.version_state
    snapshot = context.snapshot
    state = _create_list(snapshot, snapshot.run, options, version_state.get(_STATE_KEY))
    version_state[_STATE_KEY] = state
    return state


def _create_list(
    snapshot: ProjectSnapshot,
    run: Run | None,
    options: QueueOptions,
    previous_state: QueueState | None,
) -> QueueState:
    baseline_run_number = _choose_baseline_run(run, previous_state)
    baseline = snapshot.get_earlier_ranking(baseline_run_number)
    if baseline is None and options.only_new:
        baseline = snapshot.get_result(None).ranking
    rows = select_queue_rows(snapshot, options, baseline)
    return QueueState(run, snapshot.ranked, options, rows, baseline_run_number)


def _choose_baseline_run(run: Run | None, previous_state: QueueState | None) -> int | None:
    """Return the number of the run that the user saw before `run`, or else of its predecessor.

    Every verdict may start a run, so the predecessor is seldom the run that the user saw.
    """
    if previous_state is None or previous_state.run is None:
        return run.number - 1 if run and run.number > 1 else None
    if run and run.number == previous_state.run_number:
        return previous_state.baseline_run_number
    return previous_state.run_number


def _reorder_list(
    snapshot: ProjectSnapshot, state: QueueState, options: QueueOptions
) -> QueueState:
    """Keep the rows that have a verdict, or a ring would fold without its confirmed members."""
    rows = sort_queue_rows(snapshot, state.rows, options)
    is_undecided = [account_id not in snapshot.verdicts for account_id in rows["id"]]
    cursor = is_undecided.index(True) if any(is_undecided) else 0
    return replace(state, options=options, rows=rows, cursor=cursor)
