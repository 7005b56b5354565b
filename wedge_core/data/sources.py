"""Read a source into an unparsed table: files, a directory, an upload, a query or a DataFrame."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, BinaryIO, TextIO
from urllib.parse import unquote

import pandas as pd

from wedge_core.data.readers.archives import (
    COMPRESSION_SUFFIXES,
    extract_archive,
    open_decompressed,
    read_magic,
)
from wedge_core.data.readers.delimited import read_delimited
from wedge_core.data.readers.graph_tables import SourceTables
from wedge_core.data.readers.graphs import (
    GRAPH_SUFFIXES,
    is_graph_object,
    read_graph,
    read_graph_object,
)
from wedge_core.data.readers.headers import HeaderOption
from wedge_core.data.readers.json_records import read_json
from wedge_core.data.readers.nested import flatten_json_text, flatten_table
from wedge_core.data.readers.parquet import read_parquet
from wedge_core.data.readers.query import Query, read_query
from wedge_core.data.readers.table_formats import (
    check_enclosing_table,
    check_no_transaction_log,
    list_delta_files,
)
from wedge_core.data.readers.workbook import list_sheet_names, read_workbook
from wedge_core.data.tables import concat_tables, normalize_table
from wedge_core.errors import WedgeError
from wedge_core.executors import check_resources

# An upload is a stream with a `name` attribute.
type File = Path | BinaryIO
type TableSource = str | File | pd.DataFrame | Query | Sequence[str | File]

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".psv", ".dat", ".edges", ".edgelist", ".mtx")
TABLE_SUFFIXES = (
    *(*_TEXT_SUFFIXES, ".parquet", *_JSON_SUFFIXES, *_WORKBOOK_SUFFIXES),
    *(".zip", *COMPRESSION_SUFFIXES),
)
# Markers, checksums and lock files of the programs that write directories of tables.
_IGNORED_PREFIXES = (".", "_", "~$")
_PARQUET_MAGIC = b"PAR1"
_WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
# Archives often describe their data in such a file.
_DOCUMENTATION_NAME = re.compile(r"(read_?me|licen[sc]e)\b", re.IGNORECASE)
_MEMORY_PER_TEXT_BYTE = 5


def read_tables(
    events: TableSource | Any,
    nodes: TableSource | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    node_sheet: str | None = None,
    max_rows: int | None = None,
    header: HeaderOption = None,
) -> SourceTables:
    """Read the event table and the account table. A graph has both; `nodes` replaces its own."""
    if is_graph_object(events):
        tables = read_graph_object(events)
    elif (files := list_files(events)) and _get_format_suffix(
        get_file_name(files[0])
    ) in GRAPH_SUFFIXES:
        file_name = get_file_name(files[0])
        if len(files) > 1:
            raise WedgeError(
                f"{file_name} is a graph file, which is loaded by itself, but {len(files)} files "
                "were given. Give only one."
            )
        with (
            _open_file(files[0]) as stream,
            open_decompressed(stream, file_name) as (content, size),
        ):
            tables = read_graph(content, file_name, _get_format_suffix(file_name), size)
    else:
        tables = SourceTables(read_table(events, encoding, max_rows, sheet, header))
    if nodes is None:
        return tables if tables.nodes is None else replace(tables, node_id="id")
    return replace(tables, nodes=read_table(nodes, encoding, max_rows, node_sheet), vectors=None)


def read_table(
    source: TableSource,
    encoding: str = "utf-8",
    max_rows: int | None = None,
    sheet: str | None = None,
    header: HeaderOption = "required",
) -> pd.DataFrame:
    """Read `source` as one table. With `max_rows`, read only the start of its first file."""
    if isinstance(source, pd.DataFrame):
        # A named index, such as the account id, is data.
        index_names = [name for name in source.index.names if name and name not in source.columns]
        table = source.reset_index(index_names) if index_names else source
        table = table.set_axis(range(1, len(table) + 1))
        table.attrs = {}
        return normalize_table(flatten_json_text(flatten_table(table)), "the table")
    if isinstance(source, Query):
        return normalize_table(flatten_json_text(read_query(source, max_rows)), "the query")
    files = list_files(source)
    if not files:
        raise WedgeError(
            f"Cannot read a table from {type(source).__name__}. Give a path or a DataFrame."
        )
    tables = {}
    for file_name, file in assign_file_names(files[:1] if max_rows else files).items():
        with _open_file(file) as stream:
            members = extract_archive(stream, file_name, partial(_select_members, file_name))
            if members is None:
                table = read_stream(stream, file_name, encoding, max_rows, sheet, header)
                tables[file_name] = add_partition_columns(table, file)
                continue
        for path, member in list(members.items())[: 1 if max_rows else None]:
            member_name = f"{file_name}/{path}"
            table = read_stream(member, member_name, encoding, max_rows, sheet, header)
            tables[member_name] = add_partition_columns(table, PurePosixPath(path))
    return concat_tables(tables) if len(tables) > 1 else tables.popitem()[1]


def read_stream(
    stream: BinaryIO,
    file_name: str,
    encoding: str = "utf-8",
    max_rows: int | None = None,
    sheet: str | None = None,
    header: HeaderOption = "required",
) -> pd.DataFrame:
    """Read a seekable `stream`, choosing the reader by its magic number and `file_name`."""
    with open_decompressed(stream, file_name, is_preview=bool(max_rows)) as (content, size):
        magic = read_magic(content)
        suffix = _get_format_suffix(file_name)
        if magic.startswith(_PARQUET_MAGIC) or suffix == ".parquet":
            table = read_parquet(content, file_name, max_rows)
        elif magic.startswith(_WORKBOOK_MAGICS):
            table = read_workbook(content, file_name, max_rows, sheet, header)
        else:
            if not max_rows:
                operation = f"Reading {file_name} as text, rather than as Parquet,"
                check_resources(operation, _MEMORY_PER_TEXT_BYTE * size)
            with _decode_stream(content, file_name, encoding) as text:
                if suffix in _JSON_SUFFIXES or _JSON_START.match(magic):
                    table = read_json(text, file_name, max_rows)
                else:
                    table = read_delimited(text, file_name, max_rows, header)
    return normalize_table(
        flatten_json_text(table.head(max_rows) if max_rows else table), file_name
    )


@contextmanager
def _decode_stream(stream: BinaryIO, file_name: str, encoding: str) -> Iterator[TextIO]:
    try:
        text = io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding)
    except LookupError as error:
        raise WedgeError(f"Unknown encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from error
    try:
        yield text
    except UnicodeError as error:
        raise WedgeError(
            f"{file_name} is not {encoding} text. Save it as CSV UTF-8, or name its encoding "
            "(--encoding), such as cp1252 or utf-16."
        ) from error
    finally:
        text.detach()


def _get_format_suffix(file_name: str) -> str:
    """Return the suffix of `file_name` in lower case: `.json` for `a.JSON.gz`."""
    path = PurePosixPath(file_name.lower())
    return PurePosixPath(path.stem).suffix if path.suffix in COMPRESSION_SUFFIXES else path.suffix


def list_sheets(source: TableSource) -> list[str]:
    """Return the sheets of the first file of `source`, or [] if it is not a workbook."""
    files = list_files(source)
    file_name = get_file_name(files[0]) if files else ""
    if not file_name.lower().endswith((*_WORKBOOK_SUFFIXES, ".zip")):
        return []
    with _open_file(files[0]) as stream:
        members = extract_archive(stream, file_name, partial(_select_members, file_name))
        name, content = next(iter((members or {file_name: stream}).items()))
        return list_sheet_names(content, name) if name.lower().endswith(_WORKBOOK_SUFFIXES) else []


def list_files(source: object) -> list[File]:
    """Return the files of `source`, expanding directories; [] for a query or an object."""
    if isinstance(source, io.IOBase):
        return [source]  # type: ignore[list-item]
    if isinstance(source, list | tuple):
        return [file for element in source for file in list_files(element)]
    if not isinstance(source, str | Path):
        return []
    if "://" in str(source):
        raise WedgeError("A database URL needs a query (--query), and Wedge fetches no other URL.")
    path = Path(source).expanduser()
    if not path.is_dir():
        return [path]
    if (live_files := list_delta_files(path)) is not None:
        return [*live_files]
    check_enclosing_table(path)
    paths = [
        file.relative_to(path).as_posix() for file in sorted(path.rglob("*")) if file.is_file()
    ]
    return [path / name for name in _select_table_files(f"The directory {path}", paths)]


def _select_table_files(source_name: str, paths: list[str]) -> list[str]:
    """Return the tables among the relative POSIX `paths` of a directory or an archive."""
    check_no_transaction_log(paths, source_name)
    table_paths = [
        path
        for path in filter(_is_visible, paths)
        if path.lower().endswith(TABLE_SUFFIXES)
        and not _DOCUMENTATION_NAME.match(PurePosixPath(path).name)
    ]
    if not table_paths:
        raise WedgeError(f"{source_name} holds no CSV, Parquet, JSON or Excel file.")
    return table_paths


def _select_members(archive_name: str, paths: list[str]) -> list[str]:
    """Like `_select_table_files`, but the only file of an archive needs no known suffix."""
    visible_paths = list(filter(_is_visible, paths))
    if len(visible_paths) == 1 and not PurePosixPath(visible_paths[0]).suffix:
        return visible_paths
    return _select_table_files(f"The archive {archive_name}", paths)


def _is_visible(path: str) -> bool:
    return not any(part.startswith(_IGNORED_PREFIXES) for part in path.split("/"))


def get_file_name(file: File) -> str:
    return Path(getattr(file, "name", "the upload")).name


def assign_file_names(files: list[File]) -> dict[str, File]:
    """Return the distinct `files`, each under a unique name for messages and row labels."""
    distinct_files = list(
        {file.resolve() if isinstance(file, Path) else file: file for file in files}.values()
    )
    names = [get_file_name(file) for file in distinct_files]
    if len(set(names)) < len(names):
        names = [
            str(file) if isinstance(file, Path) else f"({number}) {get_file_name(file)}"
            for number, file in enumerate(distinct_files, 1)
        ]
    return dict(zip(names, distinct_files, strict=True))


def add_partition_columns(table: pd.DataFrame, file: File | PurePath) -> pd.DataFrame:
    """Add to `table`, in place, the Hive partitions in the path of `file`: `day=2025-01-31/`."""
    for directory in file.parents if isinstance(file, PurePath) else ():
        column, separator, value = directory.name.partition("=")
        if not separator:
            break
        if column not in table:
            table[column] = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            table.attrs.setdefault("partition_columns", []).append(column)
    return table


@contextmanager
def _open_file(file: File) -> Iterator[BinaryIO]:
    """Yield a seekable stream. A pipe is buffered in memory, because it can be read only once."""
    if not isinstance(file, Path):
        yield file
        return
    try:
        with file.open("rb") as stream:
            yield stream if stream.seekable() else io.BytesIO(stream.read())
    except OSError as error:
        raise WedgeError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
