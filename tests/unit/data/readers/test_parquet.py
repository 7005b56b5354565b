import io
from datetime import datetime
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.datasets import load_dataset
from wedge_core.data.sources import read_stream
from wedge_core.data.tables import to_text
from wedge_core.errors import WedgeError


def test_long_ids_are_not_rounded_beside_a_null(tmp_path):
    ids = [9007199254740992, 9007199254740993]
    pq.write_table(pa.table({"user": [*ids, None], "item": ["p"] * 3}), tmp_path / "events.parquet")
    assert load_dataset(tmp_path / "events.parquet").accounts.tolist() == list(map(str, ids))


def test_truncated_file_is_recognized_by_its_magic_number():
    with pytest.raises(WedgeError, match="not a valid Parquet file"):
        read_stream(io.BytesIO(b"PAR1 truncated"), "events.csv")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([Decimal("68.000"), None], ["68", ""]),
        ([Decimal("1.200"), Decimal("0.070")], ["1.2", "0.07"]),
        ([Decimal(f"{10**22 + 1}.00"), Decimal("7.00")], [str(10**22 + 1), "7"]),
        ([b"ann", None], ["ann", ""]),
        ([b"\xff\x01", b"\x00\x01", b"ann"], ["0xff01", "0x0001", "ann"]),
        (pa.array([UUID(int=1).bytes], pa.uuid()), [str(UUID(int=1))]),
        ([[1, 2], [], None], ["[1, 2]", "[]", ""]),
        ([[{"a": 1}], None], ['[{"a": 1}]', ""]),
        ([datetime(9999, 12, 31)], ["9999-12-31"]),
    ],
)
def test_typed_column_keeps_its_values(cells, expected):
    stream = io.BytesIO()
    table = pa.table({"cells": cells})
    pq.write_table(table, stream, use_deprecated_int96_timestamps=True, store_schema=False)
    assert to_text(read_stream(stream, "a.parquet")["cells"]).tolist() == expected
