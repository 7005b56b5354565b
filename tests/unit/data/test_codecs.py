import json

from tests.support.datasets import load_csv_text
from wedge_core.data.codecs import decode_report, decode_schema, encode_report, encode_schema
from wedge_core.data.import_report import ImportReport

STORED_SCHEMA = {
    "kind": "transactions",
    "source": "from",
    "target": "to",
    "rating": "",
    "amount": "amount",
    "time": "step",
    "node_id": None,
    "side": "source",
    "use": {"due": "date", "fee": "nothing", "key": "event id", "age": "nothing"},
    "ignore": ["age"],
    "decimal": None,
    "dates": None,
    "habits": {
        "fee was": "empty",
        "key declared as": "event id",
        "step counts": "steps",
        "amount decimal": ",",
        "due dates": "day-first",
    },
}
STORED_REPORT = {"rows_read": 3, "rows_kept": 2, "notes": ["Dropped for an empty id: row 2."]}


def test_inferred_schema_keeps_the_released_keys():
    text = "from;to;amount;step;due;fee;key;age\na;b;1,5;1;31.01.2025;;k1;30\n"
    encoded = encode_schema(load_csv_text(text, use={"key": "event id"}, ignore=["age"]).schema)
    columns = {"source": ("from",), "target": ("to",), "amount": ("amount",), "time": ("step",)}
    assert {key: encoded[key] for key in STORED_SCHEMA} == STORED_SCHEMA | columns | {"rating": ()}


def test_schema_round_trips_through_json():
    text = (
        "account,counterparty,amount,currency,date\na,b,-1,USD,2025-01-31\na,c,2,EUR,2025-02-01\n"
    )
    options = {"sign": "negative-out", "rates": {"EUR": 2}, "timezone": "Asia/Tokyo"}
    schema = load_csv_text(text, **options).schema
    assert decode_schema(json.loads(json.dumps(encode_schema(schema)))) == schema


def test_schema_of_the_first_format_keeps_its_reading():
    schema = decode_schema(STORED_SCHEMA | {"use": {"clock": "time of day"}})
    assert (schema.source, schema.rating, schema.time) == (("from",), (), ("step", "clock"))
    assert (schema.sign, schema.id_spellings, schema.placeholders) == ("keep", "keep", "id")


def test_report_round_trips():
    report = decode_report(STORED_REPORT)
    assert report == ImportReport(3, 2, STORED_REPORT["notes"])
    assert encode_report(report) == STORED_REPORT
