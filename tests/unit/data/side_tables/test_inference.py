import pytest

from tests.support.side_tables import (
    CARD_PAYMENTS,
    CHARGEBACKS,
    LOGINS,
    TRANSFERS,
    load_side_table,
)
from wedge_core.errors import AmbiguousInputError, WedgeError

NUMBERED = "from,to,amount / 1,2,10.5 / 2,3,20.5 / 3,4,30.5 / 4,1,40.5"
NUMBERED_EVENTS = "transaction_id,from,to,amount / 1,ann,bob,1.5 / 2,bob,cy,2.5 / 3,cy,ann,3.5"
BANKED = "from bank,from account,to bank,to account,amount / 10,7,20,7,5.5 / 20,7,10,8,6.5"
BANK_ROLES = {"source": ("from bank", "from account"), "target": ("to bank", "to account")}


@pytest.mark.parametrize(
    ("events", "text", "expected"),
    [
        (TRANSFERS, "ip,who / 1.1.1.1,ann / 2.2.2.2,bob", ("account", "who")),
        (TRANSFERS, "referrer,account / bob,ann / cy,bob", ("account", "account")),
        (TRANSFERS, "ref,ip / t1,1.1.1.1 / t2,2.2.2.2", ("event", "ref")),
        (TRANSFERS, "transaction_id,account / t1,ann / t3,bob", ("account", "account")),
        (NUMBERED, "id,tier,user_id / 1,1,3 / 2,2,4", ("account", "user_id")),
        (CARD_PAYMENTS, "merchant_id,mcc / cafe,5812 / kiosk,5411", ("item", "merchant_id")),
    ],
)
def test_key_is_found_from_name_and_cells(events, text, expected):
    schema = load_side_table("devices", text, events).schema
    assert (schema.describes, *schema.key) == expected


def test_ranking_the_other_side_turns_an_item_table_into_an_account_table():
    text = "merchant_id,mcc / cafe,5812 / kiosk,5411"
    assert (
        load_side_table("shops", text, CARD_PAYMENTS, side="target").schema.describes == "account"
    )


@pytest.mark.parametrize("side_schema", [{}, {"logins.key": "bank+number"}])
def test_composite_key_is_joined_like_the_accounts(side_schema):
    text = "number,bank,ip / 7,20,1.1.1.1 / 8,10,2.2.2.2"
    table = load_side_table("logins", text, BANKED, side_schema=side_schema, **BANK_ROLES)
    assert table.rows["key"].tolist() == ["10/8", "20/7"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("logins", "user,ip / ann,1.1.1.1", "evidence"),
        ("extra", "user,tier / ann,a / bob,b / cy,a", "evidence"),
        ("chargebacks", "user,amount / ann,5", "outcomes"),
        ("export", "user,is_fraud / ann,1 / bob,0 / cy,0", "outcomes"),
    ],
)
def test_purpose_is_inferred_where_it_is_safe(name, text, expected):
    assert load_side_table(name, text).schema.purpose == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("logins", "user,dob,last_seen / ann,1990-01-01,2025-01-05", "last_seen"),
        ("logins", "user,synced,login_time / ann,2025-07-01,2025-01-05", "login_time"),
        ("kyc", "user,date_of_birth / ann,1990-01-01", ""),
        ("chargebacks", "user,transaction_date / ann,2025-01-01", ""),
        ("chargebacks", "user,exported,reported_on / ann,2025-07-01,2025-02-01", "reported_on"),
    ],
)
def test_time_is_when_the_row_became_known(name, text, expected):
    assert load_side_table(name, text).schema.time == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("kyc", "user,tier / ann,a / bob,b", "one"),
        ("devices", "user,device / ann,a / ann,b", "many"),
        ("devices", "user,device / ann,a / bob,b", "many"),
        ("logins", "user,time / ann,2025-01-01 / bob,2025-01-02", "many"),
        ("chargebacks", "user,amount / ann,5", "many"),
    ],
)
def test_only_a_state_has_one_row_per_key(name, text, expected):
    assert load_side_table(name, text).schema.rows_per_key == expected


@pytest.mark.parametrize(
    ("events", "name", "text", "question"),
    [
        (TRANSFERS, "logins", "one,other / ann,bob / bob,cy", "what each row is about"),
        (NUMBERED, "logins", "tier,ip / 1,1.1.1.1 / 2,2.2.2.2", "what each row is about"),
        (NUMBERED, "logins", "id,user_id / 4,C4 / 5,C1", "what each row is about"),
        (NUMBERED_EVENTS, "logins", "event_id,ip / 1,1.1.1.1 / 2,2.2.2.2", "each row is about"),
        (TRANSFERS, "kyc", "id,user / ann,bob / cy,bob", "what each row is about"),
        (TRANSFERS, "chargebacks", "transaction_id,to / t1,bob / t2,cy", "each row is about"),
        (TRANSFERS, "cases", "user,queue / ann,a", "evidence, or does it record outcomes"),
        (TRANSFERS, "blocked_devices", "user,device / ann,a", "does it record outcomes"),
        (TRANSFERS, "fraud_scores", "user,n / ann,1 / bob,2 / cy,3", "does it record outcomes"),
        (TRANSFERS, "devices", "user,first,last / ann,2025-01-01,2025-02-01", "says when"),
        (TRANSFERS, "disputes", "user,status / ann,won / bob,lost", "rows are fraud"),
        (TRANSFERS, "disputes", "user,status / ann,won / bob,won", "rows are fraud"),
        (TRANSFERS, "logins", "user,time / ann,01/02/2025 / bob,03/04/2025", "'logins'"),
    ],
)
def test_doubt_is_a_question_whose_choices_all_work(events, name, text, question):
    with pytest.raises(AmbiguousInputError, match=question) as raised:
        load_side_table(name, text, events)
    for choice in raised.value.choices:
        assert list(choice.options) == ["side_schema"]
        load_side_table(name, text, events, **choice.options)


@pytest.mark.parametrize(
    "side_schema",
    [
        {"logins.time": "", "logins.use.device_id": "category"},
        {"logins": {"time": "", "use": {"device_id": "category"}}},
    ],
)
def test_options_override_the_inference(side_schema):
    table = load_side_table("logins", LOGINS, side_schema=side_schema)
    assert table.schema.use == {"device_id": "category", "time": "date"}


def test_outcome_roles_are_inferred():
    schema = load_side_table("chargebacks", CHARGEBACKS).schema
    expected_roles = {"time": "chargeback_date", "amount": "amount", "currency": "currency"}
    assert (schema.event_column, schema.role_columns) == ("transaction_id", expected_roles)


@pytest.mark.parametrize(
    ("text", "side_schema", "message"),
    [
        ("user,ip / nobody,1.1.1.1", {}, "'logins': No cell of any column is an id"),
        ("user,ip", {}, "no rows"),
        (LOGINS, {"logins.key": "login"}, "has no column 'login'"),
        (LOGINS, {"logins.colour": "red"}, "Unknown side table option"),
        (LOGINS, {"login.key": "user"}, "no such table"),
        (LOGINS, {"logins.describes": "item"}, "both ends are accounts"),
        (LOGINS, {"logins.use.device_id": "thing"}, "Unknown use"),
        ("user,n / ann,3", {"logins.time": "n"}, "holds no dates"),
    ],
)
def test_invalid_input_is_an_error(text, side_schema, message):
    with pytest.raises(WedgeError, match=message):
        load_side_table("logins", text, side_schema=side_schema)


@pytest.mark.parametrize(
    ("name", "question"),
    [("alerts", "does it record outcomes"), ("fraud_cases", "rows are fraud")],
)
def test_outcome_words_in_the_cells_raise_a_question(name, question):
    text = "user,conclusion / ann,fraud / bob,not fraud / cy,fraud"
    side_schema = {"fraud_cases.purpose": "outcomes"} if name == "fraud_cases" else None
    with pytest.raises(AmbiguousInputError, match=question):
        load_side_table(name, text, side_schema=side_schema)


def test_event_id_with_a_decimal_point_matches():
    table = load_side_table("chargebacks", "transaction_id,n / 1.0,a / 3.0,b", NUMBERED_EVENTS)
    assert table.rows["key"].tolist() == ["1", "3"]
