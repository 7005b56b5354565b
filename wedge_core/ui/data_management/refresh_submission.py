"""Submit a change of a dataset's tables, asking about conflicts and before anything is replaced."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from wedge_core.data.reconciliation import ConflictPolicy, EventConflictError
from wedge_core.errors import AmbiguousInputError
from wedge_core.formatting import format_count
from wedge_core.ui.actions import render_inline_button
from wedge_core.ui.data_management.field_labels import format_message
from wedge_core.ui.data_management.questions import Questions
from wedge_core.ui.data_management.task_results import run_task
from wedge_core.ui.messages import render_notice
from wedge_core.ui.page import PageContext
from wedge_core.ui.tables import render_table
from wedge_core.workspace.refresh_plan import RefreshPlan

WIDENED_FILTER_KEY = "widened_filter"
_PENDING_KEY = "pending_refresh"
_MAX_CONFLICTS_SHOWN = 100


@dataclass(frozen=True, eq=False)
class RefreshRequest:
    """What a form would submit.

    Attributes:
        inputs: The form's values. A pending confirmation expires when they change.
        questions: Receives the questions that reading the files raises.
        compute_plan: Reads the files, with the answer to their conflicts if there is one.
        is_destructive: Whether the plan must be confirmed.
        on_commit: Called once the plan is stored.
    """

    inputs: object
    questions: Questions
    compute_plan: Callable[[ConflictPolicy | None], RefreshPlan]
    is_destructive: bool = False
    on_commit: Callable[[], object] = bool


def render_refresh_submission(
    context: PageContext,
    label: str,
    request: RefreshRequest | None,
    confirmation: str = "Yes, replace them",
) -> None:
    """Render the button `label`, or what its click has asked. It is disabled without `request`.

    Args:
        confirmation: The label of the button that confirms a destructive request.
    """
    state = context.tab.dataset_state
    pending_inputs, pending = state.get(_PENDING_KEY, (None, None))
    if request is None or pending is None or pending_inputs != (label, request.inputs):
        state.pop(_PENDING_KEY, None)
        is_ready = request is not None and not request.questions.is_waiting
        if (
            render_inline_button(label, type="primary", disabled=not is_ready)
            and request
            and is_ready
        ):
            _submit_request(context, label, request, on_conflict=None)
    elif isinstance(pending, RefreshPlan):
        _render_confirmation(context, request, pending, confirmation)
    elif on_conflict := _render_conflict_question(pending):
        _submit_request(context, label, request, on_conflict)


def _submit_request(
    context: PageContext, label: str, request: RefreshRequest, on_conflict: ConflictPolicy | None
) -> None:
    """Commit the plan, or store what the user must answer first."""
    state = context.tab.dataset_state

    def plan_and_commit() -> str:
        state.pop(_PENDING_KEY, None)
        pending: RefreshPlan | EventConflictError
        try:
            pending = plan = request.compute_plan(on_conflict)
        except EventConflictError as error:
            pending = error
        except AmbiguousInputError as error:
            request.questions.add_question(error, request.inputs)
            return ""
        else:
            if not request.is_destructive:
                return _commit_plan(context, request, plan)
        state[_PENDING_KEY] = (label, request.inputs), pending
        return ""

    run_task(context.tab, "Reading…", plan_and_commit)


def _commit_plan(context: PageContext, request: RefreshRequest, plan: RefreshPlan) -> str:
    state = context.tab.dataset_state
    state.pop(_PENDING_KEY, None)
    project = context.workspace.versions.commit_refresh(plan)
    project.jobs.start_preparation()
    request.on_commit()
    if len(plan.hidden_times):
        state[WIDENED_FILTER_KEY] = project.version.number, plan.get_widened_filter()
    return "\n".join([str(plan.report), *map(format_message, plan.report.notes)])


def _render_conflict_question(error: EventConflictError) -> ConflictPolicy | None:
    row_count = format_count(len(error.new_events), "new row")
    render_notice(
        f"Nothing has been added yet, because of {row_count}. Each may be the stored event above "
        "it, or a different one. Which is it?",
        "conflicts",
    )
    sides = {"stored": error.stored_events, "new": error.new_events}
    pairs = pd.concat(
        {side: events.head(_MAX_CONFLICTS_SHOWN) for side, events in sides.items()}, names=["row"]
    )
    render_table(pairs.reset_index("row").sort_index(kind="stable"), 210)
    with st.container(horizontal=True):
        is_same_event = render_inline_button("One event: keep the new row")
        is_different_event = render_inline_button("Two events: keep both")
    if is_same_event:
        return "replace"
    return "append" if is_different_event else None


def _render_confirmation(
    context: PageContext, request: RefreshRequest, plan: RefreshPlan, confirmation: str
) -> None:
    render_notice(
        f"{plan.describe_replacement().strip()} Labels stay, and Versions can restore the "
        "present data.",
        "replace",
    )
    with st.container(horizontal=True):
        discard_plan = partial(context.tab.dataset_state.pop, _PENDING_KEY, None)
        st.button("Keep the present data", on_click=discard_plan)
        is_confirmed = render_inline_button(confirmation, type="primary")
    if is_confirmed:
        run_task(context.tab, "Saving…", partial(_commit_plan, context, request, plan))
