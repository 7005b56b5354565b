"""The queue's Progress panel: hit rates, and the fraud found against the accounts decided."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from wedge_core.evaluation.estimates import TOO_FEW_LABELS
from wedge_core.evidence import palette
from wedge_core.review.statistics import RECENT_DECISION_COUNT, ReviewStatistics
from wedge_core.ui.charts import build_line_chart, render_chart

_CHART_HEIGHT = 220


def render_review_progress(statistics: ReviewStatistics) -> None:
    decision_count = len(statistics.decisions)
    summary = f"**Hit rate so far:** {statistics.estimate_precision() or TOO_FEW_LABELS}"
    if decision_count > RECENT_DECISION_COUNT:
        recent_precision = statistics.estimate_precision(RECENT_DECISION_COUNT)
        summary += f" · **In the last {RECENT_DECISION_COUNT} decisions:** {recent_precision}"
    st.markdown(summary)
    st.caption(
        "When the curve flattens, more reviewing at these ranks finds little: retrain, label new "
        "groups, or stop."
    )
    if not decision_count:
        return
    left, right = st.columns(2, width=680)
    with left:
        fraud_counts = np.r_[0, statistics.count_cumulative_fraud()]
        figure = build_line_chart(np.arange(len(fraud_counts)), found=fraud_counts)
        figure.update_yaxes(rangemode="nonnegative")
        render_chart(figure, _CHART_HEIGHT, "accounts decided", "fraud found")
    with right:
        rank_bins = statistics.compute_hit_rate_by_rank()
        bars = go.Bar(
            x=rank_bins.index.astype(str),
            y=rank_bins["hit rate"],
            text=[f"{count} decided" for count in rank_bins["reviewed"]],
            marker_color=palette.ACCENT,
        )
        figure = go.Figure(bars).update_yaxes(tickformat=".0%", range=[0, 1])
        render_chart(figure, _CHART_HEIGHT, "rank when judged", "hit rate")
