"""`SideTable`, the parsed and immutable rows of one side table."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from wedge_core.data.frames import (
    compute_canonical_order,
    hash_cells,
    map_table,
    to_frame,
    write_frame,
)
from wedge_core.data.id_index import factorize_sorted
from wedge_core.data.side_tables.schema import (
    SideTableSchema,
    decode_side_schema,
    encode_side_schema,
)

if TYPE_CHECKING:
    from wedge_core.data.column_schema import ColumnType

# The stored names of the key and of the columns that have a role. They are a storage format.
KEY = "key"
TIME = "time"
AMOUNT = "amount"
CURRENCY = "amount currency"
IS_FRAUD = "is fraud"
_ROLE_COLUMNS = (KEY, TIME, AMOUNT, CURRENCY, IS_FRAUD)
# `joins.match_rows` adds the indices under these names.
_RESERVED_NAMES = (*_ROLE_COLUMNS, "source", "target", "rating")


@dataclass(frozen=True, eq=False)
class SideTable:
    """Rows that are keyed by id rather than by index, so one may match only after a refresh.

    Attributes:
        schema: A complete schema.
        rows: `KEY`; `TIME`, `AMOUNT` with `CURRENCY`, and `IS_FRAUD`, if `schema` has them; and
            then the used columns. A missing value is NaN in numbers and dates, and "" in text.
    """

    name: str
    schema: SideTableSchema
    rows: pd.DataFrame

    @property
    def is_evidence(self) -> bool:
        return self.schema.purpose == "evidence"

    @property
    def row_noun(self) -> str:
        """What the rows are called on pages: "logins", or "kyc records"."""
        return self.name if self.name.lower().endswith("s") else f"{self.name} records"

    @cached_property
    def column_types(self) -> dict[str, "ColumnType"]:
        """The type of `AMOUNT` and of each column of `rows` that has no role."""
        types = {get_stored_side_name(name): use for name, use in self.schema.use.items()}
        types[AMOUNT] = "number"
        return {name: types[name] for name in self.rows if name in types}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the name, the meaning and the rows. The hashed bytes are a storage format."""
        schema = self.schema
        header = [self.name, schema.purpose, schema.describes, schema.event_column, schema.party]
        typed_names = [self.column_types.get(name, "") + name for name in self.rows]
        digest = hashlib.sha256(json.dumps([*header, schema.rows_per_key, *typed_names]).encode())
        for _, cells in self.rows.items():
            hash_cells(digest.update, cells)
        return digest.hexdigest()[:24]

    def list_columns(self, *column_types: "ColumnType") -> list[str]:
        return [name for name, use in self.column_types.items() if use in column_types]

    def with_rows(self, rows: pd.DataFrame) -> Self:
        """Return the table with `rows`, in an order that is independent of theirs."""
        role_columns = [name for name in _ROLE_COLUMNS if name in rows]
        rows = rows[[*role_columns, *rows.columns.difference(role_columns)]]
        rows = rows.fillna(dict.fromkeys(rows.select_dtypes("str"), ""))
        return replace(self, rows=rows.take(_compute_row_order(rows)).reset_index(drop=True))

    def select_rows(self, mask: np.ndarray) -> Self:
        return self if mask.all() else replace(self, rows=self.rows[mask].reset_index(drop=True))

    def save(self, directory: Path, file_stem: str = "side") -> None:
        write_frame(self.rows, directory / f"{file_stem}.arrow")
        metadata = {
            "name": self.name,
            "schema": encode_side_schema(self.schema),
            "fingerprint": self.fingerprint,
        }
        (directory / f"{file_stem}.json").write_text(json.dumps(metadata))

    @classmethod
    def from_directory(cls, directory: Path, file_stem: str = "side") -> Self:
        """Memory-map the files that `save` wrote."""
        metadata = json.loads((directory / f"{file_stem}.json").read_text())
        rows = to_frame(map_table(directory / f"{file_stem}.arrow"))
        table = cls(metadata["name"], decode_side_schema(metadata["schema"]), rows)
        # Fills the cached property, which would otherwise read every row.
        object.__setattr__(table, "fingerprint", metadata["fingerprint"])
        return table


def get_stored_side_name(column: str) -> str:
    """Return the name in `SideTable.rows` of a column that has no role."""
    return f"{column} (other)" if column in _RESERVED_NAMES else column


def _compute_row_order(rows: pd.DataFrame) -> np.ndarray:
    """Return the order by key, by time, and then by all other columns."""
    _, (key_codes,) = factorize_sorted(rows[KEY])
    sort_columns = rows.assign(**{KEY: key_codes})
    if TIME not in rows:
        sort_columns[TIME] = 0.0
    return compute_canonical_order(sort_columns, (KEY, TIME))
