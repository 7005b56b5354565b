"""Read JSON objects: one to a line, in an array, or in an array under one key of an object."""

import json
import re
from typing import Any, TextIO

import pandas as pd

from wedge_core.data.readers.nested import build_table
from wedge_core.data.tables import add_reader_note
from wedge_core.errors import WedgeError, format_examples

_LINES_SUFFIX = re.compile(r"\.(jsonl|ndjson)(\.\w+)?$", re.IGNORECASE)
_FORMAT_HINT = "Write an array of objects, or one object to a line (JSON Lines)."


def read_json(text: TextIO, file_name: str, max_rows: int | None) -> pd.DataFrame:
    """Return one row per object, indexed by line number or else by its number in the array."""
    records = _read_lines(text, file_name, max_rows)
    key_path = ""
    if records is None:
        text.seek(0)
        key_path, elements = _find_records(_parse_document(text.read(), file_name), file_name)
        records = dict(enumerate(elements[:max_rows], 1))
    if not records:
        raise WedgeError(f"{file_name} is empty. It needs at least one JSON object.")
    for number, record in records.items():
        if not isinstance(record, dict):
            raise WedgeError(
                f"Record {number} of {file_name} is not a JSON object: {str(record)[:40]!r}. "
                f"{_FORMAT_HINT}"
            )
    try:
        table = build_table([("", list(records.values()))]).set_axis(list(records))
    except RecursionError as error:
        raise WedgeError(f"{file_name} has too deeply nested objects. Flatten them.") from error
    if key_path:
        add_reader_note(table, f"Read the array {key_path!r}, and nothing else of the file.")
    return table


def _read_lines(text: TextIO, file_name: str, max_rows: int | None) -> dict[int, Any] | None:
    """Return the objects of JSON Lines by line number, or None if `text` is one document."""
    records: dict[int, Any] = {}
    for line_number, line in enumerate(text, 1):
        if line.isspace():
            continue
        if len(records) == max_rows:
            return records
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            if not records:
                return None
            raise WedgeError(
                f"Line {line_number} of {file_name} is not a JSON object: {line.strip()[:40]!r}. "
                f"{_FORMAT_HINT}"
            )
        records[line_number] = record
    return None if len(records) == 1 and not _LINES_SUFFIX.search(file_name) else records


def _parse_document(content: str, file_name: str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise WedgeError(f"{file_name} is not valid JSON ({error}). {_FORMAT_HINT}") from error


def _find_records(document: Any, file_name: str) -> tuple[str, list[Any]]:
    """Return the key path and the elements of the only array of objects in `document`."""
    if isinstance(document, list):
        return "", document
    arrays = _list_object_arrays(document)
    if len(arrays) > 1:
        raise WedgeError(
            f"{file_name} has several arrays of objects: {format_examples(arrays)}. Save the one "
            "to read as a file of its own."
        )
    return arrays.popitem() if arrays else ("", [document])


def _list_object_arrays(value: Any, key_path: str = "") -> dict[str, list[Any]]:
    if isinstance(value, list):
        return {key_path: value} if value and isinstance(value[0], dict) else {}
    arrays: dict[str, list[Any]] = {}
    for key, child in value.items() if isinstance(value, dict) else ():
        arrays |= _list_object_arrays(child, f"{key_path}.{key}" if key_path else key)
    return arrays
