import numpy as np
import pandas as pd
import pytest

from wedge_core.analysis.leakage.conditions import list_conditions

INDICES = np.arange(1000)
IS_MARKED = INDICES % 10 == 0
UNIFORM = np.random.default_rng(0).random(len(INDICES))


def has_condition(cells, column_type, mask, **options):
    conditions = list_conditions("x", pd.Series(cells), column_type, **options)
    return any(np.array_equal(condition.mask, mask) for condition in conditions)


def test_narrow_gap_separates_two_ranges_of_a_score():
    assert has_condition(np.where(IS_MARKED, 80 + 20 * UNIFORM, 60 * UNIFORM), "number", IS_MARKED)


@pytest.mark.parametrize("cells", [UNIFORM, -np.log(UNIFORM), 1 / UNIFORM, np.zeros(1000)])
def test_smooth_number_has_no_threshold(cells):
    conditions = list_conditions("x", pd.Series(cells), "number")
    assert not any("above" in condition.phrase for condition in conditions)


def test_second_most_frequent_number_is_a_state():
    limits = np.where(IS_MARKED, 0, np.where(INDICES % 2, 1000, 1 + INDICES))
    assert has_condition(limits, "number", IS_MARKED)


@pytest.mark.parametrize(("stride", "is_state"), [(10, True), (40, False)])
def test_one_code_of_many_is_a_state_only_above_the_size_of_a_ring(stride, is_state):
    mask = INDICES % stride == 0
    codes = np.where(mask, "z", (INDICES % 199).astype(str))
    assert has_condition(codes, "category", mask) == is_state


@pytest.mark.parametrize("use_words", [True, False])
def test_word_is_a_state_in_any_sentence(use_words):
    notes = [f"Call {index}{', FRAUD!' * bool(IS_MARKED[index])}" for index in INDICES]
    assert has_condition(notes, "text", IS_MARKED, use_words=use_words) == use_words


@pytest.mark.parametrize("cell", ["", "?!"])
def test_text_without_words_has_no_word_condition(cell):
    conditions = list_conditions("x", pd.Series([cell] * 3), "text")
    assert not any(" in x" in condition.phrase for condition in conditions)
