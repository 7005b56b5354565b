"""A second OpenMP thread pool next to torch's can crash on macOS. This checks for one on Linux."""

import os
import subprocess
import sys

import numpy as np
import pytest

SCRIPT = """
import numpy, psutil
from wedge_core.models.ensemble.trees import load_boosters
model_strings = [text.decode() for text in numpy.load("trees.npy")]
thread_count = psutil.Process().num_threads()
boosters = load_boosters(model_strings)
print(len(boosters), psutil.Process().num_threads() - thread_count)
"""


@pytest.mark.slow
def test_loading_boosters_starts_no_openmp_thread(payments, short_ranker, tmp_path):
    ranker = payments.study.train(payments.sample_groups()).ranker
    np.save(tmp_path / "trees.npy", ranker.to_arrays()["trees"])
    environment = os.environ | {"OMP_NUM_THREADS": "4"}
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment)
    assert output.split() == [b"2", b"0"]
