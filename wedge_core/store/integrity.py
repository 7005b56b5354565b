"""Detect stored files that are truncated, altered or missing."""

import json
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

_MANIFEST_NAME = ".manifest.json"
_CHUNK_BYTES = 2**22


def write_manifest(directory: Path, with_checksums: bool = False) -> None:
    """List the files of `directory`; `with_checksums` is for data that is never rewritten.

    JSON files get none: an erasure may rewrite the notes in them.
    """
    checksums = {
        file.name: _compute_checksum(file) if with_checksums and file.suffix != ".json" else None
        for file in directory.iterdir()
    }
    (directory / _MANIFEST_NAME).write_text(json.dumps(checksums))


def find_damaged_file(
    directory: Path, required_names: Collection[str] = (), verify_checksums: bool = False
) -> Path | None:
    """Return a file of `directory` that is missing or does not parse, or None.

    Args:
        required_names: Files that must exist. Directories of the first release have no manifest.
        verify_checksums: Whether to read the files in full, rather than their headers and footers.
    """
    file = directory / _MANIFEST_NAME
    try:
        checksums = json.loads(file.read_text()) if file.exists() else {}
        names = {*required_names, *checksums, *(path.name for path in directory.glob("[!.]*"))}
        for name in sorted(names):
            file = directory / name
            _parse_file(file, verify_checksums)
            expected = checksums.get(name) if verify_checksums else None
            if expected is not None and _compute_checksum(file) != expected:
                return file
    except PermissionError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return file
    return None


def _parse_file(file: Path, verify_checksums: bool) -> None:
    match file.suffix:
        case ".json":
            json.loads(file.read_text())
        case ".npy":
            np.load(file, mmap_mode="r")
        case ".arrow":
            pa.ipc.open_file(pa.memory_map(str(file)))
        case ".parquet":
            pq.read_metadata(file)
        case ".npz":
            with zipfile.ZipFile(file) as archive:
                if verify_checksums and archive.testzip():
                    raise zipfile.BadZipFile(file)
        case _:
            file.stat()


def _compute_checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
