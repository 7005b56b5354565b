"""Commands for labeling sessions, claims on work, and the settlement of disputes."""

import uuid
from collections.abc import Sequence

from wedge_core.data.labels import VERDICTS, Verdict
from wedge_core.errors import (
    ConflictError,
    PermissionDeniedError,
    WedgeError,
    format_examples,
    validate_choices,
)
from wedge_core.formatting import format_count
from wedge_core.store.event_log import Change, Edits, build_entry_key
from wedge_core.workspace.annotations import AnnotationState
from wedge_core.workspace.permissions import list_analyst_names, require_role
from wedge_core.workspace.runs.results import get_current_result
from wedge_core.workspace.services.base import EventLogService
from wedge_core.workspace.session_summary import get_top_ids


class TeamService(EventLogService):
    """The lead is the user who opened the current session. An admin has a lead's permissions.

    A subject is `account:ID`, `case:KEY` or `suggestion:KEY`.
    """

    @require_role("analyst")
    def open_session(self, name: str, second_opinion_share: float = 0.0) -> str:
        """Open a session and return its key. `second_opinion_share` of its verdicts are blind."""
        name = name.strip()
        if not name or not 0 <= second_opinion_share <= 1:
            raise WedgeError("A session needs a name, and a share of second opinions from 0 to 1.")
        top_ids = get_top_ids(get_current_result(self._context))

        def build_change(annotations: AnnotationState) -> Change:
            if session := annotations.current_session:
                raise ConflictError(
                    f"The session “{session[1].value['name']}” is still open. Join or close it."
                )
            value = {
                "name": name,
                "lead": self.user.name,
                "second_opinions": second_opinion_share,
                "opened": annotations.revision,
                "closed": None,
                "top_before": top_ids,
            }
            edits: Edits = {("session", uuid.uuid4().hex[:12]): value}
            return Change(edits, f"Opened session {name}", is_undoable=False)

        ((_, key),) = self._commit_change(build_change).edits
        return key

    @require_role("analyst")
    def close_session(self, key: str) -> None:
        """Close the open session `key`, and release all claims."""
        top_ids = get_top_ids(get_current_result(self._context))

        def build_change(annotations: AnnotationState) -> Change:
            session = annotations.current_session
            if session is None or session[0] != key:
                raise ConflictError("That session is not open; it may just have been closed.")
            self._require_lead(annotations)
            value = session[1].value | {"closed": annotations.revision, "top_after": top_ids}
            edits: Edits = {
                ("session", key): value,
                **{("claim", claim_key): None for claim_key in annotations.state["claim"]},
            }
            return Change(edits, f"Closed session {value['name']}", is_undoable=False)

        self._commit_change(build_change)

    @require_role("analyst")
    def claim_work(self, subjects: Sequence[str]) -> list[str]:
        """Claim those of `subjects` that are unclaimed, and return them."""

        def build_change(annotations: AnnotationState) -> Change:
            claims = annotations.claims
            unclaimed = [subject for subject in subjects if subject not in claims]
            if not unclaimed and (others := {claims[s] for s in subjects} - {self.user.name}):
                raise ConflictError(f"{min(others)} is already working on that.")
            summary = f"Claimed {format_count(len(unclaimed), 'piece')} of work"
            return _build_claim_change(unclaimed, self.user.name, summary)

        edits = self._commit_change(build_change).edits
        return [value["about"] for value in edits.values() if value]

    @require_role("analyst")
    def assign_work(self, subjects: Sequence[str], assignee: str | None) -> None:
        """Assign `subjects` as the lead. None releases them, which their assignee may do too."""
        analyst_names = list_analyst_names(self._context.database, self.user.name)
        if assignee and assignee not in analyst_names:
            raise WedgeError(
                f"{assignee} is no analyst here. Choose from {format_examples(analyst_names)}."
            )

        def build_change(annotations: AnnotationState) -> Change:
            claims = annotations.claims
            if assignee or {claims.get(subject) for subject in subjects} - {None, self.user.name}:
                self._require_lead(annotations)
            changed = [subject for subject in subjects if claims.get(subject) != assignee]
            work = f"{format_count(len(changed), 'piece')} of work"
            summary = f"Assigned {work} to {assignee}" if assignee else f"Released {work}"
            return _build_claim_change(changed, assignee, summary)

        self._commit_change(build_change)

    @require_role("analyst")
    def settle_verdict(self, account: str, verdict: Verdict) -> None:
        """As the lead, decide a disputed account or one that awaits a second opinion."""
        validate_choices("verdict", [verdict], VERDICTS)

        def build_change(annotations: AnnotationState) -> Change:
            self._require_lead(annotations)
            consensus = annotations.consensus.get(account)
            if not consensus or not (consensus.is_disputed or consensus.is_blind):
                raise ConflictError(
                    f"There is no disagreement about {account}; it may just have been settled."
                )
            value = {
                "account": account,
                "verdict": verdict,
                "settles": True,
                "rank": consensus.deciding_entry.value["rank"],
            }
            edits: Edits = {("settlement", build_entry_key(account)): value}
            return Change(edits, f"Settled {account} as {verdict}")

        self._commit_change(build_change)

    def _require_lead(self, annotations: AnnotationState) -> None:
        if not annotations.is_session_lead(self.user.name) and not self.user.has_role("admin"):
            raise PermissionDeniedError("That is for the session's lead, or an admin.")


def _build_claim_change(subjects: list[str], assignee: str | None, summary: str) -> Change:
    edits: Edits = {
        ("claim", build_entry_key(subject)): {"about": subject, "to": assignee}
        if assignee
        else None
        for subject in subjects
    }
    return Change(edits, summary, is_undoable=False)
