"""Ask the questions that reading a file raises, and keep their answers."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from wedge_core.data.currencies import read_rates
from wedge_core.errors import AmbiguousInputError, WedgeError
from wedge_core.ui.actions import get_widget_value
from wedge_core.ui.data_management.field_labels import format_message
from wedge_core.ui.data_management.reading_options import ReadingOptions, flatten_options
from wedge_core.ui.data_management.source_picker import get_or_compute
from wedge_core.ui.messages import escape_markdown, render_error
from wedge_core.ui.tab_state import TabState
from wedge_core.ui.tables import get_table_options, render_table
from wedge_core.ui.widget_keys import build_widget_key

_RATE_COLUMN = "one unit is worth"


@dataclass(eq=False)
class _Question:
    """One question and its answer.

    Attributes:
        choice_index: None until it is answered.
        rates: The rate table, if the choice takes one. A rate is None until it is entered.
        rate_file_error: Why the uploaded rate table was not read.
        key: Prefixes the widget keys, so that no other question inherits a selection.
    """

    error: AmbiguousInputError
    choice_index: int | None = None
    rates: dict[str, float | None] = field(default_factory=dict)
    rate_file_error: str = ""
    key: str = field(default_factory=lambda: f"question-{uuid.uuid4().hex}")

    @property
    def is_answered(self) -> bool:
        return self.choice_index is not None and all(self.rates.values())

    def get_options(self) -> ReadingOptions:
        if self.choice_index is None or not self.is_answered:
            return {}
        options = self.error.choices[self.choice_index].options
        return flatten_options({**options, "rates": self.rates})

    def select_choice(self, index: int) -> None:
        self.choice_index = index
        rates = self.error.choices[index].options.get("rates", {})
        self.rates = {
            currency: float(rate) if isinstance(rate, int | float) else None
            for currency, rate in rates.items()
        }


class Questions:
    """The questions about one file, in the order in which they arose.

    An answered question stays on screen, so that it can be changed, and so that the second click
    of a double click cannot answer the next one.
    """

    def __init__(self) -> None:
        self._questions: list[_Question] = []
        self._unanswered_inputs: object = None

    @property
    def is_waiting(self) -> bool:
        return not all(question.is_answered for question in self._questions)

    def get_options(self) -> ReadingOptions:
        """Return the options of all answers; a later one overrides an earlier one."""
        return {
            key: value
            for question in self._questions
            for key, value in question.get_options().items()
        }

    def add_question(self, error: AmbiguousInputError, inputs: object) -> None:
        """Ask `error`, which reading with `inputs` raised, unless it is waiting already."""
        self._unanswered_inputs = inputs
        if not any(
            not question.is_answered and question.error.question == error.question
            for question in self._questions
        ):
            self._questions.append(_Question(error))

    def remove_outdated(self, inputs: object, is_effective: Callable[[str], bool] = bool) -> None:
        """Remove the questions that a change of the form has made obsolete.

        Args:
            inputs: An unanswered question that arose with other inputs is removed. Reading raises
                it again if it still applies.
            is_effective: Whether an answer's option, given by its key, has any effect. An answer
                without such an option is removed.
        """
        self._questions = [
            question
            for question in self._questions
            if (
                any(map(is_effective, question.get_options()))
                if question.is_answered
                else inputs == self._unanswered_inputs or question.choice_index is not None
            )
        ]

    @contextmanager
    def defer_question(self, inputs: object) -> Iterator[None]:
        """Rerun the page to ask a question that the block raises after `render` was called."""
        try:
            yield
        except AmbiguousInputError as error:
            self.add_question(error, inputs)
            st.rerun()

    def render(self, on_answer: Callable[[ReadingOptions], object] = bool) -> None:
        """Show every question. `on_answer` receives the options of each new or changed answer."""
        for question in self._questions:
            _render_question(question, on_answer)


def get_questions(tab: TabState, form_name: str, source_identity: object) -> Questions:
    """Return the questions of `form_name`, which start afresh when `source_identity` changes."""
    return get_or_compute(tab, f"{form_name}-questions", source_identity, Questions)


def _render_question(question: _Question, on_answer: Callable[[ReadingOptions], object]) -> None:
    error = question.error
    key = f"{question.key}-choice"

    def record_answer() -> None:
        if (index := get_widget_value(key)) is not None:
            question.select_choice(index)
            on_answer(question.get_options())

    with st.container(key=f"notice-{question.key}", gap="xsmall"):
        st.text(format_message(error))
        left, right = st.columns(2) if error.evidence else (st.container(), None)
        left.radio(
            "Your answer",
            range(len(error.choices)),
            question.choice_index,
            lambda index: escape_markdown(error.choices[index].label),
            key=key,
            on_change=record_answer,
            label_visibility="collapsed",
        )
        if right:
            cells = {
                name: pd.Series(values, dtype="str") for name, values in error.evidence.items()
            }
            with right:
                render_table(pd.DataFrame(cells).fillna(""), 178)
        if question.rates:
            _render_rate_editor(question, on_answer)


def _render_rate_editor(question: _Question, on_answer: Callable[[ReadingOptions], object]) -> None:
    currencies = list(question.rates)
    upload_key = f"{question.key}-rate-file"
    file_id = getattr(get_widget_value(upload_key), "file_id", "")
    # The editor keeps its edits by row index, so it is rebuilt for each uploaded table.
    editor_key = build_widget_key(f"{question.key}-rates", file_id, *currencies)

    def record_edits() -> None:
        edited_rows: dict[Any, dict[str, Any]] = get_widget_value(editor_key)["edited_rows"]
        for row_index, cells in edited_rows.items():
            question.rates[currencies[int(row_index)]] = cells.get(_RATE_COLUMN)
        on_answer(question.get_options())

    def record_upload() -> None:
        question.rate_file_error = ""
        if file := get_widget_value(upload_key):
            try:
                rates = read_rates(file)
            except WedgeError as error:
                question.rate_file_error = format_message(error, labels={"rates": "Rate table"})
                return
            question.rates |= {name: rate if rate > 0 else None for name, rate in rates.items()}
            on_answer(question.get_options())

    rates = pd.Series(list(question.rates.values()), dtype=float)
    table = pd.DataFrame({"currency": currencies, _RATE_COLUMN: rates})
    left, right = st.columns(2)
    left.data_editor(
        table,
        **get_table_options(table, 234),
        disabled=["currency"],
        column_config={_RATE_COLUMN: st.column_config.NumberColumn(min_value=0, format="plain")},
        placeholder="type it here",
        key=editor_key,
        on_change=record_edits,
    )
    right.file_uploader(
        "Rate table",
        help="Instead of typing: a file with the columns currency and rate.",
        key=upload_key,
        on_change=record_upload,
    )
    if question.rate_file_error:
        render_error(question.rate_file_error, upload_key)
