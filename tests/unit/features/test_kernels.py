import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wedge_core.features.kernels import quantize_values, summarize_segments
from wedge_core.features.matrix import QUANTIZATION_SCALE
from wedge_core.features.transformer import fit_quantiles


def test_normal_scores_depend_on_rank_and_nan_gets_the_median():
    values = np.array([1e9, 1, np.nan, 2])
    scores = quantize_values(values[:, None], [fit_quantiles(values)])[:, 0] / QUANTIZATION_SCALE
    assert scores.tolist() == pytest.approx([0.6745, -0.6745, 0, 0], abs=0.5 / QUANTIZATION_SCALE)


@given(st.lists(st.floats(-5, 5, width=32), min_size=1))
def test_quantization_matches_searchsorted(values):
    quantiles = fit_quantiles(np.random.default_rng(0).normal(size=20_000))
    values = np.array([*values, -np.inf, np.inf, *quantiles[0]], np.float32)
    expected = quantiles[1][np.searchsorted(quantiles[0][1:], values, "right")]
    np.testing.assert_array_equal(quantize_values(values[:, None], [quantiles])[:, 0], expected)


def test_segment_statistics_ignore_nan():
    statistics = summarize_segments(np.array([0, 3, 3]), np.array([1, np.nan, 5]))
    np.testing.assert_array_equal(np.array(statistics).T, [[6, 3, 1, 5, 2], [0, *[np.nan] * 4]])
