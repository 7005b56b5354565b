import numpy as np
import pandas as pd
import pytest

import wedge_core
from tests.support.samples import load_inline_dataset
from wedge_core.data.labels import Group
from wedge_core.errors import WedgeError
from wedge_core.review.selection import (
    EditedGroup,
    Selection,
    find_account,
    find_accounts_by_value,
    find_points_in_polygon,
    search_accounts,
)

EDITED_GROUP = EditedGroup("key", "suspicious", base_revision=3)
POINTS = np.array([[0.5, 0.5], [1.5, 1.5], [0.5, 1.5], [3, 3]])
L_SHAPE = np.array([[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]])


@pytest.fixture(scope="module")
def dataset():
    return load_inline_dataset("ann,anna / bob,ann")


@pytest.fixture(scope="module")
def card_study():
    events = pd.DataFrame(
        [
            ("a", "m", 10, "2025-01-03", "D1"),
            ("a", "n", 30, "2025-01-05", "d2"),
            ("b", "m", 20, "2025-01-04", " d1"),
            ("c", "m", 5, "2025-01-09", "unknown"),
            ("d", "n", 5, "2025-01-09", "unknown"),
        ],
        columns=["customer", "merchant", "amount", "time", "device"],
    )
    return wedge_core.load(events)


@pytest.mark.parametrize(
    ("polygon", "expected"),
    [
        pytest.param(L_SHAPE, [0, 2], id="concave"),
        pytest.param(L_SHAPE[::-1], [0, 2], id="clockwise"),
        pytest.param(np.r_[L_SHAPE, L_SHAPE], [0, 2], id="wound twice"),
        pytest.param(L_SHAPE + 10, [], id="empty area"),
        pytest.param(np.array([[0, 0], [1, 1], [4, 4]]), [], id="zero area"),
    ],
)
def test_find_points_in_polygon(polygon, expected):
    assert find_points_in_polygon(POINTS, polygon).tolist() == expected


@pytest.mark.parametrize("edited_group", [None, EDITED_GROUP])
@pytest.mark.parametrize(
    ("mode", "expected"), [("replace", [2, 3]), ("add", [1, 2, 3]), ("remove", [1])]
)
def test_gesture_combines_accounts_and_keeps_the_edited_group(edited_group, mode, expected):
    selection = Selection(np.array([1, 2]), edited_group=edited_group)
    result = selection.apply_gesture(np.array([2, 3]), mode)
    assert result.account_indices.tolist() == expected
    assert result.edited_group == edited_group


@pytest.mark.parametrize("mode", ["add", "remove"])
def test_adjusting_gesture_keeps_name_suggestion_and_serial(mode):
    selection = Selection(np.array([1, 2]), "name", suggestion_key="key")
    result = selection.apply_gesture(np.array([2]), mode)
    assert (result.name, result.suggestion_key, result.serial) == ("name", "key", selection.serial)


def test_replacing_gesture_starts_a_new_selection():
    selection = Selection(np.array([1, 2]), "name", suggestion_key="key")
    result = selection.apply_gesture(np.array([2]), "replace")
    assert (result.name, result.suggestion_key) == ("", None)
    assert result.serial != selection.serial


@pytest.mark.parametrize(("mode", "indices"), [("replace", []), ("remove", [1, 2])])
def test_gesture_cannot_empty_an_edited_group(mode, indices):
    selection = Selection(np.array([1, 2]), "Ring", edited_group=EDITED_GROUP)
    with pytest.raises(WedgeError, match="“Ring” with no members"):
        selection.apply_gesture(np.array(indices, int), mode)


def test_lookup_replaces_the_selection_with_sorted_distinct_accounts():
    result = Selection(np.array([1, 2]), "old").apply_lookup(np.array([5, 4, 5]), "new")
    assert (result.account_indices.tolist(), result.name) == ([4, 5], "new")


def test_lookup_adds_to_an_edited_group():
    selection = Selection(np.array([1, 2]), "old", edited_group=EDITED_GROUP)
    result = selection.apply_lookup(np.array([5]), "new")
    assert result.account_indices.tolist() == [1, 2, 5]
    assert (result.name, result.edited_group) == ("old", EDITED_GROUP)


def test_to_group_converts_indices_to_ids(dataset):
    group = Selection(np.array([0, 2]), "name", "note").to_group(dataset, "fine")
    assert group == Group("name", ("ann", "bob"), "fine", "note")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("ann", ["ann"]), (" ann ", ["ann"]), ("an", ["ann", "anna"]), ("BO", ["bob"])],
)
def test_search_prefers_an_exact_id_to_substring_matches(dataset, text, expected):
    assert dataset.accounts[search_accounts(dataset, text)].tolist() == expected


def test_search_without_a_match_gives_example_ids(dataset):
    with pytest.raises(WedgeError, match=r"No account's id holds 'zed'.*bob"):
        search_accounts(dataset, "zed")


def test_find_account_returns_the_only_match(dataset):
    assert find_account(dataset, "bo") == 2


def test_find_account_rejects_an_ambiguous_fragment(dataset):
    with pytest.raises(WedgeError, match=r"Several ids hold 'an'.*anna"):
        find_account(dataset, "an")


@pytest.mark.parametrize(("value", "expected"), [("n", [0, 3]), (" n ", [0, 3]), ("D1", [0, 1])])
def test_find_accounts_by_item_or_link_value(card_study, value, expected):
    assert find_accounts_by_value(card_study, value).tolist() == expected


def test_unknown_value_gives_example_items_and_link_values(card_study):
    with pytest.raises(WedgeError, match=r"No item is called 'x'.*'m'.*'d1'"):
        find_accounts_by_value(card_study, "x")
