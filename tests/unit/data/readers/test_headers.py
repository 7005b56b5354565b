import io

import pytest

from wedge_core.data.readers.headers import detect_header
from wedge_core.data.sources import read_table, read_tables
from wedge_core.errors import AmbiguousInputError, WedgeError


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("from,to / ann,bo", True),
        ("node_1,node_2 / 1,2", True),
        ("id,2024,2025 / 7,1,2 / 8,3,4", True),
        ("from,to,fraud / u1,u2,fraud", True),
        ("1,2 / 3,4", False),
        ("ann,bo / bo,cy / cy,ann", False),
        ("u1,p1 / u22,p22", False),
        ("ann,shop,5.0,2025-01-31 / bo,cafe,1.0,2025-02-01", False),
        ("ann,bo,N/A / bo,ann,5", False),
        ("ann,bo / bo,cy", None),
        ("shop,u1,5.0,2025-01-31 / u2,u3,1.0,2025-02-01", None),
        ("ann,bo,pending / bo,ann,5", None),
    ],
)
def test_header_is_detected_from_the_cells(rows, expected):
    first_row, *body = (row.split(",") for row in rows.split(" / "))
    assert detect_header(first_row, body) is expected


@pytest.mark.parametrize("content", [b"ann,bo\nbo,cy\n", b"0,1,2\n5,6,7\n"])
def test_each_answer_to_the_header_question_works(content):
    with pytest.raises(AmbiguousInputError, match="a header") as error:
        read_tables(io.BytesIO(content))
    tables = [read_tables(io.BytesIO(content), **choice.options) for choice in error.value.choices]
    assert [len(table.events) for table in tables] == [2, 1]


def test_first_row_of_data_is_not_dropped_as_a_repeated_header():
    assert len(read_tables(io.BytesIO(b"1,2\n2,3\n1,2\n")).events) == 3


def test_account_table_requires_a_header():
    with pytest.raises(WedgeError, match="seems to have no header"):
        read_table(io.BytesIO(b"1,30\n2,40\n"))
