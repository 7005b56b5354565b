"""Erasure in both directions: the person is gone, and everyone else's data is unchanged."""

import shutil
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import wedge_core
from tests.stored.make import populate_workspace
from tests.support.commands import parse_table, run_wedge, write_csv
from tests.support.projects import add_project, prepare_project
from wedge_core import WedgeError, Workspace
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group
from wedge_core.features.definitions import format_feature_id
from wedge_core.store.database import Database
from wedge_core.store.erasure.dataset import DatasetErasure
from wedge_core.store.schema import metadata
from wedge_core.workspace.annotations import Case

PERSON = "Zed-4711"
SIMILAR_ID = f"{PERSON}1"
PERSONAL_DATA = [PERSON, "private@example.org", "Smallville"]
COLUMN_TYPES = {"memo": "text", "referrer_id": "link", "email": "link"}
# NumPy stores text with four bytes per character.
ENCODINGS = ("utf-8", "utf-32-le")


def read_workspace_bytes(directory, database_url=None):
    """Return every file and row, with the compressed truth tables decoded."""
    with (
        closing(Database(directory / "wedge.db", database_url)) as database,
        database.read_transaction() as connection,
    ):
        rows = [connection.execute(table.select()).all() for table in metadata.sorted_tables]
    files = [file for file in directory.rglob("*") if file.is_file()]
    truths = [pd.read_parquet(file).to_csv() for file in files if file.suffix == ".parquet"]
    return repr((rows, truths)).encode() + b"".join(file.read_bytes() for file in files)


def find_stored_texts(directory, texts, database_url=None):
    """Return those of `texts` that the workspace contains, in any letter case."""
    content = read_workspace_bytes(directory, database_url).lower()
    for encoding in ENCODINGS:
        content = content.replace(SIMILAR_ID.lower().encode(encoding), b"")
    return [
        text
        for text in texts
        if any(text.lower().encode(encoding) in content for encoding in ENCODINGS)
    ]


def add_table(workspace, name, events, nodes=None, **options):
    return add_project(workspace, wedge_core.load(events, nodes, **options).loaded, name)


def add_rows(workspace, name, text):
    return workspace.add_events(name, [workspace.delivery(parse_table(text))])


def list_rows(workspace, name):
    return workspace.open(name).study.get_events().to_numpy().tolist()


def open_copy(directory, tmp_path):
    return closing(Workspace(shutil.copytree(directory, tmp_path / "home"), "owner"))


def generate_payments():
    """Payments in which PERSON is an account, a category, a link value and a word in memos."""
    rng = np.random.default_rng(0)
    ids = [PERSON, SIMILAR_ID, *(f"user-{number}" for number in range(100, 140))]
    events = pd.DataFrame(rng.choice(ids, (300, 2)), columns=["from", "to"]).assign(
        amount=rng.integers(1, 900, 300),
        time=1_735_689_600 + 3601 * np.arange(300),
        channel=rng.choice([PERSON, "web", "app"], 300),
        referrer_id=rng.choice(ids, 300),
        memo=rng.choice([f"for {PERSON.upper()}, thanks", f"for {SIMILAR_ID}", "rent"], 300),
    )
    accounts = pd.DataFrame({"id": ids, "town": ["Smallville", *["Leeds"] * (len(ids) - 1)]})
    accounts["email"] = ["private@example.org", *(f"{n}@example.org" for n in range(len(ids) - 1))]
    return events, accounts


@pytest.fixture(scope="module")
def original_directory(tmp_path_factory):
    """A workspace with labels on PERSON, and an approved run of the real model."""
    directory = tmp_path_factory.mktemp("original")
    with closing(Workspace(directory, "owner")) as workspace:
        add_table(workspace, "payments", *generate_payments(), use=COLUMN_TYPES)
        dataset_filter = DatasetFilter(mute=["Private@example.org"])
        project = workspace.versions.set_filter("payments", dataset_filter)
        project.labelling.add_groups([Group(f"{PERSON}-ring", (PERSON, "user-100", "user-101"))])
        project.labelling.give_verdicts({PERSON: "fraud"})
        project.labelling.give_verdicts({"user-102": "fraud"})
        project.labelling.add_note("account:user-100", f"{PERSON.lower()} paid them.")
        project.runs.set_approval(project.train().number, True)
    return directory


@pytest.fixture(scope="module")
def erased_directory(original_directory, tmp_path_factory):
    with open_copy(original_directory, tmp_path_factory.mktemp("erased")) as workspace:
        workspace.erasure.erase_account(PERSON)
        return workspace.directory


@pytest.fixture
def original_workspace(original_directory, tmp_path):
    with open_copy(original_directory, tmp_path) as workspace:
        yield workspace


@pytest.fixture
def erased_workspace(erased_directory, tmp_path):
    with open_copy(erased_directory, tmp_path) as workspace:
        yield workspace


def test_person_is_in_no_byte_of_the_workspace_despite_an_open_project(original_workspace):
    directory = original_workspace.directory
    with closing(Workspace(directory)) as other_workspace:
        other_workspace.open("payments")  # Its lease is on caches that contain PERSON.
        assert find_stored_texts(directory, PERSONAL_DATA) == PERSONAL_DATA
        assert original_workspace.erasure.erase_account(PERSON).list_remaining() == []
        assert find_stored_texts(directory, PERSONAL_DATA) == []


@pytest.mark.slow
def test_other_events_change_only_in_their_mentions(erased_workspace):
    events, accounts = generate_payments()
    expected_events = events[(events["from"] != PERSON) & (events["to"] != PERSON)].replace(
        {
            "channel": {PERSON: "[erased]"},
            "referrer_id": {PERSON: ""},
            "memo": {f"for {PERSON.upper()}, thanks": "for [erased], thanks"},
        }
    )
    expected = wedge_core.load(expected_events, accounts[1:], use=COLUMN_TYPES).loaded
    assert erased_workspace.open("payments").dataset.fingerprint == expected.fingerprint


def test_other_labels_change_only_in_their_mentions(erased_workspace):
    snapshot = erased_workspace.open("payments").desk()
    assert snapshot.groups == [Group("[erased]-ring", ("user-100", "user-101"), missing_count=1)]
    assert snapshot.verdicts == {"user-102": "fraud"}
    (note,) = snapshot.annotations.get_notes("account:user-100")
    assert note.value["text"] == "[erased] paid them."


def test_approved_run_is_reapplied_with_its_features(original_directory, erased_workspace):
    with closing(Workspace(original_directory)) as original:
        old_ranks = original.open("payments").desk().ranked.scores().set_index("id")["rank"]
    snapshot = erased_workspace.open("payments").desk()
    new_ranks = snapshot.ranked.scores().set_index("id")["rank"]
    runs = snapshot.list_runs()
    assert [(run.number, run.source_run_number) for run in runs] == [(2, 1), (1, None)]
    assert new_ranks.corr(old_ranks[new_ranks.index]) > 0.8
    feature_id = format_feature_id(
        "category_share", end="source", column="channel", value="[erased]"
    )
    assert np.nanmax(snapshot.ranked.study.get_features().get_raw_values(feature_id)) > 0


def test_refresh_drops_the_person_and_scrubs_mentions(erased_workspace):
    events, accounts = generate_payments()
    expected_count = len(erased_workspace.open("payments").dataset.events) + 1
    mention = events.tail(1).assign(**{"from": "user-100", "to": "user-101", "time": 1.8e9})
    mention = mention.assign(memo=f"{PERSON}-ring.", channel=PERSON, referrer_id=PERSON)
    erased_workspace.add_events("payments", [erased_workspace.delivery(mention)])
    source = erased_workspace.delivery(events, accounts)
    project, report = erased_workspace.add_events("payments", [source])
    assert "an admin erased them: 1 id with" in report.notes[1]
    assert len(project.dataset.events) == expected_count
    assert find_stored_texts(erased_workspace.directory, [PERSON]) == []


def test_verdict_import_skips_the_person(erased_workspace):
    labelling = erased_workspace.open("payments").labelling
    message = labelling.import_verdicts({PERSON: "fraud", "user-103": "fraud"})
    assert "Skipped 1 erased account" in message
    assert find_stored_texts(erased_workspace.directory, [PERSON]) == []


def test_new_dataset_is_stored_without_the_person(erased_workspace):
    add_table(erased_workspace, "later", *generate_payments(), use=COLUMN_TYPES)
    assert find_stored_texts(erased_workspace.directory, [PERSON]) == []


def test_blocklist_survives_a_backup_until_it_is_lifted(erased_workspace, tmp_path):
    erased_workspace.admin.create_backup(tmp_path / "backup.zip")
    rows = f"from,to,amount,time / {PERSON},a,1,2026-01-01"
    with closing(Workspace.from_backup(tmp_path / "backup.zip", tmp_path / "new")) as restored:
        assert not add_rows(restored, "payments", rows)[0].dataset.has_account(PERSON)
        restored.erasure.lift_erasure(PERSON)
        assert add_rows(restored, "payments", rows)[0].dataset.has_account(PERSON)


def test_interrupted_erasure_is_completed_by_the_next(original_workspace, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(DatasetErasure, "purge_files", lambda *_, **__: 1 / 0)
        original_workspace.erasure.erase_account(PERSON)
    original_workspace.erasure.erase_account(PERSON)
    assert find_stored_texts(original_workspace.directory, [PERSON]) == []


@pytest.mark.slow
def test_note_written_between_preparation_and_commit_is_erased(original_workspace, monkeypatch):
    labelling = original_workspace.open("payments").labelling
    commit_changes = DatasetErasure.commit_changes

    def add_note_then_commit(erasure, author):
        labelling.add_note("account:user-101", f"Ask {PERSON}.")
        commit_changes(erasure, author)

    monkeypatch.setattr(DatasetErasure, "commit_changes", add_note_then_commit)
    original_workspace.erasure.erase_account(PERSON)
    texts = [PERSON, "Ask [erased]."]
    assert find_stored_texts(original_workspace.directory, texts) == ["Ask [erased]."]


def test_unique_id_is_erased_from_the_memos_of_other_datasets(original_workspace):
    events = pd.DataFrame({"from": ["a"], "to": "b", "memo": f"to {PERSON}"})
    add_table(original_workspace, "other", events, use={"memo": "text"})
    report = original_workspace.erasure.erase_account(PERSON)
    assert report.changed_datasets == ["payments", "other"]
    assert list_rows(original_workspace, "other") == [["a", "b", "to [erased]"]]


@pytest.mark.slow
def test_every_kind_of_label_is_erased(fake_ranker, workspace, database_url, tmp_path):
    account = "account-100"
    texts = [account, "rang twice"]
    populate_workspace(workspace)
    prepare_project(workspace.open("stored"))
    old_trail_ids = workspace.admin.get_audit_trail()["id"].tolist()
    assert find_stored_texts(workspace.directory, texts, database_url) == texts

    assert workspace.erasure.erase_account(account).changed_datasets == ["stored"]

    assert find_stored_texts(workspace.directory, texts, database_url) == []
    trail = workspace.admin.get_audit_trail()
    assert trail["id"].tolist()[-len(old_trail_ids) :] == old_trail_ids
    assert trail["what"][trail["action"] == "erasure"].tolist() == ["Erased an account"]
    project = workspace.open("stored")
    (group,) = project.desk().groups
    assert (group.name, len(group.members)) == ("around [erased]", 5)
    assert project.desk().verdicts == {"account-101": "fraud", "account-109": "cleared"}
    assert project.apply(1).source_run_number == 1
    assert workspace.erasure.erase_account(account).changed_datasets == []
    workspace.admin.create_backup(tmp_path / "backup.zip")
    assert account.encode() not in zipfile.ZipFile(tmp_path / "backup.zip").read("workspace.json")


def test_project_opened_before_an_erasure_cannot_write(workspace, database_url):
    add_table(workspace, "small", parse_table("from,to / a,b / b,c"))
    with closing(Workspace(workspace.directory, "late", database_url)) as other_workspace:
        stale_project = other_workspace.open("small")
        workspace.erasure.erase_account("a")
        with pytest.raises(WedgeError, match="erased meanwhile"):
            stale_project.labelling.give_verdicts({"a": "fraud"})


@pytest.fixture
def numeric_workspace(sqlite_workspace):
    """12 is an account, a device and an amount in `payments`, and someone else in `reviews`."""
    rows = "12,3,5,1,7,hello / 3,4,12,2,12,12.50 EUR / 4,5,6,3,12,table 12"
    labelling = add_table(
        sqlite_workspace,
        "payments",
        parse_table(f"from,to,amount,time,device_id,memo / {rows}"),
        use={"memo": "text", "device_id": "link"},
    ).labelling
    labelling.give_verdicts({"12": "fraud"})
    labelling.import_verdicts({str(number): "fraud" for number in [3, *range(100, 111)]})
    labelling.save_case(Case("Ring around 12", ["12", "3"]))
    labelling.add_note("account:3", "Refunded 12.50 EUR on 12 May")
    add_table(sqlite_workspace, "reviews", parse_table("reviewer,item,rating / 12,7,5 / 8,12,1"))
    return sqlite_workspace


def test_ambiguous_erasure_and_preview_change_nothing(numeric_workspace):
    content = read_workspace_bytes(numeric_workspace.directory)
    with pytest.raises(WedgeError, match="'payments', 'reviews', where it may mean different"):
        numeric_workspace.erasure.erase_account("12")
    numeric_workspace.erasure.preview_erasure("12", ["payments"])
    assert read_workspace_bytes(numeric_workspace.directory) == content


def test_preview_lists_what_the_erasure_changes_and_leaves(numeric_workspace):
    preview = numeric_workspace.erasure.preview_erasure("12", ["payments"])
    assert numeric_workspace.erasure.erase_account("12", ["payments"]) == preview
    assert preview.list_changes() == ["payments: the account, with 1 event and 2 labels"]
    assert preview.list_remaining() == [
        "payments: text that may be this id in device_id (2), memo (1), notes (1)",
        "reviews: an account with this id and 1 event; an item with this id",
    ]


def test_short_id_changes_nothing_of_anyone_else(numeric_workspace):
    rows = {name: list_rows(numeric_workspace, name) for name in ("payments", "reviews")}
    numeric_workspace.erasure.erase_account("12", ["payments"])
    assert list_rows(numeric_workspace, "payments") == rows["payments"][1:]
    assert list_rows(numeric_workspace, "reviews") == rows["reviews"]
    (note,) = numeric_workspace.open("payments").desk().annotations.get_notes("account:3")
    assert note.value["text"] == "Refunded 12.50 EUR on 12 May"
    assert set(numeric_workspace.admin.get_audit_trail()["what"]) >= {
        "Marked [erased] as fraud",
        "Imported 12 verdicts",
        "Saved case Ring around [erased]",
    }


def test_short_id_is_blocked_only_where_it_was_erased(numeric_workspace):
    numeric_workspace.erasure.erase_account("12", ["payments"])
    project, _ = add_rows(numeric_workspace, "reviews", "reviewer,item,rating / 12,9,4")
    assert len(project.dataset.events) == 3


def test_named_location_is_erased_too(numeric_workspace):
    numeric_workspace.erasure.erase_account("12", ["payments"], locations=["memo"])
    events = numeric_workspace.open("payments").dataset.events
    assert events[["device_id", "memo"]].to_numpy().tolist() == [
        ["12", "12.50 EUR"],
        ["12", "table [erased]"],
    ]


def test_location_can_be_erased_afterwards_and_must_exist(numeric_workspace):
    erasure = numeric_workspace.erasure
    numeric_workspace.datasets.delete_dataset("reviews")
    erasure.erase_account("12")
    with pytest.raises(WedgeError, match="not mentioned in 'meno'"):
        erasure.erase_account("12", locations=["meno"])
    assert erasure.erase_account("12", locations=["memo"]).changed_datasets == ["payments"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("account", "new_row", "locations"),
    [
        ("DE89 3704 0044", "a,b,3,to DE89 3704 0044 today,", []),
        ("0xAbC123def456", "0xabc123def456,b,3,x,", []),
        ("123456789012", "a,b,3,x,123456789012", ["referrer"]),
    ],
)
def test_id_is_blocked_in_any_form(sqlite_workspace, account, new_row, locations):
    header = "from,to,time,memo,referrer"
    referrer = account if locations else 7
    events = parse_table(f"{header} / {account},b,1,x,5 / a,b,2,y,{referrer}")
    add_table(sqlite_workspace, "small", events, use={"memo": "text", "referrer": "number"})
    sqlite_workspace.erasure.erase_account(account, locations=locations)
    add_rows(sqlite_workspace, "small", f"{header} / {new_row}")
    assert account.lower() not in str(list_rows(sqlite_workspace, "small")).lower()


def test_file_with_only_erased_events_adds_nothing(sqlite_workspace):
    header = "tx_id,customer,merchant,amount,date"
    events = parse_table(f"{header} / t1,ann,s,5,2025-03-01 / t2,bo,s,6,2025-03-02")
    add_table(sqlite_workspace, "small", events)
    sqlite_workspace.erasure.erase_account("ann")
    _, report = add_rows(sqlite_workspace, "small", f"{header} / t3,ann,s,7,2025-03-05")
    assert str(report) == "1 row read, 0 kept, 1 dropped."


def test_correction_still_applies_after_an_erasure(sqlite_workspace):
    header = "from,to,amount,time,tx_id,memo"
    events = parse_table(f"{header} / a,b,5,1,t1,for {PERSON} / {PERSON},b,1,2,t2,x")
    add_table(sqlite_workspace, "small", events, use={"memo": "text"})
    add_rows(sqlite_workspace, "small", f"{header} / a,b,6,1,t1,for {PERSON}")
    sqlite_workspace.erasure.erase_account(PERSON)
    assert list_rows(sqlite_workspace, "small") == [["a", "b", 6, 1, "for [erased]", "t1"]]


def test_seller_is_listed_as_remaining_until_it_is_erased_as_an_item(tmp_path):
    write_csv(tmp_path / "e.csv", "customer,merchant,amount / a,shop-123,1 / a,shop-456,2")
    run_wedge(f"load cards {tmp_path / 'e.csv'}")
    assert "Remains in cards: an item with this id" in run_wedge("erase shop-123 --yes", 2).stderr
    messages = run_wedge("erase shop-123 --as item", stdin="y\n").stderr
    assert "Will erase from cards: the item, with 1 event" in messages
    assert find_stored_texts(tmp_path / "home", ["shop-123"]) == []
