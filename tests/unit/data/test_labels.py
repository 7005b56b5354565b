import pandas as pd
import pytest

from tests.support.commands import parse_table
from tests.support.datasets import read_csv_text
from wedge_core.data.labels import Group, parse_group_table, parse_id_list, parse_truth_table
from wedge_core.errors import WedgeError

ACCOUNTS = pd.Index(map(str, range(1, 1000)))


def test_group_label_may_be_on_any_member_row():
    table = read_csv_text("Group;ID;Label\ng;a;Looks fine\ng;b\ng;a\nh;c\n")
    groups = parse_group_table(table, pd.Index(["a", "b", "c"]))
    assert groups == [Group("g", ("a", "b"), "fine"), Group("h", ("c",), "suspicious")]


def test_id_list_is_split_only_outside_known_ids():
    known_ids = {"a", "b", "c", "Acme, Inc", "van Dam"}
    ids = parse_id_list("a, 'b'\r\nAcme, Inc\n\nvan Dam;c x", known_ids.__contains__)
    assert ids == ["a", "b", "Acme, Inc", "van Dam", "c", "x"]


def test_group_table_uses_its_id_column():
    (group,) = parse_group_table(parse_table("id,group,customer_id / 11,g,57 / 12,g,58"), ACCOUNTS)
    assert group.members == ("11", "12")


def test_truth_table_uses_its_id_column():
    truth = parse_truth_table(parse_table("id,customer_id,is_fraud / 11,57,1 / 12,58,0"), ACCOUNTS)
    assert truth.to_dict() == {"11": True, "12": False}


@pytest.mark.parametrize("parser", [parse_group_table, parse_truth_table])
def test_row_number_beside_an_account_column_is_rejected(parser):
    with pytest.raises(WedgeError, match="any of 'id', 'account'"):
        parser(parse_table("id,group,account,is_fraud / 1,g,507,1 / 2,g,611,0"), ACCOUNTS)
