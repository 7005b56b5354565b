"""Send the map to assets/components/map.js, and apply its lassos and clicks to the selection.

The browser caches positions and colors, so a rerun after a lasso transfers only the selection. It
reports through state values, not triggers: those survive a rerun that is interrupted or merged.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from wedge_core.errors import WedgeError
from wedge_core.evidence import palette
from wedge_core.review.map_sampling import FULL_VIEWPORT, Viewport, downsample_points
from wedge_core.review.selection import find_points_in_polygon
from wedge_core.ui.components import mount_component
from wedge_core.ui.map.coloring import Coloring
from wedge_core.ui.map.tab_cache import get_or_compute
from wedge_core.ui.page import PageContext

_COMPONENT_KEY = "map"
_STATE_NAMES = ("gestures", "viewport", "resend")
_DEFAULT_MAX_POINTS = 1_500_000
# Above this count, ids would be most of the payload, so only a click identifies an account.
_MAX_HOVER_POINTS = 250_000
_MAX_SELECTED_POINTS = 30_000
_ARRAY_DTYPES = {"colorIndices": "u1", "accountIndices": "<u4"}


@dataclass
class _CanvasState:
    """The part of one map that a tab shows, and the tokens of the arrays that it was sent."""

    viewport: Viewport = FULL_VIEWPORT
    position_token: str | None = None
    color_token: str | None = None
    resend_request: float | None = None


def render_map_canvas(
    context: PageContext, embedding_name: str, points: np.ndarray, coloring: Coloring
) -> None:
    """Apply the browser's new gestures to `context.tab.selection`, then draw `points` (n, 2)."""
    snapshot = context.snapshot
    map_id = f"{snapshot.dataset_id}/{snapshot.version.number}/{embedding_name}"
    browser_state = st.session_state.get(_COMPONENT_KEY, {})
    last_gesture_id = _apply_gestures(context, map_id, points, browser_state.get("gestures") or [])
    canvas = get_or_compute(context, "map-canvas", map_id, _CanvasState)
    _apply_data_requests(canvas, map_id, browser_state)

    selection = context.tab.selection
    stride = 1 + selection.account_count // _MAX_SELECTED_POINTS
    selected_x, selected_y = points[selection.account_indices[::stride]].T
    message = {
        "mapId": map_id,
        "lastGestureId": last_gesture_id,
        "selectionSerial": selection.serial,
        "selectedX": selected_x,
        "selectedY": selected_y,
        "accentColor": palette.ACCENT,
        "colors": coloring.colors,
        "legendEntries": coloring.legend_entries,
        "rampLabels": coloring.ramp_labels,
        "hoverTitle": coloring.hover_title,
        "hoverUnit": coloring.hover_unit,
        **_build_point_update(context, canvas, map_id, points, coloring),
    }
    # Streamlit delivers only the state values that have a callback.
    callbacks = {f"on_{name}_change": lambda: None for name in _STATE_NAMES}
    mount_component("map", key=_COMPONENT_KEY, data=_encode_message(message), **callbacks)


def _apply_gestures(
    context: PageContext, map_id: str, points: np.ndarray, gestures: list[dict[str, Any]]
) -> int:
    """Apply each of `gestures` once, in order, and return the id of the last one ever handled."""
    tab = context.tab
    last_id: int = tab.dataset_state.get("last_gesture_id", 0)
    for gesture in gestures:
        if gesture["id"] <= last_id:
            continue
        last_id = tab.dataset_state["last_gesture_id"] = gesture["id"]
        if gesture["mapId"] != map_id:  # drawn on a map that has since been replaced
            continue
        if "polygon" in gesture:
            account_indices = find_points_in_polygon(points, np.array(gesture["polygon"]))
        else:
            account_indices = np.array([gesture["accountIndex"]])
        try:
            tab.set_selection(tab.selection.apply_gesture(account_indices, gesture["mode"]))
        except WedgeError as error:
            tab.add_error(str(error))
    return last_id


def _apply_data_requests(
    canvas: _CanvasState, map_id: str, browser_state: Mapping[str, Any]
) -> None:
    """Follow the viewport of a downsampled map, and forget arrays that the browser has lost."""
    viewport = browser_state.get("viewport")
    if viewport and viewport["mapId"] == map_id:
        canvas.viewport = Viewport(*viewport["bounds"])
    resend_request = browser_state.get("resend")
    if resend_request and resend_request != canvas.resend_request:
        canvas.resend_request = resend_request
        canvas.position_token = canvas.color_token = None


def _build_point_update(
    context: PageContext, canvas: _CanvasState, map_id: str, points: np.ndarray, coloring: Coloring
) -> dict[str, object]:
    """Return the tokens and the arrays that the browser lacks, and record them in `canvas`."""
    max_count = int(os.environ.get("WEDGE_MAP_POINTS", _DEFAULT_MAX_POINTS))
    is_downsampled = len(points) > max_count
    position_token = f"{map_id}/{canvas.viewport}/{coloring.token}" if is_downsampled else map_id
    color_token = f"{position_token}/{coloring.token}"
    update: dict[str, object] = {
        "positionToken": position_token,
        "colorToken": color_token,
        "isDownsampled": is_downsampled,
        "viewport": canvas.viewport,
    }
    if canvas.color_token == color_token:
        return update
    visible: np.ndarray | slice = slice(None)
    if is_downsampled:
        visible, point_counts = downsample_points(
            points, coloring.color_indices, canvas.viewport, max_count
        )
        update |= {"accountIndices": visible, "pointCounts": point_counts}
    color_indices = coloring.color_indices[visible]
    has_tooltips = len(color_indices) <= _MAX_HOVER_POINTS
    update["colorIndices"] = color_indices
    if has_tooltips and coloring.hover_values is not None:
        update["hoverValues"] = coloring.hover_values[visible]
    if canvas.position_token != position_token:
        update["x"], update["y"] = points[visible].T
        if has_tooltips:
            update["accountIds"] = context.snapshot.dataset.accounts[visible].tolist()
    canvas.position_token = position_token
    canvas.color_token = color_token
    return update


def _encode_message(message: Mapping[str, object]) -> bytes:
    """Encode a uint32 header length, a JSON header, and the arrays that the header lists."""
    arrays = {name: value for name, value in message.items() if isinstance(value, np.ndarray)}
    dtypes = {name: _ARRAY_DTYPES.get(name, "<f4") for name in arrays}
    # Typed arrays must be aligned, so the header is padded and single bytes come last.
    names = sorted(arrays, key=lambda name: dtypes[name] == "u1")
    header = {name: value for name, value in message.items() if name not in arrays}
    header["arrays"] = [(name, dtypes[name], len(arrays[name])) for name in names]
    header_bytes = json.dumps(header, separators=(",", ":")).encode()
    header_bytes += b" " * (-len(header_bytes) % 4)
    array_bytes = (arrays[name].astype(dtypes[name]).tobytes() for name in names)
    return b"".join([len(header_bytes).to_bytes(4, "little"), header_bytes, *array_bytes])
