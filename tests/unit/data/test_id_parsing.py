import pytest

from tests.support.datasets import catch_question, generate_csv, load_csv_text
from wedge_core.errors import WedgeError

EVENTS = generate_csv("from,to", "a{mod29},a{mod13}")


@pytest.mark.parametrize("placeholder", ["N/A", "null", "None", "-"])
def test_placeholder_that_would_be_a_hub_is_asked_about(placeholder):
    text = EVENTS + "".join(f"\na{index},{placeholder}" for index in range(10))
    readings = [load_csv_text(text, **choice.options) for choice in catch_question(text).choices]
    assert [placeholder in dataset.accounts for dataset in readings] == [False, True]


def test_account_named_like_a_placeholder_needs_no_question():
    assert "NA" in load_csv_text(EVENTS.replace("a7\n", "NA\n")).accounts


def test_rounded_id_is_found_in_any_row():
    with pytest.raises(WedgeError, match="rounded them, in row 1501"):
        load_csv_text(generate_csv("from,to", "a{mod29},a{mod13}", 1500) + "\n4.11111E+15,a1")


def test_long_ids_that_all_end_in_zero_are_rejected_unless_kept():
    text = generate_csv("card,merchant", "41111111111111{mod7}0,m{mod13}")
    with pytest.raises(WedgeError, match="a spreadsheet has rounded them"):
        load_csv_text(text)
    assert len(load_csv_text(text, id_spellings="keep").accounts) == 7
