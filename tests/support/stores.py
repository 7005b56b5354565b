"""Rows and changes for tests of the store, which need no real dataset."""

import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from wedge_core.data.filters import DatasetFilter
from wedge_core.data.import_report import ImportReport
from wedge_core.store.database import Database
from wedge_core.store.event_log import Change
from wedge_core.store.records import Version


def copy_migrated_database(directory):
    """Create an empty wedge.db in `directory`, if it has none, without running migrations."""
    file = directory / "wedge.db"
    if not file.exists():
        directory.mkdir(mode=0o700, exist_ok=True)
        file.touch(mode=0o600)
        file.write_bytes(_read_migrated_database())


@cache
def _read_migrated_database():
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "wedge.db")
        with closing(Database(file)) as database:
            database.reclaim_space()  # moves the write-ahead log into the file
        return file.read_bytes()


def create_version(number=1, parts=("part",), action="load"):
    return Version(number, list(parts), DatasetFilter(), ImportReport(1, 1), action)


def add_dataset_row(catalog, name="small", directory_name="small"):
    return catalog.add_dataset(name, directory_name, create_version(), "owner")


def write_note(event_log, key, text="text", author="ana", idempotency_key=None):
    """Set the note `key` to `text`, and return the `Commit`."""
    change = Change({("note", key): {"about": "case:1", "text": text}}, f"Wrote {text}")
    return event_log.write(lambda _: change, author, idempotency_key)


def read_notes(event_log, revision=None):
    return {
        key: entry.value["text"] for key, entry in event_log.get_state(revision)["note"].items()
    }


@contextmanager
def run_until_killed(script):
    """Run `script` in another process, enter the block once it has run, and then kill it."""
    command = [sys.executable, "-c", f"{script}\nprint('ready', flush=True)\ninput()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().strip() == b"ready"
            yield
        finally:
            process.kill()
