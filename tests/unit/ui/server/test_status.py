"""The change token that reruns the Data and Admin pages."""

import pytest

from tests.support.projects import add_project
from tests.support.samples import load_inline_dataset
from wedge_core.data.filters import DatasetFilter
from wedge_core.ui.server.status import build_workspace_status

# Each change, and the users whose Data and Admin pages it must rerun.
CHANGES = {
    "new dataset": (lambda w: add_project(w, load_inline_dataset("x,y"), "new"), "ana root"),
    "rename": (lambda w: w.datasets.rename_dataset("small", "renamed"), "ana root"),
    "deletion": (lambda w: w.datasets.delete_dataset("small"), "ana root"),
    "version": (lambda w: w.versions.set_filter("small", DatasetFilter(mute=["a"])), "ana root"),
    "own role": (lambda w: w.admin.set_role("ana", "viewer"), "ana root"),
    "other role": (lambda w: w.admin.set_role("bo", "viewer"), "root"),
    "verdict": (lambda w: w.open("small").labelling.give_verdicts({"a": "fraud"}), ""),
}


@pytest.mark.parametrize(("apply_change", "expected"), CHANGES.values(), ids=CHANGES)
def test_token_changes_only_with_what_the_user_sees(sqlite_workspace, apply_change, expected):
    roles = {"ana": "analyst", "root": "admin"}
    for name, role in roles.items():
        sqlite_workspace.admin.set_role(name, role)
    add_project(sqlite_workspace, load_inline_dataset("a,b / b,c"))

    def read_statuses():
        return {name: build_workspace_status(sqlite_workspace.for_user(name)) for name in roles}

    before = read_statuses()
    apply_change(sqlite_workspace)
    changed_names = [name for name, status in read_statuses().items() if status != before[name]]
    assert changed_names == expected.split()
