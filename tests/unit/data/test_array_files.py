import gc
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wedge_core.data.array_files import map_array

CALL_COUNT = 5000


class CyclicGarbage:
    """Its finalizer releases the GIL, as the removal of a scratch directory does."""

    def __init__(self):
        self.reference = self

    def __del__(self):
        time.sleep(1e-5)


@pytest.mark.slow
def test_map_array_is_thread_safe_when_finalizers_interrupt_it(tmp_path):
    def read_first_value(stack_depth):
        if stack_depth:
            return read_first_value(stack_depth - 1)
        return map_array(tmp_path / "ones.npy")[0]

    def sum_values(stack_depth):
        total = 0
        for _ in range(CALL_COUNT):
            CyclicGarbage()
            total += read_first_value(stack_depth)
        return total

    np.save(tmp_path / "ones.npy", np.ones(3))
    thresholds = gc.get_threshold()
    gc.set_threshold(11)
    try:
        with ThreadPoolExecutor(3) as executor:
            assert list(executor.map(sum_values, (0, 5, 9))) == [CALL_COUNT] * 3
    finally:
        gc.set_threshold(*thresholds)
