import gzip
import io
import zipfile

import pytest

from tests.support.datasets import load_dataset
from wedge_core.data import limits
from wedge_core.errors import WedgeError


def build_sheet_archive(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("file_name", "build_content", "message"),
    [
        (
            "a.csv.gz",
            lambda: gzip.compress(b"from,to\n" + b"a,b\n" * 10**6),
            "decompresses to more than",
        ),
        ("a.xlsx", lambda: build_sheet_archive(b" " * 4 * 10**6), "decompresses to more than"),
        ("a.npz", lambda: build_sheet_archive(b" " * 4 * 10**6), "decompresses to more than"),
        (
            "a.xlsx",
            lambda: build_sheet_archive(b'<dimension ref="A1:XFD1048576"/>'),
            "reaches to cell XFD1048576",
        ),
        ("a.csv", lambda: b"a," * 10**6 + b"\n", "columns, and the limit is 20,000"),
        (
            "a.csv",
            lambda: b"from,to\n" + b"x" * (limits.MAX_LINE_LENGTH + 1),
            "a line of more than",
        ),
        ("a.csv", lambda: b"from,to,text\na,b," + b"x" * 100_001, "100,000 characters in row 2"),
        ("a.csv", lambda: b"from,to\na," + b"x" * 501, "500 characters in row 2"),
        ("a.csv.gz", lambda: gzip.compress(b"from,to\na,b\n")[:-6], "not a valid gzip"),
        ("a.xlsx", lambda: build_sheet_archive(b"no workbook"), "not a workbook"),
        ("a.graphml", lambda: b"<graphml", "not a valid .graphml"),
        ("a.mat", lambda: b"MATLAB", "not a valid .mat"),
    ],
)
def test_oversized_or_corrupt_file_is_rejected(
    tmp_path, monkeypatch, file_name, build_content, message
):
    monkeypatch.setattr(limits, "_RATIO_EXEMPT_BYTES", 2**20)
    (tmp_path / file_name).write_bytes(build_content())
    with pytest.raises(WedgeError, match=message):
        load_dataset(tmp_path / file_name)
