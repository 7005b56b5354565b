"""The fields that say how times, amounts and ids are read, for a first file and for later ones."""

import re

import streamlit as st

from wedge_core.ui.actions import get_widget_value
from wedge_core.ui.data_management.corrections import INFERRED_PLACEHOLDER, Corrections
from wedge_core.ui.data_management.field_labels import FIELD_LABELS, REFRESH_TASK
from wedge_core.ui.data_management.reading_options import ReadingOptions, get_entries

_LABELS = FIELD_LABELS[REFRESH_TASK]
_SPELLING_LABELS = {"merge": "are one account", "keep": "are different accounts"}
_PLACEHOLDER_LABELS = {"empty": "mean that there is none", "id": "are accounts"}
# A comma before a digit belongs to a number.
_RATE_SEPARATOR = re.compile(r";|,(?!\d)")


def render_value_fields(reading: ReadingOptions, corrections: Corrections) -> None:
    left, middle, right = st.columns(3)
    with left:
        corrections.render_text_input(
            "timezone",
            _LABELS["timezone"],
            reading.get("timezone"),
            placeholder="UTC",
            help="Of the times that name none: a name such as Europe/Paris, or +05:30.",
        )
        corrections.render_labelled_selectbox(
            "id_spellings",
            _LABELS["id-spellings"],
            _SPELLING_LABELS,
            reading.get("id_spellings"),
            help="Such as 0xAB12 and 0xab12, or 1001 and 1001.0.",
        )
    with middle:
        corrections.render_text_input(
            "main_currency",
            _LABELS["main-currency"],
            reading.get("main_currency"),
            placeholder=INFERRED_PLACEHOLDER,
            help="Totals are in this currency. Any other that has no rate is kept apart.",
        )
        corrections.render_labelled_selectbox(
            "placeholders",
            _LABELS["placeholders"],
            _PLACEHOLDER_LABELS,
            reading.get("placeholders"),
        )
    with right:
        _render_rate_field(reading, corrections)


def _render_rate_field(reading: ReadingOptions, corrections: Corrections) -> None:
    rates = get_entries(reading, "rates")
    text = "; ".join(f"{currency}={rate}" for currency, rate in rates.items())
    key = corrections.get_widget_key("rates", text)

    def record_rates() -> None:
        entries = [entry.partition("=") for entry in _RATE_SEPARATOR.split(get_widget_value(key))]
        typed_rates = {
            name.strip().upper(): rate.strip() for name, _, rate in entries if name.strip()
        }
        for currency, rate in (dict.fromkeys(rates) | typed_rates).items():
            corrections.values[f"rates.{currency}"] = rate

    st.text_input(
        _LABELS["rates"],
        text,
        placeholder="USD=1; EUR=1.08",
        help="What one unit of each currency is worth in the main one.",
        key=key,
        on_change=record_rates,
    )
