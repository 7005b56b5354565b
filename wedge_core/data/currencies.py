"""Bring amounts into one currency, by rates or by moving the other currencies to own columns."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.currency_codes import CURRENCY_CODES, find_cell_currencies, normalize_currency
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.parse_hints import CURRENCY_HINT
from wedge_core.data.sources import TableSource, read_table
from wedge_core.data.tables import normalize_name, to_text
from wedge_core.data.value_parsers import ParseOptions, parse_numbers
from wedge_core.errors import AmbiguousInputError, Choice, WedgeError, format_examples

# The currency of an amount whose cell is empty, among several currencies.
_UNNAMED_CURRENCY = "UNNAMED"
_MAX_OFFERED_CURRENCIES = 3
# Each takes a column.
_MAX_SEPARATE_CURRENCIES = 200
_SEPARATE_COLUMN = re.compile(r"amount \(.+\)")


@dataclass(frozen=True, eq=False)
class Conversion:
    """How each row's amounts are brought into the main currency.

    Attributes:
        factors: Per row, the rate; NaN if its currency is kept apart.
        currencies: Per row, its currency.
    """

    factors: np.ndarray
    currencies: pd.Series

    def convert_amounts(self, amounts: np.ndarray) -> dict[str, np.ndarray]:
        """Return the column `amount`, and one such as `amount (EUR)` per currency kept apart."""
        columns = {"amount": amounts * self.factors}
        is_separate = np.isnan(self.factors) & np.isfinite(amounts)
        for currency in sorted(self.currencies[is_separate].unique()):
            columns[f"amount ({currency})"] = np.where(self.currencies == currency, amounts, np.nan)
        return columns


def is_currency_column(stored_name: str) -> bool:
    """Whether `stored_name` has the form of the columns that `convert_amounts` adds."""
    return bool(_SEPARATE_COLUMN.fullmatch(stored_name))


def parse_currencies(
    table: pd.DataFrame, amount_columns: tuple[str, ...], column: str
) -> pd.Series | None:
    """Return each row's currency, from `column` or else from its amount's text; or None."""
    if column:
        cells = to_text(table[column])
        return cells.map({cell: normalize_currency(cell) for cell in cells.unique()}).astype("str")
    currencies = None
    for name in amount_columns:
        cells = table[name]
        if not is_numeric_dtype(cells) and to_text(cells).str.contains(r"[^-\d.,]").any():
            found = find_cell_currencies(cells).astype("str")
            currencies = found if currencies is None else found.mask(found == "", currencies)
    return currencies


def plan_conversion(
    currencies: pd.Series | None,
    amounts: np.ndarray,
    schema: ColumnSchema,
    options: ParseOptions,
    notes: NoteCollector,
) -> Conversion | None:
    """Return the conversion of `amounts`, or None if all are in the dataset's one currency.

    Records that currency in `options.hints`, so that later files are held to it.

    Raises:
        AmbiguousInputError: If a currency has no rate, and `schema` does not keep it apart.
    """
    if currencies is None:
        return None
    counts = currencies[np.isfinite(amounts)].value_counts()
    named = sorted(counts.index.drop("", errors="ignore"), key=lambda c: (-counts[c], c))
    if not named:
        return None
    rates = {normalize_currency(name): rate for name, rate in schema.rates.items()}
    main_currency = _choose_main_currency(named, rates, schema, options)
    rates = {main_currency: 1.0} | rates
    if named == [main_currency]:
        options.hints[CURRENCY_HINT] = main_currency
        return None
    if "" in counts:
        currencies = currencies.replace("", _UNNAMED_CURRENCY)
        named.append(_UNNAMED_CURRENCY)
    unconverted = [currency for currency in named if currency not in rates]
    if unconverted and not schema.main_currency:
        is_fixed = CURRENCY_HINT in options.hints or bool(schema.rates)
        offered = [main_currency] if is_fixed else named[:_MAX_OFFERED_CURRENCIES]
        raise _build_question(currencies, amounts, main_currency, unconverted, offered)
    if len(unconverted) > _MAX_SEPARATE_CURRENCIES:
        raise WedgeError(
            f"{len(unconverted):,} currencies have no rate, and at most {_MAX_SEPARATE_CURRENCIES} "
            "can be kept apart. Give their rates (--rates), or leave out the amount (--amount)."
        )
    options.hints[CURRENCY_HINT] = main_currency
    for currency in unconverted:
        notes.add(f"Amounts in {currency} are kept apart, in the column 'amount ({currency})'.")
    if converted := [name for name in named if name in rates and name != main_currency]:
        notes.add(f"Converted to {main_currency}: amounts in {', '.join(sorted(converted))}.")
    return Conversion(currencies.map(rates).to_numpy(float, na_value=np.nan), currencies)


def _choose_main_currency(
    named: list[str], rates: dict[str, float], schema: ColumnSchema, options: ParseOptions
) -> str:
    """Return the currency of the converted amounts. `named` is sorted by row count."""
    established = options.hints.get(CURRENCY_HINT)
    requested = normalize_currency(schema.main_currency or "")
    if established and requested not in ("", established):
        raise WedgeError(
            f"The amounts so far are in {established}, so the main currency cannot be "
            f"{requested} (--main-currency)."
        )
    candidates = [
        *(currency for currency in (*named, *rates) if rates.get(currency) == 1),
        *(currency for currency in named if currency not in rates),
    ]
    if not (established or requested or candidates):
        raise WedgeError(
            "The rates do not say which currency they convert to. Add that one with the rate 1 "
            "(--rates)."
        )
    main_currency = established or requested or candidates[0]
    if rates.get(main_currency, 1) != 1:
        raise WedgeError(
            f"Amounts are converted to {main_currency}, so its rate must be 1, not "
            f"{rates[main_currency]:g} (--rates)."
        )
    if requested and not (established or requested in named or requested in rates or rates):
        raise WedgeError(
            f"No amount is in {requested}. Choose from {format_examples(named)} (--main-currency)."
        )
    return main_currency


def _build_question(
    currencies: pd.Series,
    amounts: np.ndarray,
    main_currency: str,
    unconverted: list[str],
    offered: list[str],
) -> AmbiguousInputError:
    rates: dict[str, Any] = {main_currency: 1} | dict.fromkeys(unconverted, "RATE")
    first_rows = np.flatnonzero(~currencies.duplicated().to_numpy())[:8]
    return AmbiguousInputError(
        f"The amounts are in several currencies ({', '.join(rates)}), which cannot be added up. "
        "Should they be converted, or kept apart?",
        [
            *(
                Choice(f"Keep them apart; totals are in {name} alone", {"main_currency": name})
                for name in offered
            ),
            Choice(f"Convert them, by what one unit is worth in {main_currency}", {"rates": rates}),
        ],
        {
            "amount": [f"{amount:,.2f}" for amount in amounts[first_rows]],
            "currency": currencies.iloc[first_rows].tolist(),
        },
    )


def read_rates(source: TableSource) -> dict[str, float]:
    """Read a table with a column of currencies and a column with the value of one unit of each."""
    table = read_table(source)
    currency_columns = [
        name
        for name, cells in table.items()
        if "currency" in normalize_name(name)
        or to_text(cells).map(normalize_currency).isin(CURRENCY_CODES).all()
    ]
    rate_columns = list(table.columns.drop(currency_columns))
    if len(rate_columns) > 1:
        rate_columns = [name for name in rate_columns if "rate" in normalize_name(name)]
    if len(currency_columns) != 1 or len(rate_columns) != 1:
        raise WedgeError(
            f"The rate table has the columns {format_examples(table.columns)}. Give it one named "
            "currency, and one named rate with the value of one unit (--rates)."
        )
    currencies = to_text(table[currency_columns[0]]).map(normalize_currency)
    rates = pd.Series(parse_numbers(table[rate_columns[0]]), currencies)
    rate_counts = rates.groupby(level=0).nunique()
    if len(conflicts := rate_counts.index[rate_counts > 1]):
        raise WedgeError(
            f"The rate table has several rates for {format_examples(conflicts)}. Keep one for "
            "each currency (--rates)."
        )
    return dict(rates.drop("", errors="ignore").items())
