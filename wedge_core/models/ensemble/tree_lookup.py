"""Evaluate fitted boosters on the quantized feature matrix, on any device.

LightGBM traverses each tree for each row. These trees are so small that it is several times faster
to evaluate all their splits for a block of rows, and look up the leaf by the bit pattern.
"""

import re

import numpy as np
import torch
from torch import Tensor, nn

from wedge_core.features.matrix import QUANTIZATION_SCALE
from wedge_core.models.config import MAX_LEAF_COUNT
from wedge_core.models.ensemble.trees import SubsetBooster

_SPLIT_COUNT = MAX_LEAF_COUNT - 1
# Leaf values are fixed-point, so that their sum is the same in any order and on any machine.
_FIXED_POINT_UNIT = 2.0**-22


class TreeLookup(nn.Module):
    """Maps quantized rows x features to the mean of the boosters' log odds.

    Attributes:
        split_features: Splits x trees: the index of the feature that is compared.
        thresholds: Splits x trees x 1: the highest quantized value that goes left.
        leaf_values: Trees x bit patterns, in units of `_FIXED_POINT_UNIT`.
    """

    split_features: Tensor
    thresholds: Tensor
    leaf_values: Tensor

    def __init__(self, boosters: list[SubsetBooster]) -> None:
        super().__init__()
        split_features, thresholds, leaf_values = map(
            np.concatenate, zip(*map(_build_tables, boosters), strict=True)
        )
        fixed_point_values = (leaf_values / len(boosters) / _FIXED_POINT_UNIT).round()
        for name, table in (
            ("split_features", split_features.T.astype(np.int64)),
            ("thresholds", thresholds.T.astype(np.int8)[..., None]),
            ("leaf_values", fixed_point_values.astype(np.int32)),
        ):
            self.register_buffer(name, torch.from_numpy(np.ascontiguousarray(table)))

    def forward(self, quantized_rows: Tensor) -> Tensor:
        columns = quantized_rows.T.contiguous()
        patterns = quantized_rows.new_zeros((len(self.leaf_values), len(quantized_rows)))
        splits = zip(self.split_features, self.thresholds, strict=True)
        for bit, (feature_indices, thresholds) in enumerate(splits):
            goes_right = columns.index_select(0, feature_indices).gt_(thresholds)
            patterns.add_(goes_right, alpha=1 << bit)
        totals = self.leaf_values.gather(1, patterns.long()).sum(0, dtype=torch.int32)
        return totals.double() * _FIXED_POINT_UNIT


def _build_tables(booster: SubsetBooster) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return, with one row per tree, the split features, quantized thresholds and leaf values."""
    model_string = booster.booster.model_to_string()

    def parse_field(name: str, fill_value: int = 0) -> np.ndarray:
        rows = [line.split() for line in re.findall(rf"\n{name}=(.*)", model_string)]
        padded_rows = [row + [fill_value] * (MAX_LEAF_COUNT - len(row)) for row in rows]
        return np.array(padded_rows, float).reshape(-1, MAX_LEAF_COUNT)

    children = np.stack([parse_field("left_child", -1), parse_field("right_child", -1)]).astype(int)
    trees, patterns = np.ogrid[: children.shape[1], : 2**_SPLIT_COUNT]
    nodes = np.zeros((len(trees), patterns.size), int)
    for _ in range(_SPLIT_COUNT):  # LightGBM encodes leaf i as ~i
        splits = np.maximum(nodes, 0)
        nodes = np.where(nodes < 0, nodes, children[patterns >> splits & 1, trees, splits])
    levels = np.arange(-127, 128, dtype=np.int8) * np.float32(1 / QUANTIZATION_SCALE)
    thresholds = parse_field("threshold")[:, :_SPLIT_COUNT]
    return (
        booster.feature_indices[parse_field("split_feature")[:, :_SPLIT_COUNT].astype(int)],
        np.searchsorted(levels.astype(float), thresholds, "right") - 128,
        parse_field("leaf_value")[trees, ~nodes],
    )
