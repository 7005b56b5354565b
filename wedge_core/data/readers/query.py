"""Run a read-only SQL query. The URL may hold a password, so no message or record includes it."""

import importlib.util
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from wedge_core.data import limits
from wedge_core.data.readers.nested import build_table
from wedge_core.errors import WedgeError

if TYPE_CHECKING:
    import sqlalchemy as sa

_URL_FORMATS = "postgresql://user:password@host/database or sqlite:///path"
_CONNECT_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Query:
    """One SELECT statement on a PostgreSQL or SQLite database."""

    url: str = field(repr=False)
    sql: str


def parse_url(text: str) -> "sa.URL":
    """Parse a database URL, selecting psycopg for PostgreSQL.

    Raises:
        WedgeError: If `text` is malformed, or needs psycopg and that is not installed.
    """
    import sqlalchemy as sa

    try:
        url = sa.make_url(text.strip().replace("postgres://", "postgresql://", 1))
    except (sa.exc.ArgumentError, ValueError):
        raise WedgeError(f"That is not a database URL. Write {_URL_FORMATS}.") from None
    if url.get_backend_name() != "postgresql":
        return url
    if "@" in f"{url.host}{url.database}":  # the rest of the password would be shown as the host
        raise WedgeError("The database URL has more than one @. In a password, write it as %40.")
    if importlib.util.find_spec("psycopg") is None:
        raise WedgeError(
            "A PostgreSQL URL needs the psycopg driver, which is not installed. Install it with: "
            "pip install 'wedge-workbench[postgres]'"
        )
    return url.set(drivername="postgresql+psycopg")


def describe_database_error(error: Exception, url: "sa.URL") -> str:
    """Return the first line of the driver's message, with the password of `url` redacted."""
    message = str(getattr(error, "orig", error)).strip().partition("\n")[0]
    for password in filter(None, [url.password, url.query.get("password")]):
        message = message.replace(str(password), "***")
    return message


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    """Reject an unknown name in double quotes, which SQLite would take as a string."""
    connection.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)


def _configure_postgres(connection: Any, _: object) -> None:
    """Read `char(n)` without its padding, and `infinity` or a date that Python lacks as null."""
    from psycopg import DataError, adapters
    from psycopg.adapt import Loader
    from psycopg.pq import Format
    from psycopg.types.string import TextLoader

    class UnpaddedTextLoader(TextLoader):
        def load(self, data: Any) -> Any:
            return super().load(bytes(data).rstrip(b" "))

    class FiniteTimeLoader(Loader):
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            default_loader: Any = adapters.get_loader(oid, Format.TEXT)
            self._loader = default_loader(oid, context)

        def load(self, data: Any) -> Any:
            try:
                return self._loader.load(data)
            except DataError:
                return None

    connection.adapters.register_loader("bpchar", UnpaddedTextLoader)
    for type_name in ("date", "timestamp", "timestamptz"):
        connection.adapters.register_loader(type_name, FiniteTimeLoader)


def read_query(query: Query, max_rows: int | None) -> pd.DataFrame:
    """Return the result of `query`, indexed by row number."""
    import sqlalchemy as sa

    url = parse_url(query.url)
    if url.get_backend_name() == "sqlite":
        file_uri = Path(url.database or "").expanduser().absolute().as_uri()
        engine = sa.create_engine(
            sa.URL.create("sqlite", database=file_uri, query={"mode": "ro", "uri": "true"})
        )
        sa.event.listen(engine, "connect", _configure_sqlite)
        options = {}
    elif url.get_backend_name() == "postgresql":
        engine = sa.create_engine(url, connect_args={"connect_timeout": _CONNECT_TIMEOUT_SECONDS})
        sa.event.listen(engine, "connect", _configure_postgres)
        # A server-side cursor accepts one statement, so none can end the read-only transaction.
        options = {"postgresql_readonly": True, "stream_results": True}
    else:
        raise WedgeError(
            f"Wedge queries PostgreSQL and SQLite. Write {_URL_FORMATS}, or export a file."
        )
    try:
        with engine.connect().execution_options(no_parameters=True, **options) as connection:
            statement = query.sql.strip().rstrip(";")
            result = connection.exec_driver_sql(f"select * from ({statement}\n) as events")
            names = list(result.keys())
            limits.check_column_count("The query", len(names))
            records = result.fetchmany(max_rows) if max_rows else result.all()
    except sa.exc.DBAPIError as error:
        raise WedgeError(
            f"The query failed: {describe_database_error(error, url)}. It must be one SELECT that "
            "only reads."
        ) from None
    finally:
        engine.dispose()
    return build_table(
        [(name, [record[index] for record in records]) for index, name in enumerate(names)]
    )
