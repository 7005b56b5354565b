"""Back up a workspace as one zip file: every row as JSON, and the files that the rows refer to."""

import json
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any

import sqlalchemy as sa

from wedge_core.errors import WedgeError
from wedge_core.executors import check_resources
from wedge_core.filesystem import sync_directory, translate_write_errors, write_file_atomically
from wedge_core.store import audit, codecs, pending
from wedge_core.store.database import (
    Database,
    check_schema_revision,
    get_schema_revision,
    upgrade_schema,
)
from wedge_core.store.part_names import get_part_directory
from wedge_core.store.records import list_referenced_paths
from wedge_core.store.schema import metadata

RowsByTable = dict[str, list[dict[str, Any]]]

_ROWS_MEMBER = "workspace.json"
_MAX_ATTEMPTS = 5


def create_backup(database: Database, workspace_directory: Path, file: Path, author: str) -> None:
    """Write one snapshot of the workspace to `file`, while other users may be writing.

    If a file that the snapshot refers to is pruned meanwhile, a new snapshot is taken.
    """
    with database.write_transaction() as connection:
        audit.record_action(connection, author, "backup", "Backed up the workspace")
    for _ in range(_MAX_ATTEMPTS):
        with database.read_transaction() as connection:
            rows: RowsByTable = {
                table.name: [dict(row) for row in connection.execute(table.select()).mappings()]
                for table in metadata.sorted_tables
            }
            rows_json = json.dumps({"format": get_schema_revision(connection), "rows": rows})
        with translate_write_errors("the backup"):
            try:
                _write_archive(file, rows_json, workspace_directory, _list_directories(rows))
                return
            except FileNotFoundError as error:
                if not file.absolute().parent.is_dir():
                    raise
                missing_path = error.filename
    raise WedgeError(
        f"The workspace lacks {missing_path}, so it was not backed up. Check WEDGE_HOME."
    )


def restore_backup(database: Database, workspace_directory: Path, file: Path, author: str) -> None:
    """Restore `file` into an empty workspace, or into one that an interrupted restore left.

    The files are extracted into pending directories first, and the rows are inserted last, in one
    transaction. `pending.resolve_pending_directories` then removes the markers.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            content = json.loads(archive.read(_ROWS_MEMBER))
            check_schema_revision(content["format"], "The backup")
            with (
                ExitStack() as directory_locks,
                database.write_transaction(may_idle=True) as connection,
                ExitStack() as rollback,
            ):
                if _is_already_restored(connection, workspace_directory, content["rows"]):
                    return
                _reset_empty_workspace(connection, workspace_directory)
                rollback.callback(_remove_abandoned_directories, workspace_directory)
                rollback.callback(directory_locks.close)
                _extract_files(archive, workspace_directory, directory_locks)
                _insert_rows(connection, content["format"], content["rows"])
                summary = "Restored the workspace from a backup"
                audit.record_action(connection, author, "backup", summary)
                rollback.pop_all()
    except FileNotFoundError as error:
        raise WedgeError(f"There is no backup at {file}. Check the path.") from error
    except (
        zipfile.BadZipFile,
        KeyError,
        json.JSONDecodeError,
        zlib.error,
        IsADirectoryError,
    ) as error:
        raise WedgeError(f"{file} is not a whole Wedge backup, so nothing was restored.") from error


def _list_directories(rows: RowsByTable) -> list[str]:
    """Return the directories that `rows` refer to, relative to the workspace directory."""
    directories: set[str] = set()
    for record in map(codecs.decode_dataset_record, rows["datasets"]):
        runs = [codecs.decode_run(row) for row in rows["runs"] if row["dataset"] == record.id]
        paths = list_referenced_paths(record, runs)
        for row in rows["versions"]:
            if row["dataset"] == record.id:
                paths += map(get_part_directory, codecs.decode_version(row).parts)
        directories.update(f"datasets/{record.directory_name}/{path}" for path in paths)
    # Runs come first, because a concurrent writer may prune them.
    return sorted(directories, key=lambda path: ("/runs/" not in path, path))


def _write_archive(
    file: Path, rows_json: str, workspace_directory: Path, directories: list[str]
) -> None:
    with (
        write_file_atomically(file) as temporary_file,
        zipfile.ZipFile(temporary_file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_ROWS_MEMBER, rows_json)
        for directory in directories:
            for path in sorted((workspace_directory / directory).iterdir()):
                archive.write(path, f"{directory}/{path.name}")


def _is_already_restored(
    connection: sa.Connection, workspace_directory: Path, rows: RowsByTable
) -> bool:
    """Whether a restore of `rows` committed, and was killed before its markers were removed."""
    has_markers = any(map(pending.is_pending, workspace_directory.glob("datasets/*")))
    if not has_markers or not get_schema_revision(connection):
        return False
    # The last row is that of the restore itself.
    times = connection.scalars(sa.text("select time from audit order by id")).all()[:-1]
    return sorted(times) == sorted(row["time"] for row in rows["audit"])


def _reset_empty_workspace(connection: sa.Connection, workspace_directory: Path) -> None:
    """Drop the empty tables of an unused workspace, which may be of another schema revision.

    Raises:
        WedgeError: If the workspace has any row or dataset directory.
    """
    reflected = sa.MetaData()
    reflected.reflect(
        connection, only=lambda name, _: name in (*metadata.tables, "alembic_version")
    )
    has_rows = any(
        connection.scalar(sa.select(sa.func.count()).select_from(table))
        for table in reflected.sorted_tables
        if table.name in metadata.tables
    )
    if has_rows or not all(map(pending.is_abandoned, workspace_directory.glob("datasets/*"))):
        raise WedgeError(
            "This workspace is in use, so nothing was restored. Restore into an empty one: set "
            "WEDGE_HOME to a new directory, and any WEDGE_DATABASE_URL to a new database."
        )
    reflected.drop_all(connection)
    _remove_abandoned_directories(workspace_directory)


def _remove_abandoned_directories(workspace_directory: Path) -> None:
    for directory in filter(pending.is_abandoned, workspace_directory.glob("datasets/*")):
        pending.remove_pending_directory(directory)


def _extract_files(archive: zipfile.ZipFile, workspace_directory: Path, locks: ExitStack) -> None:
    """Extract each dataset into a pending directory, whose lock is added to `locks`."""
    members = [
        member
        for member in archive.infolist()
        if PurePosixPath(member.filename).parts[0] == "datasets"
    ]
    total_bytes = sum(member.file_size for member in members)
    check_resources("The backup", 0, total_bytes, workspace_directory)
    with translate_write_errors("the restored files"):
        for parts in {PurePosixPath(member.filename).parts[:2] for member in members}:
            if parts[1:] not in ((), ("..",)):
                directory = workspace_directory.joinpath(*parts)
                locks.enter_context(pending.create_locked_directory(directory))
        files = [Path(archive.extract(member, workspace_directory)) for member in members]
        for directory in {file.parent for file in files}:
            sync_directory(directory)
            directory.chmod(0o700)


def _insert_rows(connection: sa.Connection, schema_revision: str, rows: RowsByTable) -> None:
    """Create the tables of `schema_revision`, insert `rows`, and upgrade to the latest schema."""
    upgrade_schema(connection, schema_revision)
    reflected = sa.MetaData()
    reflected.reflect(connection, only=list(rows))
    for table in reflected.sorted_tables:
        for column in table.columns:
            if isinstance(column.type, sa.JSON):
                column.type.none_as_null = True
        if rows.get(table.name):
            connection.execute(table.insert(), rows[table.name])
    upgrade_schema(connection)
