import bz2
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

from wedge_core.data import limits
from wedge_core.data.sources import read_table
from wedge_core.data.writers import serialize_table
from wedge_core.errors import WedgeError

TABLE = pd.DataFrame({"from": ["a"], "to": ["b"]})
CSV = b"from,to\na,b\n"


def build_zip(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return stream.getvalue()


CODECS = [
    gzip.compress,
    bz2.compress,
    lzma.compress,
    lambda content: pa.compress(content, "zstd", asbytes=True),
    lambda content: build_zip({"a.csv": content}),
]


@pytest.mark.parametrize("compress", CODECS)
def test_compression_is_recognized_without_a_suffix(compress):
    assert read_table(io.BytesIO(compress(CSV))).to_numpy().tolist() == [["a", "b"]]


@pytest.mark.parametrize("compress", CODECS)
def test_truncated_file_is_rejected(compress):
    with pytest.raises(WedgeError, match=r"is not a (valid|zip)"):
        read_table(io.BytesIO(compress(CSV)[:-6]))


@pytest.mark.parametrize("compress", CODECS)
def test_uncompressed_size_is_limited(compress, monkeypatch):
    monkeypatch.setattr(limits, "_MAX_UNCOMPRESSED_BYTES", 100)
    with pytest.raises(WedgeError, match="decompresses to more than"):
        read_table(io.BytesIO(compress(CSV * 10)))


def test_archive_is_read_like_a_directory():
    members = {
        "export/": b"",
        "export/day=1/a.csv": CSV,
        "export/day=2/b.parquet": TABLE.to_parquet(),
        "export/day=3/c.xlsx": serialize_table(TABLE, "xlsx"),
        "export/README.txt": b"About these files",
        "__MACOSX/export/._a.csv": b"\0\5",
    }
    table = read_table(io.BytesIO(build_zip(members)))
    assert table.to_numpy().tolist() == [["a", "b", day] for day in "123"]
    assert table.attrs["partition_columns"] == ["day"]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.pdf": b"%PDF"}, "holds no CSV"),
        ({"a.csv": CSV, "b.csv": b"id,age\na,1\n"}, "Give only files of one table"),
        ({"t/a.csv": CSV, "t/_delta_log/0.json": b""}, "holds a Delta table"),
    ],
)
def test_archive_without_one_table_is_rejected(members, message):
    with pytest.raises(WedgeError, match=message):
        read_table(io.BytesIO(build_zip(members)))
