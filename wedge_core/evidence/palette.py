"""The colors of pages, charts and reports, distinguishable under color vision deficiency."""

import numpy as np

ACCENT = "#2f74d8"
OUTGOING = "#e08a1e"
ITEM = "#5aa9a0"
SHARED = "#c070e0"
MUTED = "#9aa5b3"
OTHER_CATEGORY_COLOR = "#5b6675"
VERDICT_COLORS = {"fraud": "#a01808", "cleared": "#1668b8", "unsure": "#80557a"}
CATEGORY_COLORS = (
    "#e69f00",
    "#648fff",
    "#009e73",
    "#d55e00",
    "#8a5cb8",
    "#66ccee",
    "#a01808",
    "#b8de6f",
)
_CSS_COLORS = VERDICT_COLORS | {"accent": ACCENT, "shared": SHARED}
CSS_VARIABLES = (
    ":root { " + " ".join(f"--{name}: {color};" for name, color in _CSS_COLORS.items()) + " }"
)
_RAMP_LENGTH = 24


def _interpolate_colors(stops: list[str]) -> list[str]:
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    positions = np.linspace(0, 1, _RAMP_LENGTH)
    stop_positions = np.linspace(0, 1, len(stops))
    colors = np.array([np.interp(positions, stop_positions, channel) for channel in channels]).T
    return ["#" + bytes(color).hex() for color in colors.round().astype(np.uint8)]


HEAT_RAMP = _interpolate_colors(["#a3aebc", "#d9c48f", "#f5a531", "#f07326", "#e8451c"])
DIVERGING_RAMP = _interpolate_colors(["#2f74d8", "#a9c1e0", "#d8cfc0", "#f5a531", "#dc2f1b"])


def get_ramp_indices(fractions: np.ndarray) -> np.ndarray:
    """Map `fractions` from 0 to 1 to indices of `HEAT_RAMP` or `DIVERGING_RAMP`. NaN maps to 0."""
    return (np.clip(np.nan_to_num(fractions), 0, 1) * (_RAMP_LENGTH - 1)).round().astype(np.uint8)
