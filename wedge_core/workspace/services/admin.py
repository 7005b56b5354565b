"""Commands for roles, the audit trail and backups."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from wedge_core.errors import WedgeError
from wedge_core.store import audit
from wedge_core.store.backup import create_backup
from wedge_core.store.user_repository import Role, normalize_user_name
from wedge_core.workspace.permissions import require_role
from wedge_core.workspace.workspace_context import WorkspaceService


class AdminService(WorkspaceService):
    @require_role("admin")
    def list_roles(self) -> dict[str, Role]:
        return self._context.users.list_roles()

    @require_role("admin")
    def set_role(self, name: str, role: Role | None) -> None:
        """Grant `role` to the user `name`, or with None revoke their access."""
        name = normalize_user_name(name)
        if self.user.repository and name == self.user.name:
            raise WedgeError("You cannot change your own role. Ask another admin.")
        self._context.users.set_role(name, role, self.user.name)

    @require_role("admin")
    def get_audit_trail(self, **filters: Any) -> pd.DataFrame:
        """Return the audit trail for display. `filters` are those of `audit.query_trail`."""
        table = audit.query_trail(self._context.database, **filters)
        names = {record.id: record.name for record in self._context.catalog.list_datasets()}
        dataset_names = [
            "" if pd.isna(dataset_id) else names.get(dataset_id, f"{dataset_id} (deleted)")
            for dataset_id in table["dataset"]
        ]
        times = pd.to_datetime(table["time"].round(), unit="s")
        return table.assign(time=times, dataset=dataset_names).rename(
            columns={"time": "time (UTC)"}
        )

    @require_role("admin")
    def export_content(self, description: str, build_content: Callable[[], bytes]) -> bytes:
        """Audit an export that belongs to no dataset before returning it."""
        content = build_content()
        audit.record_export(self._context.database, self.user.name, description)
        return content

    @require_role("admin")
    def create_backup(self, file: Path) -> None:
        """Write a backup, or raise `DamagedFileError` if data that cannot be rebuilt is damaged."""
        context = self._context
        for record in context.catalog.list_datasets():
            context.verify_data(record)
            context.repair_runs(record)
        create_backup(context.database, context.directory, Path(file), self.user.name)
