"""Keep a value derived from the snapshot across the reruns of one tab."""

from collections.abc import Callable
from typing import cast

from wedge_core.ui.page import PageContext


def get_or_compute[Value](
    context: PageContext, name: str, token: object, compute_value: Callable[[], Value]
) -> Value:
    """Return the value cached as `name`, recomputed if `token` or the data version has changed."""
    cache = context.tab.version_state
    if name not in cache or cache[name][0] != token:
        cache[name] = token, compute_value()
    return cast(Value, cache[name][1])
