"""Messages name form fields instead of flags, and show users' text literally."""

import pytest

from wedge_core.ui.messages import escape_markdown, replace_flags

LABELS = {"source": "“From”", "target": "“To”", "node-id": "“Account id”"}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Name the right one (--node-id).", "Name the right one (“Account id”)."),
        ("Name them (--source and --target).", "Name them (“From” and “To”)."),
        ("The table's id (--node-id) isn't one.", "The table's id (“Account id”) isn't one."),
        ("Column 'a (--source)' is empty (--source).", "Column 'a (--source)' is empty (“From”)."),
    ],
)
def test_flags_become_field_labels(message, expected):
    assert replace_flags(message, LABELS) == expected


@pytest.mark.parametrize("text", ["--source", "it's --source", "a'b\" --source", "x\\' --source"])
def test_quoted_text_keeps_its_flags(text):
    assert replace_flags(f"No column {text!r}.", LABELS) == f"No column {text!r}."


@pytest.mark.parametrize("name", ["pay--source.csv", "--source.csv", "--sources"])
def test_file_name_that_resembles_a_flag_is_unchanged(name):
    assert replace_flags(f"Cannot read {name} now.", LABELS) == f"Cannot read {name} now."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use 'paid_at'", r"Use \'paid\_at\'"),
        ("![x](y) **b**", "` ![x](y) ` ` **b** `"),
        ("a@b.org www.b.org :smile: ->", "` a@b.org ` ` www.b.org ` ` :smile: ` ` -> `"),
    ],
)
def test_markdown_is_escaped(text, expected):
    assert escape_markdown(text) == expected
