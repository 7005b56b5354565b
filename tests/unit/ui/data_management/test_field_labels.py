"""No message on the Data page names a command-line flag."""

import ast
import re
from pathlib import Path

import pytest

import wedge_core
from wedge_core.ui.data_management.field_labels import (
    FILTER_TASK,
    IMPORT_TASK,
    REFRESH_TASK,
    format_message,
)

PACKAGE_DIRECTORY = Path(wedge_core.__file__).parent
# The modules that the page's forms call.
SOURCE_PATTERNS = (
    "executors.py",
    "data/*.py",
    "data/inference/*.py",
    "data/readers/*.py",
    "data/side_tables/*.py",
    "workspace/ingestion.py",
    "workspace/refresh_plan.py",
    "workspace/services/datasets.py",
    "workspace/services/labels.py",
    "workspace/services/versions.py",
)
# Groups, truth and scores are read on other pages, and a conflict is shown as its rows.
EXCLUDED_PATHS = {PACKAGE_DIRECTORY / "data" / name for name in ("labels.py", "reconciliation.py")}
FLAG = re.compile(r"(?<![\w-])--[a-z]")


def list_messages(node):
    """Return the string literals below `node`, except docstrings, with `time` for each field."""
    match node:
        case ast.Expr(value=ast.Constant()):
            return []
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=parts):
            texts = [part.value if isinstance(part, ast.Constant) else "time" for part in parts]
            return ["".join(texts)]
    return [text for child in ast.iter_child_nodes(node) for text in list_messages(child)]


def test_every_flag_in_a_message_has_a_field():
    paths = {path for pattern in SOURCE_PATTERNS for path in PACKAGE_DIRECTORY.glob(pattern)}
    sources = [path.read_text() for path in sorted(paths - EXCLUDED_PATHS)]
    messages = [
        text
        for source in filter(FLAG.search, sources)
        for text in list_messages(ast.parse(source))
        if FLAG.search(text)
    ]
    assert len(messages) > 20
    assert [text for text in map(format_message, messages) if FLAG.search(text)] == []


@pytest.mark.parametrize(
    ("message", "task", "expected"),
    [
        ("Leave it out (--ignore).", IMPORT_TASK, "Leave it out (“use as”)."),
        ("Leave it out (--ignore).", FILTER_TASK, "Leave it out (“Leave out”)."),
        ("Choose one (--amount).", REFRESH_TASK, "Choose one (“Amount” under New dataset)."),
        ("Say so (--side-schema my logins.purpose=outcomes).", IMPORT_TASK, "Say so (“It holds”)."),
    ],
)
def test_flag_names_the_field_of_the_form(message, task, expected):
    assert format_message(message, task) == expected
