from itertools import combinations

import numpy as np
import pytest

from wedge_core.evidence import palette

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION_MATRICES = {
    "typical": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
RGB_TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
COLOR_SETS = {
    "verdicts": [*palette.VERDICT_COLORS.values(), palette.MUTED],
    "categories": [*palette.CATEGORY_COLORS, palette.OTHER_CATEGORY_COLOR, palette.MUTED],
    "node types": [palette.ITEM, palette.SHARED],
    "directions": [palette.ACCENT, palette.OUTGOING],
    "heat ramp": palette.HEAT_RAMP[::11],
    "diverging ramp": palette.DIVERGING_RAMP[::11],
}


def convert_to_cielab(color, vision):
    linear_rgb = (np.array(list(bytes.fromhex(color[1:]))) / 255) ** 2.2
    x, y, z = np.cbrt(RGB_TO_XYZ @ np.clip(VISION_MATRICES[vision] @ linear_rgb, 0, 1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION_MATRICES)
@pytest.mark.parametrize("color_set", COLOR_SETS)
def test_colors_shown_together_are_distinguishable(color_set, vision):
    for first, second in combinations(COLOR_SETS[color_set], 2):
        difference = convert_to_cielab(first, vision) - convert_to_cielab(second, vision)
        assert np.linalg.norm(difference) > 15, (first, second)
