import pandas as pd
import pytest

from tests.support.commands import parse_table
from tests.support.datasets import read_csv_text
from wedge_core.data.verdict_table import VerdictColumns, VerdictTable
from wedge_core.errors import WedgeError

ACCOUNTS = pd.Index(map(str, range(1, 1000)))


def open_verdicts(text, **columns):
    return VerdictTable.from_table(parse_table(text), ACCOUNTS, VerdictColumns(**columns))


def parse_csv_verdicts(text, constant_verdict=None, accounts=("a", "bo")):
    table = VerdictTable.from_table(read_csv_text(text), pd.Index(accounts), None, constant_verdict)
    return table.parse_verdicts()


def test_verdicts_ignore_case_and_empty_cells():
    assert parse_csv_verdicts("id,verdict\na, Fraud\nb,\n") == {"a": "fraud"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,verdict\na,guilty\n", "row 2 has 'guilty'"),
        ("id,verdict\na,fraud\na,cleared\n", "contradicts itself on 'a'"),
        ("a,fraud\nbo,cleared\n", "seems to have no header"),
    ],
)
def test_invalid_verdict_table_is_rejected(text, message):
    with pytest.raises(WedgeError, match=message):
        parse_csv_verdicts(text)


def test_id_list_without_a_header_is_rejected():
    with pytest.raises(WedgeError, match="seems to have no header"):
        parse_csv_verdicts("acct-1\nacct-2\n", "fraud")


def test_id_list_may_have_any_word_as_its_header():
    assert parse_csv_verdicts("wallet\nacct-2\n", "fraud") == {"acct-2": "fraud"}


def test_standard_header_is_accepted_although_it_is_an_account_id():
    assert parse_csv_verdicts("user\nbo\n", "fraud", ["user", "bo"]) == {"bo": "fraud"}


@pytest.mark.parametrize(
    "text",
    [
        "id,account,verdict / 1,507,fraud / 2,611,fraud",
        "id,account_id,verdict / 88,507,fraud / 93,611,fraud",
        "id,verdict,confidence,analyst_id,step / 507,fraud,90,3,5 / 611,fraud,80,4,6",
        "ID,Customer No.,verdict / 1,507,fraud / 2,611,fraud",
        "row,payer,verdict / 1,507,fraud / 2,611,fraud",
        "case,account_id,verdict / 40,507,fraud / 41,611,fraud",
        "id,cust_id,verdict / 41,507,fraud / 42,611,fraud",
        "id,verdict,loss / 507,fraud,50 / 611,fraud,20",
        "id,verdict,reviewer / 507,fraud,ana / 611,fraud,bo",
        "id,verdict,rank,author / 507,fraud,1,ana / 611,fraud,2,ana",
        "id,verdict,account_age / 507,fraud,30 / 611,fraud,45",
    ],
)
def test_id_column_is_inferred_among_numeric_columns(text):
    assert open_verdicts(text).parse_verdicts() == {"507": "fraud", "611": "fraud"}


@pytest.mark.parametrize(
    "text",
    [
        "id,payer,verdict / 1,507,fraud / 2,611,fraud",
        "id,suspect,verdict / 41,507,fraud / 42,611,fraud",
        "id,reviewer,verdict / 5,7,fraud / 6,8,fraud",
        "id,account,verdict / 1,5007,fraud / 2,6011,fraud",
        "id,account,verdict / 41,9507,fraud / 42,611,fraud",
        "id,account,verdict / 1,507.0,fraud / 2,611.0,fraud",
        "id,account,verdict / 1,A507,fraud / 2,A611,fraud",
        "id,account,verdict / 88,507,fraud / 93,611,fraud",
        "customer_id,account_id,verdict / 57,1,fraud",
        "customer,account,verdict / 8,507,fraud / 9,611,fraud",
        "id,subject,verdict / 41,507,fraud / 42,507,fraud",
    ],
)
def test_ambiguous_id_column_is_rejected_until_it_is_named(text):
    with pytest.raises(WedgeError, match="--verdict-id"):
        open_verdicts(text)
    name, cells = list(parse_table(text).items())[1]
    assert set(open_verdicts(text, id_column=name).parse_verdicts()) == set(cells)


def test_id_column_may_hold_only_absent_accounts():
    text = "account_id,verdict,loss / 9507,fraud,50 / 9611,fraud,20"
    assert set(open_verdicts(text).parse_verdicts()) == {"9507", "9611"}


@pytest.mark.parametrize("column", ["fraud_checked", "fraud_cleared", "chargeback_won"])
def test_ambiguous_flag_column_is_rejected_until_it_is_named(column):
    text = f"id,{column} / 507,1"
    with pytest.raises(WedgeError, match="--verdict-column"):
        open_verdicts(text).parse_verdicts()
    assert open_verdicts(text, verdict_column=column).parse_verdicts() == {"507": "fraud"}


DECISION_DATES = ["date", "time", "confirmed on", "chargeback_date"]
OTHER_DATES = [
    "created_at",
    "updated_at",
    "last login date",
    "email_confirmed_at",
    "chargeback_due_date",
    "signup_date",
]
EXPECTED_DATES = {"507": 1_735_689_600}


@pytest.mark.parametrize("column", DECISION_DATES + OTHER_DATES)
def test_only_a_decision_date_is_inferred_as_the_confirmation(column):
    dates = open_verdicts(f"id,verdict,{column} / 507,fraud,2025-01-01").parse_dates()
    assert dates == (EXPECTED_DATES if column in DECISION_DATES else {})


@pytest.mark.parametrize("column", DECISION_DATES + OTHER_DATES)
def test_named_date_column_is_the_confirmation(column):
    table = open_verdicts(f"id,verdict,{column} / 507,fraud,2025-01-01", date_column=column)
    assert table.parse_dates() == EXPECTED_DATES
