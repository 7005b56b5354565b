"""Groups and verdicts, and parsers for group, truth and score tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import pandas as pd

from wedge_core.data.account_column import require_id_column
from wedge_core.data.column_names import is_outcome
from wedge_core.data.outcomes import OutcomeValues, parse_outcomes, translate_cells
from wedge_core.data.tables import (
    check_unrepeated,
    find_column,
    format_rows,
    require_column,
    to_text,
)
from wedge_core.data.value_parsers import parse_ids, parse_numbers
from wedge_core.errors import WedgeError, format_examples

GroupLabel = Literal["suspicious", "fine"]
Verdict = Literal["fraud", "cleared", "unsure"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)

_GROUP_LABELS = {"": "", "suspicious": "suspicious", "fine": "fine", "looks fine": "fine"}


@dataclass(frozen=True)
class Group:
    """Accounts of which at least one is bad ("suspicious"), or none ("fine").

    Attributes:
        missing_count: The number of members that the dataset lacks and that could be bad.
    """

    name: str
    members: tuple[str, ...]
    label: GroupLabel = "suspicious"
    note: str = ""
    missing_count: int = 0

    def __post_init__(self) -> None:
        if self.label not in get_args(GroupLabel):
            raise WedgeError(f"A group is 'suspicious' or 'fine', not {self.label!r}.")
        if not len(self.members):
            raise WedgeError(f"Group {self.name!r} is empty. Give it at least one account.")
        object.__setattr__(self, "members", tuple(dict.fromkeys(map(str, self.members))))


def parse_group_table(
    table: pd.DataFrame, accounts: pd.Index, default_label: GroupLabel = "suspicious"
) -> list[Group]:
    """Parse the columns `group` and `id`. An optional `label` or `note` may be on any member."""
    table_name = "The group table"
    for name in filter(None, (find_column(table, name) for name in ("group", "id", "label"))):
        check_unrepeated(table, name, table_name)
    other_columns = table.drop(columns=require_column(table, "group", table_name))
    hint = "Keep only the right one, and call it 'id'."
    id_column = require_id_column(other_columns, accounts, table_name, hint)
    rows = pd.DataFrame(
        {
            "group": get_required_cells(table, "group", table_name),
            "id": get_required_cells(table, id_column, table_name),
        }
    )
    label_column = find_column(table, "label")
    rows["label"] = (
        translate_cells(table[label_column], _GROUP_LABELS, table_name) if label_column else ""
    )
    note_column = find_column(table, "note")
    rows["note"] = to_text(table[note_column]) if note_column else ""
    groups = []
    for name, members in rows.groupby("group", sort=False):
        labels = set(members["label"]) - {""}
        if len(labels) > 1:
            raise WedgeError(f"Group {name!r} is both suspicious and fine. Give it one label.")
        label = labels.pop() if labels else default_label
        groups.append(Group(name, tuple(members["id"]), label, members["note"].max()))
    if not groups:
        raise WedgeError(f"{table_name} has no rows. List each member as group,id.")
    return groups


def parse_id_list(text: str, is_known: Callable[[str], bool]) -> list[str]:
    """Split pasted `text` into ids at line breaks, commas, semicolons, tabs and spaces.

    A fragment for which `is_known` is true is not split further, so ids may contain separators.
    """

    def split_fragment(fragment: str, separators: list[str]) -> list[str]:
        if is_known(fragment) or is_known(fragment.strip()) or not separators:
            return [fragment if is_known(fragment) else fragment.strip().strip("\"'")]
        return [
            token
            for part in re.split(separators[0], fragment)
            for token in split_fragment(part, separators[1:])
        ]

    return [token for token in split_fragment(text, [r"[\r\n]", r"[,;\t]", " "]) if token]


def parse_truth_table(
    table: pd.DataFrame,
    accounts: pd.Index,
    column: str | None = None,
    id_column: str | None = None,
    named_values: OutcomeValues | None = None,
) -> pd.Series:
    """Return whether each id is bad, skipping empty cells. In a table of only ids, all are bad.

    Args:
        column: The outcome column; inferred if None.
    """
    table_name = "The truth table"
    if id_column is None:
        id_column = require_id_column(table, accounts, table_name, "Name the right one (--id).")
        check_unrepeated(table, id_column, table_name)
    other_columns = table.columns.drop(require_column(table, id_column, table_name))
    if column is None and other_columns.empty:
        return pd.Series(True, get_required_cells(table, id_column, table_name).unique())
    candidates = [name for name in other_columns if is_outcome(name)] or other_columns
    if column is None and len(candidates) > 1:
        raise WedgeError(
            f"{table_name} could mean any of {format_examples(candidates, 12)}. Name the column "
            "that says who is bad (--column)."
        )
    column = require_column(table, column or candidates[0], table_name)
    is_bad = parse_outcomes(table[column], table_name, named_values)
    ids = get_required_cells(table.loc[is_bad.index], id_column, table_name)
    return index_by_id(ids, is_bad, table_name).rename(column)


def parse_score_table(table: pd.DataFrame) -> pd.Series:
    """Return the column `score` indexed by `id`."""
    table_name = "The score table"
    for name in ("id", "score"):
        check_unrepeated(table, require_column(table, name, table_name), table_name)
    scores = pd.Series(
        parse_numbers(table[require_column(table, "score", table_name)]), table.index
    )
    if scores.isna().any():
        raise WedgeError(
            f"{table_name} has no score in {format_rows(table.index[scores.isna()])}. Use the file "
            "that `wedge rank --out` wrote."
        )
    return index_by_id(get_required_cells(table, "id", table_name), scores, table_name)


def get_required_cells(table: pd.DataFrame, name: str, table_name: str) -> pd.Series:
    """Return column `name` as text; raise `WedgeError` for an empty cell."""
    cells = parse_ids(table[require_column(table, name, table_name)])
    if (empty_rows := cells.index[cells == ""]).size:
        raise WedgeError(
            f"{table_name} has no {name} in {format_rows(empty_rows)}. Fill it in or remove it."
        )
    return cells


def index_by_id(ids: pd.Series, values: pd.Series, table_name: str) -> pd.Series:
    """Return `values` indexed by distinct `ids`; raise `WedgeError` if an id has two values."""
    pairs = pd.DataFrame({"id": ids, "value": values}).drop_duplicates()
    if (conflicting_ids := pairs["id"][pairs["id"].duplicated()]).size:
        raise WedgeError(
            f"{table_name} contradicts itself on {format_examples(conflicting_ids)}. Keep one row "
            "each."
        )
    return pairs.set_index("id")["value"]
