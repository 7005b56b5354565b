"""The feature matrix: normal scores quantized to one byte, in memory-mapped files."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wedge_core.data.array_files import map_array

# Quantization levels per standard deviation, so that int8 spans a large sample's normal scores.
QUANTIZATION_SCALE = 28


@dataclass(frozen=True, eq=False)
class FeatureMatrix:
    """An accounts x features matrix whose columns are split over `files`. Indexing gives float32.

    Pickling sends a worker only the file names. The copy maps the files on each access, because
    mapped pages count against the worker's memory for as long as it retains the task.
    """

    files: tuple[Path, ...]
    caches_mappings: bool = True

    def __reduce__(self) -> tuple[type, tuple]:
        return FeatureMatrix, (self.files, False)

    @cached_property
    def device_copies(self) -> dict[str, Any]:
        """Copies on accelerators, by device name. They are freed with this, and not pickled."""
        return {}

    @cached_property
    def _cached_parts(self) -> list[np.ndarray]:
        return list(map(map_array, self.files))

    @property
    def _parts(self) -> list[np.ndarray]:
        return self._cached_parts if self.caches_mappings else list(map(map_array, self.files))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._parts[0]), sum(part.shape[1] for part in self._parts)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> np.ndarray:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        return self.get_quantized_values(rows)[..., columns] * np.float32(1 / QUANTIZATION_SCALE)

    def get_quantized_values(self, rows: Any) -> np.ndarray:
        """Return the stored int8 values of `rows`, which is any NumPy index of the first axis."""
        return np.concatenate([part[rows] for part in self._parts], axis=-1)

    def get_column(self, index: int) -> np.ndarray:
        """Return one feature's normal scores, reading only the file that holds them."""
        for part in self._parts:
            if index < part.shape[1]:
                break
            index -= part.shape[1]
        return part[:, index] * np.float32(1 / QUANTIZATION_SCALE)


def allocate_array_file(file: Path, shape: tuple[int, ...], dtype: Any) -> None:
    """Create an `.npy` file for blocks to fill. One from an interrupted run is kept."""
    if not file.exists():
        # Not `write_file_atomically`: cluster workers, possibly other users, write to the file.
        temporary_file = file.with_suffix(".new")
        np.lib.format.open_memmap(temporary_file, "w+", dtype, shape)
        temporary_file.rename(file)


def write_array_slice(file: Path, values: np.ndarray, start: int, axis: int = 0) -> None:
    """Write `values` into the array in `file`, from index `start` of `axis` (0 or 1).

    This uses `write` rather than a writable mapping, so that a full disk raises `OSError` and no
    dirty pages count against the process.
    """
    array = np.load(file, mmap_mode="r")
    with file.open("rb+") as stream:
        for row, chunk in enumerate(values if axis else [values]):
            offset = row * array.strides[0] + start * array.strides[axis]
            stream.seek(array.offset + offset, os.SEEK_SET)
            stream.write(np.ascontiguousarray(chunk, array.dtype).data)
