"""Assign each account a color by score, group, verdict or feature value."""

import uuid
from dataclasses import dataclass, field

import numpy as np

from wedge_core.evidence import palette
from wedge_core.ui.map.tab_cache import get_or_compute
from wedge_core.ui.page import PageContext
from wedge_core.workspace.snapshot import ProjectSnapshot, Topic

# The options that need no feature, with their display names.
BASE_COLOR_OPTIONS = {"score": "Score", "group": "Group", "verdict": "Verdict"}

_FEATURE_PREFIX = "feature:"
_OPTION_TOPICS: dict[str, tuple[Topic, ...]] = {
    "score": ("runs", "groups", "verdicts"),
    "group": ("groups",),
    "verdict": ("verdicts",),
}
# Standardized feature values beyond this magnitude get the color at the end of the ramp.
_MAX_STANDARD_SCORE = 2.3


@dataclass(frozen=True, eq=False)
class Coloring:
    """The colors of all accounts, with their legend.

    Attributes:
        color_indices: Each account's index into `colors`. Higher indices are drawn on top, and 0
            is for unmarked accounts.
        legend_entries: (color index, label) pairs.
        ramp_labels: The labels at both ends of `colors[1:]`, if those form a continuous scale.
        hover_values: Each account's value, which a tooltip shows as `hover_title` in `hover_unit`.
        token: Identifies this object, so that the browser is sent it once.
    """

    color_indices: np.ndarray
    colors: list[str]
    legend_entries: list[tuple[int, str]] = field(default_factory=list)
    ramp_labels: tuple[str, str] | None = None
    hover_values: np.ndarray | None = None
    hover_title: str = ""
    hover_unit: str = "number"
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


def list_color_options(snapshot: ProjectSnapshot) -> dict[str, str]:
    """Return the display name of each `option` that `get_coloring` accepts."""
    features = snapshot.study.get_features().interpretable_features
    return BASE_COLOR_OPTIONS | {
        f"{_FEATURE_PREFIX}{feature.id}": f"Feature: {feature.name}" for feature in features
    }


def get_coloring(context: PageContext, option: str) -> Coloring:
    """Return the same object until `option` or the data that it depends on changes."""
    snapshot = context.snapshot
    tokens = [snapshot.change_tokens[topic] for topic in _OPTION_TOPICS.get(option, ())]
    return get_or_compute(
        context, "coloring", (option, tokens), lambda: build_coloring(snapshot, option)
    )


def build_coloring(snapshot: ProjectSnapshot, option: str) -> Coloring:
    match option:
        case "score":
            return _build_score_coloring(snapshot)
        case "group":
            return _build_group_coloring(snapshot)
        case "verdict":
            return _build_verdict_coloring(snapshot)
    return _build_feature_coloring(snapshot, option.removeprefix(_FEATURE_PREFIX))


def build_category_coloring(
    account_count: int,
    categories: list[tuple[str, np.ndarray]],
    unmarked_label: str,
    overflow_label: str = "",
) -> Coloring:
    """Color the (label, account indices) `categories`. Those beyond the palette share a color."""
    color_count = len(palette.CATEGORY_COLORS)
    color_indices = np.zeros(account_count, np.uint8)
    legend_entries = [(0, unmarked_label)]
    if overflow := categories[color_count:]:
        legend_entries.append((1, overflow_label))
        for _, account_indices in overflow:
            color_indices[account_indices] = 1
    for color_index, (label, account_indices) in enumerate(categories[:color_count], start=2):
        color_indices[account_indices] = color_index
        legend_entries.append((color_index, label))
    colors = [palette.MUTED, palette.OTHER_CATEGORY_COLOR, *palette.CATEGORY_COLORS]
    return Coloring(color_indices, colors, legend_entries)


def _build_score_coloring(snapshot: ProjectSnapshot) -> Coloring:
    ranking = snapshot.ranking
    high_label = "ranks high" if snapshot.ranked.is_supervised else "ranks high (unsupervised)"
    return Coloring(
        1 + palette.get_ramp_indices(ranking.color_intensity),
        [palette.MUTED, *palette.HEAT_RAMP],
        ramp_labels=("low", high_label),
        hover_values=ranking.ranks,
        hover_title="rank",
    )


def _build_group_coloring(snapshot: ProjectSnapshot) -> Coloring:
    categories = [
        (f"{group.name} (looks fine)" if group.label == "fine" else group.name, members)
        for group, members in zip(snapshot.groups, snapshot.group_members, strict=True)
    ]
    account_count = len(snapshot.dataset.accounts)
    return build_category_coloring(account_count, categories[::-1], "in no group", "older groups")


def _build_verdict_coloring(snapshot: ProjectSnapshot) -> Coloring:
    draw_order = list(palette.VERDICT_COLORS)[::-1]
    account_indices = snapshot.dataset.require_account_indices(snapshot.verdicts, "A verdict")
    color_indices = np.zeros(len(snapshot.dataset.accounts), np.uint8)
    color_indices[account_indices] = [
        1 + draw_order.index(verdict) for verdict in snapshot.verdicts.values()
    ]
    return Coloring(
        color_indices,
        [palette.MUTED, *(palette.VERDICT_COLORS[verdict] for verdict in draw_order)],
        list(enumerate(["no verdict", *draw_order])),
    )


def _build_feature_coloring(snapshot: ProjectSnapshot, feature_id: str) -> Coloring:
    feature_set = snapshot.study.get_features()
    statistics = snapshot.study.feature_statistics
    column_index = [feature.id for feature in feature_set.features].index(feature_id)
    feature = feature_set.features[column_index]
    values = statistics.get_raw_values(feature)
    scores = feature_set.matrix.get_column(column_index)
    low = max(scores.min(), -_MAX_STANDARD_SCORE)
    high = min(scores.max(), _MAX_STANDARD_SCORE)
    color_indices = 1 + palette.get_ramp_indices((scores - low) / max(high - low, 1e-9))
    color_indices[np.isnan(values)] = 0
    hover_units = {"share": "share"}
    if statistics.has_dates:
        hover_units |= {"moment": "date", "duration": "days"}
    return Coloring(
        color_indices,
        [palette.MUTED, *palette.DIVERGING_RAMP],
        legend_entries=[] if color_indices.all() else [(0, "no value")],
        ramp_labels=(
            statistics.format_value(feature, np.nanmin(values)),
            statistics.format_value(feature, np.nanmax(values)),
        ),
        hover_values=values,
        hover_title=feature.name,
        hover_unit=hover_units.get(feature.unit, "number"),
    )
