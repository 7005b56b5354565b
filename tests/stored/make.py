"""A small workspace with every kind of stored object.

`python -m tests.stored.make NAME` stores it here in the current schema revision, as a directory, a
backup and a description. The files of a released revision are never regenerated.
"""

import json
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import wedge_core
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group
from wedge_core.workspace.annotations import Case

STORED_DIRECTORY = Path(__file__).parent


def populate_workspace(workspace):
    """Add the dataset `stored`, with three versions and two runs, and return its project."""
    rng = np.random.default_rng(0)
    ids = np.char.add("account-", np.arange(100, 180).astype(str))
    events = pd.DataFrame(rng.choice(ids, (500, 2)), columns=["from", "to"]).assign(
        amount=rng.integers(1, 900, 500),
        time=1_735_689_600 + 3600 * np.arange(500),
        device=np.char.add("d", rng.integers(400, size=500).astype(str)),
        channel=rng.choice(["web", "app"], 500),
    )
    accounts = pd.DataFrame(
        {"id": ids, "age": rng.integers(90, size=80), "email": np.char.add(ids, "@example.org")}
    )
    logins = pd.DataFrame(
        {"account": rng.choice(ids, 200), "time": events["time"][::2][:200].array}
    )
    logins = logins.assign(
        device=rng.choice(events["device"], 200), result=rng.choice(["ok", "failed"], 200)
    )
    study = wedge_core.load(events[:400], accounts, side_tables={"logins": logins[:150]})
    project = workspace.add("stored", study.loaded)
    project.set_auto_retrain(False)
    project.labelling.set_truth(pd.Series(np.arange(80) < 8, ids))
    del project  # Its lease would keep the cache of version 1.
    for name, role in (("ana", "analyst"), ("bo", "analyst"), ("cy", "viewer")):
        workspace.admin.set_role(f"{name}@example.org", role)
    _add_team_activity(workspace, ids.tolist())
    workspace.add_events(
        "stored", [workspace.delivery(events[400:], side_tables={"logins": logins[100:]})]
    )
    project = workspace.versions.set_filter("stored", DatasetFilter(["channel"], [ids[79]]))
    project.labelling.set_known_before(["age"], retrain=False)
    project.train()
    return project


def describe_workspace(workspace):
    """Return what users would miss if it were lost, as a JSON value."""
    project = workspace.open("stored")
    snapshot = project.desk()
    # Only its author sees the blind verdict.
    annotations = workspace.for_user("bo@example.org").open("stored").desk().annotations
    notes = [entry.value for entry in annotations.state["note"].values()]
    description = {
        "people": workspace.admin.list_roles(),
        "events": [len(project.dataset.events), project.dataset.events["amount"].sum()],
        "ages": project.dataset.attributes["age"].sum(),
        "scope": str(project.version.dataset_filter),
        "groups": [[g.name, g.members, g.label, g.note] for g in annotations.groups.values()],
        "verdicts": {
            account: [consensus.verdict, [opinion.author for opinion in consensus.opinions]]
            for account, consensus in annotations.consensus.items()
        },
        "blind": list(annotations.blind_verdict_authors),
        "cases": [[case.name, case.members, case.status] for case in annotations.cases.values()],
        "notes": [note["text"] for note in notes if note["about"] != "case:busy"],
        "claims": sorted(annotations.claims.values()),
        "sessions": [entry.value["name"] for entry in annotations.state["session"].values()],
        "truth": int(snapshot.get_truth().sum()),
        "runs": [[run.number, run.author, run.is_approved] for run in snapshot.list_runs()],
        "ranking": snapshot.ranked.scores()["id"].tolist()[:20],
        "trail": workspace.admin.get_audit_trail()["what"].tolist()[-20:],
    }
    for name, table in project.dataset.side_tables.items():
        description[f"side table {name}"] = [len(table.rows), table.rows["time"].max()]
    return json.loads(json.dumps(description))


def _add_team_activity(workspace, ids):
    ana, bo = (workspace.for_user(f"{name}@example.org").open("stored") for name in ("ana", "bo"))
    (group_key,) = ana.labelling.add_groups([Group(f"around {ids[0]}", tuple(ids[:6]), note="é")])
    ana.runs.set_approval(ana.train().number, True)
    ana.team.open_session("Monday")
    ana.labelling.give_verdicts({ids[0]: "fraud", ids[1]: "fraud"}, {ids[0]: 1, ids[1]: 2})
    bo.labelling.give_verdicts({ids[0]: "cleared"})
    ana.team.settle_verdict(ids[0], "fraud")
    bo.labelling.give_verdicts({ids[2]: "fraud"}, blind=True)
    bo.labelling.import_verdicts({ids[9]: "cleared", "not yet here": "fraud"}, {ids[9]: 1.7e9})
    bo.labelling.add_note(f"group:{group_key}", f"{ids[0]} again")
    bo.with_idempotency_key("note").labelling.add_note(f"account:{ids[0]}", "rang twice")
    case_key = bo.labelling.save_case(Case(f"Ring around {ids[0]}", ids[:3]))
    bo.team.claim_work([f"case:{case_key}", f"account:{ids[0]}"])
    bo.labelling.dismiss_suggestion("a suggestion")
    bo.labelling.undo_change()
    bo.export_content("scores.csv", lambda: b"")


def write_fixtures(name):
    with tempfile.TemporaryDirectory() as directory:
        with closing(wedge_core.Workspace(Path(directory), "owner")) as workspace:
            populate_workspace(workspace)
            description = json.dumps(describe_workspace(workspace), indent=1)
            (STORED_DIRECTORY / f"{name}.json").write_text(description)
            workspace.admin.create_backup(STORED_DIRECTORY / f"{name}-backup.zip")
        for pattern in ("datasets/*/cache", "datasets/*/.leases"):
            for subdirectory in Path(directory).glob(pattern):
                shutil.rmtree(subdirectory)
        shutil.make_archive(str(STORED_DIRECTORY / f"{name}-workspace"), "zip", directory)


if __name__ == "__main__":
    write_fixtures(sys.argv[1])
