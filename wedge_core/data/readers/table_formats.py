"""List the live data files of a directory that has a transaction log.

Such a directory keeps the files of earlier versions, so reading all of them would repeat rows.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from wedge_core.errors import WedgeError, format_examples

_DELTA_LOG = "_delta_log"
_CHECKPOINT_NAME = re.compile(r"(\d{20})\.checkpoint(?:\.\d+\.(\d+))?\.parquet")
_COMMIT_NAME = re.compile(r"(\d{20})\.json")
# The path that identifies each format.
_LOG_PATTERNS = {
    "a Delta": re.compile(rf"(^|/){_DELTA_LOG}/"),
    "a Hudi": re.compile(r"(^|/)\.hoodie/"),
    "an Iceberg": re.compile(r"(^|/)metadata/[^/]*\.metadata\.json(\.gz)?$"),
}
_EXPORT_HINT = "Export its current version as plain Parquet files to a new directory."


def check_no_transaction_log(paths: list[str], source_name: str) -> None:
    """Raise `WedgeError` if any of the relative POSIX `paths` belongs to a transaction log."""
    for format_name, pattern in _LOG_PATTERNS.items():
        if log_path := next(filter(pattern.search, paths), None):
            is_delta = _DELTA_LOG in log_path
            hint = f"Give the directory that holds {_DELTA_LOG}." if is_delta else _EXPORT_HINT
            raise WedgeError(
                f"{source_name} holds {format_name} table ({log_path}), whose files may include "
                f"replaced and deleted rows. {hint}"
            )


def check_enclosing_table(directory: Path) -> None:
    """Raise `WedgeError` if `directory` is the data or a partition of a Hudi or Iceberg table."""
    root = _find_table_root(directory)
    logs = [*root.glob(".hoodie/*")]
    if root.name == "data":
        logs += root.parent.glob("metadata/*.metadata.json*")
    check_no_transaction_log([log.as_posix() for log in logs], f"The directory {directory}")


def _find_table_root(directory: Path) -> Path:
    """Return the nearest of `directory` and its parents that is not a partition: `day=1`."""
    root = directory.absolute()
    while "=" in root.name and not (root / _DELTA_LOG).is_dir():
        root = root.parent
    return root


def list_delta_files(directory: Path) -> list[Path] | None:
    """Return the files of the latest version, or None if `directory` is not a Delta table."""
    root = _find_table_root(directory)
    log_directory = root / _DELTA_LOG
    if not log_directory.is_dir():
        return None
    # The log identifies a file by its path together with its deletion vector.
    live_files: set[tuple[str, str]] = set()
    column_mapping = "none"
    try:
        for action in _read_actions(log_directory):
            if action.get("sidecar"):
                raise ValueError("a checkpoint has sidecar files")
            if metadata := action.get("metaData"):
                configuration = dict(metadata.get("configuration") or {})
                column_mapping = configuration.get("delta.columnMapping.mode", "none")
            if added := action.get("add"):
                live_files.add(_get_file_key(added))
            if removed := action.get("remove"):
                live_files.discard(_get_file_key(removed))
        if column_mapping != "none":
            raise ValueError("it uses column mapping")
        if any(deletion_vector for _, deletion_vector in live_files):
            raise ValueError("it uses deletion vectors")
        paths = sorted(path for path, _ in live_files)
        if external_paths := [path for path in paths if re.search(r"^/|:/|(^|/)\.\./", path)]:
            raise ValueError(f"it lists files elsewhere: {format_examples(external_paths, 1)}")
        files = [
            root / path for path in paths if (root / path).is_relative_to(directory.absolute())
        ]
        if not files:
            raise ValueError("it lists no files")
    except (OSError, ValueError, KeyError, TypeError, AttributeError, pa.ArrowException) as error:
        raise WedgeError(f"Cannot read {log_directory}: {error}. {_EXPORT_HINT}") from error
    return files


def _get_file_key(file_action: dict[str, Any]) -> tuple[str, str]:
    deletion_vector = file_action.get("deletionVector") or {}
    return unquote(file_action["path"]), deletion_vector.get("pathOrInlineDv", "")


def _read_actions(log_directory: Path) -> Iterator[dict[str, Any]]:
    """Yield the actions of the latest complete checkpoint, and of each commit after it."""
    commits: dict[int, Path] = {}
    checkpoints: dict[tuple[int, int], list[Path]] = {}
    for file in log_directory.iterdir():
        if match := _COMMIT_NAME.fullmatch(file.name):
            commits[int(match[1])] = file
        elif match := _CHECKPOINT_NAME.fullmatch(file.name):
            checkpoints.setdefault((int(match[1]), int(match[2] or 1)), []).append(file)
    checkpoint_version, parts = max(
        (
            (version, parts)
            for (version, part_count), parts in checkpoints.items()
            if len(parts) == part_count
        ),
        default=(-1, []),
    )
    for part in parts:
        yield from pq.read_table(part).to_pylist()
    for version in range(checkpoint_version + 1, max(commits, default=-1) + 1):
        if version not in commits:
            raise ValueError(f"version {version} is missing")
        yield from map(json.loads, filter(bytes.strip, commits[version].read_bytes().splitlines()))
