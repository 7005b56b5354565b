"""`DataSource`: from sources to a `Dataset` in one call, for the app, the CLI and Python alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd

from wedge_core.data import dataset as dataset_module
from wedge_core.data.builder import build_dataset, build_increment
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.dataset import Dataset
from wedge_core.data.event_parsing import parse_ranked_ids
from wedge_core.data.id_parsing import parse_account_ids
from wedge_core.data.id_spellings import get_spelling_keys
from wedge_core.data.outcomes import OutcomeValues, parse_outcomes
from wedge_core.data.parquet_chunks import list_parquet_chunks, load_parquet_chunks
from wedge_core.data.readers.graph_tables import SourceTables
from wedge_core.data.readers.headers import HeaderOption
from wedge_core.data.side_tables.reading import (
    attach_side_tables,
    read_unparsed_tables,
    split_column_options,
)
from wedge_core.data.sources import TableSource, read_table, read_tables
from wedge_core.data.tables import find_column, normalize_name
from wedge_core.errors import WedgeError
from wedge_core.executors import BlockExecutor, ProgressCallback, ignore_progress


@dataclass(frozen=True, eq=False)
class DataSource:
    """The location of the events and of an optional account table, and how to open them.

    Attributes:
        events: A table source, a graph file or a graph object.
        nodes: The account table.
        sheet: The workbook sheet of `events`.
        node_sheet: The workbook sheet of `nodes`.
        header: Whether the first row of `events` names its columns; by default inferred.
        side_tables: Further tables, by name.
    """

    events: TableSource | Any
    nodes: TableSource | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    node_sheet: str | None = None
    header: HeaderOption = None
    side_tables: Mapping[str, TableSource] = field(default_factory=dict)

    def read_tables(self, max_rows: int | None = None) -> SourceTables:
        """Return the unparsed tables, or a preview of their first `max_rows` rows."""
        return self._complete_tables if max_rows is None else self._read_tables(max_rows)

    @cached_property
    def _complete_tables(self) -> SourceTables:
        """Cached, because a pipe or a query may not return the same rows twice."""
        return self._read_tables(None)

    def _read_tables(self, max_rows: int | None) -> SourceTables:
        return read_tables(
            self.events,
            self.nodes,
            self.encoding,
            self.sheet,
            self.node_sheet,
            max_rows,
            header=self.header,
        )

    def load_dataset(
        self,
        schema: ColumnSchema,
        executor: BlockExecutor | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> Dataset:
        """Infer the rest of `schema` and parse. Large Parquet is parsed in chunks on `executor`."""
        executor = executor or BlockExecutor.from_environment()
        chunks = list_parquet_chunks(self.events)
        progress("Reading the events", 0)
        side_tables = read_unparsed_tables(self.side_tables, schema.side_tables, self.encoding)
        is_large = sum(chunk.row_count for chunk in chunks) > 2 * dataset_module.CHUNK_ROWS
        if chunks and (executor.cluster or is_large):
            nodes = None
            if self.nodes is not None:
                nodes = read_table(self.nodes, self.encoding, sheet=self.node_sheet)
            tables = SourceTables(read_table(self.events, max_rows=1), nodes)
            build = partial(
                load_parquet_chunks, chunks, nodes, executor=executor, progress=progress
            )
        else:
            tables = self.read_tables()
            build = partial(build_dataset, tables)
        main_columns = [*tables.events, *(() if tables.nodes is None else tables.nodes)]
        main_schema, overrides = split_column_options(schema, side_tables, main_columns)
        return attach_side_tables(build(main_schema), side_tables, overrides, schema.ignore)

    def load_increment(self, base: Dataset, **options: Any) -> Dataset:
        """Parse with the schema of `base`; see `build_increment`."""
        return build_increment(self.read_tables(), base, **options)

    def read_outcome(
        self, column: str, schema: ColumnSchema, named_values: OutcomeValues | None = None
    ) -> pd.Series:
        """Return whether each account id is bad according to `column` of either table.

        In the event table, one bad event makes its account bad.
        """
        if any(
            normalize_name(name) == normalize_name(column) and column_type != "nothing"
            for name, column_type in schema.use.items()
        ):
            raise WedgeError(f"Column {column!r} is evidence here. Leave it out (--ignore).")
        tables = self.read_tables()
        for table in (tables.nodes, tables.events):
            if table is not None and (name := find_column(table, column)):
                is_bad = parse_outcomes(table[name], "The data", named_values)
                if table is tables.nodes:
                    ids = parse_account_ids(table, schema.get_columns("node_id"), schema)
                else:
                    ids = parse_ranked_ids(table, schema)
                by_account = is_bad.groupby(ids[is_bad.index]).any()
                spellings = get_spelling_keys(by_account.index, schema.id_spellings).to_numpy()
                by_account = by_account.groupby(spellings).transform("any")
                return by_account.drop("", errors="ignore").rename(name).rename_axis(None)
        raise WedgeError(f"There is no outcome column {column!r} in either table.")


def ignore_columns(schema: ColumnSchema, *columns: str | None) -> ColumnSchema:
    """Add `columns` to `schema.ignore`, so that no truth or verdict column becomes a feature."""
    return replace(schema, ignore=(*schema.ignore, *filter(None, columns)))
