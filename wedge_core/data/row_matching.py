"""One-to-one matching between the stored and the delivered rows of one table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from wedge_core.data.id_index import to_arrow_strings

BLANK = -1


def encode_cells(cells: pd.Series) -> np.ndarray:
    """Return an integer per cell that is equal for equal cells, and `BLANK` for NaN and ""."""
    return (cells if cells.dtype.kind in "iuf" else cells.mask(cells == "")).factorize()[0]


def is_in(cells: pd.Series, values: pd.Series | pd.Index) -> np.ndarray:
    """Like `cells.isin(values)` for text, which would convert each value to a Python object."""
    value_set = to_arrow_strings(values).combine_chunks()
    return np.asarray(pc.is_in(to_arrow_strings(cells), value_set), bool)


def compute_occurrence_keys(codes: pd.DataFrame, file_indices: np.ndarray) -> np.ndarray:
    """Return a hash per row that is equal for the n-th occurrence of a row in each file."""
    hashes = pd.util.hash_pandas_object(codes, index=False).to_numpy()
    return hashes + _count_earlier_occurrences(hashes, file_indices)


def find_repeated_rows(earlier_rows: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """Mark the `rows` that equal one of `earlier_rows`, each of which matches at most once."""
    both = pd.concat([earlier_rows, rows], ignore_index=True)
    is_new = np.arange(len(both)) >= len(earlier_rows)
    return _pair_equal_rows(both, is_new)[is_new]


def find_retracted_rows(
    rows: pd.DataFrame, is_retraction: np.ndarray, is_candidate: np.ndarray
) -> np.ndarray:
    """Mark the retractions, and for each one equal row among those in `is_candidate`."""
    is_removed = is_retraction.copy()
    is_removed[is_candidate] |= _pair_equal_rows(rows[is_candidate], is_retraction[is_candidate])
    return is_removed


def _pair_equal_rows(rows: pd.DataFrame, is_new: np.ndarray) -> np.ndarray:
    """Return, per row, whether it is paired with an equal row of the other side."""
    codes = pd.DataFrame({name: encode_cells(cells) for name, cells in rows.items()})
    matcher = RowMatcher(codes, is_new)
    matcher.match_equal(list(codes))
    return matcher.is_paired


def _count_earlier_occurrences(hashes: np.ndarray, file_indices: np.ndarray) -> np.ndarray:
    """Return, per row, the number of earlier rows with the same hash and file index."""
    group_ids = pd.factorize(hashes)[0] + len(hashes) * file_indices.astype(np.int64)
    order = np.argsort(group_ids, kind="stable")
    positions = np.arange(len(order))
    is_group_start = np.diff(group_ids[order], prepend=-1) != 0
    counts = np.empty(len(order), np.uint64)
    counts[order] = positions - np.maximum.accumulate(positions * is_group_start)
    return counts


class RowMatcher:
    """Pairs delivered rows with stored rows in successive passes. No row is paired twice.

    Attributes:
        codes: The cells of all rows, from `encode_cells`.
        is_new: Per row, whether it is delivered rather than stored.
        partners: Per row, the index of the row that it is paired with, or -1.
    """

    def __init__(self, codes: pd.DataFrame, is_new: np.ndarray) -> None:
        self.codes = codes
        self.is_new = is_new
        self.partners = np.full(len(codes), -1)

    @property
    def is_paired(self) -> np.ndarray:
        return self.partners >= 0

    def match_equal(self, columns: Sequence[str], mask: np.ndarray | bool = True) -> np.ndarray:
        """Pair the unpaired rows in `mask` that agree in `columns`; return the delivered ones."""
        rows = np.flatnonzero(~self.is_paired & mask)
        is_new = self.is_new[rows]
        if is_new.all() or not is_new.any():
            return rows[:0]
        keys = compute_occurrence_keys(pd.DataFrame(self._stack_codes(columns, rows)), is_new)
        positions = pd.Index(keys[~is_new]).get_indexer(keys[is_new])
        new_rows = rows[is_new][positions >= 0]
        stored_rows = rows[~is_new][positions[positions >= 0]]
        self.partners[new_rows] = stored_rows
        self.partners[stored_rows] = new_rows
        return new_rows

    def match_compatible(
        self, columns: Sequence[str], optional_columns: Sequence[str]
    ) -> np.ndarray:
        """Like `match_equal`, where `optional_columns` must also agree if both rows fill them."""
        is_candidate = self._find_candidates(columns)
        is_filled = self._stack_codes(optional_columns, np.arange(len(self.codes))) != BLANK
        pattern_ids = is_filled @ 2.0 ** np.arange(len(optional_columns))
        stored_patterns, new_patterns = (
            [
                side & (pattern_ids == pattern_id)
                for pattern_id in np.unique(pattern_ids[side & is_candidate])[::-1]
            ]
            for side in (~self.is_new, self.is_new)
        )
        new_rows = [np.zeros(0, int)]
        for stored_mask in stored_patterns:
            for new_mask in new_patterns:
                in_both = is_filled[stored_mask.argmax()] & is_filled[new_mask.argmax()]
                compared = [
                    name for name, flag in zip(optional_columns, in_both, strict=True) if flag
                ]
                new_rows.append(self.match_equal([*columns, *compared], stored_mask | new_mask))
        return np.concatenate(new_rows)

    def remove_pairs(self, new_rows: np.ndarray) -> None:
        self.partners[self.partners[new_rows]] = -1
        self.partners[new_rows] = -1

    def _find_candidates(self, columns: Sequence[str]) -> np.ndarray:
        """Mark the unpaired rows that agree in `columns` with one of the other side."""
        rows = np.flatnonzero(~self.is_paired)
        codes = pd.DataFrame(self._stack_codes(columns, rows))
        hashes = pd.util.hash_pandas_object(codes, index=False)
        is_new = self.is_new[rows]
        is_candidate = np.zeros(len(self.codes), bool)
        is_candidate[rows] = hashes.isin(hashes[is_new]) & hashes.isin(hashes[~is_new])
        return is_candidate

    def _stack_codes(self, columns: Sequence[str], rows: np.ndarray) -> np.ndarray:
        """Return the codes as `rows` x `columns`. Selecting from the DataFrame is much slower."""
        codes = np.empty((len(rows), len(columns)), np.int64, order="F")
        for index, name in enumerate(columns):
            codes[:, index] = self.codes[name].to_numpy()[rows]
        return codes
