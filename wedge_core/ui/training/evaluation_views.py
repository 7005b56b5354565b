"""Evaluate a ranking against known outcomes: uploaded truth, or later verdicts in a backtest."""

from functools import partial

import pandas as pd
import streamlit as st

from wedge_core.analysis.backtest import list_undated_columns
from wedge_core.analysis.leakage.columns import describe_held_out
from wedge_core.data.account_column import find_account_column
from wedge_core.data.column_names import is_outcome
from wedge_core.data.labels import parse_truth_table
from wedge_core.data.outcomes import OutcomeValues
from wedge_core.data.side_tables.outcomes import get_outcome_truth, list_outcome_tables
from wedge_core.errors import DamagedFileError, WedgeError
from wedge_core.evaluation.metrics import Evaluation
from wedge_core.formatting import format_count
from wedge_core.ui.actions import render_action_button
from wedge_core.ui.charts import build_line_chart, render_chart
from wedge_core.ui.data_management.source_picker import render_source_picker
from wedge_core.ui.messages import escape_markdown, render_error, render_notice
from wedge_core.ui.page import PageContext
from wedge_core.ui.selectors import render_column_selector
from wedge_core.ui.training.outcome_form import render_outcome_values
from wedge_core.ui.widget_keys import build_widget_key
from wedge_core.workspace.project import Project


def render_truth_view(context: PageContext) -> None:
    truth = None
    try:
        truth = context.snapshot.get_truth()
    except DamagedFileError:
        render_error("The stored truth is damaged. Add it again below.", "truth")
    if truth is not None:
        top_k = st.number_input(
            "Top K", 1, value=50, step=10, width=150, key="truth-top-k", persist_state="session"
        )
        try:
            evaluation = context.snapshot.ranked.evaluate(truth, top_k)
        except WedgeError as error:
            render_error(str(error), "truth")
        else:
            _render_evaluation(evaluation)
    with st.expander("Add truth" if truth is None else "Replace the truth", expanded=truth is None):
        st.caption(
            "Known outcomes, such as chargebacks. They are used for these figures only, never "
            "for training."
        )
        if context.has_role("analyst"):
            _render_truth_form(context)


def render_backtest_view(context: PageContext) -> None:
    st.caption(
        "Would it have worked? Wedge trains on the events and labels up to a date, and checks its "
        "ranking against the fraud confirmed after it. A label dates from when it was saved, or "
        "from the date in its imported table. What has no date is left out."
    )
    form = st.form("backtest", border=False)
    with form:
        verdicts_from, included_columns = _render_backtest_inputs(context)
    with form, st.container(horizontal=True, vertical_alignment="bottom"):
        until = st.text_input(
            "Train up to", placeholder="2025-09-30", key="backtest-until", persist_state="session"
        )
        top_k = st.number_input(
            "Top K", 1, value=50, step=10, key="backtest-top-k", persist_state="session"
        )
        is_submitted = st.form_submit_button(
            "Run the backtest", type="primary", disabled=not context.has_role("analyst")
        )
    # A result describes one version of the data, and is discarded with it.
    version_state = context.tab.version_state
    if is_submitted:
        version_state.pop("backtest_result", None)
        try:
            with st.spinner("Training on the past…"):
                version_state["backtest_result"] = context.project.backtest(
                    until, top_k, verdicts_from=verdicts_from, include_undated=included_columns
                )
        except WedgeError as error:
            version_state["backtest_result"] = str(error)
    match version_state.get("backtest_result"):
        case None:
            pass
        case str(message):
            render_error(message, "backtest")
        case result:
            sentences = [describe_held_out(*item) for item in result.held_out.items()]
            render_notice("\n".join([str(result), *sentences]), "backtest")
            _render_evaluation(result.evaluation)


def _render_backtest_inputs(context: PageContext) -> tuple[str | None, list[str]]:
    """Return the chosen side table of outcomes, and the undated columns to include."""
    dataset = context.snapshot.dataset
    verdicts_from = None
    included_columns = []
    if table_names := list_outcome_tables(dataset):
        verdicts_from = st.selectbox(
            "Verdicts",
            [*table_names, None],
            format_func=lambda name: f"The team's, and {name}" if name else "Only the team's",
            key="backtest-verdicts",
        )
    if undated_columns := list_undated_columns(dataset):
        included_columns = st.multiselect(
            "Use although undated",
            undated_columns,
            placeholder="None",
            help=(
                "These hold today's values, which may have changed because of the fraud. Choose "
                "those that never change, such as a country of birth."
            ),
            key="backtest-undated",
        )
    return verdicts_from, included_columns


def _render_truth_form(context: PageContext) -> None:
    for name in list_outcome_tables(context.snapshot.dataset):
        render_action_button(
            context,
            f"Use {escape_markdown(name)} as truth",
            partial(_save_side_truth, name),
            key=build_widget_key("save-side-truth", name),
        )
    title = "Ids with an outcome, or only the ids of the bad"
    choice = render_source_picker(context, title, "truth", has_account_table=False)
    if choice is None:
        return
    table = choice.source.read_tables().events
    account_ids = context.snapshot.dataset.accounts
    left, right = st.columns(2)
    with left:
        id_column = render_column_selector(
            "Id column", list(table), lambda: find_account_column(table, account_ids, "", "")
        )
    if id_column is None:
        return
    outcomes_first = sorted(table.columns.drop(id_column), key=lambda name: not is_outcome(name))
    outcome_column = right.selectbox("Outcome column", outcomes_first)
    values = render_outcome_values(table[outcome_column], "truth") if outcome_column else None
    render_action_button(
        context,
        "Use as truth",
        partial(_save_truth, table, id_column, outcome_column, values),
        disabled=values is not None and not (values.bad and values.good),
        # A click that arrives with another choice of columns must not save the previous one.
        key=f"save-truth-{hash((id_column, outcome_column, values))}",
    )


def _save_side_truth(name: str, project: Project) -> None:
    project.labelling.set_truth(get_outcome_truth(project.dataset, name))


def _save_truth(
    table: pd.DataFrame,
    id_column: str,
    outcome_column: str | None,
    named_values: OutcomeValues | None,
    project: Project,
) -> None:
    truth = parse_truth_table(
        table, project.dataset.accounts, outcome_column, id_column, named_values
    )
    project.labelling.set_truth(truth)


def _render_evaluation(evaluation: Evaluation) -> None:
    metrics = {
        "AUC-ROC": evaluation.auc_roc,
        "AUC-PR": evaluation.auc_pr,
        f"Precision at {evaluation.k}": evaluation.precision_at_k,
    }
    for column, (name, value) in zip(st.columns(3), metrics.items(), strict=True):
        column.metric(name, f"{value:.3f}")
    st.caption(
        f"On the {evaluation.account_count:,} accounts that were measured, outside the labels; "
        f"{format_count(evaluation.bad_count, 'is', 'are')} bad. Chance gives an AUC-ROC of 0.5 "
        f"and an AUC-PR of {evaluation.bad_count / evaluation.account_count:.3f}."
    )
    if evaluation.doubts:
        render_notice(" ".join(evaluation.doubts), "doubts")
    curves = evaluation.curves
    roc_column, precision_column = st.columns(2)
    with roc_column:
        figure = build_line_chart(curves["false_alarms"], found=curves["recall"])
        render_chart(figure, 260, "share of the good flagged", "share of the bad found")
    with precision_column:
        figure = build_line_chart(curves["recall"], precision=curves["precision"])
        render_chart(figure, 260, "share of the bad found", "precision")
