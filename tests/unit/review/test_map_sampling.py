import numpy as np

from wedge_core.review.map_sampling import FULL_VIEWPORT, Viewport, downsample_points

# Four points in the lower left quadrant, and two in the upper right one.
POINTS = np.array([[0, 0], [0.1, 0.1], [0.2, 0.2], [0.3, 0.3], [0.9, 0.9], [1, 1]])
PRIORITIES = np.array([0, 9, 1, 1, 0, 2], np.uint8)


def test_each_cell_is_represented_by_its_point_of_highest_priority():
    indices, counts = downsample_points(POINTS, PRIORITIES, FULL_VIEWPORT, max_count=4)
    assert indices.tolist() == [1, 5]
    assert counts.tolist() == [4, 2]


def test_all_points_of_a_sparse_viewport_are_returned():
    indices, counts = downsample_points(POINTS, PRIORITIES, Viewport(0, 0, 0.25, 0.25), max_count=4)
    assert indices.tolist() == [0, 1, 2]
    assert counts.tolist() == [1, 1, 1]
