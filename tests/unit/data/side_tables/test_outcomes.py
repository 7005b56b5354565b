import pandas as pd
import pytest

from tests.support.side_tables import CARD_PAYMENTS, CHARGEBACKS, LOGINS, load_with_sides
from wedge_core.data.side_tables.outcomes import get_outcome_truth, read_side_outcomes
from wedge_core.errors import WedgeError


def read_outcomes(text, **side_schema):
    study = load_with_sides({"disputes": text}, side_schema={"disputes": side_schema})
    return read_side_outcomes(study.dataset, "disputes")


def test_account_is_bad_from_its_first_bad_event_row():
    dates = pd.to_datetime(read_outcomes(CHARGEBACKS)["time"], unit="s").astype("str")
    assert dates.to_dict() == {"ann": "2025-03-05", "cy": "2025-07-01"}


def test_party_target_blames_the_recipient():
    assert read_outcomes(CHARGEBACKS, party="target").index.tolist() == ["bob", "cy", "dee"]


def test_outcome_does_not_take_the_time_of_its_event():
    assert read_outcomes("transaction_id / t1")["time"].isna().all()


@pytest.mark.parametrize(
    ("text", "side_schema"),
    [
        ("user,is_fraud / ann,0 / ann,1 / bob,0 / cy,", {}),
        ("user,not_fraud / ann,no / bob,yes", {}),
        (
            "user,status / ann,Lost / bob,won / cy,open",
            {"verdict": "status", "bad_value": "lost", "good_value": "won"},
        ),
    ],
)
def test_verdict_column_says_which_rows_are_fraud(text, side_schema):
    assert read_outcomes(text, **side_schema)["is_bad"].to_dict() == {"ann": True, "bob": False}


def test_account_without_a_row_is_good_in_the_truth():
    dataset = load_with_sides({"chargebacks": CHARGEBACKS}).dataset
    assert get_outcome_truth(dataset, "Chargebacks").tolist() == [True, False, True, False, False]


@pytest.mark.parametrize(("name", "message"), [("logins", "is evidence"), ("x", "no side table")])
def test_only_an_outcome_table_gives_outcomes(name, message):
    with pytest.raises(WedgeError, match=message):
        read_side_outcomes(load_with_sides({"logins": LOGINS}).dataset, name)


def test_outcomes_of_the_unranked_side_are_an_error():
    dataset = load_with_sides({"fraud": "merchant / cafe"}, CARD_PAYMENTS).dataset
    with pytest.raises(WedgeError, match="outcomes of merchants"):
        read_side_outcomes(dataset, "fraud")
