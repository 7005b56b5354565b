"""The event log's state at one revision, decoded into groups, verdicts, cases and notes."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Literal, get_args

import pandas as pd

from wedge_core.analysis.label_restriction import (
    find_absent_ids,
    get_known_good_ids,
    restrict_group,
)
from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group, Verdict
from wedge_core.models.label_set import LabelSet
from wedge_core.store.codecs import EntryKind, decode_group
from wedge_core.store.event_log import Entry, EventLogState, build_entry_key
from wedge_core.workspace.consensus import VerdictConsensus

CaseStatus = Literal["open", "investigating", "confirmed", "dismissed"]
CASE_STATUSES: tuple[CaseStatus, ...] = get_args(CaseStatus)
_LATEST_VERDICT_COUNT = 20


@dataclass(frozen=True)
class Case:
    """Accounts that are investigated together. A case is not a training label."""

    name: str
    members: Sequence[str]
    status: CaseStatus = "open"


@dataclass(frozen=True, eq=False)
class AnnotationState:
    """Annotations name accounts by id, so they carry over to later versions of the data.

    `groups`, `cases` and `verdicts` cover only the accounts in `dataset`. The others remain in
    `state`, and reappear with their accounts.

    Attributes:
        hidden_verdict_authors: The author of each blind verdict that `redact_for` has removed.
    """

    dataset: Dataset
    dataset_filter: DatasetFilter
    state: EventLogState
    hidden_verdict_authors: Mapping[str, str] = field(default_factory=dict)
    _redacted_by_user: dict[str, "AnnotationState"] = field(default_factory=dict, repr=False)
    _change_tokens: dict[EntryKind, str] = field(default_factory=dict, repr=False)

    @property
    def revision(self) -> int:
        return self.state.revision

    @cached_property
    def groups(self) -> dict[str, Group]:
        groups = {key: decode_group(entry.value) for key, entry in self.state["group"].items()}
        absent_ids = self.find_absent_ids({m for group in groups.values() for m in group.members})
        if not absent_ids:
            return groups
        verdicts = {account: c.verdict for account, c in self.consensus.items() if not c.is_blind}
        known_good_ids = get_known_good_ids(verdicts, self.dataset_filter)
        return {
            key: restricted
            for key, group in groups.items()
            if (restricted := restrict_group(group, absent_ids, known_good_ids))
        }

    @cached_property
    def cases(self) -> dict[str, Case]:
        values = {key: entry.value for key, entry in self.state["case"].items()}
        absent_ids = self.find_absent_ids(
            {m for value in values.values() for m in value["members"]}
        )
        return {
            key: Case(value["name"], members, value["status"])
            for key, value in values.items()
            if (members := [member for member in value["members"] if member not in absent_ids])
        }

    @cached_property
    def consensus(self) -> dict[str, VerdictConsensus]:
        """For every account with a verdict, present or absent, in the order of first verdicts."""
        opinions: dict[str, list[Entry]] = {}
        for entry in self.state["verdict"].values():
            opinions.setdefault(entry.value["account"], []).append(entry)
        settlements = {entry.value["account"]: entry for entry in self.state["settlement"].values()}
        return {
            account: VerdictConsensus(opinions.get(account, []), settlements.get(account))
            for account in opinions | settlements
        }

    @cached_property
    def training_verdicts(self) -> dict[str, Verdict]:
        """The verdicts on present accounts, without the blind ones."""
        absent_ids = self.find_absent_ids(self.consensus)
        return {
            account: consensus.verdict
            for account, consensus in self.consensus.items()
            if not consensus.is_blind and account not in absent_ids
        }

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """`training_verdicts` and, in a redacted state, the user's own blind verdicts."""
        return self.training_verdicts

    @cached_property
    def latest_verdicts(self) -> dict[str, Verdict]:
        """The part of `verdicts` that the newest verdict and settlement entries concern."""
        entries = chain(self.state["verdict"].values(), self.state["settlement"].values())
        newest = heapq.nlargest(_LATEST_VERDICT_COUNT, entries, key=attrgetter("revision"))
        ids = (entry.value["account"] for entry in newest)
        return {account: self.verdicts[account] for account in ids if account in self.verdicts}

    @cached_property
    def labels(self) -> LabelSet:
        groups = list(self.groups.values())
        labels = LabelSet.from_annotations(self.dataset, groups, self.training_verdicts)
        return replace(labels, known_before=frozenset(self.state["column"]))

    @cached_property
    def decisions(self) -> list[tuple[bool, int]]:
        """Whether it was fraud, and the account's rank then, for each definite verdict in order.

        Imported verdicts have no rank and are left out: they do not measure the queue.
        """
        return [
            (consensus.verdict == "fraud", rank)
            for consensus in self.consensus.values()
            if not consensus.is_blind
            and consensus.verdict != "unsure"
            and (rank := consensus.deciding_entry.value["rank"])
        ]

    @cached_property
    def blind_verdict_authors(self) -> dict[str, str]:
        """The author of each present account's verdict that awaits a second opinion."""
        authors = {account: entry.author for account, entry in self._blind_entries.items()}
        absent_ids = self.find_absent_ids(authors)
        return {account: name for account, name in authors.items() if account not in absent_ids}

    @cached_property
    def claims(self) -> dict[str, str]:
        """The assignee of each claimed subject: `account:ID`, `case:KEY` or `suggestion:KEY`."""
        return {entry.value["about"]: entry.value["to"] for entry in self.state["claim"].values()}

    @property
    def current_session(self) -> tuple[str, Entry] | None:
        """The key and entry of the open labeling session."""
        sessions = self.state["session"].items()
        return next(((key, e) for key, e in sessions if e.value["closed"] is None), None)

    def redact_for(self, user_name: str) -> "AnnotationState":
        """Return this state without other users' blind verdicts and notes on those accounts."""
        if not self._blind_entries:
            return self
        if user_name not in self._redacted_by_user:
            self._redacted_by_user[user_name] = self._build_redacted_state(user_name)
        return self._redacted_by_user[user_name]

    def is_hidden(self, account: str) -> bool:
        """Return whether `redact_for` removed a blind verdict on `account`."""
        return account in self.hidden_verdict_authors

    def is_session_lead(self, user_name: str) -> bool:
        session = self.current_session
        return session is not None and session[1].value["lead"] == user_name

    def get_own_verdict(self, account: str, author: str) -> Entry | None:
        return self.state["verdict"].get(build_entry_key(account, author))

    def get_notes(self, subject: str) -> list[Entry]:
        """Return the notes on `subject`: `account:ID`, `group:KEY` or `case:KEY`."""
        return [entry for entry in self.state["note"].values() if entry.value["about"] == subject]

    def get_disagreements(self) -> pd.DataFrame:
        """Return each disputed account with the users on either side."""

        def join_authors(consensus: VerdictConsensus, verdict: Verdict) -> str:
            entries = consensus.effective_entries
            return ", ".join(e.author for e in entries if e.value["verdict"] == verdict)

        rows = [
            (account, join_authors(consensus, "fraud"), join_authors(consensus, "cleared"))
            for account, consensus in self.consensus.items()
            if consensus.is_disputed
        ]
        return pd.DataFrame(rows, columns=["id", "fraud, says", "cleared, says"])

    def get_change_token(self, kind: EntryKind) -> str:
        """Return a string that differs between two states whose entries of `kind` differ.

        A write raises the highest revision, and a deletion alone lowers the count.
        """
        if kind not in self._change_tokens:
            revisions = [entry.revision for entry in self.state[kind].values()]
            self._change_tokens[kind] = f"{len(revisions)}.{max(revisions, default=0)}"
        return self._change_tokens[kind]

    def find_case(self, members: Iterable[str]) -> str | None:
        """Return the key of a case with exactly these `members`."""
        member_set = set(members)
        return next((k for k, case in self.cases.items() if set(case.members) == member_set), None)

    def find_absent_ids(self, ids: Iterable[str]) -> set[str]:
        return find_absent_ids(self.dataset, ids)

    @cached_property
    def _blind_entries(self) -> dict[str, Entry]:
        return {account: c.opinions[0] for account, c in self.consensus.items() if c.is_blind}

    def _build_redacted_state(self, user_name: str) -> "AnnotationState":
        hidden_authors: dict[str, str] = {}
        own_verdicts: dict[str, Verdict] = {}
        verdict_entries = self.state["verdict"].copy()
        consensus = self.consensus.copy()
        for account, entry in self._blind_entries.items():
            if entry.author != user_name:
                hidden_authors[account] = entry.author
                del verdict_entries[build_entry_key(account, entry.author)]
                del consensus[account]
            elif account in self.blind_verdict_authors:
                own_verdicts[account] = entry.value["verdict"]
        hidden_subjects = {f"account:{account}" for account in hidden_authors}
        notes = {
            key: entry
            for key, entry in self.state["note"].items()
            if entry.author == user_name or entry.value["about"] not in hidden_subjects
        }
        state = EventLogState(
            self.revision, {**self.state.entries_by_kind, "verdict": verdict_entries, "note": notes}
        )
        redacted = AnnotationState(self.dataset, self.dataset_filter, state, hidden_authors)
        # Seeds its cached properties: decoding all verdicts again for each user would be slow.
        vars(redacted).update(
            consensus=consensus,
            verdicts=self.training_verdicts | own_verdicts,
            training_verdicts=self.training_verdicts,
            blind_verdict_authors=self.blind_verdict_authors,
            groups=self.groups,
            labels=self.labels,
            decisions=self.decisions,
        )
        return redacted
