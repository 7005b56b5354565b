"""Prefix account numbers with their bank, where one number occurs at several banks."""

from collections.abc import Mapping, Sequence

import pandas as pd

from wedge_core.data.column_names import INSTITUTION_WORDS
from wedge_core.data.inference.column_statistics import ColumnStatistics, get_evidence
from wedge_core.data.inference.endpoint_names import (
    ACCOUNT_NUMBER_WORDS,
    EndpointName,
)
from wedge_core.data.tables import to_text
from wedge_core.errors import AmbiguousInputError, Choice

_ID_WORDS = {"id", "code", "number", "no", "nr", "num", "name"}


def qualify_endpoints(
    endpoints: Mapping[str, ColumnStatistics],
    columns: Sequence[ColumnStatistics],
    names: Mapping[str, EndpointName],
) -> dict[str, tuple[str, ...]]:
    """Return the id columns of each role in `endpoints`, which hold accounts of one kind.

    Raises:
        AmbiguousInputError: If an id at several banks may be one customer of them all.
    """
    plain_ids = {role: (column.name,) for role, column in endpoints.items()}
    found = {
        role: _find_institutions(names[c.name], columns, names) for role, c in endpoints.items()
    }
    found = {role: by_level for role, by_level in found.items() if by_level}
    # A level, such as the bank or the branch, is of use only if both ends have it.
    levels = sorted(set.intersection(*map(set, found.values()))) if found else []
    if not levels:
        return dict(plain_ids)
    rows = pd.concat(
        pd.DataFrame(
            {level: to_text(by_level[level].column) for level in levels}
            | {"id": to_text(endpoints[role].column)}
        )
        for role, by_level in found.items()
    ).drop_duplicates()
    rows = rows[rows["id"] != ""]
    complete_rows = rows[(rows[levels] != "").any(axis="columns")]
    repeated_ids = complete_rows["id"][complete_rows["id"].duplicated()]
    if repeated_ids.empty:
        return dict(plain_ids)
    for level in reversed(levels.copy()):
        if not rows[["id", *(other for other in levels if other != level)]].duplicated().any():
            levels.remove(level)  # the other levels imply it
    qualified_ids = plain_ids | {
        role: (*(by_level[level].name for level in levels), endpoints[role].name)
        for role, by_level in found.items()
    }
    are_account_numbers = all(
        names[c.name].words & ACCOUNT_NUMBER_WORDS for c in endpoints.values()
    )
    if are_account_numbers and len(found) == len(endpoints) and len(complete_rows) == len(rows):
        return dict(qualified_ids)
    raise AmbiguousInputError(
        f"The id {repeated_ids.min()!r} occurs with more than one bank. Is it one account?",
        [
            Choice("Yes: one customer can use several banks", plain_ids),
            Choice("No: an id is unique only within its bank", qualified_ids),
        ],
        get_evidence(
            ColumnStatistics(cells) for _, cells in rows[rows["id"] == repeated_ids.min()].items()
        ),
    )


def _find_institutions(
    endpoint: EndpointName, columns: Sequence[ColumnStatistics], names: Mapping[str, EndpointName]
) -> dict[str, ColumnStatistics]:
    """Return the columns with the bank or branch of `endpoint`, by their names without the end."""
    return {
        " ".join(sorted(name.nouns)): column
        for column in columns
        if (name := names[column.name]).role == endpoint.role
        and name.words & INSTITUTION_WORDS
        and name.nouns <= INSTITUTION_WORDS | _ID_WORDS | endpoint.nouns - ACCOUNT_NUMBER_WORDS
    }
