"""Time every feature through the page, the shell and Python, on a small and a large input.

The inputs are fresh draws of the payments sample. This is `make bench`.
"""

import argparse
import os
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from typing import Any

import pandas as pd
from playwright.sync_api import sync_playwright

import wedge_core
from benchmarks.large import write_task
from benchmarks.pages import measure_empty_rerun, measure_pages
from benchmarks.scale import WEDGE_COMMAND, measure_process
from benchmarks.speed import measure_seconds
from benchmarks.tasks import print_table
from tests.support.browser import add_trained_project, launch_chromium
from wedge_core.analysis.warmup import warm_up_kernels
from wedge_core.data.labels import parse_group_table
from wedge_core.data.sources import read_table

_INPUT_ARGUMENTS = "edges.parquet --nodes nodes.parquet"
_COMMANDS = {
    "--help": "--help",
    "inspect": f"inspect {_INPUT_ARGUMENTS}",
    "rank": f"rank {_INPUT_ARGUMENTS} --groups groups/walk-0.csv --out scores.csv",
    "evaluate": "evaluate scores.csv --truth bad.csv",
    "suggest": f"suggest {_INPUT_ARGUMENTS} --out suggested.csv",
    "map": f"map {_INPUT_ARGUMENTS} --out map.csv",
    "load": "load shell early.parquet --nodes nodes.parquet",
    "label": "label shell --groups groups/walk-0.csv --fraud known.csv",
    "refresh": "refresh shell late.parquet --out scores.csv",
    "refresh --run": "refresh shell late.parquet --run 1 --out scores.csv",
    "backtest": "backtest shell --until 2025-09-30",
    "reproduce": "reproduce shell 2",
    "scope": "scope shell --since 2025-02-01",
    "versions": "versions shell",
    "revert": "revert shell 2",
    "datasets": "datasets",
    "audit": "audit",
    "backup": "backup backup.zip",
    "erase": "erase {account} --yes",
    "refresh after erase": "refresh shell edges.parquet",
    "delete": "delete shell --yes",
}


def measure_commands(task_directory: Path) -> dict[str, float]:
    """Return the seconds of each command's whole process. Later commands need the earlier ones."""
    events = pd.read_parquet(task_directory / "edges.parquet")
    is_late = events["time"] >= "2025-12-25"
    events[~is_late].to_parquet(task_directory / "early.parquet")
    events[is_late].to_parquet(task_directory / "late.parquet")
    bad_accounts = pd.read_csv(task_directory / "bad.csv")
    known_fraud = bad_accounts[:100].assign(date=["2025-09-01", "2025-11-01"] * 50)
    known_fraud.to_csv(task_directory / "known.csv", index=False)
    os.environ["WEDGE_HOME"] = str(task_directory / "shell")
    seconds = {}
    with chdir(task_directory):
        for name, command_line in _COMMANDS.items():
            arguments = command_line.format(account=bad_accounts["id"][0]).split()
            seconds[f"wedge {name}"] = measure_process([*WEDGE_COMMAND, *arguments])["seconds"]
    return seconds


def measure_python_calls(task_directory: Path) -> dict[str, float]:
    groups_path = task_directory / "groups" / "walk-0.csv"
    results: dict[str, Any] = {}
    calls = {
        "load": lambda: results.update(study=_load_study(task_directory)),
        "train, first": lambda: results["study"].train(groups_path),
        "train, again": lambda: results.update(run=results["study"].train(groups_path, seed=1)),
        "scores": lambda: results["run"].scores(explained=20),
        "attention": lambda: results["run"].attention(),
        "quality": lambda: results["run"].quality(),
        "suggest": lambda: results["study"].suggest(),
        "map": lambda: results["study"].map(),
    }
    return {name: measure_seconds(call) for name, call in calls.items()}


def measure_browser(task_directory: Path) -> dict[str, float]:
    dataset = _load_study(task_directory).dataset
    group_table = read_table(task_directory / "groups" / "walk-0.csv")
    groups = parse_group_table(group_table, dataset.accounts)
    with (
        closing(wedge_core.Workspace(task_directory / "pages")) as workspace,
        sync_playwright() as playwright,
    ):
        project = add_trained_project(workspace, "pages", dataset, groups)
        browser = launch_chromium(playwright)
        baseline = {"an empty Streamlit rerun": measure_empty_rerun(browser, task_directory)}
        return baseline | measure_pages(browser, workspace.directory, project)


def _load_study(task_directory: Path) -> Any:
    return wedge_core.load(task_directory / "edges.parquet", task_directory / "nodes.parquet")


def main() -> None:
    interfaces = {
        "page": measure_browser,
        "shell": measure_commands,
        "python": measure_python_calls,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", default="10000,100000", help="accounts, comma-separated")
    parser.add_argument("--only", choices=list(interfaces), action="append")
    arguments = parser.parse_args()
    warm_up_kernels()
    with tempfile.TemporaryDirectory() as directory:
        task_directories = {
            f"{int(size):,}": write_task(Path(directory, size), int(size), "payments")
            for size in arguments.sizes.split(",")
        }
        for name in arguments.only or interfaces:
            measure_interface = interfaces[name]
            table = pd.DataFrame(
                {size: measure_interface(path) for size, path in task_directories.items()}
            )
            ratios = table.iloc[:, -1] / table.iloc[:, 0]
            print_table(f"Seconds by accounts: {name}", table.assign(ratio=ratios))


if __name__ == "__main__":
    main()
