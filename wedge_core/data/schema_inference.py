"""Complete a `ColumnSchema` from the names and cells of the event and account tables."""

from dataclasses import replace
from itertools import permutations

import pandas as pd

from wedge_core.data.account_column import find_account_column
from wedge_core.data.column_names import CUSTOMER_WORDS, REVIEWER_WORDS, is_identifier, is_money
from wedge_core.data.column_schema import OPTIONAL_ROLES, ColumnSchema, ColumnType, get_stored_name
from wedge_core.data.id_index import factorize_ids, to_index
from wedge_core.data.id_parsing import parse_account_ids
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.inference.column_statistics import ColumnStatistics, measure_columns
from wedge_core.data.inference.currency_columns import list_currency_columns
from wedge_core.data.inference.roles import RoleInference
from wedge_core.data.parse_hints import DECLARED_ID_SUFFIX, EMPTY_COLUMN_SUFFIX
from wedge_core.data.tables import find_column, normalize_name, require_column, to_text
from wedge_core.data.type_inference import EMPTY_REASON, infer_column_type
from wedge_core.data.value_parsers import is_blank
from wedge_core.errors import WedgeError, format_examples

_EVENT_TABLE = "The event table"
_ACCOUNT_TABLE = "The account table"
# A composite id is searched for among this many columns and rows of the account table.
_MAX_ID_COLUMNS = 12
_MAX_ID_ROWS = 200
_MAX_ID_PARTS = 3


def infer_schema(
    events: pd.DataFrame,
    nodes: pd.DataFrame | None,
    overrides: ColumnSchema,
    notes: NoteCollector,
    is_complete: bool = True,
) -> ColumnSchema:
    """Complete `overrides` with a role or a type for every column of both tables.

    Args:
        notes: Receives the reason why each unused column is not used.
        is_complete: Whether `events` holds all rows, rather than only the first ones.

    Raises:
        AmbiguousInputError: If no reading is clearly the best.
    """
    columns = measure_columns(events)
    schema = RoleInference(events, columns, resolve_columns(events, overrides)).infer_roles()
    for name in (*overrides.ignore, *overrides.use):
        if not find_column(events, name) and (nodes is None or not find_column(nodes, name)):
            raise WedgeError(
                f"There is no column {name!r} to use or leave out. Check its spelling."
            )
    for role in OPTIONAL_ROLES if is_complete else ():
        if all(is_blank(events[name]).all() for name in schema.get_columns(role)):
            schema = schema.with_role_columns({role: ()})
    other_columns = [
        (cells, True) for _, cells in events.drop(columns=schema.event_columns).items()
    ]
    node_id = () if nodes is None else _find_node_id_columns(events, nodes, schema)
    if nodes is not None:
        other_columns += [(cells, False) for _, cells in nodes.drop(columns=list(node_id)).items()]
    schema = replace(schema, node_id=node_id or None)
    return _infer_column_types(schema, other_columns, columns, notes, is_complete)


def resolve_columns(events: pd.DataFrame, schema: ColumnSchema) -> ColumnSchema:
    """Replace each column name in the roles of `schema` with its exact spelling in `events`."""
    if len(events.columns) < 2:
        raise WedgeError(
            f"The event table has only the column {format_examples(events.columns)}. It needs two, "
            "a source and a target, separated by commas, semicolons, tabs, bars or spaces."
        )
    schema = replace(
        schema.with_role_columns(
            {
                role: [require_column(events, name, _EVENT_TABLE) for name in names]
                for role, names in schema.role_columns.items()
            }
        ),
        direction=schema.direction and require_column(events, schema.direction, _EVENT_TABLE),
        currency=schema.currency and require_column(events, schema.currency, _EVENT_TABLE),
    )
    # One bank may qualify both ends.
    shared_names = {*schema.get_columns("source")[:-1]} & {*schema.get_columns("target")[:-1]}
    for name in schema.event_columns:
        if schema.event_columns.count(name) > 1 and name not in shared_names:
            raise WedgeError(
                f"Column {name!r} was given two roles. Choose a different column for each."
            )
    return schema


def check_id_header(id_column: str, is_account_id: bool, table_name: str) -> None:
    """Reject a table without a header, whose first account would be lost as a column name.

    Args:
        is_account_id: Whether the name `id_column` is itself an account id, or looks like one.
    """
    if is_account_id and not _is_account_column_name(id_column):
        raise WedgeError(
            f"{table_name} seems to have no header: it starts with {id_column[:60]!r}. Put a row "
            "of column names on top, with id above the accounts."
        )


def _find_node_id_columns(
    events: pd.DataFrame, nodes: pd.DataFrame, schema: ColumnSchema
) -> tuple[str, ...]:
    """Return `schema.node_id`, or else the columns of `nodes` with the account ids of `events`."""
    if schema.node_id:
        return tuple(require_column(nodes, name, _ACCOUNT_TABLE) for name in schema.node_id)
    ranked_columns = schema.get_columns(schema.side)
    id_columns = [
        parse_account_ids(events, columns, schema)
        for role in ([schema.side] if schema.bipartite else ["source", "target"])
        if (columns := schema.get_columns(role))
    ]
    accounts = to_index(factorize_ids(*id_columns)[0])
    if 1 < len(ranked_columns) <= _MAX_ID_PARTS:
        sample = nodes.iloc[:_MAX_ID_ROWS, :_MAX_ID_COLUMNS].apply(to_text).to_dict("list")
        known_ids = set(accounts)
        match_counts = {
            names: len(
                known_ids.intersection(
                    map("/".join, zip(*(sample[name] for name in names), strict=True))
                )
            )
            for names in permutations(sample, len(ranked_columns))
        }
        if any(match_counts.values()):
            return max(match_counts, key=match_counts.__getitem__)
    hint = "Name the right one (--node-id)."
    ranked_name = ranked_columns[-1] if ranked_columns else ""
    return (find_account_column(nodes, accounts, _ACCOUNT_TABLE, hint, ranked_name),)


def _infer_column_types(
    schema: ColumnSchema,
    columns: list[tuple[pd.Series, bool]],
    statistics: dict[str, ColumnStatistics],
    notes: NoteCollector,
    is_complete: bool,
) -> ColumnSchema:
    """Complete `schema.use`. `columns` pairs the cells with whether they are of the event table."""
    declared_types = {normalize_name(name): declared for name, declared in schema.use.items()}
    declared_types |= {normalize_name(name): "nothing" for name in schema.ignore}
    column_types: dict[str, ColumnType] = {
        name: "time of day"
        for name in schema.get_columns("time")
        if statistics[name].is_time_of_day
    }
    unused_by_reason: dict[str, list[str]] = {}
    for cells, is_event_column in columns:
        name = cells.name
        if column_type := declared_types.get(normalize_name(name)):
            reason = "left out" if column_type == "nothing" else ""
        elif column_types.get(name, "nothing") != "nothing":
            continue  # a column of both tables keeps the type that it has in the event table
        else:
            column_type, reason = infer_column_type(
                cells, is_event_column, is_complete or not is_event_column
            )
            if is_event_column:
                column_type, reason = _revise_type(
                    column_type, reason, statistics[name], statistics, schema
                )
        if column_type == "time of day":
            column_type = "nothing"
            reason = "it has no date"
        column_types[name] = column_type
        if reason:
            unused_by_reason.setdefault(reason, []).append(name)
    for reason, names in unused_by_reason.items():
        notes.add(f"Not used, because {reason}: {format_examples(names, 8)}.")

    hints = dict(schema.parse_hints)
    for name in unused_by_reason.get(EMPTY_REASON, ()):
        if column_types[name] == "nothing":
            hints[name + EMPTY_COLUMN_SUFFIX] = "empty"
    for name in column_types:
        if declared_types.get(normalize_name(name)) == "event id":
            hints[get_stored_name(name) + DECLARED_ID_SUFFIX] = "event id"
    stored_types = {get_stored_name(name): column_types[name] for name in column_types}
    return replace(schema, use=stored_types, parse_hints=hints)


def _revise_type(
    column_type: ColumnType,
    reason: str,
    column: ColumnStatistics,
    statistics: dict[str, ColumnStatistics],
    schema: ColumnSchema,
) -> tuple[ColumnType, str]:
    """Correct the type that an event column has by itself, given the table's other columns."""
    if column_type in ("text", "link") and schema.bipartite and not schema.shared_target:
        # Every reviewer of an item repeats its title, which is no sign of copying.
        item = statistics[schema.get_columns("target" if schema.side == "source" else "source")[-1]]
        if column.cardinality > 2 and column.is_determined_by(item):
            return "category", ""
    if column_type == "number" and is_money(column.name):
        currencies = list_currency_columns(list(statistics.values()))
        is_convertible = [currency.name for currency in currencies] == [schema.currency]
        if not is_convertible and any(currency.cardinality > 1 for currency in currencies):
            return "nothing", "it may be in several currencies"
    return column_type, reason


def _is_account_column_name(name: str) -> bool:
    return is_identifier(name) or normalize_name(name) in (*REVIEWER_WORDS, *CUSTOMER_WORDS)
