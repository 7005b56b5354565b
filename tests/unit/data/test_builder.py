import pytest

from tests.support.datasets import load_csv_text
from wedge_core.errors import WedgeError


def test_account_table_without_matching_ids_is_rejected_with_examples():
    with pytest.raises(WedgeError, match=r"No ids match.*'u1', 'u2'.*'1', '2'"):
        load_csv_text("from,to\n1,2\n", "id,age\nu1,3\nu2,4\n")


def test_account_table_without_a_header_is_rejected():
    with pytest.raises(WedgeError, match="seems to have no header"):
        load_csv_text("from,to\nann,bo\nbo,cé\n", "ann,blue\nbo,red\n")


@pytest.mark.parametrize(
    "expected",
    [
        "'x' has no usable value in rows 2, 3, 4 (it holds 'inf', 'abc')",
        "constant: 'same'",
        "empty: 'none'",
    ],
)
def test_unusable_attribute_is_reported(expected):
    nodes = "id,x,same,none\na,12.5,1,\nb,,1,\nc,inf,1,\nd,abc,1,\n"
    dataset = load_csv_text("from,to\na,b\nc,d\nb,c\n", nodes)
    assert expected in " ".join(dataset.report.notes)
