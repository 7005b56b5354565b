"""Read a table of verdicts, and report which columns were used."""

import re
from dataclasses import dataclass
from typing import Self

import pandas as pd

from wedge_core.data.account_column import find_account_column
from wedge_core.data.column_names import TIME_WORDS, is_outcome, split_words
from wedge_core.data.labels import Verdict, get_required_cells, index_by_id
from wedge_core.data.outcomes import FLAG_VALUES, OutcomeValues, get_flag_meaning, parse_outcomes
from wedge_core.data.schema_inference import check_id_header
from wedge_core.data.tables import (
    check_unrepeated,
    find_column,
    get_reader_notes,
    require_column,
    to_text,
)
from wedge_core.data.time_parsers import parse_times
from wedge_core.data.value_parsers import ParseOptions, parse_ids
from wedge_core.errors import WedgeError, format_examples

_TABLE_NAME = "The verdict table"
_TIME_WORDS = {*TIME_WORDS, "at", "on", "utc"} - {"created"}
# A digit or an @, other than in the number of a repeated name.
_ID_LIKE_NAME = re.compile(r"@|\d(?!\d*\)$)")
_DECISION_WORD = re.compile(r"(confirm|deci[ds]|resol|judg|label|determin)\w*")


@dataclass(frozen=True)
class VerdictColumns:
    """The columns of a verdict table. None is inferred; a `date_column` of "" means none."""

    id_column: str | None = None
    verdict_column: str | None = None
    date_column: str | None = None
    named_values: OutcomeValues | None = None


@dataclass(frozen=True, eq=False)
class VerdictTable:
    """A verdict table whose id column is resolved.

    Attributes:
        constant_verdict: The verdict of every row, if `table` is only a list of ids.
    """

    table: pd.DataFrame
    id_column: str
    columns: VerdictColumns
    constant_verdict: Verdict | None = None

    @classmethod
    def from_table(
        cls,
        table: pd.DataFrame,
        accounts: pd.Index,
        columns: VerdictColumns | None = None,
        constant_verdict: Verdict | None = None,
    ) -> Self:
        """Resolve the id column. The table may have ids that are not in `accounts`."""
        columns = columns or VerdictColumns()
        if columns.id_column:
            id_column = require_column(table, columns.id_column, _TABLE_NAME)
        else:
            hint = "Name the right one (--verdict-id)."
            id_column = find_account_column(table, accounts, _TABLE_NAME, hint)
            check_unrepeated(table, id_column, _TABLE_NAME)
        # Its accounts need not be in the data yet, so a name that only looks like an id counts.
        is_account = bool(_ID_LIKE_NAME.search(id_column) or (accounts == id_column).any())
        check_id_header(id_column, is_account, _TABLE_NAME)
        return cls(table, id_column, columns, constant_verdict)

    def parse_verdicts(self) -> dict[str, Verdict]:
        """Return the verdict of each id. An empty cell, as in an exported queue, is no verdict."""
        if self.constant_verdict:
            ids = get_required_cells(self.table, self.id_column, _TABLE_NAME)
            return dict.fromkeys(ids.tolist(), self.constant_verdict)
        cells = self.table[self.find_verdict_column()]
        is_bad = parse_outcomes(cells, _TABLE_NAME, self.columns.named_values, ["unsure"])
        verdicts = is_bad.map({True: "fraud", False: "cleared"}).astype("str").reindex(cells.index)
        is_unsure = to_text(cells).str.strip().str.lower() == "unsure"
        verdicts = verdicts.mask(is_unsure, "unsure").dropna()
        ids = get_required_cells(self.table.loc[verdicts.index], self.id_column, _TABLE_NAME)
        return index_by_id(ids, verdicts, _TABLE_NAME).to_dict()

    def parse_dates(self, options: ParseOptions | None = None) -> dict[str, float]:
        """Return the earliest confirmation time of each id that has one."""
        if not (column := self.find_date_column()):
            return {}
        ids = parse_ids(self.table[self.id_column]).to_numpy()
        times = pd.Series(parse_times(self.table[column], options), ids)
        return times.dropna().groupby(level=0).min().to_dict()

    def describe_columns(self, with_dates: bool = True) -> str:
        parts = [f"account id {self.id_column!r}"]
        if not self.constant_verdict:
            column = self.find_verdict_column()
            meaning = ", where 1 or yes is cleared" if get_flag_meaning(column) is False else ""
            if self.columns.named_values:
                meaning = f", where {self.columns.named_values}"
            parts.append(f"verdict {column!r}{meaning}")
        if with_dates:
            date_column = self.find_date_column()
            parts.append(f"confirmed on {date_column!r}" if date_column else "no confirmation date")
        return " ".join([f"Verdict columns: {'; '.join(parts)}.", *get_reader_notes(self.table)])

    def find_verdict_column(self) -> str:
        if self.columns.verdict_column:
            return require_column(self.table, self.columns.verdict_column, _TABLE_NAME)
        candidates = [
            name
            for name in self.table.columns.drop(self.id_column)
            if (is_outcome(name) or get_flag_meaning(name) is False)
            and {"created", *_TIME_WORDS}.isdisjoint(split_words(name))
        ]
        candidates = [
            name for name in candidates if get_flag_meaning(name) is not None
        ] or candidates
        if len(candidates) > 1 and not find_column(self.table, "verdict"):
            raise WedgeError(
                f"Any of {format_examples(candidates)} could be the verdict. Name the right one "
                "(--verdict-column)."
            )
        if len(candidates) != 1:
            column = require_column(self.table, "verdict", _TABLE_NAME)
            check_unrepeated(self.table, column, _TABLE_NAME)
            if column == self.id_column:
                require_column(self.table, "id", _TABLE_NAME)
            return column
        (column,) = candidates
        cells = to_text(self.table[column]).str.strip().str.lower()
        has_meaning = self.columns.named_values or get_flag_meaning(column) is not None
        if not has_meaning and cells.isin(list(FLAG_VALUES)).any():
            raise WedgeError(
                f"{_TABLE_NAME}'s column {column!r} does not say whether 1 or yes is fraud. If it "
                "is, name that column (--verdict-column). Otherwise write fraud or cleared in it."
            )
        return column

    def find_date_column(self) -> str:
        """Return a column such as `confirmed_at`, or else one such as `date`, or else ""."""
        if (name := self.columns.date_column) is not None:
            return name and require_column(self.table, name, _TABLE_NAME)
        names = self.table.columns.drop(self.id_column)
        names = [name for name in names if not _TIME_WORDS.isdisjoint(split_words(name))]
        subjects = {name: set(split_words(name)) - _TIME_WORDS - {"as", "of"} for name in names}
        candidates = [
            name
            for name, subject in subjects.items()
            if subject
            and all(is_outcome(word) or _DECISION_WORD.fullmatch(word) for word in subject)
        ]
        candidates = candidates or [name for name, subject in subjects.items() if not subject]
        if len(candidates) > 1:
            raise WedgeError(
                f"Any of {format_examples(candidates)} could say when a verdict was confirmed. "
                "Name the right one (--verdict-date)."
            )
        return candidates[0] if candidates else ""
