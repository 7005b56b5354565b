"""How to read a side table: the schema, its `TABLE.OPTION` overrides, and its stored form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from wedge_core.data.value_parsers import DateOrder, DecimalMark
from wedge_core.errors import WedgeError, validate_choices

if TYPE_CHECKING:
    from wedge_core.data.column_schema import ColumnType, Terminology

Purpose = Literal["evidence", "outcomes"]
Subject = Literal["account", "item", "event"]
Party = Literal["source", "target"]
RowsPerKey = Literal["one", "many"]

# The roles that name one column.
SIDE_ROLES = ("time", "amount", "currency", "verdict")
_MAX_NAME_LENGTH = 60


@dataclass(frozen=True)
class SideTableSchema:
    """How to interpret one side table. A field that is None is inferred; "" means no column.

    Attributes:
        purpose: "evidence" gives features and links. "outcomes" gives labels, and never a feature.
        describes: What `key` identifies. "item" is the unranked side of a bipartite dataset.
        key: The columns that hold the id. A string may join several with "+".
        event_column: If `describes` is "event", the event table's column that `key` matches.
        party: If `describes` is "event", the end of a transaction that a row belongs to.
        rows_per_key: "one" if a row is the present state of its key, as in KYC; "many" in a log.
        time: When the row happened or became known.
        amount: A sum of money.
        currency: The currency of `amount`.
        verdict: In outcomes, whether the row is fraud. Without it, every row is.
        bad_value: The cells of `verdict` that mean fraud, joined with "+". By default the
            usual spellings of fraud and no fraud are read.
        good_value: Beside `bad_value`, those that mean no fraud. Any other cell is undecided.
        use: The type of every other column, by its name in the input.
        sheet: The workbook sheet.
        decimal: The decimal mark, if it is not that of the events.
        dates: The order of day and month, if it is not that of the events.
        parse_hints: See `ColumnSchema.parse_hints`.
    """

    purpose: Purpose | None = None
    describes: Subject | None = None
    key: tuple[str, ...] | None = None
    event_column: str | None = None
    party: Party = "source"
    rows_per_key: RowsPerKey | None = None
    time: str | None = None
    amount: str | None = None
    currency: str | None = None
    verdict: str | None = None
    bad_value: str | None = None
    good_value: str | None = None
    use: Mapping[str, "ColumnType"] = field(default_factory=dict)
    sheet: str | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    parse_hints: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.key is not None:
            key = (self.key,) if isinstance(self.key, str) else tuple(self.key)
            object.__setattr__(self, "key", key or None)
        for option in ("bad_value", "good_value"):
            if (cell := getattr(self, option)) is not None:
                object.__setattr__(self, option, str(cell))
        for option, value, choices in (
            ("purpose", self.purpose, get_args(Purpose)),
            ("subject", self.describes, get_args(Subject)),
            ("party", self.party, get_args(Party)),
            ("rows per key", self.rows_per_key, get_args(RowsPerKey)),
            ("decimal mark", self.decimal, get_args(DecimalMark)),
            ("order of dates", self.dates, get_args(DateOrder)),
        ):
            validate_choices(f"side table {option}", {value} - {None}, choices)

    @property
    def is_complete(self) -> bool:
        """Whether the purpose, the key and the roles are all set, as they are after inference."""
        return None not in (self.purpose, self.describes, self.key, self.time, self.amount)

    @property
    def role_columns(self) -> dict[str, str]:
        """The column of each of `SIDE_ROLES` that has one."""
        return {role: column for role in SIDE_ROLES if (column := getattr(self, role))}

    def with_column_type(self, column: str, column_type: "ColumnType") -> Self:
        """Give `column` a type, in place of any role that it has."""
        roles = [role for role, name in self.role_columns.items() if name == column]
        changes: dict[str, Any] = dict.fromkeys(roles, "")
        return replace(self, use={**self.use, column: column_type}, **changes)

    def get_subject_noun(self, terms: "Terminology") -> str:
        """Return what a key identifies, in the dataset's `terms`."""
        return {"item": terms.item, "event": terms.event}.get(self.describes or "", terms.account)


SIDE_OPTIONS = tuple(entry.name for entry in fields(SideTableSchema) if entry.name != "parse_hints")


def validate_table_name(name: str) -> None:
    """Raise `WedgeError` unless `name` can be the `TABLE` of `TABLE.OPTION=VALUE`."""
    is_valid = isinstance(name, str) and 0 < len(name) <= _MAX_NAME_LENGTH and name == name.strip()
    if not is_valid or not name.isprintable() or not set(name).isdisjoint(".="):
        raise WedgeError(
            f"A side table's name must have 1 to {_MAX_NAME_LENGTH} characters and no '.' or '=', "
            f"got {name!r}."
        )


def apply_side_options(
    schemas: Mapping[str, SideTableSchema], options: Mapping[str, Any]
) -> dict[str, SideTableSchema]:
    """Return `schemas` with `options`, the `side_schema` argument of `wedge_core.load`, applied.

    Args:
        options: `{"logins.key": "user", "logins.use.ip": "link"}`, or the same as nested mappings.
    """
    result = dict(schemas)
    for path, value in options.items():
        name, _, option_path = path.partition(".")
        option, _, column = option_path.partition(".")
        if isinstance(value, Mapping):
            nested_options = {f"{path}.{key}": item for key, item in value.items()}
            result = apply_side_options(result, nested_options)
            continue
        if option not in SIDE_OPTIONS or (option == "use") != bool(column):
            raise WedgeError(
                f"Unknown side table option {path!r}. Write TABLE.use.COLUMN, or TABLE.OPTION with "
                f"one of {', '.join(option for option in SIDE_OPTIONS if option != 'use')}."
            )
        schema = result.get(name, SideTableSchema())
        changes: dict[str, Any] = {option: {**schema.use, column: value} if column else value}
        result[name] = replace(schema, **changes)
    return result


def encode_side_schema(schema: SideTableSchema) -> dict[str, Any]:
    """Return the JSON form. Its keys are the storage format."""
    return {
        "purpose": schema.purpose,
        "describes": schema.describes,
        "key": schema.key and list(schema.key),
        "event_column": schema.event_column,
        "party": schema.party,
        "rows_per_key": schema.rows_per_key,
        "time": schema.time,
        "amount": schema.amount,
        "currency": schema.currency,
        "verdict": schema.verdict,
        "bad_value": schema.bad_value,
        "good_value": schema.good_value,
        "use": dict(schema.use),
        "sheet": schema.sheet,
        "decimal": schema.decimal,
        "dates": schema.dates,
        "parse_hints": dict(schema.parse_hints),
    }


def decode_side_schema(stored: Mapping[str, Any]) -> SideTableSchema:
    """Invert `encode_side_schema`. A key that is absent, as in a schema file, is inferred."""
    validate_choices("side table option", stored, [*SIDE_OPTIONS, "parse_hints"])
    return SideTableSchema(
        purpose=stored.get("purpose"),
        describes=stored.get("describes"),
        key=stored.get("key"),
        event_column=stored.get("event_column"),
        party=stored.get("party", "source"),
        rows_per_key=stored.get("rows_per_key"),
        time=stored.get("time"),
        amount=stored.get("amount"),
        currency=stored.get("currency"),
        verdict=stored.get("verdict"),
        bad_value=stored.get("bad_value"),
        good_value=stored.get("good_value"),
        use=stored.get("use", {}),
        sheet=stored.get("sheet"),
        decimal=stored.get("decimal"),
        dates=stored.get("dates"),
        parse_hints=stored.get("parse_hints", {}),
    )
