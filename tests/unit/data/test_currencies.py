import pandas as pd
import pytest

from tests.support.datasets import catch_question, load_csv_text, read_csv_text
from wedge_core.data.currencies import read_rates
from wedge_core.data.loading import DataSource
from wedge_core.errors import AmbiguousInputError, WedgeError

BY_COLUMN = "from,to,amount,ccy,fee\na,b,10,USD,1\na,c,20,usd,2\na,d,100,EUR,4\n"
BY_SIGN = "from,to,amount,fee\na,b,US$10,1\na,c,20 USD,2\na,d,€100,4\n"


@pytest.mark.parametrize("text", [BY_COLUMN, BY_SIGN])
def test_several_currencies_are_asked_about(text):
    assert [choice.options for choice in catch_question(text).choices] == [
        {"main_currency": "USD"},
        {"main_currency": "EUR"},
        {"rates": {"USD": 1, "EUR": "RATE"}},
    ]


@pytest.mark.parametrize("text", [BY_COLUMN, BY_SIGN])
def test_rates_convert_the_amount_and_other_money(text):
    dataset = load_csv_text(text, rates={"eur": 1.5})
    assert dataset.events[["amount", "fee"]].sum().tolist() == [180, 9]
    assert dataset.schema.amount_currency == "USD"


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("transaction_amount,currency,price", "1,USD,1", "1,JPY,1"),
        ("amount,transaction_currency,transaction_fee", "1,USD,1", "1,JPY,1"),
        ("amount,txn_ccy_cd", "1,840", "1,392"),
        ("amount,coin", "1,SOL", "1,DOGE"),
        ("amount", "1 ETH", "1 XRP"),
    ],
)
def test_currencies_are_found_in_other_layouts(header, first, second):
    question = catch_question(f"from,to,{header}\na,b,{first}\na,c,{second}\n")
    assert "several currencies" in question.question


def test_currencies_are_kept_apart():
    dataset = load_csv_text(BY_COLUMN, main_currency="USD")
    totals = dataset.events[dataset.value_columns].sum().to_dict()
    assert totals == {"amount": 30, "amount (EUR)": 100, "fee": 3}


def test_amount_takes_the_currency_that_is_named_like_it():
    text = "from,to,amount,local_currency,local_amount,currency\na,b,1,EUR,5,USD\na,c,2,JPY,9,USD\n"
    schema = load_csv_text(text).schema
    assert (schema.currency, schema.use["local_amount"]) == ("currency", "nothing")


def test_later_file_in_another_currency_is_asked_about():
    base = load_csv_text("from,to,amount,ccy\na,b,10,USD\n")
    source = DataSource(read_csv_text("from,to,amount,ccy\na,b,10,EUR\n"))
    with pytest.raises(AmbiguousInputError, match="USD, EUR"):
        source.load_increment(base)
    assert source.load_increment(base, rates={"EUR": 2}).events["amount"].tolist() == [20]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rates": {"EUR": "RATE"}}, "The rate of 'EUR' is 'RATE'"),
        ({"rates": {"EUR": -1}}, "positive number"),
        ({"rates": {"EUR": 2, "USD": 3}}, "which currency they convert to"),
        ({"rates": {"USD": 3}, "main_currency": "USD"}, "its rate must be 1, not 3"),
        ({"main_currency": "GBP"}, "No amount is in GBP"),
    ],
)
def test_invalid_rates_are_rejected(options, message):
    with pytest.raises(WedgeError, match=message):
        load_csv_text(BY_COLUMN, **options)


def test_rate_table_is_read_by_its_cells():
    table = pd.DataFrame({"in USD": ["1,5", "1"], "code": ["eur", "USD"]})
    assert read_rates(table) == {"EUR": 1.5, "USD": 1}


def test_two_rates_for_one_currency_are_rejected():
    with pytest.raises(WedgeError, match="several rates for 'EUR'"):
        read_rates(pd.DataFrame({"currency": ["EUR", "EUR"], "rate": [1.1, 1.2]}))
