"""The time and peak memory of a `wedge rank` process with an empty cache, on large tasks.

`benchmarks.large` writes such tasks. Peak memory includes the resident pages of mapped files.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.tasks import print_table
from tests.support.servers import run_dask_cluster

WEDGE_COMMAND = [sys.executable, "-c", "from wedge_core.cli.main import main; main()"]


def measure_process(command: list[str]) -> dict[str, float]:
    """Run `command`, and return its wall time and peak resident memory."""
    start_time = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        exit_code = os.waitstatus_to_exitcode(status)
        raise SystemExit(f"{shlex.join(command)} failed with exit status {exit_code}.")
    return {"seconds": time.perf_counter() - start_time, "peak GiB": usage.ru_maxrss / 2**20}


def measure_rank_command(
    task_directory: Path, output_file: Path, *options: str
) -> dict[str, float]:
    """Return the metrics of `measure_process`, and the seconds of each stage."""
    timings_file = output_file.with_suffix(".json")
    arguments = [
        task_directory / "edges.parquet",
        f"--groups={task_directory / 'groups' / 'walk-0.csv'}",
        f"--out={output_file}",
        f"--timings={timings_file}",
    ]
    if (nodes_file := task_directory / "nodes.parquet").exists():
        arguments.append(f"--nodes={nodes_file}")
    metrics = measure_process([*WEDGE_COMMAND, "rank", *map(str, arguments), *options])
    return metrics | json.loads(timings_file.read_text())


def measure_on_cluster(
    task_directory: Path, scratch_directory: Path, memory_limit: str, expected_file: Path
) -> dict[str, float]:
    """Rank on two local Dask workers, and compare the output with `expected_file`."""

    def get_peak_gib() -> float:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20

    output_file = scratch_directory / "cluster.csv"
    with run_dask_cluster(memory_limit) as client:
        initial_process_ids = set(client.run(os.getpid).values())
        options = f"--cluster={client.scheduler.address}", f"--scratch={scratch_directory}"
        metrics = measure_rank_command(task_directory, output_file, *options)
        return metrics | {
            "worker's peak GiB": max(client.run(get_peak_gib).values()),
            "workers restarted": len(initial_process_ids - set(client.run(os.getpid).values())),
            "same ranking": output_file.read_bytes() == expected_file.read_bytes(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--peer", help="another command to time, with {} for the task's directory")
    parser.add_argument(
        "--cluster", metavar="MEMORY", help="also run on two workers with this memory limit"
    )
    arguments = parser.parse_args()
    results = {}
    for task in arguments.tasks:
        with tempfile.TemporaryDirectory() as directory:
            output_file = Path(directory, "local.csv")
            results[task.name] = measure_rank_command(task, output_file)
            if arguments.peer:
                peer_command = shlex.split(arguments.peer.format(task))
                results[f"{task.name}, peer"] = measure_process(peer_command)
            if arguments.cluster:
                results[f"{task.name}, cluster"] = measure_on_cluster(
                    task, Path(directory), arguments.cluster, output_file
                )
    print_table("Whole process; its stages in seconds", pd.DataFrame(results).astype(float).T)


if __name__ == "__main__":
    main()
