"""Compute each derived artifact once, across threads and processes, and keep it on disk."""

import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol, Self

import psutil
from filelock import FileLock, Timeout

from wedge_core.executors import ProgressCallback, ignore_progress
from wedge_core.filesystem import (
    remove_directory,
    sync_directory,
    translate_write_errors,
    write_directory_atomically,
)
from wedge_core.store import integrity

# The wait for a lock is split into intervals, between which a job can be cancelled.
_LOCK_INTERVAL_SECONDS = 0.5
_MIN_EVICTION_AGE_SECONDS = 600


class Artifact(Protocol):
    def save(self, directory: Path) -> None: ...

    @classmethod
    def load(cls, directory: Path) -> Self: ...


class ArtifactCache:
    """Named artifacts, each a subdirectory of `directory`. A damaged one is computed again.

    Args:
        owner: The scratch directory or lease that keeps `directory` in existence while it is
            referenced.
        is_durable: Whether `directory` outlives the process, so that writes must reach the disk.
    """

    def __init__(self, directory: Path, owner: object = None, is_durable: bool = True) -> None:
        self.directory = directory
        self.owner = owner
        self._is_durable = is_durable
        self._loaded: dict[str, Any] = {}

    def has_artifact(self, name: str) -> bool:
        return name in self._loaded or (self.directory / name).is_dir()

    def get_if_ready[T: Artifact](self, name: str, artifact_type: type[T]) -> T | None:
        """Return the artifact `name`, or None, without computing it or waiting for it."""
        if name not in self._loaded and self._is_intact(name):
            self._loaded.setdefault(name, artifact_type.load(self.directory / name))
        return self._loaded.get(name)

    def get_or_compute[T: Artifact](
        self,
        name: str,
        artifact_type: type[T],
        compute: Callable[[], T],
        progress: ProgressCallback = ignore_progress,
    ) -> T:
        def write_artifact(directory: Path) -> None:
            artifact = compute()
            with write_directory_atomically(directory) as temporary_directory:
                artifact.save(temporary_directory)
                integrity.write_manifest(temporary_directory)

        return self._get_or_write(name, artifact_type.load, write_artifact, progress)

    def get_or_build[T](
        self,
        name: str,
        load: Callable[[Path], T],
        build: Callable[[Path], Path],
        progress: ProgressCallback = ignore_progress,
    ) -> T:
        """Like `get_or_compute`, for an artifact that is built in resumable steps on disk.

        Args:
            build: Receives a work directory, which keeps the contents of an interrupted attempt,
                and returns the subdirectory of it that holds the finished artifact.
        """

        def write_artifact(directory: Path) -> None:
            # Intermediate files are not synced, so those from before the last boot are discarded.
            work_directory = self.directory / f".{name}.work-{psutil.boot_time() // 60:.0f}"
            for abandoned in set(self.directory.glob(f".{name}.work-*")) - {work_directory}:
                shutil.rmtree(abandoned)
            work_directory.mkdir(exist_ok=True)
            output_directory = build(work_directory)
            if self._is_durable:
                integrity.write_manifest(output_directory)
                sync_directory(output_directory)
            # Renamed first: a work directory without its output must never be resumed.
            finished = work_directory.rename(f"{work_directory}-finished")
            (finished / output_directory.name).rename(directory)
            shutil.rmtree(finished)

        return self._get_or_write(name, load, write_artifact, progress)

    def evict_oldest(self, prefix: str, max_count: int, pinned_names: Collection[str]) -> None:
        """Remove the artifacts named `prefix`*, but the newest `max_count` and `pinned_names`.

        Recent ones stay too, or readers of more than `max_count` would recompute them endlessly.
        """
        directories = sorted(self.directory.glob(f"{prefix}*"), key=lambda d: d.stat().st_mtime)
        for directory in directories[:-max_count]:
            is_recent = time.time() - directory.stat().st_mtime < _MIN_EVICTION_AGE_SECONDS
            if directory.name not in pinned_names and not is_recent:
                self._loaded.pop(directory.name, None)
                remove_directory(directory)

    def _get_or_write[T](
        self,
        name: str,
        load: Callable[[Path], T],
        write: Callable[[Path], None],
        progress: ProgressCallback,
    ) -> T:
        if (artifact := self._loaded.get(name)) is not None:
            return artifact
        with translate_write_errors("its cached results"), self._lock_artifact(name, progress):
            if not self._is_intact(name):
                write(self.directory / name)
            return self._loaded.setdefault(name, load(self.directory / name))

    @contextmanager
    def _lock_artifact(self, name: str, progress: ProgressCallback) -> Iterator[None]:
        self.directory.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.directory / f".{name}.lock")
        while not _try_acquire(lock):
            progress("Waiting for the same work elsewhere", 0)
        try:
            yield
        finally:
            lock.release()

    def _is_intact(self, name: str) -> bool:
        """Return whether the artifact is on disk and undamaged. A damaged one is removed."""
        directory = self.directory / name
        if not directory.is_dir():
            return False
        if integrity.find_damaged_file(directory):
            remove_directory(directory)
            return False
        return True


def _try_acquire(lock: FileLock) -> bool:
    with suppress(Timeout):
        lock.acquire(timeout=_LOCK_INTERVAL_SECONDS)
    return lock.is_locked
