import pytest

import wedge_core
from tests.support.datasets import read_csv_text
from wedge_core.errors import WedgeError

EVENTS = read_csv_text(
    "order_id,a,b,time,source,Amt\no1,x,y,31/01/2025,web,-1\no2,x,z,01/02/2025,app,2\n"
)


@pytest.fixture
def schema_path(tmp_path):
    return tmp_path / "schema.json"


def test_saved_schema_gives_the_same_reading(schema_path):
    study = wedge_core.load(EVENTS, source="a", target="b", sign="negative-out", ignore=["source"])
    study.save_schema(schema_path)
    assert wedge_core.load(EVENTS, schema=schema_path).dataset.schema == study.dataset.schema


def test_saved_schema_resolves_a_file_that_is_ambiguous_by_itself(schema_path):
    wedge_core.load(EVENTS, source="a", target="b", sign="keep").save_schema(schema_path)
    summary = wedge_core.load(EVENTS[1:], schema=schema_path).get_summary()
    assert summary["start_time"] == "2025-02-01T00:00:00Z"


def test_saved_schema_keeps_currencies_apart(schema_path):
    events = read_csv_text("from,to,amount,currency\na,b,1,USD\na,c,2,JPY\n")
    wedge_core.load(events, main_currency="USD").save_schema(schema_path)
    assert wedge_core.load(events, schema=schema_path).get_summary()["amount_sum"] == 1


def test_option_overrides_the_file(schema_path):
    schema_path.write_text('{"source": "a", "target": ["b"], "sign": "keep"}')
    summary = wedge_core.load(EVENTS, schema=schema_path, sign="ignore").get_summary()
    assert (summary["source"], summary["amount_sum"]) == (["a"], 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "one JSON object"),
        ('{"sorce": "a"}', "unknown keys 'sorce'"),
        ('{"source": 1}', "'source' cannot be 1"),
        ('{"use": {"a": []}}', "'use' cannot be"),
        ('{"sign": "minus"}', "Unknown sign 'minus'"),
    ],
)
def test_invalid_schema_file_is_rejected(schema_path, text, message):
    schema_path.write_text(text)
    with pytest.raises(WedgeError, match=message):
        wedge_core.load(EVENTS, schema=schema_path)
