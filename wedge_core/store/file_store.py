"""The files of one dataset.

Each entry is a directory `<category>/<name>`, which is written atomically. Those under `cache/`
can be recomputed; parts, truth tables and runs cannot.
"""

import hashlib
import json
import time
import uuid
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import pandas as pd

from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import apply_filter
from wedge_core.data.merging import Operation, Part, join_parts
from wedge_core.data.side_merging import SideOperation, SidePart, join_side_parts
from wedge_core.data.side_tables.schema import encode_side_schema
from wedge_core.data.side_tables.table import SideTable
from wedge_core.errors import DamagedFileError
from wedge_core.filesystem import (
    remove_directory,
    translate_write_errors,
    write_directory_atomically,
)
from wedge_core.store import integrity
from wedge_core.store.codecs import encode_dataset_filter
from wedge_core.store.locks import Lease, acquire_lock, try_acquire_lock
from wedge_core.store.part_names import (
    format_event_part_name,
    format_side_part_name,
    get_operation,
    get_part_directory,
    group_side_parts,
    list_event_parts,
    list_side_parts,
)
from wedge_core.store.records import Version

# Another process may be about to commit a row that refers to a directory younger than this.
GRACE_PERIOD_SECONDS = 3600.0

RANKING_FILE = "ranking.npz"
MODEL_FILE = "model.npz"
_TRUTH_FILE = "truth.parquet"
_ID_FILES = ("accounts.arrow", "items.arrow")
_DATASET_FILES = ("dataset.json", "events.arrow", "profiles.arrow", *_ID_FILES)
_SIDE_TABLE_FILES = ("side.json", "side.arrow")
# The first prefix of a path applies.
_REQUIRED_FILES_BY_PREFIX = {
    "parts/": _DATASET_FILES,
    "side_tables/": _SIDE_TABLE_FILES,
    "cache/side-": _SIDE_TABLE_FILES,
    "cache/": _DATASET_FILES,
    "ids/": _ID_FILES,
    "runs/": (RANKING_FILE, MODEL_FILE),
    "scales/": ("features.json", "scales.json", "scales.npz"),
    "truth/": (_TRUTH_FILE,),
}
_LEASE_DIRECTORY = ".leases"


@dataclass(frozen=True)
class DatasetFileStore:
    """The `path` parameters are relative to `directory`."""

    directory: Path

    def write_if_absent(self, path: str, write_files: Callable[[Path], None]) -> Path:
        """Create the directory `path` atomically by calling `write_files`, and return it.

        Paths are content-addressed, so an existing directory is reused unless it is damaged.
        """
        directory = self.directory / path
        is_immutable = path.startswith(("parts/", "side_tables/", "truth/"))
        with translate_write_errors("the dataset's files"):
            if directory.is_dir() and self.find_damaged_file(path, verify_checksums=is_immutable):
                self.remove_directory(path)
            if not directory.is_dir():
                with write_directory_atomically(directory) as temporary_directory:
                    write_files(temporary_directory)
                    integrity.write_manifest(temporary_directory, with_checksums=is_immutable)
            directory.touch()  # Restarts the grace period.
        return directory

    def write_part(self, part: Part) -> str:
        """Store `part` and return its name; see `part_names`."""
        name = get_part_name(part)
        self.write_if_absent(get_part_directory(name), part.dataset.save)
        return name

    def write_side_part(self, part: SidePart) -> str:
        name = get_side_part_name(part)
        self.write_if_absent(get_part_directory(name), part.table.save)
        return name

    def open_part(self, name: str) -> Part:
        self.verify_parts([name])
        dataset = Dataset.from_directory(self.directory / get_part_directory(name))
        return Part(dataset, cast(Operation, get_operation(name)))

    def open_side_part(self, name: str) -> SidePart:
        self.verify_parts([name])
        table = SideTable.from_directory(self.directory / get_part_directory(name))
        return SidePart(table, cast(SideOperation, get_operation(name)))

    def open_merged_dataset(self, parts: list[str], precomputed: Dataset | None = None) -> Dataset:
        """Return the merge of the named `parts`. If it is not cached, `precomputed` is stored.

        The events and the side tables are cached apart, so a change to one does not copy the other.
        """
        self.verify_parts(parts)
        dataset = self._open_merged_events(list_event_parts(parts), precomputed)
        return dataset.with_side_tables(
            self._open_merged_side_table(parts, name, precomputed)
            for name in group_side_parts(parts)
        )

    def open_filtered_dataset(
        self, version: Version, precomputed: Dataset | None = None
    ) -> Dataset:
        """Return the data of `version`. If it is not cached, `precomputed` is stored."""
        if not version.dataset_filter:
            return self.open_merged_dataset(version.parts)
        self.verify_parts(version.parts)
        return self._open_cached_dataset(
            _get_version_cache_path(version),
            lambda: (
                precomputed
                or apply_filter(self.open_merged_dataset(version.parts), version.dataset_filter)
            ),
        )

    def get_cache_directory(self, version: Version) -> Path:
        """Versions with equal parts and filters share this directory."""
        return self.directory / _get_version_cache_path(version)

    def write_truth(self, truth: pd.Series) -> str:
        """Store `truth`, a Boolean series by account id, and return its path."""
        path = f"truth/{pd.util.hash_pandas_object(truth).sum():x}"
        table = truth.rename_axis("id").to_frame("bad")
        self.write_if_absent(path, lambda directory: table.to_parquet(directory / _TRUTH_FILE))
        return path

    def read_truth(self, path: str) -> pd.Series:
        self.verify_directory(path)
        return pd.read_parquet(self.directory / path / _TRUTH_FILE)["bad"]

    def find_damaged_file(self, path: str, verify_checksums: bool = False) -> Path | None:
        required_names = next(
            names for prefix, names in _REQUIRED_FILES_BY_PREFIX.items() if path.startswith(prefix)
        )
        return integrity.find_damaged_file(self.directory / path, required_names, verify_checksums)

    def verify_directory(self, path: str, verify_checksums: bool = False) -> None:
        """Raise `DamagedFileError` if a file in the directory `path` is damaged or missing."""
        if file := self.find_damaged_file(path, verify_checksums):
            raise DamagedFileError(
                f"{file} is damaged or missing. Copy it from a backup, which has it at the same "
                "path. If it is from the first load, loading that data again under the same name "
                "repairs it too. The labels are intact."
            )

    def verify_parts(self, names: Collection[str], verify_checksums: bool = False) -> None:
        for name in names:
            self.verify_directory(get_part_directory(name), verify_checksums)

    def acquire_lease(self, version: Version) -> Lease:
        """Protect the caches of `version` from garbage collection in every process.

        Leases are shared: each holder locks a file of its own, whose name lists what it protects.
        """
        cache_names = [Path(path).name for path in _list_cache_paths(version)]
        name = ".".join([str(version.number), *cache_names, uuid.uuid4().hex, "lease"])
        with translate_write_errors("the dataset's files"), self._acquire_lease_mutex():
            return acquire_lock(self.directory / _LEASE_DIRECTORY / name, delete_on_release=True)

    def collect_garbage(
        self,
        versions: Sequence[Version],
        referenced_paths: Collection[str],
        grace_seconds: float = GRACE_PERIOD_SECONDS,
    ) -> None:
        """Remove the caches of earlier versions, and unreferenced directories, unless leased.

        Args:
            versions: All versions of the dataset, oldest first.
            referenced_paths: The directories that runs and preferences refer to.
            grace_seconds: The minimum age at which an unreferenced directory is removed.
        """
        outdated_paths = {path for version in versions[:-1] for path in _list_cache_paths(version)}
        self._remove_unleased_directories(
            [
                path
                for path in self._list_unreferenced_paths(versions, referenced_paths)
                if path in outdated_paths or self._is_older_than(path, grace_seconds)
            ]
        )

    def purge_erased_files(
        self,
        versions: Sequence[Version],
        referenced_paths: Collection[str],
        erasure_version: int,
        grace_seconds: float = 0.0,
    ) -> None:
        """Like `collect_garbage`, but remove everything that may contain an erased id.

        Args:
            erasure_version: The version that the erasure created. Leases on earlier versions are
                ignored, because their caches contain the erased data.
            grace_seconds: Does not apply to caches.
        """
        self._remove_unleased_directories(
            [
                path
                for path in self._list_unreferenced_paths(versions, referenced_paths)
                if path.startswith("cache/") or self._is_older_than(path, grace_seconds)
            ],
            min_lease_version=erasure_version,
        )

    def remove_directory(self, path: str) -> None:
        remove_directory(self.directory / path)

    def _open_merged_events(self, names: list[str], precomputed: Dataset | None) -> Dataset:
        if len(names) == 1:
            return self.open_part(names[0]).dataset
        return self._open_cached_dataset(
            _get_merge_cache_path(names),
            lambda: (
                precomputed.with_side_tables([])
                if precomputed
                else join_parts([self.open_part(name) for name in names])
            ),
        )

    def _open_merged_side_table(
        self, parts: list[str], table_name: str, precomputed: Dataset | None
    ) -> SideTable:
        names = group_side_parts(parts)[table_name]
        if len(names) == 1:
            return self.open_side_part(names[0]).table

        def write_table(directory: Path) -> None:
            if precomputed:
                precomputed.side_tables[table_name].save(directory)
            else:
                join_side_parts([self.open_side_part(name) for name in names]).save(directory)

        path = f"{_get_side_cache_path(parts)}/{_hash_json(table_name)}"
        return SideTable.from_directory(self.write_if_absent(path, write_table))

    def _open_cached_dataset(self, cache_path: str, compute: Callable[[], Dataset]) -> Dataset:
        path = f"{cache_path}/tables"
        return Dataset.from_directory(
            self.write_if_absent(path, lambda directory: compute().save(directory))
        )

    def _list_unreferenced_paths(
        self, versions: Sequence[Version], referenced_paths: Collection[str]
    ) -> list[str]:
        needed_paths = {get_part_directory(name) for version in versions for name in version.parts}
        needed_paths.update(referenced_paths, _list_cache_paths(versions[-1]))
        paths = (f"{child.parent.name}/{child.name}" for child in self.directory.glob("[!.]*/*"))
        return [path for path in paths if path not in needed_paths]

    def _is_older_than(self, path: str, seconds: float) -> bool:
        try:
            return seconds <= 0 or time.time() - (self.directory / path).stat().st_mtime >= seconds
        except FileNotFoundError:
            return False

    def _remove_unleased_directories(self, paths: list[str], min_lease_version: int = 0) -> None:
        if not paths:
            return
        with self._acquire_lease_mutex():
            leased_paths = self._list_leased_paths(min_lease_version)
            for path in set(paths) - leased_paths:
                self.remove_directory(path)

    def _acquire_lease_mutex(self) -> Lease:
        """Serialize the creation of leases with the decision to remove a directory."""
        (self.directory / _LEASE_DIRECTORY).mkdir(exist_ok=True)
        return acquire_lock(self.directory / _LEASE_DIRECTORY / "mutex")

    def _list_leased_paths(self, min_version: int) -> set[str]:
        """Also delete the lease files of processes that have died."""
        leased_paths: set[str] = set()
        for file in (self.directory / _LEASE_DIRECTORY).glob("*.lease"):
            version_number, *cache_names, _, _ = file.name.split(".")
            with suppress(FileNotFoundError):
                if stale_lease := try_acquire_lock(file, delete_on_release=True):
                    stale_lease.release()
                elif int(version_number) >= min_version:
                    leased_paths.update(f"cache/{name}" for name in cache_names)
        return leased_paths


def get_part_name(part: Part) -> str:
    return format_event_part_name(part.operation, part.dataset.fingerprint)


def get_side_part_name(part: SidePart) -> str:
    # The schema is included, because later files are read with that of the stored directory.
    digest = _hash_json([part.table.fingerprint, encode_side_schema(part.table.schema)])
    return format_side_part_name(part.operation, part.table.name, digest)


def _list_cache_paths(version: Version) -> list[str]:
    return [
        _get_version_cache_path(version),
        _get_merge_cache_path(list_event_parts(version.parts)),
        _get_side_cache_path(version.parts),
    ]


def _get_merge_cache_path(event_parts: list[str]) -> str:
    return f"cache/joined-{_hash_json(event_parts)}"


def _get_side_cache_path(parts: list[str]) -> str:
    return f"cache/side-{_hash_json(list_side_parts(parts))}"


def _get_version_cache_path(version: Version) -> str:
    digest = _hash_json([version.parts, encode_dataset_filter(version.dataset_filter)])
    return f"cache/version-{digest}"


def _hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
