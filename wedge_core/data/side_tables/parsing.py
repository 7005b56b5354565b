"""Parse the rows of a side table, according to a complete `SideTableSchema`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wedge_core.data.column_schema import get_stored_name
from wedge_core.data.currencies import parse_currencies
from wedge_core.data.currency_codes import normalize_currency
from wedge_core.data.dataset import Dataset
from wedge_core.data.event_parsing import parse_typed_columns
from wedge_core.data.id_index import factorize_ids, to_index
from wedge_core.data.id_parsing import parse_account_ids
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.outcomes import UnnamedOutcomeError, parse_outcomes
from wedge_core.data.side_tables.joins import match_rows, respell_event_keys
from wedge_core.data.side_tables.schema import SideTableSchema
from wedge_core.data.side_tables.table import (
    AMOUNT,
    CURRENCY,
    IS_FRAUD,
    KEY,
    TIME,
    SideTable,
    get_stored_side_name,
)
from wedge_core.data.tables import align_column_names, require_column, to_text
from wedge_core.data.time_columns import parse_time_columns
from wedge_core.data.time_parsers import MIN_EPOCH_SECONDS
from wedge_core.data.unparsed_cells import check_parsed_values
from wedge_core.data.value_parsers import ParseOptions, parse_numbers
from wedge_core.errors import WedgeError, format_examples


def parse_side_table(
    name: str, table: pd.DataFrame, schema: SideTableSchema, dataset: Dataset, notes: NoteCollector
) -> SideTable:
    """Parse the unparsed `table`. A row whose key is empty is dropped; all others are kept."""
    table = _align_columns(table, schema, notes)
    keys = parse_keys(table, schema, dataset)
    if not (has_key := (keys != "").to_numpy()).all():
        notes.add_rows("Dropped for an empty id:", table.index[~has_key])
        table, keys = table[has_key], keys[has_key]
    options = replace(
        dataset.schema.get_parse_options(),
        decimal=schema.decimal or dataset.schema.decimal,
        dates=schema.dates or dataset.schema.dates,
        hints=dict(schema.parse_hints),
    )
    columns = {KEY: keys.array}
    if schema.time:
        columns[TIME] = _parse_row_times(table, schema, dataset, options, notes)
    if schema.amount:
        columns |= _parse_amounts(table, schema, dataset, options, notes)
    if schema.verdict:
        columns[IS_FRAUD] = _parse_verdicts(name, table[schema.verdict], schema)
        if schema.bad_value and not (columns[IS_FRAUD] == 1).any():
            notes.add(f"These rows have no fraud: no {schema.verdict!r} is {schema.bad_value!r}.")
    types = {get_stored_name(column): use for column, use in schema.use.items()}
    typed_columns = parse_typed_columns(
        table[list(schema.use)], replace(dataset.schema, use=types), options, notes
    )
    for column in schema.use:
        if get_stored_name(column) in typed_columns:
            columns[get_stored_side_name(column)] = typed_columns[get_stored_name(column)]

    schema = replace(schema, parse_hints=options.hints)
    rows = _drop_overlap(pd.DataFrame(columns, table.index, copy=False), notes)
    unsorted = SideTable(name, schema, rows.reset_index(drop=True))
    key_table = replace(unsorted, rows=unsorted.rows[[KEY]])
    subject = schema.get_subject_noun(dataset.schema.terminology)
    notes.add_rows(
        f"Kept for later data, because no {subject} has its id:",
        rows.index.delete(match_rows(dataset, key_table).index.unique()),
    )
    return unsorted.with_rows(unsorted.rows)


def parse_keys(table: pd.DataFrame, schema: SideTableSchema, dataset: Dataset) -> pd.Series:
    """Return each row's key, in the spelling of `dataset` if it has that id."""
    keys = parse_account_ids(table, schema.key or (), dataset.schema)
    if schema.describes == "event":
        return respell_event_keys(dataset, schema.event_column, keys.str.strip())
    ids = dataset.items if schema.describes == "item" else dataset.accounts
    distinct_keys, (codes,) = factorize_ids(keys)
    spellings = pd.Series(to_index(distinct_keys))
    indices = dataset.find_id_indices(ids, pd.Index(spellings))
    spellings[indices >= 0] = ids[indices[indices >= 0]]
    return spellings.take(codes).set_axis(keys.index)


def _align_columns(
    table: pd.DataFrame, schema: SideTableSchema, notes: NoteCollector
) -> pd.DataFrame:
    """Return exactly the columns of `schema`, which a later file may spell or order differently."""
    required_columns = [*(schema.key or ()), *schema.role_columns.values()]
    known_columns = [*required_columns, *schema.use]
    table = align_column_names(table, known_columns)
    for column in required_columns:
        require_column(table, column, "It")
    if new_columns := [column for column in table if column not in known_columns]:
        notes.add(
            f"Not used, because the table has no such column: {format_examples(new_columns, 8)}."
        )
    missing_columns = [column for column in schema.use if column not in table]
    if used_columns := [column for column in missing_columns if schema.use[column] != "nothing"]:
        notes.add(f"Left empty, because the rows lack them: {format_examples(used_columns, 8)}.")
    return table.assign(**dict.fromkeys(missing_columns, ""))


def _drop_overlap(rows: pd.DataFrame, notes: NoteCollector) -> pd.DataFrame:
    """Drop the dated `rows` that an earlier file has too. Equal rows of one file are all kept."""
    if not isinstance(rows.index, pd.MultiIndex) or TIME not in rows:
        return rows
    hashes = pd.util.hash_pandas_object(rows, index=False)
    occurrences = hashes.groupby([rows.index.codes[0], hashes.to_numpy()]).cumcount()
    is_copy = pd.DataFrame({"hash": hashes.to_numpy(), "n": occurrences.to_numpy()}).duplicated()
    notes.add_rows("Dropped, because another file has the same:", rows.index[is_copy])
    return rows[~is_copy.to_numpy()]


def _parse_row_times(
    table: pd.DataFrame,
    schema: SideTableSchema,
    dataset: Dataset,
    options: ParseOptions,
    notes: NoteCollector,
) -> np.ndarray:
    clock_columns = [column for column, use in schema.use.items() if use == "time of day"]
    times = parse_time_columns(table, (schema.time or "", *clock_columns[:1]), options, notes)
    if "time" in dataset.event_sample and not np.isnan(times).all():
        has_dates = bool(np.nanmedian(times) > MIN_EPOCH_SECONDS)
        if has_dates != dataset.has_dates:
            raise WedgeError(
                f"Column {schema.time!r} holds {'dates' if has_dates else 'no dates'}, unlike the "
                "events' time. Export both alike, or choose another column (--side-schema)."
            )
    return times


def _parse_amounts(
    table: pd.DataFrame,
    schema: SideTableSchema,
    dataset: Dataset,
    options: ParseOptions,
    notes: NoteCollector,
) -> dict[str, np.ndarray]:
    """Return `AMOUNT` and `CURRENCY`. A currency that the dataset has a rate for is converted."""
    column = schema.amount or ""
    amounts = parse_numbers(table[column], options)
    check_parsed_values(table[column], amounts, "amount", notes)
    currencies = parse_currencies(table, (column,), schema.currency or "")
    if currencies is None:
        currencies = pd.Series("", table.index, dtype="str")
    if main_currency := dataset.schema.amount_currency:
        rates = {normalize_currency(name): rate for name, rate in dataset.schema.rates.items()}
        factors = currencies.map(rates).to_numpy(float, na_value=np.nan)
        amounts = amounts * np.nan_to_num(factors, nan=1)
        currencies = currencies.where(np.isnan(factors), main_currency)
    return {AMOUNT: amounts, CURRENCY: currencies.array}


def _parse_verdicts(name: str, cells: pd.Series, schema: SideTableSchema) -> np.ndarray:
    """Return 1 for fraud, 0 for no fraud, and NaN for an undecided row."""
    if schema.bad_value:
        meanings = {
            value.strip().lower(): float(is_bad)
            for values, is_bad in ((schema.good_value, False), (schema.bad_value, True))
            for value in (values.split("+") if values else ())
        }
        values = to_text(cells).str.strip().str.lower()
        return values.map(meanings).to_numpy(float, na_value=np.nan)
    try:
        is_bad = parse_outcomes(cells.reset_index(drop=True), name)
    except UnnamedOutcomeError as error:
        raise WedgeError(
            f"Column {cells.name!r} does not say what is fraud: it holds "
            f"{format_examples(error.value_counts, 8)}. Name the value for fraud "
            f"(--side-schema {name}.bad_value=VALUE)."
        ) from error
    return is_bad.astype(float).reindex(range(len(cells))).to_numpy()
