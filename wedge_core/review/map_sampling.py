"""Reduce a map to as many points as a browser can draw."""

from typing import NamedTuple

import numpy as np

_MAX_GRID_SIZE = 1024


class Viewport(NamedTuple):
    """A rectangle in map coordinates, which run from 0 to 1."""

    left: float
    bottom: float
    right: float
    top: float

    def find_points(self, points: np.ndarray) -> np.ndarray:
        """Return the indices of the `points` (n, 2) in the rectangle, edges included."""
        x, y = points.T
        return np.flatnonzero(
            (x >= self.left) & (x <= self.right) & (y >= self.bottom) & (y <= self.top)
        )


FULL_VIEWPORT = Viewport(0.0, 0.0, 1.0, 1.0)


def downsample_points(
    points: np.ndarray, priorities: np.ndarray, viewport: Viewport, max_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return up to `max_count` point indices in `viewport`, and how many points each represents.

    Above `max_count`, each cell of a grid is represented by its point of highest priority, so
    that density is preserved and no flagged account's position loses its color.
    """
    indices = viewport.find_points(points)
    if len(indices) <= max_count:
        return indices, np.ones(len(indices))
    grid_size = min(_MAX_GRID_SIZE, int(max_count**0.5))
    cells = np.zeros(len(indices), np.int32)
    ranges = (viewport.left, viewport.right), (viewport.bottom, viewport.top)
    for axis, (low, high) in enumerate(ranges):
        scale = 0.9999 * grid_size / (high - low)  # keeps the upper edge in the last cell
        cells = cells * grid_size + ((points[indices, axis] - low) * scale).astype(np.int32)
    point_counts = np.bincount(cells, minlength=grid_size**2)
    # The priority is in the high 32 bits and the index in the low ones, so one maximum finds both.
    cell_maxima = np.zeros(grid_size**2, np.int64)
    np.maximum.at(cell_maxima, cells, priorities[indices].astype(np.int64) << 32 | indices)
    is_occupied = point_counts > 0
    return cell_maxima[is_occupied] & 0xFFFFFFFF, point_counts[is_occupied]
