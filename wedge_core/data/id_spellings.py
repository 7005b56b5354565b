"""Merge the spellings of one id: `1001.0` and `1001`, `0xAB…` and `0xab…`, Unicode forms.

An id is changed only if the data spells one id in two ways. `01` and `1` are never one id.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wedge_core.data.column_schema import IdSpellings
from wedge_core.data.id_index import Ids, to_arrow_strings, to_index
from wedge_core.data.import_report import NoteCollector
from wedge_core.errors import AmbiguousInputError, Choice, format_examples
from wedge_core.formatting import format_count

_HEXADECIMAL_PATTERN = r"0[xX][0-9a-fA-F]{8,}|[0-9a-fA-F]{32,}|[0-9a-fA-F]{8}(-[0-9a-fA-F]+){4}"
_INVISIBLE_PATTERN = r"[\s\p{Cf}\p{Zs}]+"
# Letter case does not tell e-mail addresses or IBANs apart, but it does many other ids.
_CASELESS_PATTERN = r".+@.+\..+|[a-z]{2}\d\d[a-z\d]{10,30}"


def get_spelling_keys(ids: Ids, mode: IdSpellings | None = None) -> pd.Series:
    """Return a key per id that is equal for all spellings that `mode` merges."""
    keys = pd.Series(to_index(ids))
    if mode == "keep":
        return keys
    if not (is_ascii := keys.str.isascii()).all():
        keys[~is_ascii] = keys[~is_ascii].str.normalize("NFKC" if mode == "merge" else "NFC")
    if mode == "merge":
        keys = keys.str.replace(_INVISIBLE_PATTERN, "", regex=True).str.lower()
    elif (may_be_hexadecimal := keys.str.len() >= 10).any():
        is_hexadecimal = keys[may_be_hexadecimal].str.fullmatch(_HEXADECIMAL_PATTERN)
        rows = is_hexadecimal.index[is_hexadecimal]
        keys[rows] = keys[rows].str.lower()
    if keys.str.contains(".0", regex=False).any():
        keys = keys.str.replace(r"(^|/)(\d+)\.0+$", r"\1\2", regex=True)
    return keys


def find_spelling_indices(known_ids: Ids, ids: Ids, mode: IdSpellings | None = None) -> np.ndarray:
    """Return the index in `known_ids` of each of `ids`, in any spelling that `mode` merges; or -1.

    It reads all of `known_ids`, so call it only for the ids that an exact lookup has missed.
    """
    known_keys = to_arrow_strings(get_spelling_keys(known_ids, mode)).combine_chunks()
    keys = to_arrow_strings(get_spelling_keys(ids, mode))
    return pc.index_in(keys, known_keys).fill_null(-1).to_numpy().astype(int)


def merge_spellings(
    ids: pa.Array, known_ids: pd.Index | None, mode: IdSpellings | None, notes: NoteCollector
) -> pa.Array:
    """Return the unique `ids`, with all spellings of one id replaced by the same one.

    Args:
        known_ids: The ids of the dataset that `ids` extend. Their spellings take precedence.

    Raises:
        AmbiguousInputError: If `mode` is None, and ids differ in a way that may or may not matter.
    """
    if mode == "keep" or not len(ids):
        return ids
    spellings = pd.Series(to_index(ids))
    known = pd.Series([] if known_ids is None else known_ids, dtype="str")
    all_ids = pd.concat([known, spellings], ignore_index=True)
    # Ids that are already in their plainest form cannot be spellings of each other.
    if not all_ids.str.contains(r"[^!-@\[-~]|\.0+$").any():
        return ids
    all_ids = all_ids.drop_duplicates(ignore_index=True)
    merge_keys = get_spelling_keys(all_ids, "merge")
    if merge_keys.is_unique:
        return ids
    keys = get_spelling_keys(all_ids, mode)
    if mode is None:
        _check_doubtful_spellings(all_ids, keys, merge_keys, len(known), notes)
    is_merged = keys.duplicated(keep=False)
    if not is_merged[len(known) :].any():
        return ids
    # The spelling that is kept is a known one, or else the plainest, whatever the order of rows.
    plain_ids = all_ids.where(all_ids.index < len(known), get_spelling_keys(all_ids))
    candidates = pd.DataFrame({"is_new": all_ids.index >= len(known), "id": plain_ids})[is_merged]
    kept_ids = candidates.sort_values(["is_new", "id"])["id"].groupby(keys).transform("first")
    plain_ids.update(kept_ids[len(known) <= kept_ids.index])
    # A stored note quotes no id, as erasure could miss its other spellings.
    notes.add(
        "Spellings of one id are one account, as with 1001.0 and 1001: "
        f"{format_count(keys[is_merged].nunique(), 'id')}."
    )
    return to_arrow_strings(plain_ids[pd.Index(all_ids).get_indexer(spellings)]).combine_chunks()


def _check_doubtful_spellings(
    ids: pd.Series, keys: pd.Series, merge_keys: pd.Series, known_count: int, notes: NoteCollector
) -> None:
    """Ask about the ids that only "merge" would merge, or note them if they differ only in case."""
    is_alike = merge_keys.duplicated(keep=False) & merge_keys.isin(merge_keys[known_count:])
    groups = merge_keys[is_alike]
    is_distinct = keys[is_alike].groupby(groups).transform("nunique") > 1
    is_doubtful = keys[is_alike].str.lower().groupby(groups).transform("nunique") > 1
    is_doubtful |= is_distinct & groups.str.fullmatch(_CASELESS_PATTERN)
    if is_doubtful.any():
        examples = ids[is_alike][is_doubtful].groupby(groups).agg(sorted).head().tolist()
        raise AmbiguousInputError(
            "Some ids differ only in letter case, spaces or the form of a character, such as "
            f"{format_examples(examples[0])}. Are they the same account?",
            [
                Choice("The same account", {"id_spellings": "merge"}),
                Choice("Different accounts: take ids exactly as given", {"id_spellings": "keep"}),
            ],
            {
                "one spelling": [ascii(spellings[0]) for spellings in examples],
                "another": [ascii(spellings[1]) for spellings in examples],
            },
        )
    if is_distinct.any():
        notes.add(
            "Kept as different accounts, although they differ only in letter case: "
            f"{format_count(int(is_distinct.sum()), 'id')} (--id-spellings)."
        )
