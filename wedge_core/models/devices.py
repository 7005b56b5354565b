"""Select the torch device, and transfer feature rows to it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from wedge_core.errors import WedgeError
from wedge_core.features.matrix import FeatureMatrix

_BLOCK_ROW_COUNT = 4096
_TRANSFER_LOCK = threading.Lock()


def choose_device(name: str = "auto") -> torch.device:
    """Parse "cpu", "cuda" or "cuda:N". "auto" selects CUDA if it is available."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device_type, _, index = name.partition(":")
    if name != "cpu" and (device_type != "cuda" or not (index or "0").isdigit()):
        raise WedgeError(f"Unknown device {name!r}. Use 'auto', 'cpu', 'cuda' or 'cuda:N'.")
    if device_type == "cuda" and int(index or 0) >= (device_count := torch.cuda.device_count()):
        plural = "" if device_count == 1 else "s"
        raise WedgeError(
            f"device={name!r} is unavailable: {device_count} CUDA device{plural} found. "
            "Use 'cpu' or 'auto'."
        )
    return torch.device(name)


def get_device_name(device: torch.device) -> str:
    return f"GPU ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "CPU"


def load_quantized_rows(
    matrix: FeatureMatrix, indices: np.ndarray | slice, device: torch.device
) -> Tensor:
    """Return these rows of `matrix` on `device`, as int8.

    A matrix that needs under half of a GPU's free memory is copied whole, and reused by later runs.
    """
    if device.type == "cuda":
        with _TRANSFER_LOCK:
            device_copy = matrix.device_copies.get(str(device))
            free_bytes, _ = torch.cuda.mem_get_info(device)
            if device_copy is None and np.prod(matrix.shape) < free_bytes / 2:
                device_copy = torch.from_numpy(matrix.get_quantized_values(slice(None))).to(device)
                matrix.device_copies[str(device)] = device_copy
        if device_copy is not None:
            return device_copy[indices]
    return torch.from_numpy(matrix.get_quantized_values(indices)).to(device)


def apply_in_blocks(
    function: Callable[[Tensor], Tensor], rows: np.ndarray | FeatureMatrix, device: torch.device
) -> np.ndarray:
    """Apply `function` to one block of `rows` at a time, so that they need not fit on `device`."""
    blocks = (
        torch.as_tensor(rows[start : start + _BLOCK_ROW_COUNT]).to(device)
        for start in range(0, max(len(rows), 1), _BLOCK_ROW_COUNT)
    )
    with torch.no_grad():
        return torch.cat(list(map(function, blocks))).cpu().numpy()


@contextmanager
def use_single_torch_thread() -> Iterator[None]:
    """Small operations gain nothing from more threads, and stall when other cores are busy."""
    previous_thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous_thread_count)
