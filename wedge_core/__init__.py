"""Rank accounts by fraud risk, from groups labeled as suspicious. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wedge_core.errors import AmbiguousInputError, WedgeError

if TYPE_CHECKING:
    from wedge_core.api import load, rank
    from wedge_core.data.readers.query import Query
    from wedge_core.workspace.workspace import Workspace

__all__ = ["AmbiguousInputError", "Query", "WedgeError", "Workspace", "load", "rank"]


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that `wedge --help` does not import pandas."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = {"Query": "data.readers.query", "Workspace": "workspace.workspace"}
    return getattr(import_module(f"wedge_core.{modules.get(name, 'api')}"), name)
