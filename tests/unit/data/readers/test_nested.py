import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wedge_core.data.sources import read_table
from wedge_core.data.tables import to_text

OBJECTS = [{"device": {"id": 2**53 + 1}, "is_fraud": True, "tags": ["x", "y"]}, None]
JSON_CELLS = [json.dumps(OBJECTS[0]), None]


def write_parquet(cells):
    stream = io.BytesIO()
    pq.write_table(pa.table({"user": ["a", "b"], "meta": cells}), stream)
    return stream


@pytest.mark.parametrize(
    "build_source",
    [
        pytest.param(lambda table: table, id="dictionaries"),
        pytest.param(lambda table: io.BytesIO(table.to_json(orient="records").encode()), id="JSON"),
        pytest.param(lambda table: table.assign(meta=JSON_CELLS), id="JSON text"),
        pytest.param(lambda _: write_parquet(OBJECTS), id="struct"),
        pytest.param(lambda _: write_parquet(pa.array(JSON_CELLS, pa.json_())), id="JSON type"),
    ],
)
def test_every_source_is_flattened_alike(build_source):
    table = read_table(build_source(pd.DataFrame({"user": ["a", "b"], "meta": OBJECTS})))
    assert table.apply(to_text).to_dict("list") == {
        "user": ["a", "b"],
        "meta.device.id": [str(2**53 + 1), ""],
        "meta.is_fraud": ["True", ""],
        "meta.tags": ['["x", "y"]', ""],
    }


def test_map_has_a_column_per_key():
    cells = pa.array([[("os", "ios")], [("ip", "::1")]], pa.map_(pa.string(), pa.string()))
    table = read_table(write_parquet(cells)).drop(columns="user").fillna("")
    assert table.to_dict("list") == {"meta.os": ["ios", ""], "meta.ip": ["", "::1"]}


def test_text_that_only_starts_like_json_is_kept():
    table = pd.DataFrame({"memo": ['{"a": 1}', "rent"]})
    assert read_table(table)["memo"].tolist() == ['{"a": 1}', "rent"]
