"""The names by which a version lists its parts. They are a storage format.

| name | part |
|---|---|
| `DIGEST` | events to upsert |
| `OPERATION:DIGEST` | events to append or retract |
| `side:OPERATION:TABLE:DIGEST` | rows of the side table `TABLE` to append or retract |

A version lists its event parts first.
"""

from collections.abc import Iterable

_SIDE_PREFIX = "side:"


def format_event_part_name(operation: str, digest: str) -> str:
    return digest if operation == "upsert" else f"{operation}:{digest}"


def format_side_part_name(operation: str, table_name: str, digest: str) -> str:
    return f"{_SIDE_PREFIX}{operation}:{table_name}:{digest}"


def get_operation(name: str) -> str:
    operation, separator, _ = name.removeprefix(_SIDE_PREFIX).partition(":")
    return operation if separator else "upsert"


def get_part_directory(name: str) -> str:
    """Return the part's directory, relative to the dataset's."""
    category = "side_tables" if name.startswith(_SIDE_PREFIX) else "parts"
    return f"{category}/{name.rpartition(':')[2]}"


def list_event_parts(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith(_SIDE_PREFIX)]


def list_side_parts(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith(_SIDE_PREFIX)]


def group_side_parts(names: Iterable[str]) -> dict[str, list[str]]:
    """Map the name of each side table to those of its parts, in their order in `names`."""
    groups: dict[str, list[str]] = {}
    for name in list_side_parts(names):
        table_name = name.split(":", 2)[2].rpartition(":")[0]
        groups.setdefault(table_name, []).append(name)
    return groups
