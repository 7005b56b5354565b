import io
import stat

import openpyxl
import pandas as pd
import pytest

from wedge_core.data.writers import serialize_table, write_file, write_table
from wedge_core.errors import WedgeError

IDS = [
    "=1+1",
    "{=1+1}",
    "@SUM(A1)",
    "-2+3",
    "+44123",
    "007",
    "9007199254740993",
    "http://x.example",
]
TABLE = pd.DataFrame({"id": IDS, "score": -1.5})


def test_excel_stores_ids_as_plain_text():
    sheet = openpyxl.load_workbook(io.BytesIO(serialize_table(TABLE, "xlsx"))).active
    cells = [(row[0].value, row[0].data_type, row[0].hyperlink) for row in sheet.iter_rows(2)]
    assert cells == [(account_id, "s", None) for account_id in IDS]


def test_parquet_stores_ids_exactly():
    assert pd.read_parquet(io.BytesIO(serialize_table(TABLE, "parquet")))["id"].tolist() == IDS


def test_csv_escapes_formulas_but_not_numbers():
    table = pd.read_csv(io.BytesIO(serialize_table(TABLE, "csv")), dtype=str)
    assert table["id"].tolist() == ["'=1+1", "{=1+1}", "'@SUM(A1)", "'-2+3", *IDS[4:]]
    assert set(table["score"]) == {"-1.5"}


def test_unwritable_path_is_named_in_the_error(tmp_path):
    with pytest.raises(WedgeError, match=r"Cannot write .*missing"):
        write_table(TABLE, tmp_path / "missing" / "out.csv")


def test_new_export_has_the_default_file_mode(tmp_path):
    (tmp_path / "reference").touch()
    write_file(b"new", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").stat().st_mode == (tmp_path / "reference").stat().st_mode


def test_replaced_export_keeps_its_file_mode(tmp_path):
    path = tmp_path / "out.csv"
    path.touch()
    path.chmod(0o640)
    write_file(b"new", path)
    assert path.read_bytes() == b"new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
