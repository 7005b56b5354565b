"""Check that no acknowledged write is lost, with concurrent writers and with random kills.

Both checks run on SQLite and on a temporary PostgreSQL server. The tests run shorter versions.
"""

import argparse
import multiprocessing
import random
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path

import pandas as pd

from benchmarks.tasks import print_table
from tests.support.servers import PostgresServer
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.labels import Group
from wedge_core.data.samples import payments
from wedge_core.workspace.workspace import Workspace

# The kind of an object that a process wrote, and its name or number.
type Acknowledgement = tuple[str, object]

_PROCESS_CONTEXT = multiprocessing.get_context("forkserver")
_PROCESS_CONTEXT.set_forkserver_preload(
    [
        "benchmarks.tasks",
        "wedge_core.workspace.workspace",
        "wedge_core.models.ensemble.training",
        "wedge_core.features.pipeline",
        "sklearn.utils.extmath",
    ]
)
_DATASET_NAME = "data"
_WORKLOADS = ("labeling", "import", "training")
_IMPORTED_EVENT_COUNT = 25


def run_concurrent_writers(
    directory: Path, database_url: str | None, writer_count: int, change_count: int
) -> dict[str, float]:
    """Let `writer_count` processes make `change_count` changes each, and count what is stored."""
    _create_workspace(directory, database_url)
    authors = [f"writer{index}" for index in range(writer_count)]
    processes = [
        _PROCESS_CONTEXT.Process(
            target=_write_changes, args=(directory, database_url, author, change_count)
        )
        for author in authors
    ]
    start_time = time.perf_counter()
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    seconds = time.perf_counter() - start_time

    with closing(Workspace(directory, "owner", database_url)) as workspace:
        snapshot = workspace.open(_DATASET_NAME).desk()
        state = snapshot.annotations.state
        audit_trail = workspace.admin.get_audit_trail()
        get_index = snapshot.dataset.accounts.get_loc
    actual = Counter(entry.value["note"] for entry in state["group"].values())
    actual.update(entry.value["text"] for entry in state["note"].values())
    actual.update(
        f"{entry.author} {get_index(entry.value['account'])}" for entry in state["verdict"].values()
    )
    expected = Counter(f"{author} {index}" for author in authors for index in range(change_count))
    group_names = [entry.value["name"] for entry in state["group"].values()]
    return {
        "changes": state.revision,
        "in the trail": int(audit_trail["author"].isin(authors).sum()),
        "lost": (expected - actual).total(),
        "doubled": (actual - expected).total() + len(group_names) - len(set(group_names)),
        "failed writers": sum(process.exitcode != 0 for process in processes),
        "seconds": seconds,
    }


def run_kill_trials(
    directory: Path, database_url: str | None, trial_count: int, seed: int = 0
) -> dict[str, float]:
    """Kill a writing process at a random time, `trial_count` times, and count the faults."""
    _create_workspace(directory, database_url)
    rng = random.Random(seed)
    acknowledgements: list[Acknowledgement] = []
    faults = Counter[str]()
    for trial in range(trial_count):
        receiver, sender = _PROCESS_CONTEXT.Pipe(duplex=False)
        workload = _WORKLOADS[trial % len(_WORKLOADS)]
        process = _PROCESS_CONTEXT.Process(
            target=_write_until_killed, args=(directory, database_url, workload, trial, sender)
        )
        process.start()
        sender.close()
        receiver.recv()
        if trial < len(_WORKLOADS):  # Each workload is acknowledged at least once.
            acknowledgements.append(receiver.recv())
        time.sleep(rng.uniform(0, 2.5 if workload == "training" else 0.5))
        faults["died by itself"] += not process.is_alive()
        process.kill()
        process.join()
        with suppress(EOFError):
            while True:
                acknowledgements.append(receiver.recv())
        with closing(Workspace(directory, "owner", database_url)) as workspace:
            faults.update(_count_faults(workspace, acknowledgements))
    counts = Counter(f"{kind}s acknowledged" for kind, _ in acknowledgements)
    fault_counts = {fault: faults[fault] for fault in ("lost", "half-written", "died by itself")}
    return {"kills": trial_count, **counts, **fault_counts}


def _create_workspace(directory: Path, database_url: str | None) -> None:
    with closing(Workspace(directory, "owner", database_url)) as workspace:
        workspace.add(_DATASET_NAME, payments(1000).build_dataset()).set_auto_retrain(False)


def _write_changes(
    directory: Path, database_url: str | None, author: str, change_count: int
) -> None:
    """Write groups, notes and verdicts in turn. All writers contend for accounts and names."""
    with closing(Workspace(directory, author, database_url)) as workspace:
        project = workspace.open(_DATASET_NAME)
        ids = project.dataset.accounts.tolist()
        for index in range(change_count):
            if index % 3 == 0:
                project.labelling.add_groups([Group("", (ids[index],), note=f"{author} {index}")])
            elif index % 3 == 1:
                project.labelling.add_note("case:x", f"{author} {index}")
            else:
                project.labelling.give_verdicts({ids[index]: "fraud"})


def _write_until_killed(
    directory: Path, database_url: str | None, workload: str, trial: int, sender: Connection
) -> None:
    """Send None when ready, and then an `Acknowledgement` after each completed write."""
    workspace = Workspace(directory, "worker", database_url)
    sender.send(None)
    for step in count():
        project = workspace.open(_DATASET_NAME)
        name = f"{trial}-{step}"
        if workload == "labeling":
            members = tuple(project.dataset.accounts[step % 900 :][:5])
            project.labelling.add_groups([Group(name, members)])
            sender.send(("group", name))
        elif workload == "training":
            sender.send(("run", project.train().number))
        else:
            recipients = list(map(str, range(_IMPORTED_EVENT_COUNT)))
            events = pd.DataFrame(
                {"from": f"new {name}", "to": recipients, "amount": 1.0, "time": "2026-01-01"}
            )
            if step % 2:
                workspace.add(name, workspace.delivery(events).load_dataset(ColumnSchema()))
                sender.send(("dataset", name))
            else:
                workspace.add_events(_DATASET_NAME, [workspace.delivery(events)])
                sender.send(("event", f"new {name}"))


def _count_faults(workspace: Workspace, acknowledgements: list[Acknowledgement]) -> dict[str, int]:
    """Count the acknowledged objects that are absent, and any stored ones that are incomplete."""
    snapshot = workspace.open(_DATASET_NAME).desk()
    dataset = snapshot.dataset
    runs = snapshot.list_runs()
    groups = snapshot.annotations.groups
    records = [
        record for record in workspace.datasets.list_records() if record.name != _DATASET_NAME
    ]
    sent_counts = dataset.accounts[dataset.events["source"]].value_counts()
    stored: set[Acknowledgement] = {
        *(("group", group.name) for group in groups.values()),
        *(("run", run.number) for run in runs),
        *(("dataset", record.name) for record in records),
        *(("event", account) for account in sent_counts.index),
    }

    event_counts = [len(workspace.open(record.id).dataset.events) for record in records[-3:]]
    event_counts += sent_counts[sent_counts.index.str.startswith("new ")].tolist()
    checks = [event_count == _IMPORTED_EVENT_COUNT for event_count in event_counts]
    for run in [run for run in runs if run.directory][:3]:
        ranking = snapshot.get_earlier_ranking(run.number)
        checks.append(ranking is not None and len(ranking.scores) == len(dataset.accounts))
    action_counts = workspace.admin.get_audit_trail()["action"].value_counts()
    checks.append(action_counts.get("run", 0) == len(runs))
    checks.append(action_counts.get("group", 0) == len(groups))
    return {"lost": len(set(acknowledgements) - stored), "half-written": checks.count(False)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writers", type=int, default=20)
    parser.add_argument("--each", type=int, default=500, help="changes by each writer, up to 1,000")
    parser.add_argument("--kills", type=int, default=50)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, PostgresServer() as postgres:
        database_factories = {"SQLite": lambda: None, "PostgreSQL": postgres.create_database}
        writer_results = {
            name: run_concurrent_writers(
                Path(directory, f"writers-{name}"),
                create_database(),
                arguments.writers,
                arguments.each,
            )
            for name, create_database in database_factories.items()
        }
        print_table("Concurrent writers", pd.DataFrame(writer_results))
        kill_results = {
            name: run_kill_trials(
                Path(directory, f"kills-{name}"), create_database(), arguments.kills
            )
            for name, create_database in database_factories.items()
        }
        print_table("Kills", pd.DataFrame(kill_results))


if __name__ == "__main__":
    main()
