"""Infer what a side table is for, and the role or type of each of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from wedge_core.data.column_names import (
    ACCOUNT_DATE_WORDS,
    AMOUNT_WORDS,
    TIME_WORDS,
    is_outcome,
    split_words,
)
from wedge_core.data.column_schema import COLUMN_TYPES, ColumnType, get_stored_name
from wedge_core.data.dataset import Dataset
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.outcomes import FLAG_VALUES, get_flag_meaning, get_outcome_values
from wedge_core.data.side_tables.joins import match_rows
from wedge_core.data.side_tables.keys import infer_key
from wedge_core.data.side_tables.parsing import parse_keys
from wedge_core.data.side_tables.questions import create_question
from wedge_core.data.side_tables.schema import Purpose, RowsPerKey, SideTableSchema
from wedge_core.data.side_tables.table import KEY, SideTable
from wedge_core.data.tables import require_column, to_text
from wedge_core.data.time_parsers import is_time_of_day
from wedge_core.data.type_inference import infer_column_type
from wedge_core.errors import WedgeError, format_examples, validate_choices

# A table with one of these in its name is recorded whatever the outcome.
_LOG_WORDS = {"login", "logon", "signin", "session", "visit"}
_COLLECTION_WORDS = {"device", "ip", "card"}
_EVIDENCE_WORDS = {
    *_LOG_WORDS, "device", "kyc", "profile", "address", "phone", "email", "ip", "signup", "contact",
}  # fmt: skip
_TIME_WORDS = {*TIME_WORDS, "at", "on", "utc"}
# A date with one of these does not say when the row became known.
_UNRELATED_DATE_WORDS = {*ACCOUNT_DATE_WORDS, "dob", "born", "expires", "expiration", "due"}
_EVENT_WORDS = {"transaction", "txn", "tx", "payment", "purchase", "order", "transfer", "original"}
_DECISION_WORDS = {"confirmed", "reported", "decided", "resolved"}
_STATUS_WORDS = {"status", "result", "decision", "resolution", "disposition"}
_CURRENCY_WORDS = {"currency", "ccy"}
_SAMPLE_SIZE = 1000
_MAX_VERDICT_VALUE_COUNT = 20
# Having a row says little about an account if this share of the accounts has one.
_MIN_EVIDENCE_COVERAGE = 0.5
# With this many rows, it is no chance that no key repeats.
_MIN_STATE_ROW_COUNT = 100


def infer_side_schema(
    name: str,
    table: pd.DataFrame,
    dataset: Dataset,
    overrides: SideTableSchema,
    notes: NoteCollector,
) -> SideTableSchema:
    """Complete `overrides` for the unparsed side table `table` of `dataset`.

    Raises:
        AmbiguousInputError: The key, the purpose or a role has several plausible readings.
    """
    if table.empty:
        raise WedgeError("It has no rows. Check the file.")
    validate_choices("use", overrides.use.values(), COLUMN_TYPES)
    roles: dict[str, Any] = {
        role: require_column(table, column, "It") for role, column in overrides.role_columns.items()
    }
    use = {require_column(table, column, "It"): use for column, use in overrides.use.items()}
    schema = infer_key(name, table, dataset, replace(overrides, use=use, **roles))
    keys = parse_keys(table, schema, dataset)
    inference = _Inference(name, table, dataset, schema, keys[keys != ""])

    purpose = schema.purpose or inference.infer_purpose()
    types, reasons = inference.infer_types(purpose)
    schema = replace(schema, purpose=purpose)
    if schema.time is None:
        schema = replace(schema, time=inference.infer_time(types, purpose))
    if schema.amount is None:
        schema = replace(schema, amount=inference.infer_amount(types, purpose))
    if schema.currency is None:
        currencies = _select_named(list(types), _CURRENCY_WORDS) if schema.amount else []
        schema = replace(schema, currency=inference.choose_column("currency", currencies))
    if schema.verdict is None:
        schema = replace(schema, verdict=inference.infer_verdict() if purpose == "outcomes" else "")
    elif schema.verdict and purpose == "evidence":
        raise WedgeError(
            f"It is evidence, so it can have no verdict column {schema.verdict!r}. Load it as "
            "outcomes."
        )

    types = {
        column: use for column, use in types.items() if column not in schema.role_columns.values()
    }
    for reason in dict.fromkeys(filter(None, map(reasons.get, types))):
        columns = [column for column in types if reasons.get(column) == reason]
        notes.add(f"Not used, because {reason}: {format_examples(columns, 8)}.")
    return replace(
        schema, use=types, rows_per_key=schema.rows_per_key or inference.infer_rows_per_key(schema)
    )


@dataclass(frozen=True, eq=False)
class _Inference:
    """The unparsed `table` of the side table `name`, whose `schema` has a key.

    Attributes:
        keys: The parsed keys that are not empty.
    """

    name: str
    table: pd.DataFrame
    dataset: Dataset
    schema: SideTableSchema
    keys: pd.Series

    @property
    def has_log_name(self) -> bool:
        return _has_name_word(self.name, _LOG_WORDS)

    def infer_purpose(self) -> Purpose:
        """Outcomes that are taken for evidence would leak, so doubt is always a question."""
        schema = self.schema
        if schema.verdict:
            return "outcomes"
        if schema.describes == "item":
            return "outcomes" if is_outcome(self.name) else "evidence"
        columns = self.list_free_columns()
        has_flag = any(map(self.is_outcome_flag, columns))
        is_widespread = self.compute_coverage() >= _MIN_EVIDENCE_COVERAGE
        if is_outcome(self.name):
            if has_flag or get_flag_meaning(self.name) or not is_widespread:
                return "outcomes"
        elif has_flag and all(
            is_outcome(column) or not _TIME_WORDS.isdisjoint(split_words(column))
            for column in columns
        ):
            return "outcomes"
        else:
            signs = [is_widespread, _has_evidence_name(self.name)]
            has_outcome = any(
                is_outcome(name) or True in self.list_cell_meanings(name) for name in columns
            )
            if all(signs) if has_outcome else any(signs):
                return "evidence"
        raise create_question(
            self.name,
            self.table,
            "Is it evidence, or does it record outcomes? Having a row in it may give fraud away.",
            {
                "Outcomes, such as chargebacks: the model never sees them": {"purpose": "outcomes"},
                "Evidence, such as logins: recorded whatever the outcome": {"purpose": "evidence"},
            },
            self.table.columns,
        )

    def infer_types(self, purpose: Purpose) -> tuple[dict[str, ColumnType], dict[str, str]]:
        """Return the type of each column without a declared role, and why any gives no feature."""
        link_columns = list_link_columns(self.dataset)
        is_log = purpose == "outcomes" or self.schema.describes == "event" or self.has_log_name
        is_log = is_log or not self.keys.is_unique
        types = dict(self.schema.use)
        reasons = {column: "left out" for column, use in types.items() if use == "nothing"}
        for column in self.list_free_columns():
            if get_stored_name(column) in link_columns:
                types[column] = "link"
                continue
            cells = self.table[column]
            if purpose == "outcomes":  # `chargeback_reason` is only shown, so it cannot leak.
                words = [word for word in split_words(column) if not is_outcome(word)]
                cells = cells.rename(" ".join(words)) if is_outcome(column) else cells
            types[column], reason = infer_column_type(cells, is_log or is_time_of_day(cells))
            if types[column] == "nothing":
                reasons[column] = reason
        return types, reasons

    def infer_time(self, types: dict[str, ColumnType], purpose: Purpose) -> str:
        """Return the column that dates the rows, on the same scale as the events' times."""
        has_steps = "time" in self.dataset.event_sample and not self.dataset.has_dates
        excluded_words = _UNRELATED_DATE_WORDS | (_EVENT_WORDS if purpose == "outcomes" else set())
        name_words = {word.removesuffix("s") for word in split_words(self.name)}
        candidates = []
        preferred = []
        for column in self.list_free_columns():
            words = set(split_words(column))
            subjects = words - _TIME_WORDS - name_words
            if has_steps:
                is_time = types[column] == "number" and bool(words & _TIME_WORDS) and not subjects
            else:
                is_time = types[column] == "date" and excluded_words.isdisjoint(subjects)
            if is_time:
                candidates.append(column)
                if all(is_outcome(word) or word in _DECISION_WORDS for word in subjects):
                    preferred.append(column)
        return self.choose_column("time", preferred if len(preferred) == 1 else candidates)

    def infer_amount(self, types: dict[str, ColumnType], purpose: Purpose) -> str:
        numbers = [column for column in self.list_free_columns() if types[column] == "number"]
        candidates = _select_named(numbers, {"amount", "amt"})
        has_currency = bool(_select_named(list(types), _CURRENCY_WORDS))
        if purpose == "outcomes" or has_currency:
            return self.choose_column(
                "amount", candidates or _select_named(numbers, {*AMOUNT_WORDS, "loss"})
            )
        return candidates[0] if len(candidates) == 1 else ""

    def infer_verdict(self) -> str:
        """Return the column that says which rows are fraud, or "" if all are."""
        columns = self.list_free_columns()
        if flags := list(filter(self.is_outcome_flag, columns)):
            return self.choose_column("verdict", flags)
        for column in columns:
            is_status = not _STATUS_WORDS.isdisjoint(split_words(column))
            is_named = is_status or get_flag_meaning(column) is not None
            if not is_named and False not in self.list_cell_meanings(column):
                continue
            values = self.list_values(column)
            # A status that is constant so far may take other values in a refresh.
            if (0 if is_status else 1) < len(values) <= _MAX_VERDICT_VALUE_COUNT:
                choices = {
                    f"Those whose {column} is {value!r}": {"verdict": column, "bad_value": value}
                    for value in values
                }
                choices = {"All of them": {"verdict": ""}, **choices}
                raise create_question(
                    self.name, self.table, "Which of its rows are fraud?", choices, [column]
                )
        return ""

    def infer_rows_per_key(self, schema: SideTableSchema) -> RowsPerKey:
        """A dated table is a log, in which a key may yet repeat, unless it lists most accounts."""
        is_complete = (
            len(self.keys) >= _MIN_STATE_ROW_COUNT
            and self.compute_coverage() >= _MIN_EVIDENCE_COVERAGE
        )
        is_state = schema.purpose == "evidence" and (is_complete or not schema.time)
        # An account's second device must not overwrite its first.
        if schema.describes != "event" and _has_name_word(self.name, _COLLECTION_WORDS):
            return "many"
        return "one" if is_state and not self.has_log_name and self.keys.is_unique else "many"

    def choose_column(self, role: str, candidates: Sequence[str]) -> str:
        """Return the only one of `candidates`, or "" if there is none; ask if there are several."""
        if len(candidates) < 2:
            return candidates[0] if candidates else ""
        question = {
            "time": "Which column says when a row happened or became known?",
            "amount": "Which column is the amount?",
            "currency": "Which column is the currency of the amount?",
            "verdict": "Which column says whether a row is fraud?",
        }[role]
        choices = {column: {role: column} for column in candidates} | {"None of them": {role: ""}}
        raise create_question(self.name, self.table, question, choices, candidates)

    def list_free_columns(self) -> list[str]:
        """Return the columns that have no declared role or type."""
        schema = self.schema
        declared = {*(schema.key or ()), *schema.role_columns.values(), *schema.use}
        return [column for column in self.table if column not in declared]

    def list_values(self, column: str) -> list[str]:
        """Return the distinct non-empty cells of `column`, in lower case."""
        values = to_text(self.table[column].drop_duplicates()).str.strip().str.lower()
        return sorted(set(values) - {""})

    def is_outcome_flag(self, column: str) -> bool:
        """Whether the name and the cells of `column` say, for each row, if it is fraud."""
        if get_flag_meaning(column) is None:
            return False
        values = self.list_values(column)
        return bool(values) and set(values) <= set(get_outcome_values(column))

    def list_cell_meanings(self, column: str) -> set[bool]:
        """Return whether each cell such as `fraud` or `false positive` in `column` means bad."""
        cells = self.table[column]
        if cells.dtype != "str" or cells.head(_SAMPLE_SIZE).nunique() > _MAX_VERDICT_VALUE_COUNT:
            return set()
        words = [value for value in self.list_values(column) if value not in FLAG_VALUES]
        return {meaning for meaning in map(get_flag_meaning, words) if meaning is not None}

    def compute_coverage(self) -> float:
        """Return the share of the accounts, items or events that have a row."""
        dataset = self.dataset
        keys = SideTable(self.name, self.schema, self.keys.drop_duplicates().to_frame(KEY))
        counts = {"event": len(dataset.event_store), "item": len(dataset.items)}
        subject_count = counts.get(self.schema.describes or "", len(dataset.accounts))
        return len(match_rows(dataset, keys)) / subject_count


def list_link_columns(dataset: Dataset) -> list[str]:
    """Return the link columns of the events, the account table and all side tables."""
    return [
        *dataset.list_columns(dataset.event_sample, "link"),
        *dataset.list_columns(dataset.profiles, "link"),
        *(name for table in dataset.side_tables.values() for name in table.list_columns("link")),
    ]


def _has_name_word(name: str, words: set[str]) -> bool:
    """Whether `name` has one of `words`, in the singular or the plural."""
    return any(word.removesuffix("s") in words for word in split_words(name))


def _has_evidence_name(name: str) -> bool:
    """Whether `name` is like `logins` or `device_log`, but not like `blocked_devices`."""
    words = set(split_words(name)) - {"log", "history", "data", "export", "user", "customer"}
    stems = [{word, word.removesuffix("s"), word.removesuffix("es")} for word in words]
    return bool(stems) and all(stem & _EVIDENCE_WORDS for stem in stems)


def _select_named(columns: list[str], words: set[str]) -> list[str]:
    return [column for column in columns if not words.isdisjoint(split_words(column))]
