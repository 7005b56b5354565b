"""The amount's column, and the direction in which it flows."""

import pytest

from tests.support.datasets import (
    catch_question,
    generate_csv,
    list_events,
    load_csv_text,
    read_csv_text,
)
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.loading import DataSource
from wedge_core.errors import WedgeError

STATEMENT = [("a>b", 10), ("c>a", 20)]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Value Date,Amount (SAR)", "20250113,5"),
        ("Fee Amount,Net,Gross", "1,4,5"),
        ("price,total,total_votes", "1,5,9"),
        ("Amount Received,Amount Paid", "4,5"),
        ("price,amount_incl_vat,vat_amount", "4,5,1"),
        ("weight,charged", "9,€5"),
    ],
)
def test_amount_is_told_from_similar_columns(header, cells):
    assert list_events(load_csv_text(f"from,to,{header}\na,b,{cells}\n"), "amount") == [("a>b", 5)]


def test_amounts_that_fit_equally_and_differ_are_asked_about():
    choices = catch_question("from,to,amount_usd,amount_eur\na,b,5,4\n").choices
    assert [choice.options for choice in choices] == [
        {"amount": "amount_eur"},
        {"amount": "amount_usd"},
    ]


@pytest.mark.parametrize(
    ("header", "outgoing", "incoming"),
    [
        ("Credit,Debit", ",10", "20,"),
        ("Paid out,Paid in", "-10,0", "0,20"),
        ("Amount Sent,Amount Received", "10,", ",20"),
        ("Débit LCY,Crédit LCY", "10,", ",20"),
        ("Amount", "10(Dr)", "20(Cr)"),
        ("Amount", "10 S", "20 H"),
        ("Amount", "10 DR", "20CR"),
        ("Amount", "10", "20 Cr"),
        ("Amount,Type", "10,D", "20,C"),
        ("Amount,Type", "-10,transfer_out", "20,DEPOSIT"),
    ],
)
def test_statement_rows_point_the_way_the_money_flows(header, outgoing, incoming):
    dataset = load_csv_text(f"Account,Counterparty,{header}\na,b,{outgoing}\na,c,{incoming}\n")
    assert list_events(dataset, "amount") == STATEMENT


@pytest.mark.parametrize(
    "rows",
    [
        "a,b,-10,x\na,c,20,x\na,d,0,x",
        "a,b,-10,Direct Debit\na,c,20,Direct Debit\na,d,0,Credit Transfer",
        "a,b,10,Fee\na,c,20,Received\na,d,0,Paid",
        "a,b,10,S\na,c,20,H\na,d,0,S",
        "a,b,(10),x\na,c,20,x\na,d,0,x",
    ],
)
def test_unknown_direction_is_asked_about(rows):
    text = f"Account,Counterparty,Amount,Kz\n{rows}\n"
    readings = [load_csv_text(text, **choice.options) for choice in catch_question(text).choices]
    assert sorted([*STATEMENT, ("a>d", 0)]) in [
        list_events(dataset, "amount") for dataset in readings
    ]


@pytest.mark.parametrize(
    "text",
    ["from,to,amount\na,b,-10\nc,a,20\n", "from,to,amount,direction\na,b,10,out\nc,a,20,in\n"],
)
def test_named_payer_and_payee_are_never_swapped(text):
    assert list_events(load_csv_text(text), "amount") == STATEMENT


@pytest.mark.parametrize("header", ["from,to,amount", "customer,merchant,amount"])
def test_occasional_negative_amount_stays_a_refund(header):
    dataset = load_csv_text(generate_csv(header, "c{mod29},c{mod13},2") + "\nc1,c2,-2")
    assert dataset.events["amount"].sum() == 118


def test_card_purchases_written_as_negative_become_positive():
    text = generate_csv("customer,merchant,amount", "c{mod29},m{mod13},-2") + "\nc1,m2,2"
    assert load_csv_text(text).events["amount"].sum() == 118


@pytest.mark.parametrize(
    ("name", "values"), [("type", ["Debit Card", "Credit Card"]), ("country_cd", ["IN", "IN"])]
)
def test_column_that_only_resembles_a_direction_reverses_nothing(name, values):
    text = f"user_id,recipient_id,amount,{name}\na,b,10,{values[0]}\nc,a,20,{values[1]}\n"
    assert list_events(load_csv_text(text), "amount") == STATEMENT


def test_row_without_a_direction_is_rejected():
    with pytest.raises(WedgeError, match="is the direction, but holds '' in row 3"):
        load_csv_text("Account,Counterparty,Amount,Type\na,b,1,D\na,c,2,C\na,d,3,\n")


def test_outcome_of_a_statement_row_belongs_to_its_payer():
    source = DataSource(
        read_csv_text("Account,Counterparty,Amount,is_fraud\na,b,1 DR,0\na,c,2 CR,1\n")
    )
    schema = source.load_dataset(ColumnSchema()).schema
    assert source.read_outcome("is_fraud", schema).to_dict() == {"a": False, "c": True}
