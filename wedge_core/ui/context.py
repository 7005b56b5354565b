"""What a page's render function receives."""

from dataclasses import dataclass
from functools import cached_property

from wedge_core.store.user_repository import Role
from wedge_core.ui.server.status import Status, build_project_status
from wedge_core.ui.tab_state import TabState
from wedge_core.workspace.permissions import is_role_sufficient
from wedge_core.workspace.project import Project
from wedge_core.workspace.snapshot import ProjectSnapshot
from wedge_core.workspace.workspace import Workspace


@dataclass(frozen=True)
class WorkspaceContext:
    """The user's handle on the workspace, and their role when the render began."""

    workspace: Workspace
    tab: TabState
    role: Role

    def has_role(self, minimum_role: Role) -> bool:
        """Decides which controls to offer. The services check the role again on each write."""
        return is_role_sufficient(self.role, minimum_role)


@dataclass(frozen=True)
class PageContext(WorkspaceContext):
    """A page reads only `snapshot`, and writes only through the services of `project`."""

    project: Project
    snapshot: ProjectSnapshot

    @cached_property
    def status(self) -> Status:
        """What the render reports to the browser, which compares it with the pushed status."""
        return build_project_status(self.snapshot)
