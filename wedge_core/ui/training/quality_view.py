"""A run's quality without truth: on held-out groups, and by the verdicts given so far."""

import pandas as pd
import streamlit as st

from wedge_core.evaluation.estimates import MIN_LABEL_COUNT, TOO_FEW_LABELS, Quality
from wedge_core.formatting import format_count
from wedge_core.review.statistics import ReviewStatistics
from wedge_core.ui.actions import render_action_button
from wedge_core.ui.messages import render_notice
from wedge_core.ui.page import PageContext
from wedge_core.ui.tables import render_table
from wedge_core.workspace.snapshot import ProjectSnapshot

_PERCENTILE_COLUMN = "stands out when hidden"


def render_quality_view(context: PageContext) -> None:
    snapshot = context.snapshot
    quality = snapshot.run.quality if snapshot.run else None
    held_out_column, precision_column = st.columns(2, border=True)
    with held_out_column:
        _render_held_out_grade(context, quality)
    with precision_column:
        _render_verdict_precision(snapshot)
    if quality and quality.estimate:
        _render_group_percentiles(snapshot, quality)


def _render_held_out_grade(context: PageContext, quality: Quality | None) -> None:
    run = context.snapshot.run
    is_testing = context.snapshot.get_active_job("quality") is not None
    if quality:
        grade = quality.grade
    elif is_testing:
        grade = "testing…"
    else:
        grade = "not tested" if run else TOO_FEW_LABELS
    st.metric("Held-out groups", grade.capitalize())
    if quality and quality.estimate:
        st.caption(
            f"Hidden from training, a suspicious group outscores {quality.estimate} of random "
            f"groups of its shape. Chance is 50%. From "
            f"{format_count(quality.estimate.count, 'group')}."
        )
    else:
        st.caption(
            "Wedge hides some groups, retrains, and sees whether they still stand out. It takes "
            f"{MIN_LABEL_COUNT} separate suspicious groups."
        )
    if run and not quality and not is_testing:
        render_action_button(
            context,
            "Test this run",
            lambda project: project.runs.start_quality_check(run.number),
            key=f"test-run-{run.number}",
        )


def _render_verdict_precision(snapshot: ProjectSnapshot) -> None:
    precision = ReviewStatistics.from_annotations(snapshot.annotations).estimate_precision()
    title = "Verdicts that were fraud"
    if precision is None:
        st.metric(title, TOO_FEW_LABELS.capitalize())
        st.caption(f"It takes {MIN_LABEL_COUNT} fraud or cleared verdicts.")
        return
    st.metric(title, f"{precision.value:.0%}")
    st.caption(
        f"Likely {precision.low:.0%} to {precision.high:.0%}, from "
        f"{format_count(precision.count, 'decision')}. It holds for accounts like those reviewed, "
        "not for all."
    )


def _render_group_percentiles(snapshot: ProjectSnapshot, quality: Quality) -> None:
    group_names = [group.name for group in snapshot.ranked.suspicious_groups]
    if quality.misfits:
        misfit_names = ", ".join(group_names[index] for index in quality.misfits)
        render_notice(
            f"The other groups do not explain: {misfit_names}. Each is a mistake, or a new kind "
            "of fraud that needs more examples.",
            "misfits",
        )
    elif quality.grade == "weak":
        render_notice(
            "These groups have too little in common to trust the ranking. Add groups that share a "
            "pattern, or remove doubtful ones.",
            "weak",
        )
    percentiles = pd.Series(quality.percentiles).round(2)
    table = pd.DataFrame({"group": group_names, _PERCENTILE_COLUMN: percentiles})
    progress_column = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1)
    render_table(
        table.sort_values(_PERCENTILE_COLUMN), column_config={_PERCENTILE_COLUMN: progress_column}
    )
