from tests.support.commands import parse_table
from tests.support.datasets import load_dataset
from wedge_core.data.merging import Part, join_parts


def test_upsert_replaces_events_with_the_same_id_and_endpoints():
    """Runs of the first release ranked the data as this rule joined it."""
    rows = ["a,b,9,1,RENT / a,c,5,2,RENT", "a,b,8,31,RENT"]
    tables = [parse_table(f"from,to,amount,time,Reference / {text}") for text in rows]
    parts = [Part(load_dataset(table), "upsert") for table in tables]
    assert join_parts(parts).events["amount"].tolist() == [5, 8]
