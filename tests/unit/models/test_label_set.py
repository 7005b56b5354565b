import numpy as np
import pytest

from wedge_core.models.label_set import LabelSet


def create_label_set(suspicious=(), fine=(), fraud=(), cleared=(), **options):
    return LabelSet(
        list(map(np.array, suspicious)),
        list(map(np.array, fine)),
        np.array(fraud, int),
        np.array(cleared, int),
        **options,
    )


def test_verdicts_and_smaller_groups_win_conflicts():
    labels = create_label_set([range(6), [8, 9]], [[0, 1], range(7, 12)], fraud=[1], cleared=[5])
    assert [group.tolist() for group in labels.positive_groups] == [[1, 2, 3, 4], [8, 9]]
    assert [group.tolist() for group in labels.negative_groups] == [[0], [7, 10, 11]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(
            {"suspicious": [[1, 2], [3]], "fine": [[5], [6, 7]]},
            {"suspicious": [[3], [1, 2]], "fine": [[6, 7], [5]]},
            id="order",
        ),
        pytest.param(
            {"suspicious": [[1, 2, 3]], "cleared": [3]},
            {"suspicious": [[1, 2]], "cleared": [3]},
            id="cleared member",
        ),
        pytest.param(
            {"suspicious": [[1, 2], range(50)], "max_group_size": 32},
            {"suspicious": [[1, 2]], "max_group_size": 32},
            id="oversized group",
        ),
        pytest.param(
            {"suspicious": [[1, 2], [7]], "incomplete": frozenset({(7,)})},
            {"suspicious": [[1, 2]]},
            id="incomplete group",
        ),
        pytest.param({"fine": [[1]], "cleared": [2]}, {}, id="no positives"),
    ],
)
def test_fingerprints_are_equal_for_the_same_training_input(first, second):
    assert create_label_set(**first).fingerprint == create_label_set(**second).fingerprint


def test_fingerprints_differ_for_different_training_inputs():
    variants = [
        {},
        {"suspicious": [[1, 2]]},
        {"suspicious": [[1, 3]]},
        {"suspicious": [[1], [2]]},
        {"suspicious": [[1, 2], [1, 2]]},
        {"suspicious": [[1]], "fine": [[2]]},
        {"suspicious": [[1]], "fraud": [2]},
        {"suspicious": [[1]], "cleared": [2]},
        {"fraud": [1, 2]},
    ]
    assert len({create_label_set(**variant).fingerprint for variant in variants}) == len(variants)


def test_fingerprint_does_not_depend_on_the_integer_type():
    narrow, wide = (LabelSet([np.array([1, 2], dtype)]) for dtype in (np.int32, np.int64))
    assert narrow.fingerprint == wide.fingerprint
