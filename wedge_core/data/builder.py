"""Build a `Dataset` from an event table and an account table, and report the unused input."""

from dataclasses import replace
from typing import Any

from wedge_core.data.account_column import find_account_column
from wedge_core.data.account_index import AccountIndex, remap_endpoints
from wedge_core.data.column_schema import ColumnSchema, format_columns, get_stored_name
from wedge_core.data.currencies import is_currency_column
from wedge_core.data.dataset import Dataset, InMemoryEventStore
from wedge_core.data.event_parsing import parse_events
from wedge_core.data.file_overlap import drop_duplicate_files, drop_overlapping_events
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.parse_hints import EMPTY_COLUMN_SUFFIX
from wedge_core.data.readers.graph_tables import SourceTables
from wedge_core.data.schema_inference import infer_schema, resolve_columns
from wedge_core.data.tables import align_column_names, get_reader_notes
from wedge_core.data.value_parsers import is_blank
from wedge_core.errors import WedgeError, format_examples


def build_dataset(tables: SourceTables, overrides: ColumnSchema | None = None) -> Dataset:
    """Parse `tables`, inferring every part of the schema that `overrides` leaves as None."""
    overrides = overrides or ColumnSchema()
    overrides = replace(overrides, node_id=overrides.node_id or _get_reader_node_id(tables))
    if tables.undirected and overrides.kind is None:
        overrides = replace(overrides, kind="graph")
    notes = NoteCollector()
    schema = infer_schema(tables.events, tables.nodes, overrides, notes)
    if tables.directed and overrides.kind is None and schema.kind == "graph":
        schema = replace(schema, kind="transactions")
    return _parse_tables(tables, schema, notes)


def build_increment(tables: SourceTables, base: Dataset, **options: Any) -> Dataset:
    """Parse further files of the dataset `base` with its schema.

    Args:
        options: Fields of `ColumnSchema` that say how values are read, such as `dates` or `rates`.
            They override those of `base` unless None.
    """
    schema = base.schema.with_options(**options)
    known_columns = [*schema.event_columns, *schema.use, *schema.get_columns("node_id")]
    events = align_column_names(tables.events, known_columns)
    nodes = None if tables.nodes is None else align_column_names(tables.nodes, known_columns)
    resolve_columns(events, schema)  # raises if a role's column is missing
    if nodes is not None:
        node_id = _get_reader_node_id(tables) or schema.node_id
        if not (node_id and set(node_id) <= set(nodes)):
            hint = f"Call the right one {format_columns(schema.node_id or ['account id'])}."
            node_id = (find_account_column(nodes, base.accounts, "The account table", hint),)
        schema = replace(schema, node_id=node_id)
    tables = replace(tables, events=events, nodes=nodes)
    notes = NoteCollector()
    _report_column_differences(tables, schema, base, notes)
    dataset = _parse_tables(tables, schema, notes, base)
    if "time" in dataset.events and dataset.has_dates != base.has_dates:
        raise WedgeError(
            f"Column {format_columns(schema.get_columns('time'))} holds "
            f"{'dates' if dataset.has_dates else 'no dates'} here, unlike the dataset's. Export "
            "times as before."
        )
    return dataset


def _get_reader_node_id(tables: SourceTables) -> tuple[str] | None:
    return (tables.node_id,) if tables.node_id else None


def _report_column_differences(
    tables: SourceTables, schema: ColumnSchema, base: Dataset, notes: NoteCollector
) -> None:
    """Note the columns that only `tables` or only `base` has."""
    other_columns = list(tables.events.columns.drop(schema.event_columns))
    if tables.nodes is not None:
        other_columns.extend(tables.nodes.columns.drop(list(schema.get_columns("node_id"))))
    if new_columns := [name for name in other_columns if get_stored_name(name) not in schema.use]:
        notes.add(
            f"Not used, because the dataset has no such column: {format_examples(new_columns, 8)}."
        )
    for table in [tables.events] if tables.nodes is None else [tables.events, tables.nodes]:
        for name in table:
            if name + EMPTY_COLUMN_SUFFIX in schema.parse_hints and not is_blank(table[name]).all():
                notes.add(
                    f"Not used, because empty at first: {name!r}. Load the dataset afresh to use "
                    "it."
                )
    expected_columns = {
        name for name in base.event_sample if name in schema.use and not is_currency_column(name)
    }
    if missing_columns := sorted(expected_columns - set(map(get_stored_name, tables.events))):
        notes.add(
            f"Left empty, because the new events lack them: {format_examples(missing_columns, 8)}."
        )


def _parse_tables(
    tables: SourceTables, schema: ColumnSchema, notes: NoteCollector, base: Dataset | None = None
) -> Dataset:
    for table in (tables.events, tables.nodes):
        for note in () if table is None else get_reader_notes(table):
            notes.add(note)
    options = schema.get_parse_options()
    parsed = parse_events(drop_duplicate_files(tables.events, notes), schema, options, notes)
    account_index = AccountIndex.from_ids(
        parsed.accounts, parsed.items, tables, schema, options, notes, base
    )
    target_indices = (
        account_index.item_indices if schema.bipartite else account_index.account_indices
    )
    events = remap_endpoints(parsed.events, account_index.account_indices, target_indices)
    events = drop_overlapping_events(events, parsed.row_labels, schema, notes)
    event_store = InMemoryEventStore.from_unsorted(events)
    return account_index.to_dataset(schema, options, event_store, len(tables.events), notes)
