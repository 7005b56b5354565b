import pytest

from wedge_core.evaluation.estimates import Estimate, Quality


def test_proportion_has_the_wilson_interval():
    estimate = Estimate.from_proportion(8, 10)
    assert (estimate.low, estimate.high) == pytest.approx((0.490, 0.943), abs=1e-3)


def test_proportion_needs_five_labels():
    assert Estimate.from_proportion(4, 4) is None


def test_equal_percentiles_have_a_nonzero_interval():
    estimate = Quality([0.7] * 5 + [None]).estimate
    assert estimate.low == pytest.approx(0.7 - 2.776 * (1 / 300) ** 0.5, abs=1e-3)


def test_single_outlier_is_a_misfit_although_it_makes_the_grade_weak():
    quality = Quality([0.98, None, 0.2, 0.95, 0.99, 0.98, 0.98])
    assert quality.grade == "weak"
    assert quality.misfits == [2]


@pytest.mark.parametrize(
    "percentiles", [[0.98, 0.3, 0.2, 0.95, 0.99, 0.98, 0.98], [0.6, 0.2, 0.55, 0.7, 0.9, 0.8]]
)
def test_inconsistent_groups_have_no_misfits(percentiles):
    assert Quality(percentiles).misfits == []
