"""Select and order the accounts of the review queue."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from wedge_core.evidence.rings import group_into_rings
from wedge_core.models.ranking import Ranking
from wedge_core.workspace.snapshot import ReviewSnapshot

QueueStatus = Literal["to review", "mine", "second opinion", "all", "fraud", "cleared", "unsure"]
QUEUE_STATUSES: tuple[QueueStatus, ...] = get_args(QueueStatus)

# Integers, so that no group name can collide with them.
ALL_ACCOUNTS = -1
UNGROUPED_ACCOUNTS = -2


@dataclass(frozen=True)
class QueueOptions:
    """The filters and the sort order of a queue.

    Attributes:
        top_k: The maximum number of rows.
        status: The review status that an account must have.
        group: A group's name, `ALL_ACCOUNTS` or `UNGROUPED_ACCOUNTS`.
        feature_range: An interpretable feature's id and its inclusive raw bounds.
        only_new: Keep only the accounts that were not in the previous ranking's top K.
        sort_by_money: Sort by money at stake instead of by rank.
        fold_rings: Put the members of each ring in consecutive rows.
    """

    top_k: int = 50
    status: QueueStatus = "to review"
    group: str | int = ALL_ACCOUNTS
    feature_range: tuple[str, float, float] | None = None
    only_new: bool = False
    sort_by_money: bool = False
    fold_rings: bool = False

    def has_same_filters(self, other: "QueueOptions") -> bool:
        """Return whether `other` differs at most in its sort order."""
        return other == replace(
            self, sort_by_money=other.sort_by_money, fold_rings=other.fold_rings
        )


def select_queue_rows(
    snapshot: ReviewSnapshot, options: QueueOptions, previous_ranking: Ranking | None = None
) -> pd.DataFrame:
    """Return the top K accounts that pass the filters, indexed by account index.

    The columns are `id`, `score`, `rank`, `events`, `new`, `grouped`, `money` (if events have
    amounts) and `ring`. `new` marks accounts outside the same top K of `previous_ranking`.
    """
    ranking = snapshot.ranking
    event_index = snapshot.study.event_index
    mask = _build_filter_mask(snapshot, options)
    indices = _select_top_indices(ranking.order, mask, options.top_k)
    previous_indices = (
        indices
        if previous_ranking is None
        else _select_top_indices(previous_ranking.order, mask, options.top_k)
    )
    rows = pd.DataFrame(
        {
            "id": snapshot.dataset.accounts[indices],
            "score": ranking.scores[indices],
            "rank": ranking.ranks[indices],
            "events": event_index.event_counts[indices],
            "new": ~np.isin(indices, previous_indices),
            "grouped": np.isin(indices, _get_grouped_indices(snapshot)),
        },
        index=indices,
    )
    if event_index.exposure is not None:
        rows["money"] = event_index.exposure[indices]
    return sort_queue_rows(snapshot, rows[rows["new"]] if options.only_new else rows, options)


def sort_queue_rows(
    snapshot: ReviewSnapshot, rows: pd.DataFrame, options: QueueOptions
) -> pd.DataFrame:
    """Return `rows` in the order of `options`, with a `ring` column.

    With `fold_rings`, the members of a ring share a positive `ring` number and follow the ring's
    first member. All other rows have 0.
    """
    rows = rows.sort_values("rank").assign(ring=0)
    if options.sort_by_money and "money" in rows:
        rows = rows.sort_values("money", ascending=False, kind="stable")
    if not options.fold_rings or rows.empty:
        return rows
    study = snapshot.study
    rings = group_into_rings(study.get_features(), study.event_index, rows.index.to_numpy())
    sizes = np.array([len(ring) for ring in rings])
    ring_numbers = np.where(sizes > 1, (sizes > 1).cumsum(), 0)
    return rows.iloc[np.concatenate(rings)].assign(ring=np.repeat(ring_numbers, sizes))


def get_account_claims(snapshot: ReviewSnapshot) -> dict[str, str]:
    """Return the name of the claiming user for each claimed account id."""
    return {
        subject.removeprefix("account:"): assignee
        for subject, assignee in snapshot.annotations.claims.items()
        if subject.startswith("account:")
    }


def _select_top_indices(order: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
    """Return the first `count` indices of `order` that `mask` selects."""
    # A short prefix usually suffices, which avoids a gather over all accounts.
    prefix = order[: 10 * count + 1000]
    selected = prefix[mask[prefix]]
    return (selected if len(selected) >= count else order[mask[order]])[:count]


def _build_filter_mask(snapshot: ReviewSnapshot, options: QueueOptions) -> np.ndarray:
    mask = _build_status_mask(snapshot, options.status)
    if options.group == UNGROUPED_ACCOUNTS:
        mask[_get_grouped_indices(snapshot)] = False
    elif options.group != ALL_ACCOUNTS:
        is_member = np.zeros_like(mask)
        for group, members in zip(snapshot.groups, snapshot.group_members, strict=True):
            if group.name == options.group:
                is_member[members] = True
        mask &= is_member
    if options.feature_range:
        feature_id, minimum, maximum = options.feature_range
        values = snapshot.study.get_features().get_raw_values(feature_id)
        if values is not None:
            mask &= (values >= minimum) & (values <= maximum)
    return mask


def _build_status_mask(snapshot: ReviewSnapshot, status: QueueStatus) -> np.ndarray:
    def build_mask(account_ids: list[str]) -> np.ndarray:
        indices = snapshot.dataset.find_account_indices(account_ids)
        mask = np.zeros(len(snapshot.dataset.accounts), bool)
        mask[indices[indices >= 0]] = True
        return mask

    def list_other_users_ids(user_names: dict[str, str]) -> list[str]:
        return [account_id for account_id, name in user_names.items() if name != user_name]

    user_name = snapshot.user_name
    verdicts = snapshot.verdicts
    claims = get_account_claims(snapshot)
    match status:
        case "all":
            return ~build_mask([])
        case "to review":
            return ~build_mask([*verdicts, *list_other_users_ids(claims)])
        case "mine":
            own_ids = [account_id for account_id, name in claims.items() if name == user_name]
            return build_mask([account_id for account_id in own_ids if account_id not in verdicts])
        case "second opinion":
            return build_mask(list_other_users_ids(snapshot.annotations.blind_verdict_authors))
        case _:
            return build_mask(
                [account_id for account_id, verdict in verdicts.items() if verdict == status]
            )


def _get_grouped_indices(snapshot: ReviewSnapshot) -> np.ndarray:
    return np.concatenate([np.zeros(0, int), *snapshot.group_members])
