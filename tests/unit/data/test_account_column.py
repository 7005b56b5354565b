import networkx as nx
import numpy as np
import pandas as pd
import pytest

from tests.support.commands import parse_table
from tests.support.datasets import load_dataset
from wedge_core.errors import WedgeError

ACCOUNTS = pd.Index(map(str, range(1, 1000)))
EVENTS = pd.DataFrame({"from": ACCOUNTS, "to": ACCOUNTS[::-1]})


def test_account_table_with_two_plausible_id_columns_is_rejected():
    nodes = pd.DataFrame({"id": ACCOUNTS, "holder": ACCOUNTS[::-1], "balance": 1.5})
    with pytest.raises(WedgeError, match="--node-id"):
        load_dataset(EVENTS, nodes)


@pytest.mark.parametrize("counter_name", ["row", "id", "index"])
def test_row_number_is_not_the_id_column(counter_name):
    nodes = parse_table(f"{counter_name},account_number,balance / 1,507,10.5 / 2,611,20.5")
    dataset = load_dataset(EVENTS, nodes)
    balances = dataset.attributes["balance"].set_axis(dataset.accounts).dropna()
    assert balances.to_dict() == {"507": 10.5, "611": 20.5}
    assert "account id 'account_number'" in str(dataset.schema)


def test_consecutive_ids_of_all_accounts_are_not_a_row_number():
    nodes = pd.DataFrame({"id": ACCOUNTS, "account_number": "GB" + ACCOUNTS, "age": 30})
    assert load_dataset(EVENTS, nodes).schema.node_id == ("id",)


@pytest.mark.parametrize("id_name", ["id", "account_id"])
@pytest.mark.parametrize("attribute", ["tenure", "kyc_level", "card_number", "customer_id"])
def test_integer_attribute_is_not_the_id_column(id_name, attribute):
    ids = np.arange(1, 801)
    cells = {"tenure": ids[::-1], "card_number": ids + 4 * 10**15}.get(attribute, ids % 3 + 1)
    nodes = pd.DataFrame({id_name: ids, attribute: cells})
    assert load_dataset(EVENTS, nodes).schema.node_id == (id_name,)


def test_column_named_like_the_ranked_column_is_preferred_to_id():
    events = pd.DataFrame({"user_id": [1, 2, 2], "item": [2, 2, 3]})
    nodes = pd.DataFrame({"id": [1, 2], "user_id": [2, 1], "age": [20, 10]})
    assert load_dataset(events, nodes).attributes["age"].tolist() == [10, 20]


def test_id_column_of_a_graph_is_not_inferred():
    graph = nx.path_graph(30)
    nx.set_node_attributes(graph, {node: 29 - node for node in graph}, "user")
    assert load_dataset(graph).schema.node_id == ("id",)
