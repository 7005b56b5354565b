"""The controls that choose the queue's filters and order."""

import numpy as np
import streamlit as st

from wedge_core.analysis.study import Study
from wedge_core.features.definitions import Feature
from wedge_core.review.queue import ALL_ACCOUNTS, QUEUE_STATUSES, UNGROUPED_ACCOUNTS, QueueOptions
from wedge_core.workspace.snapshot import ProjectSnapshot

_MAX_TOP_K = 2000


def render_queue_filters(snapshot: ProjectSnapshot) -> QueueOptions:
    """Render the controls, whose values survive a change of page, and return the options."""
    study = snapshot.study
    st.markdown("Top", width="content")
    top_k = st.number_input(
        "Top K",
        min_value=1,
        max_value=_MAX_TOP_K,
        value=QueueOptions.top_k,
        step=10,
        key="queue-top-k",
        label_visibility="collapsed",
        width=130,
        persist_state="session",
    )
    status = st.selectbox(
        "Status",
        QUEUE_STATUSES,
        format_func=str.capitalize,
        key="queue-status",
        label_visibility="collapsed",
        width=165,
        persist_state="session",
    )
    group_labels: dict[str | int, str] = {
        ALL_ACCOUNTS: "All accounts",
        UNGROUPED_ACCOUNTS: "Outside my groups",
        **{group.name: f"In {group.name}" for group in snapshot.groups},
    }
    group = st.selectbox(
        "Group",
        group_labels,
        format_func=group_labels.__getitem__,
        key="queue-group",
        label_visibility="collapsed",
        width=210,
        persist_state="session",
    )
    with st.popover("Filter", icon=":material/filter_list:"):
        only_new = st.checkbox(
            "Only those new in the top K since the last run you saw",
            key="queue-only-new",
            persist_state="session",
        )
        feature_range = _render_feature_filter(study)
    sort_by_money = study.event_index.exposure is not None and st.toggle(
        "Most money first", key="queue-sort-by-money", persist_state="session"
    )
    fold_rings = st.toggle("Fold into rings", key="queue-fold-rings", persist_state="session")
    return QueueOptions(top_k, status, group, feature_range, only_new, sort_by_money, fold_rings)


def _render_feature_filter(study: Study) -> tuple[str, float, float] | None:
    features = {feature.id: feature for feature in study.get_features().interpretable_features}
    feature_id = st.selectbox(
        "Feature",
        features,
        index=None,
        format_func=lambda option: features[option].name,
        key="queue-feature",
        placeholder="Any",
        persist_state="session",
    )
    if feature_id is None:
        return None
    return feature_id, *_render_range_slider(study, features[feature_id])


def _render_range_slider(study: Study, feature: Feature) -> tuple[float, float]:
    """Return raw bounds, chosen among the feature's percentiles as cards format them."""
    values = study.feature_statistics.get_raw_values(feature)
    percentiles = np.nanquantile(values, np.linspace(0, 1, 101), method="nearest")
    percentiles_by_label: dict[str, list[float]] = {}
    for percentile in percentiles.tolist():
        label = study.feature_statistics.format_value(feature, percentile)
        percentiles_by_label.setdefault(label, []).append(percentile)
    labels = list(percentiles_by_label)
    if len(labels) < 2:
        return -np.inf, np.inf
    lower_label, upper_label = st.select_slider(
        "Between",
        labels,
        value=(labels[0], labels[-1]),
        key=f"queue-range-{feature.id}",
        persist_state="session",
    )
    return min(percentiles_by_label[lower_label]), max(percentiles_by_label[upper_label])
