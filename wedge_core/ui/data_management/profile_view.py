"""Show a dataset's profile, by which an investigator checks that an import looks right."""

from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.dataset import Dataset
from wedge_core.data.profile import compute_profile
from wedge_core.data.schema_file import format_schema
from wedge_core.evidence import palette
from wedge_core.formatting import format_count, format_event_time, format_number
from wedge_core.ui.actions import create_callback
from wedge_core.ui.charts import render_chart
from wedge_core.ui.downloads import render_download_button
from wedge_core.ui.messages import render_notice
from wedge_core.ui.navigation import switch_page
from wedge_core.ui.page import PageContext
from wedge_core.ui.tables import render_table

_MAX_GAPS_SHOWN = 3
# All tabs share the `Dataset` of a version, so each version is profiled once.
_PROFILES: WeakKeyDictionary[Dataset, dict[str, Any]] = WeakKeyDictionary()


def get_profile(dataset: Dataset) -> dict[str, Any]:
    if dataset not in _PROFILES:
        _PROFILES[dataset] = compute_profile(dataset)
    return _PROFILES[dataset]


def render_profile(context: PageContext) -> None:
    dataset = context.snapshot.dataset
    profile = get_profile(dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        _render_figures(profile)
        st.button("Open the map", type="primary", on_click=create_callback(switch_page, "map"))
    if profile["timeline"]:
        _render_timeline(profile)
        if profile["gaps"]:
            render_notice(_describe_gaps(profile), "gaps")
    _render_busiest_ids(profile, dataset)
    if profile["missing_cells"]:
        table = pd.DataFrame(profile["missing_cells"])
        _render_shares(table[["column", "table", "count", "share"]], {"count": "empty cells"})
    else:
        st.caption("No cell is empty in the columns that are used.")
    if profile["side_tables"]:
        _render_side_tables(profile["side_tables"])
    if context.has_role("analyst"):
        render_download_button(
            context,
            "Schema file",
            "schema.json",
            lambda: format_schema(_get_stored_schema(context)).encode(),
            icon=":material/download:",
        )


def _get_stored_schema(context: PageContext) -> ColumnSchema:
    """Narrowing removes columns from the schema, but does not change how a file is read."""
    return context.workspace.versions.open_unfiltered_dataset(context.project.id).schema


def _render_side_tables(summaries: dict[str, dict[str, Any]]) -> None:
    records = [
        {
            "side table": name,
            "holds": summary["purpose"],
            "rows": summary["row_count"],
            "accounts": summary["account_count"],
            "total": "; ".join(
                f"{format_number(amount)} {currency}".strip()
                for currency, amount in summary["amount_sums"].items()
            ),
            "share": summary["match_rate"],
        }
        for name, summary in summaries.items()
    ]
    _render_shares(pd.DataFrame(records), {}, "rows that match")


def _render_figures(profile: dict[str, Any]) -> None:
    figures = []
    if period := profile["period"]:
        figures.append(("Period", _format_period(period)))
    for total in profile["totals"]:
        figures.append(("Total", f"{format_number(total['amount'])} {total['currency'] or ''}"))
    figures.append(("Events", f"{profile['event_count']:,}"))
    figures.append(("Accounts", f"{profile['account_count']:,}"))
    # `st.metric` would read a currency's name as Markdown.
    with st.container(horizontal=True, gap="medium", key="profile-figures"):
        for label, value in figures:
            with st.container(width="content", gap=None):
                st.text(value.strip())
                st.caption(label)


def _render_timeline(profile: dict[str, Any]) -> None:
    timeline = profile["timeline"]
    bars = go.Bar(
        x=timeline["starts"],
        y=timeline["event_counts"],
        marker_color=palette.ACCENT,
        offset=0,
        hovertemplate="%{x}: %{y:,}<extra></extra>",
    )
    figure = go.Figure(bars)
    for gap in profile["gaps"]:
        figure.add_vrect(
            gap["start"], gap["end"], fillcolor=palette.OUTGOING, opacity=0.2, line_width=0
        )
    render_chart(figure, 170, y_title=f"events per {timeline['unit']}", key="profile-timeline")


def _describe_gaps(profile: dict[str, Any]) -> str:
    gaps = profile["gaps"][:_MAX_GAPS_SHOWN]
    unit = "day" if isinstance(gaps[0]["start"], str) else "step"
    periods = [f"{_format_period(gap)} ({format_count(gap['length'], unit)})" for gap in gaps]
    if omitted_count := profile["gap_count"] - len(gaps):
        periods.append(f"and {omitted_count:,} more")
    return f"No events, unusually for this data: {'; '.join(periods)}. Is an export missing?"


def _render_busiest_ids(profile: dict[str, Any], dataset: Dataset) -> None:
    terms = dataset.schema.terminology
    nouns = (terms.account, terms.item)
    if dataset.kind == "transactions":
        nouns = ("sender", "recipient")
    lists = filter(None, (profile["busiest_accounts"], profile["busiest_counterparties"]))
    for container, noun, records in zip(st.columns(2), nouns, lists, strict=False):
        with container:
            labels = {"id": f"busiest {noun}s", "event_count": "events"}
            _render_shares(pd.DataFrame(records), labels)


def _render_shares(
    table: pd.DataFrame, column_labels: dict[str, str], share_label: str = "share"
) -> None:
    share_column = st.column_config.ProgressColumn(
        share_label, format="percent", min_value=0, max_value=1, color=palette.ACCENT
    )
    render_table(table.rename(columns=column_labels), 178, column_config={"share": share_column})


def _format_period(period: dict[str, Any]) -> str:
    bounds = [
        format_event_time(pd.Timestamp(time).timestamp(), True)
        if isinstance(time, str)
        else format_event_time(time, False)
        for time in (period["start"], period["end"])
    ]
    return " to ".join(dict.fromkeys(bounds))
