import pandas as pd
import pytest

from tests.support.datasets import read_csv_text
from wedge_core.data.labels import parse_group_table, parse_truth_table
from wedge_core.data.verdict_table import VerdictColumns, VerdictTable
from wedge_core.errors import WedgeError

ACCOUNTS = pd.Index(["a", "b"])


def parse_verdicts(table, accounts):
    return VerdictTable.from_table(table, accounts).parse_verdicts()


@pytest.mark.parametrize(
    ("parse_table", "text"),
    [
        (parse_group_table, "group,id,id\ng,a,b\n"),
        (parse_group_table, "group,id,label,label\ng,a,fine,suspicious\n"),
        (parse_truth_table, "id,id,bad\na,b,1\n"),
        (parse_truth_table, "id,bad,bad\na,1,0\n"),
        (parse_verdicts, "account,account,verdict\na,b,fraud\n"),
        (parse_verdicts, "id,verdict,verdict\na,fraud,cleared\n"),
    ],
)
def test_repeated_column_with_different_cells_is_rejected(parse_table, text):
    with pytest.raises(WedgeError, match=r"more than one column|any of"):
        parse_table(read_csv_text(text), ACCOUNTS)


def test_repeated_column_can_be_named():
    table = read_csv_text("account,account,verdict\na,b,fraud\n")
    verdict_table = VerdictTable.from_table(table, ACCOUNTS, VerdictColumns("account (2)"))
    assert verdict_table.parse_verdicts() == {"b": "fraud"}
