"""Standard directories, and file operations that are atomic if the process crashes."""

import glob
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from platformdirs import user_data_path

from wedge_core.errors import WedgeError

_PACKAGE_DIRECTORY = Path(__file__).parent
# The directory of app.py: inside the package in a wheel, next to it in a checkout.
APP_DIRECTORY = (
    _PACKAGE_DIRECTORY / "_app"
    if (_PACKAGE_DIRECTORY / "_app").is_dir()
    else _PACKAGE_DIRECTORY.parent
)


def get_workspace_directory() -> Path:
    """Return `WEDGE_HOME` if it is set, otherwise the platform's user data directory."""
    return Path(os.environ.get("WEDGE_HOME") or user_data_path("wedge")).expanduser().absolute()


@contextmanager
def write_directory_atomically(destination: Path) -> Iterator[Path]:
    """Yield a temporary directory that is renamed to `destination` if the block succeeds.

    Destinations are content-addressed, so one that a concurrent writer created first is kept.
    """
    destination.parent.mkdir(parents=True, exist_ok=True)
    temporary_directory = Path(tempfile.mkdtemp(dir=destination.parent, prefix=".writing-"))
    try:
        yield temporary_directory
        sync_directory(temporary_directory)
        try:
            temporary_directory.rename(destination)
        except OSError:
            if not destination.is_dir():
                raise
        _sync_path(destination.parent)
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


@contextmanager
def write_file_atomically(destination: Path, is_private: bool = True) -> Iterator[Path]:
    """Yield a temporary file that replaces `destination` if the block succeeds.

    Args:
        is_private: Whether only the owner may read the result. If false, it has the mode of the
            file that it replaces, or the umask's default for a new file.
    """
    directory = destination.absolute().parent
    prefix = f".writing-{destination.name[:100]}-"
    _remove_orphaned_files(directory, prefix)
    temporary_file = directory / f"{prefix}{os.getpid()}-{uuid.uuid4().hex[:8]}"
    has_default_mode = not is_private and not destination.exists()
    temporary_file.touch(0o666 if has_default_mode else 0o600, exist_ok=False)
    try:
        yield temporary_file
        _sync_path(temporary_file)
        if not is_private and destination.exists():
            shutil.copymode(destination, temporary_file)
        temporary_file.replace(destination)
    finally:
        temporary_file.unlink(missing_ok=True)


def remove_directory(directory: Path) -> None:
    """Remove `directory` if it exists. It is renamed first, so no reader sees a part of it."""
    hidden_directory = directory.with_name(f".removed-{uuid.uuid4().hex}")
    with suppress(FileNotFoundError):
        directory.rename(hidden_directory)
        shutil.rmtree(hidden_directory, ignore_errors=True)


def sync_directory(directory: Path) -> None:
    """Flush `directory` and its direct children to disk."""
    for path in (*directory.iterdir(), directory):
        _sync_path(path)


@contextmanager
def translate_write_errors(description: str) -> Iterator[None]:
    """Convert an `OSError` to a `WedgeError` that says `description` could not be saved."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise WedgeError(
            f"Wedge could not save {description}: {cause}. Check the disk and try again."
        ) from error


def _remove_orphaned_files(directory: Path, prefix: str) -> None:
    """Remove the temporary files, named `prefix` plus a process id, of terminated processes."""
    for file in directory.glob(f"{glob.escape(prefix)}*"):
        process_id = file.name.removeprefix(prefix).partition("-")[0]
        if process_id.isdecimal() and not psutil.pid_exists(int(process_id)):
            file.unlink(missing_ok=True)


def _sync_path(path: Path) -> None:
    """Flush `path`. Windows cannot open a directory, and flushes only a writable descriptor."""
    is_directory = path.is_dir()
    if is_directory and sys.platform == "win32":
        return
    descriptor = os.open(path, os.O_RDONLY if is_directory else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
