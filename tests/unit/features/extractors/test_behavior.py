import pytest

from tests.support.features import get_raw_values_by_name
from tests.support.samples import load_inline_study


@pytest.fixture(scope="module")
def transfer_values():
    return get_raw_values_by_name(load_inline_study("a,b,10,1 / a,b,30,5 / b,c,20,6 / a,c,20,7"))


@pytest.mark.parametrize(
    ("name", "expected_by_account"),
    [
        ("transfers sent", {0: 3, 1: 1, 2: 0}),
        ("distinct senders", {0: 0, 1: 1, 2: 2}),
        ("average amount sent", {0: 20, 1: 20}),
        ("total amount received", {0: 0, 1: 40, 2: 40}),
        ("shortest gap between transfers sent", {0: 2}),
        ("money that is outgoing", {0: 1, 1: pytest.approx(1 / 3), 2: 0}),
        ("typical wait from receiving to sending", {1: pytest.approx(1)}),
        ("shortest time to another transfer to the same recipient", {0: 1, 1: 1}),
    ],
)
def test_transfer_feature_values(transfer_values, name, expected_by_account):
    values = transfer_values[name]
    assert {account: values[account] for account in expected_by_account} == expected_by_account


def test_share_of_the_highest_rating():
    study = load_inline_study(
        "a,p,5 / a,q,5 / a,r,1 / b,p,5 / b,q,3 / c,p,1", "reviews", ("user", "item", "rating")
    )
    assert get_raw_values_by_name(study)["reviews rated 5"] == pytest.approx([2 / 3, 1 / 2, 0])
