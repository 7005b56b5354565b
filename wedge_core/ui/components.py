"""Mounting of the browser components in assets/components."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import streamlit as st

from wedge_core.evidence.palette import CSS_VARIABLES
from wedge_core.filesystem import APP_DIRECTORY

_ASSET_DIRECTORY = APP_DIRECTORY / "assets"
_COMPONENT_DIRECTORY = _ASSET_DIRECTORY / "components"
# These form one module, so each sees the declarations of those before it.
_BUNDLE_SCRIPT_NAMES = (
    "shared",
    "input",
    "api",
    "listener",
    "verdicts",
    "network_view",
    "map_message",
    "map_camera",
    "map_drawing",
    "map_tooltip",
    "map_view",
    "bundle",
)


def mount_bundle() -> None:
    """Mount the shared scripts and styles, which the browser receives once and then caches."""
    register = st.components.v2.component
    bundle = register(
        "wedge_bundle", js=_build_bundle_script(), css=_build_styles(), isolate_styles=False
    )
    bundle(key="bundle")


def mount_component(name: str, **options: Any) -> Any:
    """Mount assets/components/`name`.js with the `options` of an `st.components.v2` component."""
    register = st.components.v2.component
    return register(f"wedge_{name}", js=read_script(name), isolate_styles=False)(**options)


@cache
def read_script(name: str) -> str:
    return (_COMPONENT_DIRECTORY / f"{name}.js").read_text("utf-8")


def read_bundle_sources() -> str:
    """Return Wedge's own part of the bundle."""
    return ";\n".join(map(read_script, _BUNDLE_SCRIPT_NAMES))


@cache
def _build_bundle_script() -> str:
    return f"{_read_vis_network()};\n{read_bundle_sources()}"


@cache
def _build_styles() -> str:
    paths = [_ASSET_DIRECTORY / "app.css", *sorted(_ASSET_DIRECTORY.glob("*/*.css"))]
    return "\n".join([CSS_VARIABLES, *(path.read_text("utf-8") for path in paths)])


def _read_vis_network() -> str:
    """Read the bundle that pyvis ships, without importing pyvis, which imports IPython."""
    pyvis = find_spec("pyvis")
    assert pyvis is not None and pyvis.origin is not None
    bundle_path = Path(pyvis.origin).parent / "lib" / "vis-9.1.2" / "vis-network.min.js"
    return bundle_path.read_text("utf-8").replace("//# sourceMappingURL=", "// ") + "\n"
