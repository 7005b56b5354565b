"""Summarize a labeling session: who labeled what, their agreement, and the change in the top."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from wedge_core.analysis.result import RankingResult
from wedge_core.formatting import format_count, format_local_time
from wedge_core.store.event_log import Entry, EntryValue
from wedge_core.workspace.annotations import AnnotationState

TOP_COUNT = 50


@dataclass(frozen=True, eq=False)
class SessionSummary:
    """The work of one session.

    Attributes:
        people: The count of each type of label, by user.
        labels: One row per label.
        top: The accounts that entered or left the top `TOP_COUNT`.
        comparison_count: Pairs of definite verdicts by two users on one account.
        agreement_count: The pairs among those that agree.
        kappa: Fleiss' kappa of the pairs; None if all their verdicts are equal.
    """

    people: pd.DataFrame
    labels: pd.DataFrame
    top: pd.DataFrame
    comparison_count: int
    agreement_count: int
    kappa: float | None

    def to_tables(self) -> dict[str, pd.DataFrame]:
        overall = pd.DataFrame({"summary": [str(self)]})
        return {"Summary": overall, "People": self.people, "Labels": self.labels, "Top": self.top}

    def __str__(self) -> str:
        agreement = "No account was decided by two people."
        if self.comparison_count:
            kappa = "" if self.kappa is None else f" (kappa {self.kappa:.2f})"
            agreement = (
                f"Two people agreed in {self.agreement_count:,} of "
                f"{format_count(self.comparison_count, 'comparison')}{kappa}."
            )
        entered_count = (self.top["change"] == "entered").sum()
        return f"{agreement} {entered_count:,} of the top {TOP_COUNT} are new."


def get_top_ids(result: RankingResult) -> list[str]:
    return result.study.dataset.accounts[result.ranking.order[:TOP_COUNT]].tolist()


def summarize_session(
    session: EntryValue,
    annotations: AnnotationState,
    final_top_ids: list[str],
    hidden_ids: Collection[str],
) -> SessionSummary:
    """Summarize `session` up to the revision of `annotations`, without verdicts on `hidden_ids`."""
    labels = _tabulate_labels(annotations, session["opened"], hidden_ids)
    people = pd.crosstab(labels["person"], labels["said"]).rename_axis(columns=None).reset_index()
    initial_top_ids = session["top_before"]
    top_changes = [
        (account, change, rank)
        for change, ids, other_ids in (
            ("entered", final_top_ids, initial_top_ids),
            ("left", initial_top_ids, final_top_ids),
        )
        for rank, account in enumerate(ids, 1)
        if account not in other_ids
    ]
    top = pd.DataFrame(top_changes, columns=["id", "change", "rank"])
    return SessionSummary(people, labels, top, *_compute_agreement(annotations, session["opened"]))


def _tabulate_labels(
    annotations: AnnotationState, after_revision: int, hidden_ids: Collection[str]
) -> pd.DataFrame:
    def describe_entry(entry: Entry) -> tuple[str, str]:
        value = entry.value
        if "members" in value:
            label = "suspicious" if value["label"] == "suspicious" else "looks-fine"
            return value["name"], f"{label} group"
        if value["account"] in hidden_ids:
            return value["account"], "waits for a second opinion"
        return value["account"], "settlement" if "settles" in value else value["verdict"]

    state = annotations.state
    entries = [*state["group"].values(), *state["verdict"].values(), *state["settlement"].values()]
    rows = [
        (entry.author, *describe_entry(entry), format_local_time(entry.time))
        for entry in sorted(entries, key=lambda entry: entry.revision)
        if entry.revision > after_revision
    ]
    return pd.DataFrame(rows, columns=["person", "about", "said", "time"], dtype="str")


def _compute_agreement(
    annotations: AnnotationState, after_revision: int
) -> tuple[int, int, float | None]:
    """Return the pair count, the agreeing pair count and Fleiss' kappa."""
    pairs = [
        (first.value["verdict"], second.value["verdict"])
        for consensus in annotations.consensus.values()
        for first, second in combinations(
            (entry for entry in consensus.opinions if entry.value["verdict"] != "unsure"), 2
        )
        if max(first.revision, second.revision) > after_revision
    ]
    agreement_count = sum(first == second for first, second in pairs)
    fraud_share = sum(pair.count("fraud") for pair in pairs) / max(2 * len(pairs), 1)
    chance = fraud_share**2 + (1 - fraud_share) ** 2
    kappa = (agreement_count / len(pairs) - chance) / (1 - chance) if chance < 1 else None
    return len(pairs), agreement_count, kappa
