import time

import pytest

from wedge_core import executors
from wedge_core.errors import WedgeError


def test_free_memory_is_the_unused_part_of_the_container_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "_CGROUP_DIRECTORY", tmp_path)
    (tmp_path / "memory.max").write_text("1000")
    (tmp_path / "memory.current").write_text("700")
    (tmp_path / "memory.stat").write_text("active_file 50\ninactive_file 150\n")
    executors.check_resources("The job", 500)
    with pytest.raises(WedgeError, match="The job needs about"):
        executors.check_resources("The job", 501)


@pytest.mark.slow
@pytest.mark.cluster
def test_lost_scheduler_is_reported():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        executor = executors.BlockExecutor(cluster.scheduler_address)
        with pytest.raises(WedgeError, match=r"scheduler .* was lost"):
            executor.map(time.sleep, [0.1] * 50, lambda _: cluster.close())
