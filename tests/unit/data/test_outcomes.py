import pandas as pd
import pytest

from tests.support.commands import parse_table
from wedge_core.data.labels import parse_truth_table
from wedge_core.data.verdict_table import VerdictTable

ACCOUNTS = pd.Index(map(str, range(1, 1000)))


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        *((name, "fraud") for name in ("is_fraud", "isFraud", "Confirmed fraud", "chargeback")),
        *((name, "cleared") for name in ("not_fraud", "isNotFraud", "nonfraud", "is_legit")),
    ],
)
def test_meaning_of_one_follows_the_column_name(column, expected):
    table = parse_table(f"id,{column} / 507,1")
    assert VerdictTable.from_table(table, ACCOUNTS).parse_verdicts() == {"507": expected}
    assert parse_truth_table(table, ACCOUNTS)["507"] == (expected == "fraud")
