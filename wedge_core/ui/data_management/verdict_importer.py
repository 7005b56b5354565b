"""Import a table of known outcomes as verdicts, showing which columns are read."""

from functools import partial

import pandas as pd
import streamlit as st

from wedge_core.data.account_column import find_account_column
from wedge_core.data.labels import Verdict
from wedge_core.data.tables import to_text
from wedge_core.data.value_parsers import ParseOptions
from wedge_core.data.verdict_table import VerdictColumns, VerdictTable
from wedge_core.ui.actions import render_inline_button
from wedge_core.ui.data_management.corrections import Corrections, get_corrections
from wedge_core.ui.data_management.outcome_fields import (
    remember_outcome_values,
    render_named_values,
)
from wedge_core.ui.data_management.questions import get_questions
from wedge_core.ui.data_management.source_picker import (
    SourceChoice,
    read_preview,
    render_source_picker,
)
from wedge_core.ui.data_management.task_results import run_task
from wedge_core.ui.page import PageContext
from wedge_core.ui.tables import render_table

_CONSTANT_VERDICTS: dict[str, Verdict | None] = {
    "Each row has its verdict": None,
    "All are fraud": "fraud",
    "All are good": "cleared",
}


def render_verdict_importer(context: PageContext) -> None:
    choice = render_source_picker(
        context, "Accounts known to be fraud or good", "outcomes", has_account_table=False
    )
    table_kind = st.radio("In this table", list(_CONSTANT_VERDICTS), horizontal=True)
    constant_verdict = _CONSTANT_VERDICTS[table_kind]
    st.caption(
        "It needs a column of ids. A column with the date of each verdict makes a backtest "
        "possible."
    )
    columns = None
    if choice:
        questions = get_questions(context.tab, "outcomes", choice.location)
        options = questions.get_options() | choice.format_options
        preview = read_preview(context.tab, choice, "outcomes").events
        corrections = get_corrections(context.tab, "outcomes", preview.columns)
        columns = _render_column_selectors(
            preview, context.snapshot.dataset.accounts, constant_verdict, corrections
        )
        inputs = (choice.identity, options, columns)
        questions.remove_outdated(inputs, lambda key: key not in choice.format_options)
        questions.render()
    is_ready = columns is not None and not questions.is_waiting
    is_submitted = render_inline_button("Import as verdicts", type="primary", disabled=not is_ready)
    if is_submitted and is_ready and choice and columns:
        parse_options = ParseOptions(
            options.get("decimal"), options.get("dates"), timezone=options.get("timezone")
        )
        task = partial(_import_verdicts, context, choice, columns, constant_verdict, parse_options)
        with questions.defer_question(inputs), remember_outcome_values(corrections):
            run_task(context.tab, "Importing…", task)


def _import_verdicts(
    context: PageContext,
    choice: SourceChoice,
    columns: VerdictColumns,
    constant_verdict: Verdict | None,
    parse_options: ParseOptions,
) -> str:
    rows = choice.source.read_tables().events
    account_ids = context.snapshot.dataset.accounts
    table = VerdictTable.from_table(rows, account_ids, columns, constant_verdict)
    dates = table.parse_dates(parse_options)
    message = context.project.labelling.import_verdicts(table.parse_verdicts(), dates)
    return f"{message} {table.describe_columns()}"


def _render_column_selectors(
    preview: pd.DataFrame,
    account_ids: pd.Index,
    constant_verdict: Verdict | None,
    corrections: Corrections,
) -> VerdictColumns | None:
    """Return None until every required column is chosen."""
    render_table(preview.head(3).apply(to_text))
    with st.container(horizontal=True):
        infer_id_column = partial(find_account_column, preview, account_ids, "", "")
        id_column = corrections.render_column_selector(
            "id_column", "Account id", list(preview), infer_id_column
        )
        if id_column is None:
            return None
        table = VerdictTable(preview, id_column, VerdictColumns(), constant_verdict)
        other_columns = list(preview.columns.drop(id_column))
        verdict_column: str | None = ""
        if not constant_verdict:
            verdict_column = corrections.render_column_selector(
                "verdict_column",
                "Verdict",
                other_columns,
                table.find_verdict_column,
                help="1 or yes means fraud, unless the name says otherwise, as not_fraud does.",
            )
        date_column = corrections.render_column_selector(
            "date_column", "Confirmed on", ["", *other_columns], table.find_date_column
        )
    if verdict_column is None or date_column is None:
        return None
    named_values = None
    if verdict_column:
        named_values = render_named_values(preview[verdict_column], corrections)
    return VerdictColumns(id_column, verdict_column, date_column, named_values)
