import io
import json

import pytest

from tests.support.datasets import load_dataset
from wedge_core.data.sources import read_stream, read_table
from wedge_core.errors import WedgeError


@pytest.fixture(scope="module")
def reviews(tmp_path_factory):
    records = [
        {"user": {"id": 9007199254740993}, "asin": "p", "overall": 5.0, "helpful": [1, 2]},
        {"user": {"id": 9007199254740992}, "asin": "p", "overall": 1, "reviewText": "cut \ud83d"},
        {"asin": "q", "overall": 2},
    ]
    file = tmp_path_factory.mktemp("json") / "reviews.json"
    file.write_text("\n\n".join(map(json.dumps, records)))
    return load_dataset(file)


def test_nested_long_ids_are_not_rounded(reviews):
    assert reviews.accounts.tolist() == ["9007199254740992", "9007199254740993"]


def test_missing_field_is_empty_and_lone_surrogate_is_replaced(reviews):
    assert reviews.events[["rating", "reviewText"]].to_numpy().tolist() == [[1, "cut ?"], [5, ""]]


def test_dropped_record_is_reported_by_line_number(reviews):
    assert "Dropped for an empty id: row 5." in reviews.report.notes


def test_line_that_is_not_an_object_is_rejected():
    with pytest.raises(WedgeError, match=r"Line 2 of r\.json is not a JSON object"):
        read_stream(io.BytesIO(b'{"a": 1, "b": 2}\n[1, 2]\n'), "r.json")


RECORDS = [{"from": 2**64 + 1, "to": {"id": "b"}}, {"from": 7, "to": {"id": "c"}}]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("document", [RECORDS, {"count": 2, "result": {"items": RECORDS}}])
def test_array_of_objects_is_read_exactly(document, indent):
    table = read_stream(io.BytesIO(json.dumps(document, indent=indent).encode()), "r.json")
    assert table.to_dict("list") == {"from": [str(2**64 + 1), "7"], "to.id": ["b", "c"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"a": [{"x": 1}], "b": [{"x": 2}]}', "several arrays of objects: 'a', 'b'"),
        (b'[{"x": 1},\n{"x": ', "not valid JSON .*line 2"),
        (b'[{"x": 1}, 2]', "Record 2 of r.json is not a JSON object"),
        (b"[]", "is empty"),
    ],
)
def test_invalid_document_is_rejected(content, message):
    with pytest.raises(WedgeError, match=message):
        read_stream(io.BytesIO(content), "r.json")


def test_only_line_of_json_lines_is_a_record_even_with_an_array_of_objects(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_text('{"from": "a", "items": [{"n": 1}, {"n": 2}]}\n')
    assert read_table(path)["from"].tolist() == ["a"]
