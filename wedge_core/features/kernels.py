"""Compiled loops for operations that would take NumPy many passes or much memory."""

from typing import NamedTuple

import numba
import numpy as np
import scipy.sparse as sp

_TABLE_SIZE = 256


class SegmentStatistics(NamedTuple):
    """Statistics per segment, ignoring NaN. For an empty segment, all but `total` are NaN."""

    total: np.ndarray
    mean: np.ndarray
    minimum: np.ndarray
    maximum: np.ndarray
    std: np.ndarray


def summarize_segments(starts: np.ndarray, values: np.ndarray) -> SegmentStatistics:
    """Compute the statistics of `values[starts[i] : starts[i + 1]]` for each i."""
    values = np.require(values, float, ["C", "W"])
    return SegmentStatistics(*_summarize_segments(starts.astype(np.int64), values))


def compute_row_means(
    adjacency: sp.csr_array, values: np.ndarray, rows: np.ndarray | None = None
) -> np.ndarray:
    """For each of `rows` of `adjacency` (default: all), average the `values` of its columns."""
    values = np.require(values, np.int8 if values.dtype == np.int8 else np.float32, ["C", "W"])
    if rows is None:
        rows = np.arange(adjacency.shape[0])
    return _compute_row_means(adjacency.indptr, adjacency.indices, rows.astype(np.int64), values)


def quantize_values(values: np.ndarray, quantiles: list[np.ndarray]) -> np.ndarray:
    """Convert raw values to the int8 scores of the feature matrix. NaN gets the median's 0.

    Args:
        values: Of shape (accounts, columns).
        quantiles: A table from `fit_quantiles` for each column.
    """
    thresholds = np.full((len(quantiles), _TABLE_SIZE), np.inf, np.float32)
    scores = np.zeros((len(quantiles), _TABLE_SIZE), np.int8)
    for column, (column_thresholds, column_scores) in enumerate(quantiles):
        thresholds[column, : len(column_thresholds)] = column_thresholds
        scores[column] = column_scores[np.minimum(np.arange(_TABLE_SIZE), len(column_scores) - 1)]
    return _quantize_values(np.require(values, np.float32, ["C", "W"]), thresholds, scores)


@numba.njit(cache=True, nogil=True)
def compute_forwarding_delays(
    sent_starts: np.ndarray,
    sent_times: np.ndarray,
    received_starts: np.ndarray,
    received_times: np.ndarray,
) -> np.ndarray:
    """For each sent event that directly follows a received one, return the delay; otherwise NaN.

    Both time arrays are sorted within the per-account segments that their `starts` delimit.
    """
    delays = np.full(len(sent_times), np.nan)
    for account in range(len(sent_starts) - 1):
        received = received_starts[account]
        received_stop = received_starts[account + 1]
        for sent in range(sent_starts[account], sent_starts[account + 1]):
            while received < received_stop and received_times[received] <= sent_times[sent]:
                delays[sent] = sent_times[sent] - received_times[received]
                received += 1
    return delays


@numba.njit(cache=True, nogil=True)
def _summarize_segments(starts: np.ndarray, values: np.ndarray) -> np.ndarray:
    statistics = np.full((5, len(starts) - 1), np.nan)
    for segment in range(len(starts) - 1):
        count = 0
        total = 0.0
        minimum, maximum = np.inf, -np.inf
        for index in range(starts[segment], starts[segment + 1]):
            if not np.isnan(values[index]):
                count += 1
                total += values[index]
                minimum, maximum = min(minimum, values[index]), max(maximum, values[index])
        statistics[0, segment] = total
        if count:
            mean = minimum if minimum == maximum else total / count
            squared_deviation = 0.0
            for index in range(starts[segment], starts[segment + 1]):
                if not np.isnan(values[index]):
                    squared_deviation += (values[index] - mean) ** 2
            statistics[1, segment] = mean
            statistics[2, segment] = minimum
            statistics[3, segment] = maximum
            statistics[4, segment] = np.sqrt(squared_deviation / count)
    return statistics


@numba.njit(cache=True, nogil=True)
def _compute_row_means(
    indptr: np.ndarray, indices: np.ndarray, rows: np.ndarray, values: np.ndarray
) -> np.ndarray:
    means = np.zeros((len(rows), values.shape[1]), np.float32)
    for index in range(len(rows)):
        start, stop = indptr[rows[index]], indptr[rows[index] + 1]
        total = means[index]
        for edge in range(start, stop):
            neighbor_values = values[indices[edge]]
            for column in range(len(total)):
                total[column] += np.float32(neighbor_values[column])
        for column in range(len(total)):
            total[column] /= np.float32(max(stop - start, 1))
    return means


@numba.njit(cache=True, nogil=True)
def _quantize_values(values: np.ndarray, thresholds: np.ndarray, scores: np.ndarray) -> np.ndarray:
    quantized = np.zeros(values.shape, np.int8)
    bins = np.zeros(values.shape[1], np.uint32)
    for row in range(len(values)):
        bins[:] = 0
        # The binary searches of all columns are interleaved and branchless, so that no load waits
        # for the previous one. `np.searchsorted` on each column takes about seven times as long.
        for power in range(7, -1, -1):
            step = np.uint32(1 << power)
            for column in range(len(bins)):
                bins[column] += step * np.uint32(
                    thresholds[column, bins[column] + step] <= values[row, column]
                )
        for column in range(len(bins)):
            if not np.isnan(values[row, column]):
                quantized[row, column] = scores[column, bins[column]]
    return quantized
