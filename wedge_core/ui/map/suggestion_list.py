"""The side panel while nothing is selected: suggested groups, strongest first."""

import streamlit as st

from wedge_core.analysis.active_learning import ACTIVE_LEARNING_DETECTOR
from wedge_core.detectors.results import Suggestion
from wedge_core.embeddings.config import DETECTOR_DISPLAY_NAMES
from wedge_core.review.selection import Selection
from wedge_core.review.suggestions import list_open_suggestions
from wedge_core.ui.actions import create_callback
from wedge_core.ui.claims import format_claim_suffix
from wedge_core.ui.map.tab_cache import get_or_compute
from wedge_core.ui.navigation import get_page
from wedge_core.ui.page import PageContext
from wedge_core.workspace.snapshot import Topic

_PAGE_SIZE = 12
_SUGGESTION_TOPICS: tuple[Topic, ...] = (
    "dataset",
    "runs",
    "groups",
    "verdicts",
    "suggestions",
    "embeddings",
)
_PATTERN_NAMES = DETECTOR_DISPLAY_NAMES | {
    "fraudar": "Dense block",
    "lockinfer": "Lockstep",
    "catchsync": "Alike partners",
    "outliers": "Outliers",
    "bursts": "Burst",
}


def render_suggestion_list(context: PageContext) -> None:
    snapshot = context.snapshot
    tokens = [snapshot.change_tokens[topic] for topic in _SUGGESTION_TOPICS]
    suggestions = get_or_compute(
        context, "suggestions", tokens, lambda: list_open_suggestions(snapshot)
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Look here first", width="stretch")
        if snapshot.ranked.is_supervised:
            st.page_link(
                get_page("queue"), label="Go to the queue", icon=":material/arrow_forward:"
            )
    if not suggestions:
        st.caption(
            "No pattern stands out from chance. Lasso a warm or outlying patch of the map, or "
            "start from the queue."
        )
        return
    st.caption(
        "Similar accounts lie close together: lasso any patch. Or start from a pattern below, "
        "which becomes a label only if you save it."
    )
    suggestions = _render_pattern_filter(suggestions)
    tab_state = context.tab.dataset_state
    visible_count = tab_state.get("visible_suggestion_count", _PAGE_SIZE)
    for suggestion in suggestions[:visible_count]:
        _render_suggestion(context, suggestion)
    if len(suggestions) > visible_count:
        st.button(
            f"More of the {len(suggestions)} suggestions",
            on_click=create_callback(
                tab_state.update, visible_suggestion_count=visible_count + _PAGE_SIZE
            ),
        )


def _render_pattern_filter(suggestions: list[Suggestion]) -> list[Suggestion]:
    """Return the `suggestions` that pass the filter."""
    detectors = list(dict.fromkeys(suggestion.detector for suggestion in suggestions))
    if len(detectors) == 1:
        return suggestions
    detector = st.pills(
        "Pattern",
        detectors,
        format_func=_get_pattern_name,
        key="pattern-filter",
        label_visibility="collapsed",
        persist_state="session",
    )
    return [suggestion for suggestion in suggestions if detector in (None, suggestion.detector)]


def _render_suggestion(context: PageContext, suggestion: Suggestion) -> None:
    key = suggestion.get_key(context.snapshot.dataset.accounts)
    pattern_name = _get_pattern_name(suggestion.detector)
    claim_suffix = format_claim_suffix(context, f"suggestion:{key}")
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        st.text(f"{pattern_name}{claim_suffix}: {suggestion.finding.evidence}", width="stretch")
        st.button(
            "Show",
            key=f"show-{suggestion.detector}-{key}",
            on_click=create_callback(_select_suggestion, context, suggestion, key),
        )


def _select_suggestion(context: PageContext, suggestion: Suggestion, key: str) -> None:
    snapshot = context.snapshot
    finding = suggestion.finding
    top_member = finding.flagged_members[snapshot.ranking.ranks[finding.flagged_members].argmin()]
    is_cluster = suggestion.detector == ACTIVE_LEARNING_DETECTOR
    pattern_name = "Look-alikes" if is_cluster else _get_pattern_name(suggestion.detector)
    name = f"{pattern_name} with {snapshot.dataset.accounts[top_member]}"
    context.tab.set_selection(Selection(finding.members, name, finding.evidence, key))


def _get_pattern_name(detector: str) -> str:
    return _PATTERN_NAMES.get(detector, detector.capitalize())
