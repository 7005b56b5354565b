import pytest

from tests.support.datasets import generate_csv, load_csv_text
from wedge_core.errors import WedgeError

ACCOUNT_TABLES = [
    ("id,age", "u{unique},{mod7}"),
    ("account_id,country,age", "u{unique},c{mod7},{unique}"),
    ("id,age,share", "u{unique},{mod7},0.{mod7}1"),
]
EVENT_TABLES = [
    ("id,friend", "u{unique},u{mod7}"),
    ("user,film", "u{mod7},f{mod29}"),
    ("id,left,right", "{unique},a{mod7},10.0.0.{mod29}"),
    ("customer_id,device", "u{unique},d{mod13}"),
    ("user,item", "u{unique},1.{mod7}1"),
]


@pytest.mark.parametrize(("header", "row_template"), ACCOUNT_TABLES)
def test_account_table_is_rejected_as_events(header, row_template):
    with pytest.raises(WedgeError, match="give it as the account table"):
        load_csv_text(generate_csv(header, row_template))


@pytest.mark.parametrize(("header", "row_template"), ACCOUNT_TABLES)
def test_explicit_endpoints_override_the_account_table_check(header, row_template):
    source, target, *_ = header.split(",")
    dataset = load_csv_text(generate_csv(header, row_template), source=source, target=target)
    assert len(dataset.event_store) == 60


@pytest.mark.parametrize(("header", "row_template"), EVENT_TABLES)
def test_event_table_with_unique_ids_is_accepted(header, row_template):
    assert len(load_csv_text(generate_csv(header, row_template)).event_store) == 60


def test_outcomes_and_event_ids_are_not_features():
    dataset = load_csv_text(
        "tx_id,from,to,fee,isFraud\n1,a,b,1,0\n2,b,c,2,1\n", "id,chargeback,age\na,1,5\nb,0,6\n"
    )
    assert dataset.value_columns == ["fee"]
    assert list(dataset.attributes) == ["age"]


def test_column_with_two_roles_is_named_in_the_error():
    with pytest.raises(WedgeError, match="Column 'a' was given two roles"):
        load_csv_text("a,b\n1,2\n", source="a", target="A")


def test_text_that_the_item_determines_is_its_attribute():
    template = "u{unique},p{mod13},5,A fine steel pan in size {mod13},It is review {unique}"
    dataset = load_csv_text(generate_csv("user,product,rating,product_title,text", template))
    assert dataset.schema.use == {"product_title": "category", "text": "text"}


def test_account_table_is_joined_by_bank_and_account():
    events = "from_bank,from_account,to_bank,to_account\nx,1,y,1\ny,1,x,2\n"
    dataset = load_csv_text(events, "age,number,branch\n30,1,y\n40,1,x\n50,2,x\n")
    assert dict(zip(dataset.accounts, dataset.profiles["age"], strict=True)) == {
        "x/1": 40,
        "x/2": 50,
        "y/1": 30,
    }


def test_node_label_is_a_display_name():
    dataset = load_csv_text("Source,Target\n1,2\n2,3\n", "Id,Label\n1,Ab\n2,Cd\n3,Ef\n")
    assert dataset.schema.use == {"Label": "name"}
    assert dataset.profiles["Label"].tolist() == ["Ab", "Cd", "Ef"]
