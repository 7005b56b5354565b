"""What the services of a project have in common."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from wedge_core.errors import WedgeError
from wedge_core.store.event_log import Change, Commit
from wedge_core.workspace.annotations import AnnotationState
from wedge_core.workspace.permissions import User
from wedge_core.workspace.project_context import ProjectContext
from wedge_core.workspace.runs.scheduling import schedule_auto_training

_LABEL_KINDS = frozenset({"group", "verdict", "settlement", "column"})


@dataclass(frozen=True)
class ProjectService:
    _context: ProjectContext
    user: User


@dataclass(frozen=True)
class EventLogService(ProjectService):
    """Each command is one event log change: durable when it returns, and undone as a whole."""

    _idempotency_key: str | None = None

    def _commit_change(
        self, build_change: Callable[[AnnotationState], Change], retrain: bool = True
    ) -> Commit:
        """Call `build_change` with the latest annotations, and commit with no write in between."""
        commit = self._context.event_log.write(
            lambda state: build_change(self._context.decode_state(state)),
            self.user.name,
            self._idempotency_key,
        )
        if retrain:
            self._retrain_after_commit(commit)
        return commit

    def _retrain_after_commit(self, commit: Commit) -> None:
        if any(kind in _LABEL_KINDS for kind, _ in commit.edits):
            # The commit is durable, so a database failure here must not report it as failed.
            with suppress(WedgeError):
                schedule_auto_training(self._context, self.user.name, "after a change of labels")
