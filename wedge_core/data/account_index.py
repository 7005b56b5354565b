"""Number the accounts and items of parsed events, and join the account table to them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from wedge_core.data.column_schema import ColumnSchema, format_columns
from wedge_core.data.currencies import is_currency_column
from wedge_core.data.dataset import Dataset, EventStore
from wedge_core.data.event_parsing import parse_typed_columns
from wedge_core.data.id_index import Ids, factorize_ids, factorize_sorted, sort_ids
from wedge_core.data.id_parsing import parse_account_ids
from wedge_core.data.id_spellings import merge_spellings
from wedge_core.data.import_report import ImportReport, NoteCollector
from wedge_core.data.readers.graph_tables import SourceTables
from wedge_core.data.schema_inference import check_id_header
from wedge_core.data.tables import format_rows
from wedge_core.data.value_parsers import ParseOptions
from wedge_core.errors import WedgeError, format_examples
from wedge_core.formatting import format_count


@dataclass(frozen=True, eq=False)
class AccountIndex:
    """The sorted ids of the events and the account table, with the accounts' attributes.

    Attributes:
        account_indices: For each account in order of first appearance, its index in `accounts`.
        item_indices: The same for `items`.
    """

    accounts: pd.Index
    items: pd.Index
    account_indices: np.ndarray
    item_indices: np.ndarray
    profiles: pd.DataFrame
    vectors: sp.csr_array | None

    @classmethod
    def from_ids(
        cls,
        active_ids: pa.Array,
        item_ids: pa.Array,
        tables: SourceTables,
        schema: ColumnSchema,
        options: ParseOptions,
        notes: NoteCollector,
        base: Dataset | None = None,
    ) -> Self:
        """Index the ids of the events together with those of `tables.nodes`.

        Args:
            active_ids: The unique accounts of the events, in order of first appearance.
            item_ids: The unique items, in the same order.
            base: The dataset that the tables extend, if any. The account table may then describe
                accounts that have no events in the same delivery.
        """
        if not len(active_ids):
            raise WedgeError(
                f"No row has both {format_columns(schema.source or ['a source'])} and "
                f"{format_columns(schema.get_columns('target'))}. Check the file and the columns."
            )
        known_accounts, known_items = (base.accounts, base.items) if base else (None, None)
        items, (item_indices,) = _index_ids([item_ids], known_items, schema, notes)
        if tables.nodes is None:
            accounts, (account_indices,) = _index_ids([active_ids], known_accounts, schema, notes)
            node_indices = np.zeros(0, int)
            columns = {}
        else:
            id_columns = list(schema.get_columns("node_id"))
            nodes, node_ids = _select_account_rows(tables.nodes, schema, notes)
            is_account_id = pc.index(active_ids, id_columns[-1]).as_py() >= 0
            check_id_header(id_columns[-1], is_account_id, "The account table")
            accounts, (account_indices, node_indices) = _index_ids(
                [active_ids, node_ids], known_accounts, schema, notes
            )
            nodes = nodes.drop(columns=id_columns)
            is_distinct = _find_distinct_rows(nodes, node_ids, node_indices)
            node_indices = node_indices[is_distinct]
            if base is None:
                is_active = np.bincount(account_indices, minlength=len(accounts)) > 0
                _check_id_overlap(
                    node_ids[is_distinct], is_active[node_indices], accounts[is_active], notes
                )
            columns = parse_typed_columns(nodes[is_distinct], schema, options, notes)
        profiles = pd.DataFrame(columns, node_indices).reindex(range(len(accounts)))
        vectors = tables.vectors
        if vectors is not None:
            vectors = remap_rows(vectors, node_indices, len(accounts))
        return cls(
            accounts, items, account_indices, item_indices, fill_missing_text(profiles), vectors
        )

    def to_dataset(
        self,
        schema: ColumnSchema,
        options: ParseOptions,
        event_store: EventStore,
        rows_read: int,
        notes: NoteCollector,
    ) -> Dataset:
        report = ImportReport(rows_read, len(event_store), notes.format_notes())
        currency_columns = filter(is_currency_column, event_store.list_chunks()[0]())
        use = dict.fromkeys(currency_columns, "number") if schema.main_currency else {}
        schema = replace(schema.with_options(use=use), parse_hints=options.hints)
        return Dataset(
            schema, self.accounts, self.items, event_store, self.profiles, report, self.vectors
        )


def remap_endpoints(
    events: pd.DataFrame, source_indices: np.ndarray, target_indices: np.ndarray
) -> pd.DataFrame:
    """Replace each source `i` with `source_indices[i]`, and each target likewise."""
    return events.assign(
        source=source_indices[events["source"].to_numpy()],
        target=target_indices[events["target"].to_numpy()],
    )


def fill_missing_text(table: pd.DataFrame) -> pd.DataFrame:
    """Replace the nulls of string columns with ""."""
    return table.fillna(dict.fromkeys(table.select_dtypes("str"), ""))


def remap_rows(matrix: sp.csr_array, new_indices: np.ndarray, row_count: int) -> sp.csr_array:
    """Move row `i` to row `new_indices[i]` of a matrix of `row_count` rows; -1 drops it."""
    kept_rows = np.flatnonzero(new_indices >= 0)
    selection = sp.csr_array(
        (np.ones(len(kept_rows), np.float32), (new_indices[kept_rows], kept_rows)),
        (row_count, len(new_indices)),
    )
    return sp.csr_array(selection @ matrix).sorted_indices()


def _index_ids(
    columns: list[Ids], known_ids: pd.Index | None, schema: ColumnSchema, notes: NoteCollector
) -> tuple[pd.Index, list[np.ndarray]]:
    """Return the sorted ids, with spellings merged, and each of `columns` as indices into them.

    The first column must be unique.
    """
    unique_ids, codes = columns[0], [np.arange(len(columns[0]))]
    if len(columns) > 1:
        unique_ids, codes = factorize_ids(*columns)
    merged_ids = merge_spellings(unique_ids, known_ids, schema.id_spellings, notes)
    if merged_ids is unique_ids:
        ids, indices = sort_ids(unique_ids)
    else:
        ids, (indices,) = factorize_sorted(merged_ids)
    return ids, [indices[column_codes] for column_codes in codes]


def _select_account_rows(
    nodes: pd.DataFrame, schema: ColumnSchema, notes: NoteCollector
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the rows of the account table that describe an account, and their ids."""
    ids = parse_account_ids(nodes, schema.get_columns("node_id"), schema)
    notes.add_rows("Dropped from the account table for an empty id:", ids.index[ids == ""])
    total_rows = ids.tail(1).index[ids.tail(1).str.lower().isin(["total", "grand total", "sum"])]
    notes.add_rows("Dropped from the account table as its total:", total_rows)
    is_account = (ids != "") & ~ids.index.isin(total_rows)
    if not is_account.any():
        raise WedgeError(f"The account table has no ids in column {ids.name!r}. Check the file.")
    return nodes[is_account], ids[is_account]


def _find_distinct_rows(cells: pd.DataFrame, ids: pd.Series, indices: np.ndarray) -> np.ndarray:
    """Mark one row per account; raise `WedgeError` if an account's rows differ."""
    is_repeated = pd.Index(indices).duplicated()
    if is_repeated.any():
        is_distinct = ~cells.astype("str").set_index(indices).reset_index(names=[""]).duplicated()
        if (is_conflict := is_repeated & is_distinct.to_numpy()).any():
            conflicts = ids[is_distinct.to_numpy() & (indices == indices[is_conflict][0])]
            raise WedgeError(
                f"The account table describes {conflicts.iloc[0]!r} differently in "
                f"{format_rows(conflicts.index)}. Keep one row for each account, or give it as a "
                "side table (--side-table)."
            )
    return ~is_repeated


def _check_id_overlap(
    node_ids: pd.Series, is_active: np.ndarray, active_ids: pd.Index, notes: NoteCollector
) -> None:
    """Note the accounts that only one table has; raise `WedgeError` if the tables share none."""
    if not is_active.any():
        raise WedgeError(
            f"No ids match: column {node_ids.name!r} of the account table has "
            f"{format_examples(node_ids[:3])}, but the events have "
            f"{format_examples(active_ids[:3])}. Spell ids alike in both files, or "
            "choose another id column (--node-id)."
        )
    if missing_count := len(active_ids) - int(is_active.sum()):
        notes.add(
            "Not in the account table, so given typical values: "
            f"{format_count(missing_count, 'account')}."
        )
    notes.add_rows(
        "Ranked although they have no events, from the account table's", node_ids.index[~is_active]
    )
