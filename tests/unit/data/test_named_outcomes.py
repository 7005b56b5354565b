import pandas as pd
import pytest

from tests.support.commands import parse_table
from wedge_core.data.outcomes import OutcomeValues, UnnamedOutcomeError, parse_outcomes
from wedge_core.data.verdict_table import VerdictColumns, VerdictTable

CODES = pd.Series(["1", "2", "unknown", "2", ""], name="class")


@pytest.mark.parametrize(
    ("cells", "bad", "good", "expected"),
    [
        (CODES, "1", "2", {0: True, 1: False, 3: False}),
        (CODES, 2, [1, "Unknown"], {0: False, 1: True, 2: False, 3: True}),
        ([-1, 1], -1, None, {0: True, 1: False}),
        ([-1.0, 1.0, None], "+1", "-1.0", {0: False, 1: True}),
        (["Illicit", "licit"], "ILLICIT", (), {0: True, 1: False}),
        ([0, 1], 0, 1, {0: True, 1: False}),
    ],
)
def test_named_values(cells, bad, good, expected):
    assert parse_outcomes(pd.Series(cells), "Table", OutcomeValues(bad, good)).to_dict() == expected


def test_unnamed_values_are_listed_with_counts_and_no_guess():
    with pytest.raises(UnnamedOutcomeError) as raised:
        parse_outcomes(CODES, "The truth table")
    assert raised.value.value_counts == {"2": 2, "1": 1, "unknown": 1}
    assert "Its values are '2' (2 rows), '1' (1 row), 'unknown' (1 row). Look up" in str(
        raised.value
    )


@pytest.mark.parametrize(
    ("bad", "good", "message"),
    [
        ("3", "2", "has no value '3'"),
        ("1", "1", "cannot have '1' for both"),
        ("1", (), "needs a value for fraud and a value for no fraud"),
        ((), "2", "needs a value for fraud and a value for no fraud"),
    ],
)
def test_invalid_named_values(bad, good, message):
    with pytest.raises(UnnamedOutcomeError, match=message):
        parse_outcomes(CODES, "Table", OutcomeValues(bad, good))


def test_verdict_table_skips_the_other_values():
    columns = VerdictColumns(verdict_column="class", named_values=OutcomeValues("1", "2"))
    rows = parse_table("id,class / a,1 / b,2 / c,unknown / d,unsure")
    table = VerdictTable.from_table(rows, pd.Index(list("abcd")), columns)
    assert table.parse_verdicts() == {"a": "fraud", "b": "cleared", "d": "unsure"}
    assert "'class', where '1' is fraud" in table.describe_columns()
