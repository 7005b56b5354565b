"""The evidence on one account, which pages and reports show alike."""

from dataclasses import dataclass

import numpy as np

from wedge_core.data.labels import Verdict
from wedge_core.evidence.profile import ActivityProfile, summarize_attributes
from wedge_core.evidence.reasons import Reason
from wedge_core.evidence.shared_values import SharedValue
from wedge_core.evidence.side_rows import AccountSideRows, list_side_rows
from wedge_core.review.label_ties import describe_label_ties
from wedge_core.store.event_log import Entry
from wedge_core.workspace.snapshot import ReviewSnapshot


@dataclass(frozen=True, eq=False)
class AccountCard:
    """Everything that a user needs to give a verdict on one account.

    Attributes:
        facts: Formatted totals and attributes, by display name.
        ties: Sentences on its relation to labeled groups and confirmed fraud.
        pattern: The evidence of a detector that flagged it, or "".
        history: Its verdict entries, oldest first.
        remark: A sentence on a blind verdict, a disagreement or a claim, or "".
    """

    index: int
    id: str
    rank: int
    verdict: Verdict | None
    reasons: list[Reason]
    facts: dict[str, str]
    ties: list[str]
    profile: ActivityProfile
    shared_values: list[SharedValue]
    side_rows: list[AccountSideRows]
    pattern: str
    history: list[Entry]
    notes: list[Entry]
    remark: str


def build_cards(snapshot: ReviewSnapshot, account_indices: np.ndarray) -> list[AccountCard]:
    """Return one card for each of `account_indices`, in that order."""
    all_reasons = snapshot.ranked.get_reasons(account_indices)
    all_ties = describe_label_ties(snapshot, account_indices)
    return [
        _build_card(snapshot, index, reasons, ties)
        for index, reasons, ties in zip(
            account_indices.tolist(), all_reasons, all_ties, strict=True
        )
    ]


def _build_card(
    snapshot: ReviewSnapshot, index: int, reasons: list[Reason], ties: list[str]
) -> AccountCard:
    study = snapshot.study
    account_id = snapshot.dataset.accounts[index]
    profile = ActivityProfile(study.event_index, np.array([index]))
    # An unsupervised ranking already lists the pattern among its reasons.
    has_pattern = snapshot.ranked.is_supervised and study.has_detections
    return AccountCard(
        index=index,
        id=account_id,
        rank=int(snapshot.ranking.ranks[index]),
        verdict=snapshot.verdicts.get(account_id),
        reasons=reasons,
        facts=profile.summarize_events() | summarize_attributes(snapshot.dataset, index),
        ties=ties,
        profile=profile,
        shared_values=study.shared_values.list_shared_values(
            index, snapshot.ranking.color_intensity
        ),
        side_rows=list_side_rows(study.event_index, index),
        pattern=study.get_detections().get_pattern_evidence(index) if has_pattern else "",
        history=snapshot.get_verdict_history(account_id),
        notes=snapshot.annotations.get_notes(f"account:{account_id}"),
        remark=_describe_review_state(snapshot, account_id),
    )


def _describe_review_state(snapshot: ReviewSnapshot, account_id: str) -> str:
    annotations = snapshot.annotations
    if annotations.is_hidden(account_id):
        return "A colleague's verdict and notes are hidden until you give your own."
    consensus = annotations.consensus.get(account_id)
    if consensus is None:
        assignee = annotations.claims.get(f"account:{account_id}", snapshot.user_name)
        return "" if assignee == snapshot.user_name else f"{assignee} is working on this account."
    if consensus.is_blind:
        return "Your verdict waits, unseen, for a second opinion."
    if consensus.is_disputed:
        return "Verdicts disagree, so it counts as unsure until a lead settles it."
    return ""
