import pytest

from wedge_core.formatting import format_number


@pytest.mark.parametrize(
    ("value", "expected"), [(9999.99, "9,999.99"), (10000, "10,000"), (0.12345, "0.123")]
)
def test_format_number_distinguishes_an_amount_from_a_nearby_limit(value, expected):
    assert format_number(value) == expected
