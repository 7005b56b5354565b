"""Relations between accounts that share a value, such as a device, or a near-duplicate text."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from wedge_core.data.frames import map_table, write_frame
from wedge_core.data.id_index import Ids, factorize_sorted, to_index
from wedge_core.features.graph import Graph, build_binary_matrix

# It is normal for up to this many accounts to share a value.
MAX_HOUSEHOLD_SIZE = 3


@dataclass(frozen=True, eq=False)
class Relation:
    """The values of the column `name` that at least two accounts have.

    Attributes:
        account_values: Accounts x values, where near-duplicate texts are one value. Each entry is
            1 plus the index in `original_values` of that account's own form of the value.
    """

    name: str
    is_text: bool
    account_values: sp.csr_array
    original_values: pd.Index

    @classmethod
    def from_values(
        cls,
        name: str,
        account_count: int,
        accounts: np.ndarray,
        values: Ids,
        clusters: np.ndarray | None,
    ) -> Self:
        """Build a relation from parallel arrays of accounts and their values.

        Args:
            clusters: For text, each row's near-duplicate cluster. If None, values match exactly.
        """
        original_values, (codes,) = factorize_sorted(values)
        rows = pd.DataFrame({"account": accounts, "original": codes, "value": codes})
        if clusters is not None:
            rows["value"] = rows.groupby(clusters)["original"].transform("min")
        rows = rows.groupby(["value", "account"], as_index=False).min()
        rows = rows[rows.duplicated("value", keep=False)]
        used_codes, original_indices = np.unique(rows["original"], return_inverse=True)
        shared_values, value_indices = np.unique(rows["value"], return_inverse=True)
        coordinates = rows["account"].to_numpy(np.int32), value_indices.astype(np.int32)
        account_values = sp.csr_array(
            (original_indices.astype(np.int32) + 1, coordinates),
            (account_count, len(shared_values)),
        )
        return cls(name, clusters is not None, account_values, original_values[used_codes])

    @cached_property
    def value_accounts(self) -> sp.csr_array:
        return sp.csr_array(self.account_values.T)

    @cached_property
    def account_counts(self) -> np.ndarray:
        """The number of accounts that have each value."""
        return np.diff(self.value_accounts.indptr)

    @property
    def max_informative_count(self) -> float:
        return max(25, 2 * float(self.account_values.shape[0]) ** 0.5)

    @cached_property
    def is_informative(self) -> np.ndarray:
        """Whether each value is rare enough to link accounts, unlike a carrier's IP address."""
        return self.account_counts <= self.max_informative_count

    @cached_property
    def graph(self) -> Graph:
        """The bipartite graph of accounts and their informative values."""
        rows, columns = self.account_values.nonzero()
        mask = self.is_informative[columns]
        adjacency = build_binary_matrix(rows[mask], columns[mask], self.account_values.shape)
        return Graph.from_adjacency(adjacency, is_bipartite=True)

    def get_original_value(self, value_index: int, account: int | None = None) -> str:
        """Return the form of a value that `account` has; by default, its first account."""
        row = self.value_accounts[[value_index]]
        position = 0 if account is None else int(np.searchsorted(row.indices, account))
        return str(self.original_values[row.data[position] - 1])


def save_relations(relations: list[Relation], directory: Path) -> None:
    records = [(relation.name, relation.is_text) for relation in relations]
    (directory / "relations.json").write_text(json.dumps(records))
    for index, relation in enumerate(relations):
        sp.save_npz(directory / f"relation-{index}.npz", relation.account_values, compressed=False)
        values = pd.DataFrame({"text": relation.original_values})
        write_frame(values, directory / f"relation-{index}.arrow")


def load_relations(directory: Path) -> list[Relation]:
    records = json.loads((directory / "relations.json").read_text())
    return [
        Relation(
            name,
            is_text,
            sp.load_npz(directory / f"relation-{index}.npz"),
            to_index(map_table(directory / f"relation-{index}.arrow")["text"]),
        )
        for index, (name, is_text) in enumerate(records)
    ]
