import pandas as pd
import pytest

from wedge_core.data.id_index import find_indices


@pytest.mark.parametrize("repeat_count", [1, 10], ids=["bisection", "hash lookup"])
def test_indices_are_found_and_absent_ids_are_minus_one(repeat_count):
    ids = pd.Index(["b", "d", "é"], dtype="str")
    indices = find_indices(ids, ["é", "a", "b", "字"] * repeat_count)
    assert indices.tolist() == [2, -1, 0, -1] * repeat_count
