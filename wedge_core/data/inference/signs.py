"""Find what the signs of the amounts say about the direction of the money."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api import types

from wedge_core.data.amount_parsing import split_direction_marks
from wedge_core.data.column_schema import AmountSign, ColumnSchema
from wedge_core.data.inference.column_statistics import ColumnStatistics, get_evidence
from wedge_core.data.tables import to_text
from wedge_core.data.value_parsers import ParseOptions, parse_numbers
from wedge_core.errors import AmbiguousInputError, Choice

# Refunds are a small share of the rows.
_MAX_REFUND_SHARE = 0.2
_MIN_HOLDER_SHARE = 0.9


def infer_sign(
    columns: dict[str, ColumnStatistics],
    schema: ColumnSchema,
    is_statement: bool,
    has_named_payer: bool,
) -> AmountSign:
    """Return what the signs of the amounts mean.

    Args:
        is_statement: Whether the endpoints are named as an account and its counterparty.
        has_named_payer: Whether they are named as the payer and the payee.

    Raises:
        AmbiguousInputError: If negative amounts may be refunds or either direction.
    """
    amounts = [columns[name] for name in schema.get_columns("amount")]
    amount = amounts[0]
    if schema.direction:
        return "keep"
    if has_marked_amounts(amounts):
        return "ignore" if has_named_payer and not schema.bipartite else "keep"
    signs = parse_signs(amount.column)
    if not (signs < 0).any():
        return "keep"
    negative_share = (signs < 0).sum() / (signs != 0).sum()
    endpoints = [
        columns[name] for role in ("source", "target") for name in schema.get_columns(role)[-1:]
    ]
    if schema.bipartite and negative_share >= 1 - _MAX_REFUND_SHARE:
        return "negative-out"
    is_directed = not (is_statement or schema.bipartite)
    if is_directed and (negative_share == 1 or _is_signed_for_holder(*endpoints, signs=signs)):
        return "ignore"
    if (is_directed or schema.bipartite) and _may_be_refunds(signs, negative_share):
        return "keep"
    raise _build_sign_question(amount, endpoints, signs, schema.bipartite, has_named_payer)


def has_marked_amounts(amounts: Sequence[ColumnStatistics]) -> bool:
    """Whether there are a debit and a credit column, or amounts such as `12.00 CR`."""
    return (
        len(amounts) > 1 or split_direction_marks(amounts[0].cells, ParseOptions())[1] is not None
    )


def parse_signs(cells: pd.Series) -> np.ndarray:
    """Return the sign of each amount in the whole column; 0 if it is missing."""
    if not types.is_numeric_dtype(cells):
        text = to_text(cells)
        if not text.str.contains("[-(\u2212]").any():
            return np.ones(len(cells))
        cells = text.str.replace("[.,]", "", regex=True)
    return np.sign(np.nan_to_num(parse_numbers(cells)))


def _may_be_refunds(signs: np.ndarray, negative_share: float) -> bool:
    return negative_share <= _MAX_REFUND_SHARE or ((signs < 0).sum() == 1 and negative_share <= 0.5)


def _is_signed_for_holder(
    source: ColumnStatistics, target: ColumnStatistics, *, signs: np.ndarray
) -> bool:
    """Whether one party pays the negative amounts and is paid the positive ones."""
    holders = pd.concat([to_text(source.column[signs < 0]), to_text(target.column[signs > 0])])
    holder = holders.mode()[0]
    is_holder = (holders == holder).to_numpy()
    negative_count = (signs < 0).sum()
    shares = (is_holder[:negative_count].mean(), is_holder[negative_count:].mean())
    return bool(min(shares) >= _MIN_HOLDER_SHARE)


def _build_sign_question(
    amount: ColumnStatistics,
    endpoints: list[ColumnStatistics],
    signs: np.ndarray,
    is_bipartite: bool,
    has_named_payer: bool,
) -> AmbiguousInputError:
    payer = endpoints[0].name if len(endpoints) == 2 else "the account"
    labels = {
        "negative-out": f"Negative is money out of {payer}, positive is money in",
        "positive-out": f"Positive is money out of {payer}, negative is money in",
        "ignore": f"Nothing: the money always leaves {payer}",
        "keep": "Negative amounts are refunds; no row is turned round",
    }
    order = (
        ["ignore", "positive-out", "keep"]
        if has_named_payer
        else ["negative-out", "positive-out", "keep"]
    )
    if is_bipartite:
        order = ["negative-out", "keep"]
    rows = np.sort(np.concatenate([np.flatnonzero(signs == sign)[:3] for sign in (-1, 1)]))
    return AmbiguousInputError(
        f"{(signs < 0).sum():,} of the {len(signs):,} amounts in {amount.name!r} are negative. "
        "What does the sign say about the direction of the money?",
        [Choice(labels[sign], {"sign": sign}) for sign in order],
        get_evidence(ColumnStatistics(c.column.iloc[rows]) for c in (*endpoints, amount)),
    )
