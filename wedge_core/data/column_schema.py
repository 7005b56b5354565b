"""The role or type of each column of the event table and the account table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, get_args

from wedge_core.data.parse_hints import CURRENCY_HINT
from wedge_core.data.side_tables.schema import SideTableSchema, apply_side_options
from wedge_core.data.time_zones import check_time_zone
from wedge_core.data.value_parsers import DateOrder, DecimalMark, ParseOptions
from wedge_core.errors import WedgeError, format_examples, validate_choices
from wedge_core.formatting import format_count

DatasetKind = Literal["reviews", "transactions", "cards", "graph"]
DATASET_KINDS: tuple[DatasetKind, ...] = get_args(DatasetKind)
ColumnType = Literal[
    "number", "category", "link", "text", "date", "time of day", "event id", "name", "nothing"
]
COLUMN_TYPES: tuple[ColumnType, ...] = get_args(ColumnType)
AmountSign = Literal["negative-out", "positive-out", "ignore", "keep"]
IdSpellings = Literal["merge", "keep"]
Placeholders = Literal["empty", "id"]
# One column name, or the names of the columns that make up one role.
type ColumnNames = str | Sequence[str]

COLUMN_ROLES = ("source", "target", "rating", "amount", "time")
OPTIONAL_ROLES = ("time", "rating", "amount")
# A dataset stores the column of each role under the role's name, in this order.
CORE_COLUMNS = ("source", "target", *OPTIONAL_ROLES)

SHARED_TARGET_NOUNS = ("card", "device", "location", "phone", "e-mail", "identifier")
_SIGN_DESCRIPTIONS = {
    "negative-out": "the source pays the negative amounts",
    "positive-out": "the source pays the positive amounts",
    "ignore": "signs ignored",
}


@dataclass(frozen=True)
class Terminology:
    """The words that pages and evidence use for one kind of dataset."""

    account: str
    item: str
    event: str
    verb: str


_DEFAULT_TERMINOLOGY = Terminology("account", "partner", "transfer", "dealt with")
_BIPARTITE_TERMINOLOGY = {
    ("reviews", "source"): Terminology("reviewer", "item", "review", "reviewed"),
    ("reviews", "target"): Terminology("item", "reviewer", "review", "were reviewed by"),
    ("cards", "source"): Terminology("customer", "merchant", "payment", "paid"),
    ("cards", "target"): Terminology("merchant", "customer", "payment", "were paid by"),
}


@dataclass(frozen=True)
class ColumnSchema:
    """How to interpret the tables. A field that is None is inferred.

    Each role, and `node_id`, is a tuple of column names; an empty tuple means that there is none.
    A single name is converted to a tuple.

    Attributes:
        source: The id of who acts. Several columns, such as bank and account, are joined with
            "/". With none, all rows belong to one account, as in its statement.
        target: The id of the other endpoint, joined likewise.
        amount: One column, or the money out followed by the money in.
        time: A timestamp, or its parts in the order date (or year, month, day), time of day, zone.
        node_id: The id of the account table.
        side: The endpoint that is ranked in a bipartite dataset.
        shared_target: The noun for a target that accounts share rather than pay, such as "card".
            "" if the target is a party.
        direction: The column that says whether the source pays or is paid; "" if there is none.
        outgoing: The value of `direction` that means that the source pays, unless it is a usual
            word such as "debit". Several are separated by commas.
        sign: What a negative amount means. With "negative-out" the source pays it and is paid a
            positive one; "positive-out" is the reverse. "ignore" takes absolute values, and
            "keep" keeps refunds negative.
        currency: The column with the currency of `amount`; "" if there is none.
        rates: The value of one unit of each currency, in the currency of the converted amounts.
        main_currency: The currency of `amount`. Any other that has no rate gets its own column.
        timezone: The IANA name or UTC offset of the times that name no zone; by default UTC.
        id_spellings: Whether ids that differ only in spelling are one account. By default the
            certain cases are merged, and doubtful ones raise a question.
        placeholders: Whether an endpoint such as "N/A" is an empty cell or an id.
        side_tables: The schema of each side table, by name.
        use: The type of every other column of both tables, by stored name.
        ignore: The columns to exclude.
        decimal: The decimal mark of all numbers.
        dates: The order of day, month and year in all dates.
        parse_hints: What earlier files established about each column, such as its decimal mark.
            A hint resolves a later file that is ambiguous by itself. See `parse_hints.py`.
    """

    kind: DatasetKind | None = None
    source: tuple[str, ...] | None = None
    target: tuple[str, ...] | None = None
    rating: tuple[str, ...] | None = None
    amount: tuple[str, ...] | None = None
    time: tuple[str, ...] | None = None
    node_id: tuple[str, ...] | None = None
    side: Literal["source", "target"] = "source"
    shared_target: str | None = None
    direction: str | None = None
    outgoing: str | None = None
    sign: AmountSign | None = None
    currency: str | None = None
    rates: Mapping[str, float] = field(default_factory=dict)
    main_currency: str | None = None
    timezone: str | None = None
    id_spellings: IdSpellings | None = None
    placeholders: Placeholders | None = None
    side_tables: Mapping[str, SideTableSchema] = field(default_factory=dict)
    use: Mapping[str, ColumnType] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    parse_hints: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in (*COLUMN_ROLES, "node_id", "ignore"):
            if (columns := getattr(self, name)) is not None:
                columns = [columns] if isinstance(columns, str) else columns
                object.__setattr__(self, name, tuple(filter(None, columns)))
        object.__setattr__(self, "rates", _parse_rates(self.rates))
        for option, values, choices in (
            ("kind", [self.kind], DATASET_KINDS),
            ("side", [self.side], ("source", "target")),
            ("sign", [self.sign], get_args(AmountSign)),
            ("id_spellings", [self.id_spellings], get_args(IdSpellings)),
            ("placeholders", [self.placeholders], get_args(Placeholders)),
            ("shared_target", [self.shared_target or None], SHARED_TARGET_NOUNS),
            ("use", self.use.values(), COLUMN_TYPES),
            ("decimal mark", [self.decimal], get_args(DecimalMark)),
            ("order of dates", [self.dates], get_args(DateOrder)),
        ):
            validate_choices(option, set(values) - {None}, choices)
        for role, max_count in (("rating", 1), ("amount", 2)):
            if len(columns := self.get_columns(role)) > max_count:
                raise WedgeError(
                    f"The {role} takes at most {format_count(max_count, 'column')}, but was given "
                    f"{format_examples(columns)} (--{role})."
                )
        if self.timezone:
            check_time_zone(self.timezone)

    def with_options(self, **options: Any) -> Self:
        """Apply the `options` that are not None. `use`, `rates` and `ignore` are extended."""
        changes = {name: value for name, value in options.items() if value is not None}
        for name in ("use", "rates"):
            changes[name] = {**getattr(self, name), **changes.get(name, {})}
        side_options = changes.pop("side_schema", {})
        schema = replace(self, **changes)
        schema = replace(schema, side_tables=apply_side_options(schema.side_tables, side_options))
        return replace(schema, ignore=tuple(dict.fromkeys((*self.ignore, *schema.ignore))))

    @property
    def bipartite(self) -> bool:
        """Whether events link accounts to items, rather than to other accounts."""
        return self.kind in ("reviews", "cards")

    @property
    def terminology(self) -> Terminology:
        if self.shared_target:
            event = "payment" if self.amount else "record"
            if self.side == "source":
                return Terminology("customer", self.shared_target, event, "used")
            return Terminology(self.shared_target, "customer", event, "were used by")
        return _BIPARTITE_TERMINOLOGY.get((self.kind or "", self.side), _DEFAULT_TERMINOLOGY)

    @property
    def amount_currency(self) -> str | None:
        """The currency of the parsed amounts, if the data or the options name it."""
        return self.parse_hints.get(CURRENCY_HINT)

    def get_columns(self, role: str) -> tuple[str, ...]:
        return getattr(self, role) or ()

    @property
    def role_columns(self) -> dict[str, tuple[str, ...]]:
        """The column names of each role that has any."""
        return {role: columns for role in COLUMN_ROLES if (columns := self.get_columns(role))}

    @property
    def event_columns(self) -> list[str]:
        """The names of the columns that have a role, including `direction`."""
        names = [name for columns in self.role_columns.values() for name in columns]
        return [*names, self.direction] if self.direction else names

    def with_role_columns(self, columns_by_role: Mapping[str, ColumnNames]) -> Self:
        changes: dict[str, Any] = dict(columns_by_role)
        return replace(self, **changes)

    def get_parse_options(self) -> ParseOptions:
        """Return options with a copy of `parse_hints`, which the parsers update."""
        return ParseOptions(self.decimal, self.dates, dict(self.parse_hints), self.timezone)

    def __str__(self) -> str:
        columns_by_role = self.role_columns | {"account id": self.node_id or ()}
        parts = [
            f"{role} {format_columns(columns)}"
            for role, columns in columns_by_role.items()
            if columns
        ]
        if self.direction:
            parts.append(f"direction {self.direction!r}")
        if self.sign in _SIGN_DESCRIPTIONS:
            parts.append(_SIGN_DESCRIPTIONS[self.sign])
        if self.amount and self.amount_currency:
            parts.append(f"amounts in {self.amount_currency}")
        for column_type in COLUMN_TYPES:
            columns = [column for column in self.use if self.use[column] == column_type]
            if columns and column_type not in ("nothing", "time of day"):
                parts.append(f"{column_type} {format_examples(columns)}")
        kind: str | None = "card payments" if self.kind == "cards" else self.kind
        if self.shared_target:
            kind = f"customers who share {self.shared_target}s"
        ranked_side = f", ranking the {self.terminology.account}s" if self.side == "target" else ""
        return f"Read as {kind}{ranked_side}: {'; '.join(parts)}."


def format_columns(columns: Sequence[str]) -> str:
    """Format the columns of one role for a message: `'bank' + 'account'`."""
    return " + ".join(map(repr, columns))


def _parse_rates(rates: Mapping[str, Any]) -> dict[str, float]:
    """Return `rates` with upper-case currencies; raise `WedgeError` unless all are positive."""
    parsed_rates = {}
    for currency, rate in rates.items():
        try:
            value = float(rate)
        except (TypeError, ValueError):
            value = math.nan
        if not 0 < value < math.inf:
            raise WedgeError(
                f"The rate of {currency!r} is {rate!r}. Give the value of one unit as a positive "
                "number, such as 1.08 (--rates)."
            )
        parsed_rates[str(currency).strip().upper()] = value
    return parsed_rates


def get_stored_name(column: str) -> str:
    """Return the dataset's name for a column without a role, which avoids `CORE_COLUMNS`."""
    return f"{column} (other)" if column in CORE_COLUMNS else column


def get_input_name(stored_name: str) -> str:
    """The inverse of `get_stored_name`."""
    name = stored_name.removesuffix(" (other)")
    return name if name in CORE_COLUMNS else stored_name
