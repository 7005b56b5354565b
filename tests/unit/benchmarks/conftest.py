import pytest

from benchmarks.tasks import generate_sample_task


@pytest.fixture(scope="session")
def task():
    return generate_sample_task("payments", 3000, seed=5)
