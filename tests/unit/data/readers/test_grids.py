import io

import pytest

from tests.support.datasets import read_csv_text
from wedge_core.data.sources import read_tables
from wedge_core.data.tables import get_reader_notes
from wedge_core.errors import WedgeError

TABLE = "from,to,amount,date\na,b,1,2025-01-13\nc,b,2,2025-01-14\n"


@pytest.mark.parametrize(
    "preamble",
    [
        "Name,Acme,Currency,EUR\nPeriod,2025-01,Opening balance,100.00\n\n",
        "Name,Acme,Currency,EUR\nPeriod,2025-01,Opening balance,100.00\n",
        "Holder,Currency,Opening,Closing\nAcme,EUR,100,97\n\n",
        "".join(f"Field {number},{number}\n" for number in range(12)),
        "Holder,Acme,Branch,North,Currency,EUR\n\n",
    ],
)
def test_preamble_is_skipped_and_reported(preamble):
    table = read_csv_text(preamble + TABLE)
    assert table.to_csv(index=False) == TABLE
    assert get_reader_notes(table)[0].startswith("Skipped above the table: row")


@pytest.mark.parametrize(
    "footer",
    [
        "Total,,3,\n",
        "Total,2 payments,3\n",
        "Total,2,3,2025-01-31\n",
        "Total debits,,3,\nTotal credits,,0,\n",
        "a,Closing balance,,2025-01-31\n",
        "\nKontostand,97.00\n",
        "\nEnd of the statement\n",
        "\nCurrency,Account,Debits,Credits\nEUR,a,3,0\n",
    ],
)
def test_footer_is_skipped_and_reported(footer):
    table = read_csv_text(TABLE + footer)
    assert table.to_csv(index=False) == TABLE
    assert "a footer: row" in get_reader_notes(table)[0]


def test_opening_balance_is_skipped():
    text = TABLE.replace("\na,", "\n,Opening balance,100,2025-01-01\na,")
    assert read_csv_text(text).to_csv(index=False) == TABLE


@pytest.mark.parametrize(
    "rows",
    [
        "Total,b,3,2025-01-15\n",
        "a,Total,,2025-01-15\n",
        "\nd,e,,\n",
        "\nd,e,N/A,pending\nd,b,4,2025-01-16\n",
        "Total,,3,\nd,b,4,2025-01-16\n",
    ],
)
def test_irregular_rows_of_data_are_kept(rows):
    assert len(read_csv_text(TABLE + rows)) == 2 + len(rows.split())


def test_sparse_first_row_without_a_header_is_kept():
    assert len(read_tables(io.BytesIO(b"1,2,\n2,3,5\n3,1,6\n")).events) == 3


@pytest.mark.parametrize(
    "text",
    [
        "Known fraud\n\nid\nann\nbo\n7\n",
        "# Exported: today\nid\nann\nbo\n7\n",
        "sep=,\nid\nann\nbo\n7\n",
        "id\nann\n\nbo\n7\n",
        "```csv\nid\nann\nbo\n7\n```\n",
    ],
)
def test_single_column_is_found_among_titles(text):
    assert read_csv_text(text).to_dict("list") == {"id": ["ann", "bo", "7"]}


@pytest.mark.parametrize(
    ("header", "row", "irregular_row"),
    [
        ("from,to,amount,memo,note", "a{0},b{0},{0},rent,", "a1,b2,5,Final balance for roof,"),
        ("from,to,amount,memo,note", "a{0},b{0},{0},rent,", "a1,b2,5,Opening balance,"),
        ("from,to,amount,memo", "a{0},b{0},{0},rent", "Total Wine,b2,5,"),
        ("from,to,amount,memo", "a{0},b{0},{0},rent", "John Smith,b2,,"),
        ("id,name,town,age", "u{0},Ann Lee,Rome,{0}", "u99,Madonna,,"),
        ("id,verdict,date,note", "{0},fraud,2025-01-01,late", "bob,fraud,,"),
        ("from,to,amount", "{0},1{0},{0}", "CASH,ATM,unknown"),
        ("from,to", "{0},1{0}", "\ncash,bank\n3,4"),
    ],
)
@pytest.mark.parametrize("index", [0, 1, 25])
def test_irregular_row_is_data_at_any_index(header, row, irregular_row, index):
    rows = list(map(row.format, range(25)))
    rows.insert(index, irregular_row)
    expected = "\n".join([header, *rows, ""])
    assert read_csv_text(expected).to_csv(index=False) == expected.replace("\n\n", "\n")


def test_header_with_several_unnamed_columns_is_found():
    text = ",,from,to,amount\n0,0,a,b,1.5\n0,1,b,c,2.5\n1,0,c,a,3.5\n"
    assert list(read_tables(io.BytesIO(text.encode())).events) == ["from", "to", "amount"]


def test_header_may_start_with_a_percent_sign():
    assert list(read_csv_text("% share,id\n1,a1\n2,a2\n")) == ["% share", "id"]


def test_separator_after_each_row_of_data_adds_no_column():
    assert read_csv_text("from,to\na,b,\nb,c,\n").to_csv(index=False) == "from,to\na,b\nb,c\n"


def test_extra_cell_among_trailing_separators_is_an_error():
    with pytest.raises(WedgeError, match="more than 3 cells in row 3"):
        read_csv_text("from,to,amount\na,b,1,\nb,c,2,000\n")


def test_total_of_each_currency_is_skipped():
    text = "payee,amount,currency,day\na,1,EUR,1\nb,2,USD,2\nTotal,1,EUR,\nTotal,2,USD,\n"
    assert read_csv_text(text)["payee"].tolist() == ["a", "b"]
