"""Open and migrate the workspace database, and run transactions on it."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from wedge_core.data.readers.query import describe_database_error, parse_url
from wedge_core.errors import DatabaseUnavailableError, WedgeError

LOCK_TIMEOUT_SECONDS = 30
# PostgreSQL terminates a writer that has been idle for this long, which releases its lock.
_IDLE_WRITER_TIMEOUT_SECONDS = 120

_logger = logging.getLogger(__name__)


class _ThreadState(threading.local):
    """The innermost open transaction of one thread."""

    connection: sa.Connection | None = None
    has_modified_rows = False


class Database:
    """A SQLite or PostgreSQL database on which write transactions are serialized.

    Args:
        file: The SQLite file, which is used unless `url` is given.
        url: A PostgreSQL URL.
        schema_revision: The Alembic revision to upgrade to; None leaves the schema as it is.
    """

    def __init__(
        self, file: Path, url: str | None = None, schema_revision: str | None = "head"
    ) -> None:
        self.engine = _create_postgres_engine(url) if url else _create_sqlite_engine(file)
        self._write_lock = threading.Lock()
        self._thread_state = _ThreadState()
        self._commit_listeners: list[Callable[[], None]] = []
        sa.event.listen(self.engine, "after_execute", self._track_modification)
        with self.read_transaction() as connection:
            stored_revision = get_schema_revision(connection)
        check_schema_revision(stored_revision, "This workspace")
        if schema_revision and stored_revision != get_head_revision():
            with self.write_transaction() as connection:
                upgrade_schema(connection, schema_revision)

    @contextmanager
    def read_transaction(self) -> Iterator[sa.Connection]:
        """Yield a connection that reads from one snapshot.

        Inside another transaction of the same thread, this yields that transaction's connection,
        so all repository reads in a block are consistent with each other. The snapshot does not
        include later commits, not even those of this thread.
        """
        if (connection := self._thread_state.connection) is not None:
            with self._translate_errors("nothing can be shown"):
                yield connection
            return
        with self._translate_errors("nothing can be shown"), self._connect() as connection:
            connection.exec_driver_sql(self._get_begin_statement(is_writer=False))
            yield connection

    @contextmanager
    def write_transaction(self, may_idle: bool = False) -> Iterator[sa.Connection]:
        """Yield a connection that excludes all other writers, and commit durably on exit.

        Args:
            may_idle: Whether the block does long work between statements.
        """
        if not self._write_lock.acquire(timeout=LOCK_TIMEOUT_SECONDS):
            raise DatabaseUnavailableError(
                f"Another change has locked the workspace's database for {LOCK_TIMEOUT_SECONDS} "
                "seconds, so nothing was saved. Try again."
            )
        self._thread_state.has_modified_rows = False
        try:
            with self._translate_errors("nothing was saved"), self._connect() as connection:
                connection.exec_driver_sql(self._get_begin_statement(True, may_idle))
                yield connection
                with self._translate_errors("the change may not have been saved"):
                    connection.commit()
        finally:
            self._write_lock.release()
        if self._thread_state.has_modified_rows:
            self._notify_commit_listeners()

    def add_commit_listener(self, callback: Callable[[], None]) -> Callable[[], None]:
        """Call `callback` after each write transaction of this object that modified rows.

        It runs in the committing thread, after the write lock is released. Its exceptions are
        logged, because the change is already saved.

        Returns:
            A function that removes the listener.
        """
        self._commit_listeners.append(callback)
        return lambda: self._commit_listeners.remove(callback)

    def reclaim_space(self) -> None:
        """Rewrite the tables, so that deleted rows remain in no free page or SQLite log."""
        statements = ["VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"]
        if self.engine.name == "postgresql":
            statements = [
                f"SET lock_timeout = '{LOCK_TIMEOUT_SECONDS}s'",
                "VACUUM FULL ANALYZE entries, changes, versions",
            ]
        with (
            self._translate_errors("old pages were not wiped"),
            self.engine.connect() as connection,
        ):
            connection.execution_options(isolation_level="AUTOCOMMIT")
            for statement in statements:
                connection.exec_driver_sql(statement)
                connection.commit()

    def close(self) -> None:
        """Close the pooled connections. A later transaction opens a new one."""
        self.engine.dispose()

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        """Yield a pooled connection, which nested reads of this thread use until the block ends."""
        outer_connection = self._thread_state.connection
        with self.engine.connect() as connection:
            self._thread_state.connection = connection
            try:
                yield connection
            finally:
                self._thread_state.connection = outer_connection

    def _get_begin_statement(self, is_writer: bool, may_idle: bool = False) -> str:
        """On PostgreSQL, also set isolation and timeouts: the server's defaults may differ."""
        if self.engine.name == "sqlite":
            return "BEGIN IMMEDIATE" if is_writer else "BEGIN"
        lock_timeout = f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT_SECONDS}s'"
        if not is_writer:
            return f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; {lock_timeout}"
        idle_seconds = 0 if may_idle else _IDLE_WRITER_TIMEOUT_SECONDS
        # At a higher isolation level, the snapshot would date from before the lock was granted.
        return (
            f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {lock_timeout}; "
            f"SET LOCAL idle_in_transaction_session_timeout = '{idle_seconds}s'; "
            "SET LOCAL synchronous_commit = on; "
            "SELECT pg_advisory_xact_lock(hashtext('wedge'))"
        )

    def _track_modification(self, _connection: object, statement: object, *_: object) -> None:
        if isinstance(statement, sa.UpdateBase):
            self._thread_state.has_modified_rows = True

    def _notify_commit_listeners(self) -> None:
        for callback in tuple(self._commit_listeners):
            try:
                callback()
            except Exception:
                _logger.exception("The commit listener %r failed.", callback)

    @contextmanager
    def _translate_errors(self, consequence: str) -> Iterator[None]:
        """Replace a driver error, which may quote the password, with a message for the user."""
        try:
            yield
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = describe_database_error(error, self.engine.url)
            raise DatabaseUnavailableError(
                f"The workspace's database failed ({cause}), so {consequence}. Check the database "
                "and its disk, and try again."
            ) from None


def get_schema_revision(connection: sa.Connection) -> str | None:
    """Return the stored Alembic revision, or None for an empty database."""
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("select version_num from alembic_version").scalar()


def get_head_revision() -> str | None:
    return ScriptDirectory.from_config(_create_alembic_config()).get_current_head()


def check_schema_revision(revision: str | None, source_name: str) -> None:
    """Raise `WedgeError`, naming `source_name`, if no migration has this `revision`."""
    scripts = ScriptDirectory.from_config(_create_alembic_config()).walk_revisions()
    if revision and revision not in [script.revision for script in scripts]:
        raise WedgeError(
            f"{source_name} was written by a newer Wedge (schema revision {revision!r}) and was "
            "left untouched. Upgrade Wedge."
        )


def upgrade_schema(connection: sa.Connection, revision: str = "head") -> None:
    config = _create_alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def _create_alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "wedge_core.store:migrations")
    return config


def _create_postgres_engine(url: str) -> sa.Engine:
    parsed_url = parse_url(url)
    if parsed_url.get_backend_name() != "postgresql":
        raise WedgeError("WEDGE_DATABASE_URL must start with postgresql://, or be unset.")
    return sa.create_engine(
        parsed_url,
        connect_args={"connect_timeout": 5, "tcp_user_timeout": 15_000},
        hide_parameters=True,
        pool_pre_ping=True,
    )


def _create_sqlite_engine(file: Path) -> sa.Engine:
    if not file.exists():
        file.touch(mode=0o600)
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": LOCK_TIMEOUT_SECONDS},
        hide_parameters=True,
    )
    sa.event.listen(engine, "connect", _configure_sqlite_connection)
    return engine


def _configure_sqlite_connection(connection: sqlite3.Connection, _: object) -> None:
    # Transactions are begun explicitly, because the driver would begin none before a read.
    connection.isolation_level = None
    for pragma in (
        "journal_mode = WAL",
        "synchronous = FULL",
        "foreign_keys = ON",
        "secure_delete = ON",
    ):
        connection.execute(f"PRAGMA {pragma}")
