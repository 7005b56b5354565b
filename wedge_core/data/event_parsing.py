"""Parse the rows of a table into typed columns, according to a complete `ColumnSchema`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from wedge_core.data.amount_parsing import parse_amounts
from wedge_core.data.column_names import is_money
from wedge_core.data.column_schema import ColumnSchema, get_stored_name
from wedge_core.data.currencies import parse_currencies, plan_conversion
from wedge_core.data.id_index import factorize_ids
from wedge_core.data.id_parsing import check_placeholders, fill_unshared_targets, parse_account_ids
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.tables import to_text
from wedge_core.data.time_columns import parse_time_columns
from wedge_core.data.time_parsers import parse_times
from wedge_core.data.unparsed_cells import check_parsed_values, report_missing_values
from wedge_core.data.value_parsers import NULL_TOKENS, ParseOptions, parse_ids, parse_numbers


@dataclass(frozen=True, eq=False)
class ParsedEvents:
    """Events in file order, whose `source` and `target` index the unsorted `accounts` and `items`.

    Attributes:
        row_labels: The row label of each event in the unparsed table.
    """

    events: pd.DataFrame
    accounts: pa.Array
    items: pa.Array
    row_labels: pd.Index


def parse_events(
    table: pd.DataFrame, schema: ColumnSchema, options: ParseOptions, notes: NoteCollector
) -> ParsedEvents:
    """Parse the event table, dropping rows with an empty id. `source` becomes the ranked side."""
    endpoints = _parse_endpoints(table, schema)
    has_both_ids = ((endpoints[0] != "") & (endpoints[1] != "")).to_numpy()
    if not has_both_ids.all():
        notes.add_rows("Dropped for an empty id:", table.index[~has_both_ids])
        table = table[has_both_ids]
        endpoints = [ids[has_both_ids] for ids in endpoints]
    if schema.bipartite:
        endpoints = endpoints if schema.side == "source" else endpoints[::-1]
        accounts, (source,) = factorize_ids(endpoints[0])
        items, (target,) = factorize_ids(endpoints[1])
    else:
        accounts, (source, target) = factorize_ids(*endpoints)
        items = accounts[:0]
        notes.add_rows(
            "Kept as activity but not as links, being from an account to itself:",
            table.index[source == target],
        )
    if schema.placeholders is None:
        check_placeholders(accounts, source, target, endpoints[0].name)
        check_placeholders(
            items if schema.bipartite else accounts, target, source, endpoints[1].name
        )

    amounts, is_reversed = parse_amounts(table, schema, options, notes)
    if is_reversed.any():
        source, target = np.where(is_reversed, [target, source], [source, target])
    columns = {"source": source, "target": target}
    if schema.time:
        columns["time"] = parse_time_columns(table, schema.time, options, notes)
    if schema.rating:
        columns["rating"] = parse_numbers(table[schema.rating[0]], options)
        check_parsed_values(table[schema.rating[0]], columns["rating"], "rating", notes)
    others = parse_typed_columns(table.drop(columns=schema.event_columns), schema, options, notes)
    if amounts is not None:
        others |= _convert_currencies(table, amounts, others, schema, options, notes)
        columns["amount"] = others.pop("amount")
    columns |= sorted(others.items())
    return ParsedEvents(pd.DataFrame(columns, copy=False), accounts, items, table.index)


def parse_ranked_ids(table: pd.DataFrame, schema: ColumnSchema) -> pd.Series:
    """Return the id of each row's ranked endpoint: in transactions, the account that pays."""
    sources, targets = _parse_endpoints(table, schema)
    if schema.bipartite:
        return sources if schema.side == "source" else targets
    _, is_reversed = parse_amounts(table, schema, schema.get_parse_options(), NoteCollector())
    return sources.mask(is_reversed, targets)


def _parse_endpoints(table: pd.DataFrame, schema: ColumnSchema) -> list[pd.Series]:
    sources, targets = (
        parse_account_ids(table, schema.get_columns(role), schema) for role in ("source", "target")
    )
    if schema.shared_target and schema.side == "source":
        targets = fill_unshared_targets(sources, targets, schema.shared_target)
    return [sources, targets]


def _convert_currencies(
    table: pd.DataFrame,
    amounts: np.ndarray,
    other_columns: dict[str, np.ndarray],
    schema: ColumnSchema,
    options: ParseOptions,
    notes: NoteCollector,
) -> dict[str, np.ndarray]:
    """Return the amount's columns, and those of `other_columns` that hold money, converted."""
    currencies = parse_currencies(table, schema.get_columns("amount"), schema.currency or "")
    if (conversion := plan_conversion(currencies, amounts, schema, options, notes)) is None:
        return {"amount": amounts}
    return conversion.convert_amounts(amounts) | {
        name: values * conversion.factors
        for name, values in other_columns.items()
        if schema.use[name] == "number" and is_money(name)
    }


def parse_typed_columns(
    table: pd.DataFrame, schema: ColumnSchema, options: ParseOptions, notes: NoteCollector
) -> dict[str, np.ndarray]:
    """Return the parsed columns of `table` that a dataset stores, sorted by name."""
    columns = {}
    for name in sorted(table.columns):
        cells = table[name]
        column_type = schema.use.get(get_stored_name(name), "nothing")
        if column_type in ("number", "date"):
            values = (parse_numbers if column_type == "number" else parse_times)(cells, options)
            report_missing_values(cells, values, notes)
        elif column_type == "link":
            # As a category, NA may be Namibia; as a link, it is null.
            values = _normalize_text(parse_ids(cells), NULL_TOKENS)
        elif column_type == "category":
            values = _normalize_text(to_text(cells))
        elif column_type in ("text", "event id", "name"):
            values = to_text(cells).str.strip().str.replace("\r\n", "\n").array
        else:
            continue
        columns[get_stored_name(name)] = values
    return columns


def _normalize_text(text: pd.Series, null_tokens: Sequence[str] = ()) -> ExtensionArray:
    """Return `text` in lower case with single spaces, and "" for `null_tokens`."""
    codes, values = pd.factorize(text)
    values = values.str.strip().str.lower()
    # These are the characters of `\s`, with which pandas would match cell by cell in Python.
    values = values.str.replace(r"[\t-\r\x1c-\x20\x85\p{Z}]{2,}", " ", regex=True)
    return values.where(~values.isin(null_tokens), "").array.take(codes)
