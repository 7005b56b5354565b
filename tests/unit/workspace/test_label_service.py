import pandas as pd
import pytest

from wedge_core import WedgeError
from wedge_core.data.labels import Group
from wedge_core.errors import ConflictError
from wedge_core.workspace.annotations import Case

# Each command receives a project with one group, one verdict and one case, at revision 3.
COMMANDS = {
    "add_groups": lambda s, ids, _: s.add_groups([Group("x", ids[:2]), Group("y", ids[2:4])]),
    "edit_group": lambda s, ids, keys: s.edit_group(keys[0], Group("new", ids[:1], "fine"), 3),
    "delete_group": lambda s, ids, keys: s.delete_group(keys[0], 3),
    "give_verdicts": lambda s, ids, _: s.give_verdicts({ids[1]: "fraud", ids[2]: "unsure"}),
    "change_verdict": lambda s, ids, _: s.give_verdicts({ids[0]: "cleared"}),
    "import_verdicts": lambda s, ids, _: s.import_verdicts({ids[3]: "fraud"}),
    "add_note": lambda s, ids, _: s.add_note("account:x", "**x**"),
    "save_case": lambda s, ids, _: s.save_case(Case("ring", ids[:2])),
    "open_case": lambda s, ids, _: s.open_case("ring", ids[:2]),
    "delete_case": lambda s, ids, keys: s.delete_case(keys[1], 3),
    "dismiss_suggestion": lambda s, ids, _: s.dismiss_suggestion("key"),
}


@pytest.fixture
def keys(project, ids):
    (group_key,) = project.labelling.add_groups([Group("g", ids[:3])])
    project.labelling.give_verdicts({ids[0]: "fraud"})
    return group_key, project.labelling.save_case(Case("c", ids[:5]))


def get_values(project):
    entries = project.desk().annotations.state.entries_by_kind
    return {(kind, key): entry.value for kind in entries for key, entry in entries[kind].items()}


@pytest.mark.parametrize("name", COMMANDS)
def test_one_undo_reverts_a_command(project, ids, keys, name):
    before = get_values(project)
    COMMANDS[name](project.labelling, ids, keys)
    assert get_values(project) != before
    project.labelling.undo_change()
    assert get_values(project) == before


@pytest.mark.parametrize("name", [*COMMANDS, "undo_change"])
def test_repeat_with_the_same_idempotency_key_has_no_effect(project, ids, keys, name):
    command = COMMANDS.get(name, lambda service, *_: service.undo_change())
    first, second = (
        command(project.with_idempotency_key("key").labelling, ids, keys) for _ in range(2)
    )
    assert (project.desk().revision, second) == (4, first)


def test_late_repeat_does_not_overwrite_a_newer_verdict(project, ids):
    for key, verdict in (("1", "fraud"), ("2", "cleared"), ("1", "fraud")):
        project.with_idempotency_key(key).labelling.give_verdicts({ids[0]: verdict})
    assert project.desk().verdicts == {ids[0]: "cleared"}


def test_undo_reverts_changes_in_reverse_order(project, ids):
    states = []
    for verdict in ("fraud", "cleared", "unsure"):
        states.append(get_values(project))
        project.labelling.give_verdicts({ids[0]: verdict})
    for expected in reversed(states):
        project.labelling.undo_change()
        assert get_values(project) == expected
    assert project.desk().undoable_change is None


def test_verdict_history_includes_undone_verdicts(project, ids):
    for verdict in ("fraud", "cleared"):
        project.labelling.give_verdicts({ids[0]: verdict})
    for _ in range(2):
        project.labelling.undo_change()
    history = project.desk().get_verdict_history(ids[0])
    assert [entry.value.get("verdict") for entry in history] == ["fraud", "cleared", "fraud", None]


def test_group_text_is_stored_verbatim(project, ids):
    group = Group("'); --", ids[:2], note="=1+1")
    (key,) = project.labelling.add_groups([group])
    assert project.desk().annotations.groups == {key: group}


def test_one_invalid_group_stores_none(project, ids):
    with pytest.raises(WedgeError, match="Group 'b' names unknown accounts: 'nobody'"):
        project.labelling.add_groups([Group("a", ids[:8]), Group("b", ("nobody",))])
    assert project.desk().groups == []


def test_duplicate_group_names_get_a_suffix(project, ids):
    project.labelling.add_groups([Group("a", ids[:8])] * 2)
    assert [group.name for group in project.desk().groups] == ["a", "a (2)"]


def test_edit_from_an_outdated_revision_is_rejected(project, ids):
    (key,) = project.labelling.add_groups([Group("a", ids[:8])])
    project.labelling.edit_group(key, Group("first", ids[:8]), base_revision=1)
    with pytest.raises(ConflictError, match="owner changed this group meanwhile"):
        project.labelling.edit_group(key, Group("second", ids[:8]), base_revision=1)
    assert project.desk().groups[0].name == "first"


def test_edit_of_a_deleted_group_is_rejected(project, ids):
    (key,) = project.labelling.add_groups([Group("a", ids[:8])])
    project.labelling.delete_group(key, 1)
    with pytest.raises(ConflictError, match="deleted meanwhile"):
        project.labelling.edit_group(key, Group("a", ids[:8]), 9)


def test_identical_case_edit_is_no_conflict(project, ids):
    key = project.labelling.save_case(Case("c", ids[:8]))
    for _ in range(2):
        project.labelling.save_case(Case("c", ids[:8], "confirmed"), key, 1)
    assert project.desk().revision == 2


def test_different_case_edit_from_an_outdated_revision_is_rejected(project, ids):
    key = project.labelling.save_case(Case("c", ids[:8]))
    project.labelling.save_case(Case("c", ids[:8], "confirmed"), key, 1)
    with pytest.raises(ConflictError, match="changed this case meanwhile"):
        project.labelling.save_case(Case("c", ids[:8], "dismissed"), key, 1)


def test_open_case_reuses_only_a_case_with_the_same_members(project, ids):
    key = project.labelling.save_case(Case("c", ids[:8]))
    assert project.labelling.open_case("other", ids[:8][::-1]) == key
    assert project.labelling.open_case("other", ids[1:8]) != key


def test_imported_verdict_is_no_queue_decision(project, ids):
    project.labelling.give_verdicts({ids[0]: "cleared"}, {ids[0]: 7})
    project.labelling.import_verdicts({ids[1]: "fraud"})
    assert project.desk().annotations.decisions == [(False, 7)]


def test_truth_round_trips(project, ids):
    truth = pd.Series([True, False], list(ids[:2]))
    project.labelling.set_truth(truth)
    assert project.desk().get_truth().to_dict() == truth.to_dict()


def test_attribute_cannot_be_truth(project, ids):
    truth = pd.Series([True, False], list(ids[:2]), name="account age in days")
    with pytest.raises(WedgeError, match="the model has seen it"):
        project.labelling.set_truth(truth)
