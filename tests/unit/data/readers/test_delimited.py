import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.datasets import load_csv_text, load_dataset, read_csv_text
from wedge_core.data.readers.delimited import detect_separator
from wedge_core.data.sources import read_table
from wedge_core.errors import WedgeError

CLEAN_CSV = (
    "from,to,amount,time\nann,bo,1234.5,2025-01-31 10:00:00\nbo,cé,7.25,2025-02-01 11:30:00\n"
)


def test_clean_file_is_parsed():
    dataset = load_csv_text(CLEAN_CSV)
    assert dataset.kind == "transactions"
    assert dataset.accounts.tolist() == ["ann", "bo", "cé"]
    assert dataset.events.to_numpy().tolist() == [
        [0, 1, 1738317600, 1234.5],
        [1, 2, 1738409400, 7.25],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN_CSV.replace("\n", "\r\n"),
        "Export of January\n\n" + CLEAN_CSV + "\n\n",
        "Export,,,\nPeriod:,January,,\n,,,\n" + CLEAN_CSV + ",,,\n",
        "Bank export,2025,Q1\n" + CLEAN_CSV,
        CLEAN_CSV.replace("\nbo,", "\nfrom,to,amount,time\nbo,"),
        CLEAN_CSV.replace(",", "\t"),
        CLEAN_CSV.replace(",", " , "),
        CLEAN_CSV.replace("from,to,amount,time", " FROM,To ,Amount (EUR),Time"),
        "sep=;\nfrom;to;amount;time\nann;bo;1.234,50 €;31.01.2025 10:00\nbo;cé;7,25 €;01.02.2025 "
        "11:30\n",
        'from,to,amount,time\nann,bo,"$1,234.50",1/31/2025 10:00 AM\n'
        "bo,cé,$7.25,2/1/2025 11:30 AM\n",
        "from,to,amount,time\nbo,cé,7.25,1738409400000\nann,bo,1234.5,1738317600000\n",
        ",time,to,from,amount\n0,2025-01-31T11:00+01:00,bo,ann,1234.5\n1,2025-02-01T11:30Z,cé,bo,7.25\n",
    ],
)
def test_format_variant_equals_the_clean_file(text):
    assert load_csv_text(text).fingerprint == load_csv_text(CLEAN_CSV).fingerprint


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("id\na\nb", ",", id="one column"),
        pytest.param("from|to\na|b", "|", id="bars"),
        pytest.param("from;amount\na;1,5\nb;2,5", ";", id="decimal commas"),
        pytest.param("from;amount, net\na;1,5\nb;2,5", ";", id="comma in every row"),
        pytest.param("Bank, Inc\nMay, 2025\nfrom;to;amount\na;b;1,5", ";", id="commas in titles"),
        pytest.param("from;to;amount;memo\na;b;1,5\na;b;2,5;x", ";", id="short rows"),
        pytest.param("from,tags\na,w|x|y|z\nb,w|x|y|z", ",", id="list column"),
        pytest.param("user\ttext\na\tfine, fine, fine\nb\tso, so", "\t", id="commas in text"),
        pytest.param('"a";"b"\n"c";"x,\n,y,\n,z"', ";", id="multiline cell"),
    ],
)
def test_separator_is_detected(text, expected):
    assert detect_separator(text.splitlines(keepends=True)) == expected


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(*[st.text("ab01 ,;'\"é\n=|", min_size=1).map(str.strip).filter(bool)] * 2),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(",;\t"),
)
def test_quoted_ids_round_trip(rows, separator):
    output = io.StringIO()
    writer = csv.writer(output, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerows([("from", "to"), *rows])
    assert read_csv_text(output.getvalue()).to_numpy().tolist() == list(map(list, rows))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"from,to\n", "No row has both"),
        (b"only\na\n", "only the column 'only'"),
        (b"from,to\na,b\na,b,c\n", "line 3"),
        (b'from,to\n"a,b\nc,d\n', "close every quote"),
        ("from,to\né,b\n".encode("cp1252"), "--encoding"),
        ("from,to\na,b\n".encode("utf-16"), "--encoding"),
    ],
)
def test_invalid_file_is_rejected_with_its_cause(content, message):
    with pytest.raises(WedgeError, match=message):
        load_dataset(io.BytesIO(content))


def generate_tsv_with_stray_quotes(line_index):
    lines = ["user\titem\ttext", *(f"u{index}\tp\tfine {index}" for index in range(270))]
    lines[line_index] = 'x\tp\t"Great'
    lines[line_index + 9] = 'y\tp\ta 5" screen'
    return "\n".join(lines)


@pytest.mark.parametrize("line_index", [5, 250])
def test_stray_quote_in_tsv_is_an_ordinary_character(line_index):
    assert load_csv_text(generate_tsv_with_stray_quotes(line_index)).report.rows_kept == 270


@pytest.mark.parametrize("line_index", [5, 250])
def test_stray_quote_in_csv_is_rejected(line_index):
    with pytest.raises(WedgeError, match=f"the quote on line {line_index + 1} runs on"):
        read_csv_text(generate_tsv_with_stray_quotes(line_index).replace("\t", ","))


def test_repeated_column_name_is_numbered():
    table = read_csv_text("Account,Account,Account (2),Account\na,b,c,d\n")
    assert list(table) == ["Account", "Account (3)", "Account (2)", "Account (4)"]


@pytest.mark.parametrize(
    ("text", "names", "row_numbers"),
    [
        ("1 2\n2 3\n", ["column 1", "column 2"], [1, 2]),
        ("  1   2 \n2\t3\n", ["column 1", "column 2"], [1, 2]),
        ("src dst\n1 2\n2 3\n", ["src", "dst"], [2, 3]),
        ("# my graph\nsrc dst\n1 2\n2 3\n", ["src", "dst"], [3, 4]),
        ("# Nodes: 3, edges: 2\n# From\tTo\n1\t2\n2\t3\n", ["From", "To"], [3, 4]),
        ("% sym unweighted\n% 2 3 3\n1 2\n% more\n2 3\n", ["column 1", "column 2"], [3, 5]),
        ("%%MatrixMarket matrix\n3 3 2\n1 2\n2 3\n", ["column 1", "column 2"], [3, 4]),
        ("#from,to\n1,2\n2,3\n", ["#from", "to"], [2, 3]),
        ("1 2 {}\n2 3 {}\n", ["column 1", "column 2"], [1, 2]),
    ],
)
def test_edge_list_is_read_with_its_line_numbers(text, names, row_numbers):
    table = read_table(io.BytesIO(text.encode()), header=None)
    assert table.to_numpy().tolist() == [["1", "2"], ["2", "3"]]
    assert (list(table), list(table.index)) == (names, row_numbers)


def test_edge_list_may_end_in_a_dictionary_of_attributes():
    text = b"a b {'weight': 2, 'kind': 'x y'}\nb c {'weight': 3}\n"
    table = read_table(io.BytesIO(text), header=None)
    assert table.fillna({"kind": ""}).to_numpy().tolist() == [
        ["a", "b", 2, "x y"],
        ["b", "c", 3, ""],
    ]


@pytest.mark.parametrize("text", ["tag user\n#a u\n#b u\n#c u\n", "tag,user\n#a,u\n#b,u\n#c,u\n"])
def test_hashtag_is_not_a_comment(text):
    assert read_table(io.BytesIO(text.encode()), header=None)["tag"].tolist() == ["#a", "#b", "#c"]


def test_list_of_ids_is_not_split_at_spaces():
    assert read_csv_text("account id\nAnn Lee\nBo Ek\n")["account id"].tolist() == [
        "Ann Lee",
        "Bo Ek",
    ]


def test_tsv_with_a_multiline_cell_is_not_split_at_spaces():
    table = read_table(io.BytesIO(b'from\tto\n"a\nb"\tc\n'), header=None)
    assert table.to_numpy().tolist() == [["a\nb", "c"]]
