"""Commands that record groups, verdicts, notes, cases, dismissals, columns and truth."""

import uuid
from collections.abc import Mapping, Sequence

import pandas as pd

from wedge_core.analysis.leakage.columns import resolve_columns
from wedge_core.data import limits
from wedge_core.data.filters import get_optional_columns
from wedge_core.data.labels import VERDICTS, Group, Verdict
from wedge_core.data.tables import check_length
from wedge_core.errors import ConflictError, WedgeError, format_examples, validate_choices
from wedge_core.evaluation.metrics import check_truth_ids
from wedge_core.formatting import format_count, format_list
from wedge_core.store.catalog import make_unique_name
from wedge_core.store.codecs import EntryKind, encode_group
from wedge_core.store.erasure.blocklist import Blocklist
from wedge_core.store.event_log import Change, Edits, Entry, EntryValue
from wedge_core.workspace.annotations import CASE_STATUSES, AnnotationState, Case
from wedge_core.workspace.permissions import require_role
from wedge_core.workspace.services.base import EventLogService
from wedge_core.workspace.verdict_changes import (
    build_import_change,
    build_verdict_change,
    find_conflicting_imports,
)


class LabelService(EventLogService):
    """`base_revision` is the revision that an edit started from; a later edit is a conflict."""

    @require_role("analyst")
    def add_groups(self, groups: Sequence[Group], suggestion_key: str | None = None) -> list[str]:
        """Store `groups` and return their keys. `suggestion_key` is marked as accepted."""
        prefix = uuid.uuid4().hex[:12]

        def build_change(annotations: AnnotationState) -> Change:
            used_names = {entry.value["name"] for entry in annotations.state["group"].values()}
            values = [self._encode_valid_group(group, used_names) for group in groups]
            edits: dict[tuple[EntryKind, str], EntryValue] = {
                ("group", f"{prefix}{index:06}"): value for index, value in enumerate(values)
            }
            if suggestion_key:
                edits["suggestion", suggestion_key] = {"status": "accepted"}
            if len(values) == 1:
                return Change(edits, f"Saved group {values[0]['name']}")
            return Change(edits, f"Saved {format_count(len(values), 'group')}")

        return [key for kind, key in self._commit_change(build_change).edits if kind == "group"]

    @require_role("analyst")
    def edit_group(self, key: str, group: Group, base_revision: int) -> None:
        """Replace the group `key`. It keeps its members that are absent from this version."""

        def build_change(annotations: AnnotationState) -> Change:
            previous = _get_unchanged_entry(annotations, "group", key, base_revision).value
            entries = annotations.state["group"].items()
            used_names = {entry.value["name"] for other_key, entry in entries if other_key != key}
            value = self._encode_valid_group(group, used_names)
            value["members"] += sorted(annotations.find_absent_ids(previous["members"]))
            value["missing_count"] = previous.get("missing_count", 0)
            return Change({("group", key): value}, f"Edited group {value['name']}")

        self._commit_change(build_change)

    @require_role("analyst")
    def delete_group(self, key: str, base_revision: int) -> None:
        self._delete_entry("group", key, base_revision)

    @require_role("analyst")
    def give_verdicts(
        self,
        verdicts: Mapping[str, Verdict],
        ranks: Mapping[str, int] | None = None,
        blind: bool = False,
    ) -> int | None:
        """Return the change's revision, or None if this user had already given these verdicts.

        Another user's verdict is never replaced: if the two differ, the account is disputed.

        Args:
            ranks: The accounts' ranks at the time of the verdict.
            blind: Whether to hide the verdicts until a second user gives one.
        """
        _validate_verdicts(verdicts)
        ids = self._resolve_ids(list(verdicts), "A verdict")
        verdicts_by_id = dict(zip(ids, verdicts.values(), strict=True))
        return self._commit_change(
            lambda annotations: build_verdict_change(
                annotations, self.user.name, verdicts_by_id, ranks or {}, blind
            )
        ).revision

    @require_role("analyst")
    def import_verdicts(
        self, verdicts: Mapping[str, Verdict], dates: Mapping[str, float] | None = None
    ) -> str:
        """Store known outcomes with their confirmation `dates`, and return a summary message."""
        _validate_verdicts(verdicts)
        dataset = self._context.dataset
        erased_ids = self._load_blocklist().find_erased(
            verdicts, id_spellings=dataset.schema.id_spellings
        )
        given_ids = [account for account in verdicts if account not in erased_ids]
        indices = dataset.find_account_indices(given_ids)
        if (indices < 0).all():
            dataset.require_account_indices(given_ids, "The verdict table")
        check_length(
            pd.Series(given_ids, dtype="str"), limits.MAX_ID_LENGTH, "The verdict table's id"
        )
        stored_ids = dataset.accounts[indices].tolist()
        imported = {
            (given_id if index < 0 else stored_id): (
                verdicts[given_id],
                (dates or {}).get(given_id),
            )
            for given_id, index, stored_id in zip(given_ids, indices, stored_ids, strict=True)
        }
        self._commit_change(lambda state: build_import_change(state, self.user.name, imported))
        conflicts = find_conflicting_imports(
            self._context.get_annotations(), self.user.name, imported
        )
        sentences = [f"Imported {format_count(len(imported) - len(conflicts), 'verdict')}."]
        if absent_count := int((indices < 0).sum()):
            subject = format_count(
                absent_count, "of them waits for its account", "of them wait for their accounts"
            )
            sentences.append(f"{subject} to appear in the data.")
        if conflicts:
            sentences.append(
                f"Your own, different verdict stays on {format_examples(conflicts, 20)}."
            )
        if erased_ids:
            sentences.append(f"Skipped {format_count(len(erased_ids), 'erased account')}.")
        return " ".join(sentences)

    @require_role("analyst")
    def add_note(self, subject: str, text: str) -> None:
        """Attach `text` to `subject`: `account:ID`, `group:KEY` or `case:KEY`."""
        if not text.strip() or len(text) > limits.MAX_CELL_LENGTH:
            raise WedgeError(
                f"A note needs some text, of up to {limits.MAX_CELL_LENGTH:,} characters."
            )
        edits: Edits = {("note", uuid.uuid4().hex): {"about": subject, "text": text}}
        self._commit_change(lambda _: Change(edits, "Added a note"))

    @require_role("analyst")
    def save_case(self, case: Case, key: str | None = None, base_revision: int = 0) -> str:
        """Replace the case `key`, or without one create a case. Return its key."""
        valid_case = self._validate_case(case)
        case_key = key or uuid.uuid4().hex[:16]

        def build_change(annotations: AnnotationState) -> Change:
            change = _build_case_change(annotations, case_key, valid_case)
            if key and change.edits:
                _get_unchanged_entry(annotations, "case", key, base_revision)
            return change

        commit = self._commit_change(build_change)
        return next((stored_key for _, stored_key in commit.edits), case_key)

    @require_role("analyst")
    def open_case(self, name: str, members: Sequence[str]) -> str:
        """Return the key of the case with exactly `members`, creating it if there is none."""
        case = self._validate_case(Case(name, members))
        new_key = uuid.uuid4().hex[:16]

        def build_change(annotations: AnnotationState) -> Change:
            if annotations.find_case(case.members):
                return Change({}, "")
            return _build_case_change(annotations, new_key, case)

        self._commit_change(build_change)
        return self._context.get_annotations().find_case(case.members) or new_key

    @require_role("analyst")
    def delete_case(self, key: str, base_revision: int) -> None:
        self._delete_entry("case", key, base_revision)

    @require_role("analyst")
    def dismiss_suggestion(self, key: str) -> None:
        edits: Edits = {("suggestion", key): {"status": "dismissed"}}
        self._commit_change(lambda _: Change(edits, "Dismissed a suggestion"))

    @require_role("analyst")
    def set_known_before(
        self, columns: Sequence[str] | str, is_known: bool = True, *, retrain: bool = True
    ) -> None:
        """Confirm that `columns` were known before the outcome, or withdraw that confirmation.

        Training uses a confirmed column even if it gives the labels away.

        Args:
            retrain: False if the caller is about to train, so that no automatic run starts.
        """

        def build_change(annotations: AnnotationState) -> Change:
            confirmed = annotations.state["column"]
            known_columns = [*get_optional_columns(self._context.dataset), *confirmed]
            resolved = resolve_columns(columns, dict.fromkeys(known_columns), "column in use named")
            names = sorted(name for name in resolved if (name in confirmed) != is_known)
            value = {"known_before": True} if is_known else None
            action = "Confirmed" if is_known else "Withdrew the confirmation of"
            summary = f"{action} {format_list(names)} as known before the outcome"
            return Change({("column", name): value for name in names}, summary)

        self._commit_change(build_change, retrain)

    @require_role("analyst")
    def undo_change(self, revision: int | None = None) -> Edits:
        """Undo this user's change at `revision`, by default the latest; return what it restored."""
        commit = self._context.event_log.undo(self.user.name, revision, self._idempotency_key)
        self._retrain_after_commit(commit)
        return commit.edits

    @require_role("analyst")
    def set_truth(self, truth: pd.Series) -> None:
        """Store whether each id is bad, outside the dataset, where no model reads it."""
        context = self._context
        check_truth_ids(truth, context.dataset.accounts)
        if truth.name in context.dataset.profiles:
            raise WedgeError(
                f"Column {truth.name!r} is one of this dataset's attributes, so the model has "
                "seen it. Leave it out first, under Data."
            )
        erased_ids = self._load_blocklist().find_erased(
            truth.index.tolist(), id_spellings=context.dataset.schema.id_spellings
        )
        truth = truth.drop(list(erased_ids))
        path = context.file_store.write_truth(truth)
        context.catalog.set_truth_path(context.dataset_id, path, len(truth), self.user.name)

    def _load_blocklist(self) -> Blocklist:
        return Blocklist.from_database(self._context.database, self._context.dataset_id)

    def _resolve_ids(self, ids: Sequence[str], source_name: str) -> list[str]:
        """Return `ids` as the dataset spells them, or raise naming `source_name`."""
        dataset = self._context.dataset
        return dataset.accounts[dataset.require_account_indices(ids, source_name)].tolist()

    def _encode_valid_group(self, group: Group, used_names: set[str]) -> EntryValue:
        """Encode `group` under a name that is not in `used_names`, and add the name to them.

        Names are unique because exports identify groups by name.
        """
        members = self._resolve_ids(group.members, f"Group {group.name!r}")
        name = make_unique_name(group.name.strip() or f"Group {len(used_names) + 1}", used_names)
        used_names.add(name)
        return encode_group(Group(name, tuple(members), group.label, group.note))

    def _validate_case(self, case: Case) -> Case:
        """Return `case` with distinct members, spelled as in the dataset."""
        if case.status not in CASE_STATUSES or not case.name.strip() or not len(case.members):
            raise WedgeError(
                "A case needs a name, a member, and a status out of "
                f"{format_examples(CASE_STATUSES)}."
            )
        members = self._resolve_ids(case.members, f"Case {case.name!r}")
        return Case(case.name, list(dict.fromkeys(members)), case.status)

    def _delete_entry(self, kind: EntryKind, key: str, base_revision: int) -> None:
        def build_change(annotations: AnnotationState) -> Change:
            name = _get_unchanged_entry(annotations, kind, key, base_revision).value["name"]
            return Change({(kind, key): None}, f"Deleted {kind} {name}")

        self._commit_change(build_change)


def _build_case_change(annotations: AnnotationState, key: str, case: Case) -> Change:
    """Store `case` under `key`, keeping its stored members that are absent from this version."""
    previous = annotations.state["case"].get(key)
    absent_ids = annotations.find_absent_ids(previous.value["members"]) if previous else ()
    members = [*case.members, *sorted(absent_ids)]
    value = {"name": case.name, "members": members, "status": case.status}
    if previous and previous.value == value:
        return Change({}, "")
    return Change({("case", key): value}, f"Saved case {case.name}")


def _validate_verdicts(verdicts: Mapping[str, Verdict]) -> None:
    if not verdicts:
        raise WedgeError("verdicts is empty, so there is no verdict to record.")
    validate_choices("verdict", verdicts.values(), VERDICTS)


def _get_unchanged_entry(
    annotations: AnnotationState, kind: EntryKind, key: str, base_revision: int
) -> Entry:
    """Return the entry, or raise `ConflictError` if it changed after `base_revision`."""
    entry = annotations.state[kind].get(key)
    if entry is None:
        raise ConflictError(f"This {kind} was deleted meanwhile, so your change was not saved.")
    if entry.revision > base_revision:
        raise ConflictError(
            f"{entry.author} changed this {kind} meanwhile, so your change was not saved. Look at "
            "theirs; saving again replaces it."
        )
    return entry
