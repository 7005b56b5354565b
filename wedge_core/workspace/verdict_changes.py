"""Build the event log changes that record verdicts, given by hand or imported."""

import zlib
from collections.abc import Mapping

from wedge_core.data.labels import Verdict
from wedge_core.errors import WedgeError
from wedge_core.formatting import format_count
from wedge_core.store.codecs import EntryKind
from wedge_core.store.event_log import Change, EntryValue, build_entry_key
from wedge_core.workspace.annotations import AnnotationState

type _VerdictEdits = dict[tuple[EntryKind, str], EntryValue]
# Each account's verdict and, if it is known, its confirmation date.
type ImportedVerdicts = Mapping[str, tuple[Verdict, float | None]]


def build_verdict_change(
    annotations: AnnotationState,
    author: str,
    verdicts: Mapping[str, Verdict],
    ranks: Mapping[str, int],
    is_blind_requested: bool,
) -> Change:
    """Record `verdicts`. A first verdict is blind on request, or if the session samples it."""
    session = annotations.current_session
    second_opinion_share = session[1].value["second_opinions"] if session else 0
    edits: _VerdictEdits = {}
    for account, verdict in verdicts.items():
        own_entry = annotations.get_own_verdict(account, author)
        # A hash of the id selects the same accounts for every user.
        is_sampled = not own_entry and zlib.crc32(account.encode()) < second_opinion_share * 2**32
        is_blind = bool(own_entry and own_entry.value["blind"])
        if is_blind_requested or is_sampled:
            consensus = annotations.consensus.get(account)
            is_first = not consensus or all(e.author == author for e in consensus.opinions)
            if is_blind_requested and not is_first:
                raise WedgeError(f"{account} already has someone else's verdict.")
            is_blind = is_blind or is_first
        value = {"verdict": verdict, "blind": is_blind, "rank": ranks.get(account)}
        edits |= _build_verdict_edit(annotations, author, account, value)
    subject = next(iter(verdicts)) if len(verdicts) == 1 else format_count(len(verdicts), "account")
    if any(value["blind"] for value in edits.values()):
        return Change(edits, f"Gave {subject} a verdict that waits for a second opinion")
    return Change(edits, f"Marked {subject} as {' or '.join(sorted(set(verdicts.values())))}")


def build_import_change(
    annotations: AnnotationState, author: str, imported: ImportedVerdicts
) -> Change:
    """Record `imported`, except for the accounts of `find_conflicting_imports`."""
    conflicting_ids = set(find_conflicting_imports(annotations, author, imported))
    edits: _VerdictEdits = {}
    for account, (verdict, date) in imported.items():
        if account not in conflicting_ids:
            value = {"verdict": verdict, "blind": False, "rank": None, "confirmed": date}
            edits |= _build_verdict_edit(annotations, author, account, value)
    return Change(edits, f"Imported {format_count(len(edits), 'verdict')}")


def find_conflicting_imports(
    annotations: AnnotationState, author: str, imported: ImportedVerdicts
) -> list[str]:
    """Return the accounts on which `author` gave a different, definite verdict by hand."""
    return [
        account
        for account, (verdict, _) in imported.items()
        if (entry := annotations.get_own_verdict(account, author))
        and "confirmed" not in entry.value
        and entry.value["verdict"] not in (verdict, "unsure")
    ]


def _build_verdict_edit(
    annotations: AnnotationState, author: str, account: str, value: EntryValue
) -> _VerdictEdits:
    """Return the edit, or none if the same verdict by `author` is already in effect."""
    if previous := annotations.get_own_verdict(account, author):
        settlement = annotations.state["settlement"].get(build_entry_key(account))
        is_overruled = (
            settlement is not None
            and settlement.revision > previous.revision
            and settlement.value["verdict"] != value["verdict"]
        )
        is_same_verdict = all(previous.value[key] == value[key] for key in ("verdict", "blind"))
        is_same_date = value.get("confirmed") in (None, previous.value.get("confirmed"))
        if is_same_verdict and is_same_date and not is_overruled:
            return {}
    return {("verdict", build_entry_key(account, author)): {"account": account} | value}
