"""A user's corrections to inferred form values, stored apart from the widgets that show them.

Streamlit resets a widget whose options or default change, and forgets one that a run does not
render. In a form whose fields depend on each other, either would discard earlier corrections.
"""

import hashlib
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from wedge_core.errors import WedgeError
from wedge_core.ui.actions import get_widget_value
from wedge_core.ui.tab_state import TabState

INFERRED_PLACEHOLDER = "From the data"


@dataclass
class Corrections:
    """The values that a user chose for one table. Every other field follows the inference.

    Attributes:
        columns: The table's columns when the form was last rendered.
        values: Chosen values by field name.
    """

    columns: frozenset[str] = frozenset()
    values: dict[str, Any] = field(default_factory=dict)
    _id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def get_widget_key(self, field_name: str, *dependencies: object) -> str:
        """Return a key that changes with `dependencies`, so that the widget is then rebuilt."""
        digest = hashlib.sha256(repr((self._id, dependencies)).encode()).hexdigest()
        return f"{field_name}-{digest[:16]}"

    def discard_values(self, field_names: Iterable[str]) -> None:
        """Forget the corrections of `field_names`, and rebuild the widgets if there were any."""
        for field_name in self.values.keys() & field_names:
            del self.values[field_name]
            self._id = uuid.uuid4().hex

    def render_selectbox(
        self,
        field_name: str,
        label: str,
        options: Sequence[Any],
        inferred: Any,
        **widget_options: Any,
    ) -> Any:
        """Show the correction if it is among `options`, else `inferred`; None selects nothing."""
        inferred = inferred if inferred in options else None
        value = self.values.get(field_name, inferred)
        if value is not None and value not in options:
            value = inferred
        option_labels = list(map(widget_options.get("format_func", str), options))
        binding = self._get_widget_binding(field_name, option_labels, inferred)
        # A field without an inferred value can be cleared, which only `index=None` allows.
        if inferred is None and binding["key"] not in st.session_state:
            st.session_state[binding["key"]] = value
        index = None if inferred is None or value is None else options.index(value)
        widget_options.setdefault("placeholder", INFERRED_PLACEHOLDER)
        return st.selectbox(label, options, index, **binding, **widget_options)

    def render_labelled_selectbox(
        self,
        field_name: str,
        label: str,
        option_labels: Mapping[Any, str],
        inferred: Any,
        **widget_options: Any,
    ) -> Any:
        """Select a key of `option_labels`."""
        return self.render_selectbox(
            field_name,
            label,
            list(option_labels),
            inferred,
            format_func=option_labels.__getitem__,
            **widget_options,
        )

    def render_optional_column(
        self,
        field_name: str,
        label: str,
        columns: Iterable[str],
        inferred: str | None,
        **widget_options: Any,
    ) -> str | None:
        """Select one of `columns`, or "" for none."""
        option_labels = {"": "(none)"} | {column: column for column in columns}
        return self.render_labelled_selectbox(
            field_name, label, option_labels, inferred, **widget_options
        )

    def render_column_selector(
        self,
        field_name: str,
        label: str,
        columns: Sequence[str],
        infer_column: Callable[[], str | None],
        **widget_options: Any,
    ) -> str | None:
        """Select one of `columns`, where "" means none.

        Returns None until the user chooses if `infer_column` raises `WedgeError`.
        """
        inferred = None
        with suppress(WedgeError):
            inferred = infer_column()
        option_labels = {column: column or "(none)" for column in columns}
        return self.render_labelled_selectbox(
            field_name, label, option_labels, inferred, placeholder="Choose one", **widget_options
        )

    def render_role_selector(
        self,
        field_name: str,
        label: str,
        columns: Sequence[str],
        current: tuple[str, ...] | None,
        *,
        is_optional: bool,
        is_multiple: bool,
    ) -> None:
        """Select the tuple of columns that make up one role, whose present value is `current`."""
        if current and not set(current) <= set(columns):
            current = None
        if is_multiple:
            binding = self._get_widget_binding(field_name, columns, current)
            if not is_optional:
                binding["on_change"] = lambda: self.values.update(
                    {field_name: tuple(get_widget_value(binding["key"])) or None}
                )
            placeholder = "(none)" if is_optional and current is not None else INFERRED_PLACEHOLDER
            st.multiselect(
                label, columns, current, placeholder=placeholder, select_all=False, **binding
            )
            return
        roles = [(), *((column,) for column in columns)][0 if is_optional else 1 :]
        if current and len(current) > 1:
            roles.insert(0, current)
        option_labels = {role: " + ".join(role) or "(none)" for role in roles}
        self.render_labelled_selectbox(field_name, label, option_labels, current)

    def render_segmented_control(
        self, field_name: str, label: str, option_labels: Mapping[Any, str], inferred: Any
    ) -> Any:
        return st.segmented_control(
            label,
            list(option_labels),
            default=self.values.get(field_name, inferred),
            format_func=option_labels.__getitem__,
            required=True,
            **self._get_widget_binding(field_name, inferred),
        )

    def render_text_input(
        self, field_name: str, label: str, inferred: str | None, **widget_options: Any
    ) -> str:
        """An empty text is recorded as None, which leaves the value to the inference."""
        binding = self._get_widget_binding(field_name, inferred)
        binding["on_change"] = lambda: self.values.update(
            {field_name: get_widget_value(binding["key"]).strip() or None}
        )
        value = self.values.get(field_name, inferred) or ""
        return st.text_input(label, value, **binding, **widget_options)

    def _get_widget_binding(self, field_name: str, *dependencies: object) -> dict[str, Any]:
        """Return the widget options that record a change as the correction of `field_name`."""
        key = self.get_widget_key(field_name, *dependencies)

        def record_correction() -> None:
            value = get_widget_value(key)
            self.values[field_name] = tuple(value) if isinstance(value, list) else value

        return {"key": key, "on_change": record_correction}


def get_corrections(tab: TabState, form_name: str, columns: Iterable[str]) -> Corrections:
    """Return the corrections made in `form_name` to a table with `columns`.

    They survive adding a file or editing a query. A table that shares no column with the previous
    one starts without any.
    """
    state_key = f"{form_name}_corrections"
    column_set = frozenset(columns)
    corrections = tab.dataset_state.get(state_key)
    if corrections is None or corrections.columns.isdisjoint(column_set):
        corrections = tab.dataset_state[state_key] = Corrections(column_set)
    corrections.columns = column_set
    return corrections
