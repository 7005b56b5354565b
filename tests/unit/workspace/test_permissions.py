"""Every public method rejects every lower role. A new method fails here until it is listed."""

import inspect
import io

import pytest

from tests.support.projects import add_project
from wedge_core import Query
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.loading import DataSource
from wedge_core.errors import PermissionDeniedError, WedgeError

ROLES = [None, "viewer", "analyst", "admin"]
# By attribute path and minimum role. Under None are the methods that expose and change no data,
# and `desk` and `retry_job`, which check the role in their bodies and have their own tests.
MINIMUM_ROLES = {
    "workspace": {
        None: "subscribe close",
        "viewer": "open",
        "analyst": "delivery add add_events add_side_tables remove_side_table",
        "admin": "for_user",
    },
    "workspace.datasets": {
        "viewer": "list_records get_record",
        "analyst": "import_dataset import_outcomes rename_dataset has_damaged_data",
        "admin": "delete_dataset",
    },
    "workspace.versions": {
        "viewer": "list_versions get_replaced_events parse_filter list_optional_columns "
        "open_unfiltered_dataset",
        "analyst": "plan_refresh commit_refresh restore_version set_filter",
    },
    "workspace.erasure": {"admin": "preview_erasure erase_account lift_erasure"},
    "workspace.admin": {
        "admin": "list_roles set_role get_audit_trail export_content create_backup"
    },
    "project": {
        None: "desk with_idempotency_key get_job_statuses",
        "viewer": "drift",
        "analyst": "train apply set_auto_retrain backtest export_content",
    },
    "project.labelling": {
        "analyst": "add_groups edit_group delete_group give_verdicts import_verdicts add_note "
        "save_case open_case delete_case dismiss_suggestion undo_change set_truth "
        "set_known_before",
    },
    "project.team": {"analyst": "open_session close_session claim_work assign_work settle_verdict"},
    "project.runs": {
        "viewer": "get_run require_model",
        "analyst": "start_training start_quality_check set_approval restore_run reproduce_run",
    },
    "project.embeddings": {"analyst": "start_embeddings select_embedding"},
    "project.jobs": {
        None: "retry_job",
        "viewer": "start_preparation wait_for_jobs",
        "analyst": "cancel_jobs dismiss_job",
    },
}


def open_with_role(owner, role):
    """Return handles that were opened as an admin, whose role was then changed to `role`."""
    add_project(owner)
    owner.admin.set_role("Ana@Example.org", "admin")
    workspace = owner.for_user("ana@example.org")
    handles = {"workspace": workspace, "project": workspace.open("small")}
    owner.admin.set_role("ana@example.org", role)
    return handles


@pytest.mark.parametrize("role", ROLES)
def test_every_method_rejects_lower_roles(workspace, role):
    handles = open_with_role(workspace, role)
    for path, names_by_role in MINIMUM_ROLES.items():
        root, _, attribute = path.partition(".")
        target = getattr(handles[root], attribute) if attribute else handles[root]
        minimum_roles = {n: r for r, names in names_by_role.items() for n in names.split()}
        methods = inspect.getmembers(type(target), inspect.isfunction)
        assert {name for name, _ in methods if not name.startswith("_")} == set(minimum_roles)
        for name, minimum_role in minimum_roles.items():
            is_allowed = ROLES.index(role) >= ROLES.index(minimum_role)
            # The role check comes first, so a call that passes it fails on its argument.
            with pytest.raises(TypeError if is_allowed else PermissionDeniedError):
                getattr(target, name)(no_such_argument=1)


def test_snapshot_needs_a_role(sqlite_workspace):
    with pytest.raises(PermissionDeniedError, match="has no role"):
        open_with_role(sqlite_workspace, None)["project"].desk()


@pytest.mark.parametrize(("role", "key"), [(None, "preparation"), ("viewer", "quality:1")])
def test_retry_needs_the_role_of_its_job(sqlite_workspace, role, key):
    with pytest.raises(PermissionDeniedError):
        open_with_role(sqlite_workspace, role)["project"].jobs.retry_job(key)


@pytest.mark.parametrize(
    "source", ["events.csv", ["events.csv"], Query("sqlite:///a.db", "select 1")]
)
def test_only_an_admin_reads_server_files_and_databases(sqlite_workspace, source):
    sqlite_workspace.admin.set_role("ana", "analyst")
    ana = sqlite_workspace.for_user("ana")
    upload = io.BytesIO(b"from,to\na,b\n")
    ana.datasets.import_dataset("mine", ana.delivery([upload]), ColumnSchema())
    for command in (
        lambda: ana.delivery(source),
        lambda: ana.delivery([upload], source),
        lambda: ana.add_events("mine", [DataSource(source)]),
        lambda: ana.datasets.import_dataset("other", DataSource(source), ColumnSchema()),
    ):
        with pytest.raises(PermissionDeniedError, match="takes the role admin"):
            command()


def test_admin_cannot_change_their_own_role(sqlite_workspace):
    sqlite_workspace.admin.set_role("ana", "admin")
    with pytest.raises(WedgeError, match="your own role"):
        sqlite_workspace.for_user("ana").admin.set_role("ana", "viewer")
