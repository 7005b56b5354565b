"""The schema file: a reading saved as JSON, which a person can edit and apply to other files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from wedge_core.data.codecs import decode_schema, encode_schema
from wedge_core.data.column_schema import ColumnSchema, get_input_name
from wedge_core.data.currencies import is_currency_column, read_rates
from wedge_core.data.parse_hints import DECLARED_ID_SUFFIX, EMPTY_COLUMN_SUFFIX
from wedge_core.errors import WedgeError, format_examples

# The file's name for the stored key "habits".
_HINTS_KEY = "formats"
_MAX_FILE_BYTES = 16 * 2**20


def build_schema(file: str | Path | BinaryIO | None = None, **options: Any) -> ColumnSchema:
    """Return the schema in `file`, if any, overridden by the `options` that are not None.

    Args:
        options: Fields of `ColumnSchema`. `rates` may also be the source of a rate table.
    """
    if not isinstance(rates := options.get("rates"), Mapping | None):
        options["rates"] = read_rates(rates)
    return (ColumnSchema() if file is None else read_schema(file)).with_options(**options)


def format_schema(schema: ColumnSchema) -> str:
    """Return the text of the schema file. It omits the types that must be inferred per file."""
    hints = {
        key: hint
        for key, hint in schema.parse_hints.items()
        if not key.endswith((DECLARED_ID_SUFFIX, EMPTY_COLUMN_SUFFIX))
    }
    # Reading "event id" back would declare the column a primary key.
    column_types = {
        get_input_name(name): column_type
        for name, column_type in schema.use.items()
        if name + EMPTY_COLUMN_SUFFIX not in schema.parse_hints
        and not (schema.main_currency and is_currency_column(name))
        and (column_type != "event id" or name + DECLARED_ID_SUFFIX in schema.parse_hints)
    }
    content = encode_schema(schema) | {"use": column_types, "habits": None, _HINTS_KEY: hints}
    content = {key: value for key, value in content.items() if value not in (None, {}, [])}
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def read_schema(file: str | Path | BinaryIO) -> ColumnSchema:
    """Read a schema file, from a path or an upload. A missing key is inferred from the data."""
    name = Path(file if isinstance(file, str | Path) else getattr(file, "name", "upload")).name
    try:
        content = json.loads(_read_bytes(file))
    except OSError as error:
        raise WedgeError(f"Cannot read the schema file {name}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise WedgeError(f"The schema file {name} is not valid JSON: {error}.") from error
    defaults = encode_schema(ColumnSchema())
    defaults[_HINTS_KEY] = defaults.pop("habits")
    if not isinstance(content, dict):
        raise WedgeError(f"The schema file {name} must hold one JSON object.")
    if unknown_keys := content.keys() - defaults.keys():
        raise WedgeError(
            f"The schema file {name} has the unknown keys {format_examples(sorted(unknown_keys))}. "
            f"Choose from {format_examples(defaults, len(defaults))}."
        )
    content = {key: value for key, value in content.items() if value is not None}
    for key, value in content.items():
        if not _has_valid_type(key, value, defaults[key]):
            raise WedgeError(f"In the schema file {name}, {key!r} cannot be {json.dumps(value)}.")
    content = defaults | content
    return decode_schema(content | {"habits": content[_HINTS_KEY]})


def _read_bytes(file: str | Path | BinaryIO) -> bytes:
    if isinstance(file, str | Path):
        with Path(file).expanduser().open("rb") as stream:
            return stream.read(_MAX_FILE_BYTES)
    file.seek(0)
    return file.read(_MAX_FILE_BYTES)


def _has_valid_type(key: str, value: object, default: object) -> bool:
    if isinstance(default, dict):
        item_type = str if key in ("use", _HINTS_KEY) else object
        return isinstance(value, dict) and all(isinstance(v, item_type) for v in value.values())
    is_repeatable = key in ("source", "target", "rating", "amount", "time", "node_id", "ignore")
    items = value if is_repeatable and isinstance(value, list) else [value]
    return all(isinstance(item, str) for item in items)
