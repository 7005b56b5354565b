"""Dataset directories that are being written, before a database row refers to them.

Such a directory has a marker file, which its writer keeps locked. Only marked directories are ever
removed: an unmarked one may belong to a database that is not in use.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wedge_core.errors import DatabaseUnavailableError
from wedge_core.filesystem import translate_write_errors
from wedge_core.store.catalog import Catalog
from wedge_core.store.locks import Lease, acquire_lock, try_acquire_lock

_MARKER_NAME = ".unlisted"
_MUTEX_NAME = ".pending.lock"


@contextmanager
def create_pending_directory(directory: Path) -> Iterator[None]:
    """Create `directory` under `datasets/`, and protect it until the block ends.

    The block must end by committing the row that refers to the directory. If it raises, the
    directory is removed. If the outcome of the commit is unknown, it is left for
    `resolve_pending_directories`.
    """
    try:
        with translate_write_errors("the dataset"):
            lease = create_locked_directory(directory)
        with lease:
            yield
    except DatabaseUnavailableError:
        raise
    except Exception:
        if is_pending(directory):
            remove_pending_directory(directory)
        raise
    (directory / _MARKER_NAME).unlink(missing_ok=True)


def create_locked_directory(directory: Path) -> Lease:
    """Create `directory` with its marker, and return the marker's lock."""
    with _acquire_mutex(directory):
        directory.mkdir(mode=0o700)
        return acquire_lock(directory / _MARKER_NAME)


def is_pending(directory: Path) -> bool:
    """An empty directory counts: its writer may have been killed before it wrote the marker."""
    return directory.is_dir() and (
        (directory / _MARKER_NAME).exists() or not any(directory.iterdir())
    )


def is_abandoned(directory: Path) -> bool:
    """Whether `directory` is pending and its writer has ended."""
    with _acquire_mutex(directory):
        try:
            lease = try_acquire_lock(directory / _MARKER_NAME)
        except (FileNotFoundError, NotADirectoryError):
            return is_pending(directory)
        if lease is None:
            return False
        lease.release()
        return True


def remove_pending_directory(directory: Path) -> None:
    """Remove the marker last, so that an interrupted removal is still recognized."""
    for child in directory.glob("*/"):
        shutil.rmtree(child, ignore_errors=True)
    shutil.rmtree(directory, ignore_errors=True)


def resolve_pending_directories(workspace_directory: Path, catalog: Catalog) -> None:
    """Unmark the abandoned directories that are in `catalog`, and remove the other abandoned ones.

    Call it outside a read transaction, whose snapshot could lack a committed dataset.
    """
    for marker in workspace_directory.glob(f"datasets/*/{_MARKER_NAME}"):
        directory = marker.parent
        with suppress(FileNotFoundError):
            if not is_abandoned(directory):
                continue
            # Read after the writer has ended, when its row is either committed or never will be.
            if directory.name in {record.directory_name for record in catalog.list_datasets()}:
                marker.unlink()
            else:
                remove_pending_directory(directory)


def _acquire_mutex(directory: Path) -> Lease:
    """Exclude other threads and processes, so that none sees a marker before it is locked."""
    return acquire_lock(directory.parent.parent / _MUTEX_NAME)
