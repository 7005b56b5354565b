"""Read NumPy array files."""

from pathlib import Path

import numpy as np


def map_array(file: Path) -> np.ndarray:
    """Memory-map `file` copy-on-write, so that numba compiles no read-only specialization."""
    return np.asarray(np.load(file, mmap_mode="c"))


def read_arrays(file: Path) -> dict[str, np.ndarray]:
    with np.load(file) as archive:
        return dict(archive)


def read_array(file: Path, name: str) -> np.ndarray:
    with np.load(file) as archive:
        return archive[name]
