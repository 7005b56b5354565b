"""Erase an id from a dataset's event log: its own entries, and mentions in other entries."""

import re
from dataclasses import dataclass, field

import sqlalchemy as sa

from wedge_core.data.event_matching import ERASURE_PLACEHOLDER
from wedge_core.store.codecs import ENTRY_FIELDS, EntryKind
from wedge_core.store.erasure.mentions import MentionScrubber
from wedge_core.store.event_log import EntryValue, build_entry_key
from wedge_core.store.schema import changes, entries

_UNDO_PREFIX = r"(?:(?:Undid|Could not undo): )?"
# Such as "Saved group NAME". The second capture group is the name.
_SUMMARY_WITH_NAME = re.compile(rf"({_UNDO_PREFIX}\w+ (?:group|case|session) )(.*)", re.DOTALL)


@dataclass
class EventLogRows:
    """The rows of one dataset's event log, in memory, so that an erasure reads each only once."""

    dataset_id: int
    entry_rows: list[sa.Row] = field(default_factory=list)
    summaries: dict[int, str] = field(default_factory=dict)

    def read_new_rows(self, connection: sa.Connection) -> bool:
        """Read the revisions after the last one read, and return whether there were any."""
        last_revision = max(self.summaries, default=0)
        change_rows = connection.execute(
            sa.select(changes.c.revision, changes.c.summary).where(
                changes.c.dataset == self.dataset_id, changes.c.revision > last_revision
            )
        ).all()
        if not change_rows:
            return False
        self.summaries.update((row.revision, row.summary) for row in change_rows)
        self.entry_rows += connection.execute(
            entries.select().where(
                entries.c.dataset == self.dataset_id, entries.c.revision > last_revision
            )
        )
        return True

    def count_labels(self, account: str) -> int:
        """Count the verdicts, notes, claims and memberships of `account`, at any revision."""
        memberships = {
            (row.kind, row.key)
            for row in self.entry_rows
            for name, value in (row.value or {}).items()
            if ENTRY_FIELDS[row.kind][name] == "ids" and account in value
        }
        return len(memberships | self._find_own_keys(account))

    def plan_erasure(self, scrubber: MentionScrubber, is_account: bool) -> list[sa.Executable]:
        """Return the statements that erase `scrubber.account`.

        Args:
            is_account: Whether the id is an account's, whose entries and memberships are deleted.
                Otherwise only its mentions are replaced.
        """
        account = scrubber.account
        own_keys = self._find_own_keys(account) if is_account else set()
        statements: list[sa.Executable] = [
            entries.delete().filter_by(dataset=self.dataset_id, kind=kind, key=key)
            for kind, key in own_keys
        ]
        new_names: dict[str, str] = {}
        for row in self.entry_rows:
            if not row.value or (row.kind, row.key) in own_keys:
                continue
            value = _remove_member(row.value, row.kind, account) if is_account else row.value
            value = _scrub_text_fields(value, row.kind, scrubber)
            if value == row.value:
                continue
            if "name" in value:
                new_names[row.value["name"]] = value["name"]
            statement = entries.update().filter_by(
                dataset=self.dataset_id, revision=row.revision, kind=row.kind, key=row.key
            )
            statements.append(statement.values(value=None if value.get("members") == [] else value))
        return statements + self._plan_summary_updates(account, is_account, new_names)

    def _find_own_keys(self, account: str) -> set[tuple[EntryKind, str]]:
        """Return the kind and key of each entry that is about `account`."""
        subject = f"account:{account}"
        own_value_by_type = {"account": account, "subject": subject}
        key_prefixes = {False: build_entry_key(account), True: build_entry_key(subject)}
        return {
            (row.kind, row.key)
            for row in self.entry_rows
            # A removal has no value, so it is recognized by its key.
            if row.key.startswith(key_prefixes[row.kind == "claim"])
            or any(
                value == own_value_by_type[field_type]
                for name, value in (row.value or {}).items()
                if (field_type := ENTRY_FIELDS[row.kind][name]) in own_value_by_type
            )
        }

    def _plan_summary_updates(
        self, account: str, is_account: bool, new_names: dict[str, str]
    ) -> list[sa.Executable]:
        """`new_names` maps the old name of each renamed group, case or session to its new one."""
        verdict_summary = re.compile(
            rf"^({_UNDO_PREFIX}(?:Marked|Gave|Settled) ){re.escape(account)}"
            r"(?= as \w+$| a verdict )"
        )
        statements: list[sa.Executable] = []
        for revision, old_summary in self.summaries.items():
            summary = old_summary
            if match := _SUMMARY_WITH_NAME.fullmatch(summary):
                summary = match[1] + new_names.get(match[2], match[2])
            if is_account:
                summary = verdict_summary.sub(rf"\1{ERASURE_PLACEHOLDER}", summary)
            if summary != old_summary:
                statement = changes.update().filter_by(dataset=self.dataset_id, revision=revision)
                statements.append(statement.values(summary=summary))
        return statements


def _remove_member(value: EntryValue, kind: EntryKind, account: str) -> EntryValue:
    """Return `value` without `account` in its id lists, or in a name that a page generated."""
    result = value | {
        name: [member for member in members if member != account]
        for name, members in value.items()
        if ENTRY_FIELDS[kind][name] == "ids"
    }
    if account in value.get("members", ()):
        generated_name = rf"(?<=[Aa]round |. with ){re.escape(account)}(?=( \(\d+\))?$)"
        result["name"] = re.sub(generated_name, ERASURE_PLACEHOLDER, value["name"])
        if kind == "group":
            result["missing_count"] = value.get("missing_count", 0) + 1
    return result


def _scrub_text_fields(value: EntryValue, kind: EntryKind, scrubber: MentionScrubber) -> EntryValue:
    return value | {
        name: scrubber.scrub_text(text, "notes")
        for name, text in value.items()
        if ENTRY_FIELDS[kind][name] == "text"
    }
