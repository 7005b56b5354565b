"""File locks that mark a directory as in use, across threads and processes."""

import os
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Self

from filelock import lock_descriptor


class Lease:
    """A held lock on a file.

    It ends with `release` from any thread, with a `with` block, when the object is garbage
    collected, or when the process dies.
    """

    def __init__(self, descriptor: int, file_to_delete: Path | None = None) -> None:
        self._finalizer = weakref.finalize(self, _close_lock_file, descriptor, file_to_delete)

    def release(self) -> None:
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def acquire_lock(file: Path, delete_on_release: bool = False) -> Lease:
    """Lock `file`, which is created if necessary, waiting for any other holder."""
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
    lease = Lease(descriptor, file if delete_on_release else None)
    lock_descriptor(descriptor, poll_interval=0.005)
    return lease


def try_acquire_lock(file: Path, delete_on_release: bool = False) -> Lease | None:
    """Lock an existing `file`; return None if it has another holder.

    Raises:
        FileNotFoundError: If `file` does not exist.
    """
    descriptor = os.open(file, os.O_RDWR)
    is_locked = False
    try:
        is_locked = lock_descriptor(descriptor, blocking=False)
    finally:
        if not is_locked:
            os.close(descriptor)
    return Lease(descriptor, file if delete_on_release else None) if is_locked else None


def _close_lock_file(descriptor: int, file_to_delete: Path | None) -> None:
    # Closing releases the lock. It comes first because Windows cannot delete an open file.
    os.close(descriptor)
    if file_to_delete:
        with suppress(OSError):
            file_to_delete.unlink()
