"""Describe how an account relates to the labeled groups and to confirmed fraud."""

import numpy as np

from wedge_core.data.labels import Group
from wedge_core.evidence.rings import find_related_pairs
from wedge_core.evidence.shared_values import build_sharing_matrix
from wedge_core.formatting import format_count, format_list
from wedge_core.workspace.snapshot import ReviewSnapshot

_SIMILARITY_QUANTILE = 0.99
_MAX_SAMPLED_MEMBERS = 300
_MAX_SAMPLED_FRAUD = 6000
_MAX_MEMBERSHIPS = 3
_MAX_RELATED_GROUPS = 2
_MAX_NAMED_ACCOUNTS = 2
_LINKED_PHRASE = "Closely tied to"
_SIMILAR_PHRASE = "Resembles"


def _sample_labeled_accounts(snapshot: ReviewSnapshot) -> np.ndarray:
    """Return a strided sample of every group and of the confirmed fraud, as sorted indices."""
    fraud = snapshot.labels.fraud
    samples = [fraud[:: 1 + len(fraud) // _MAX_SAMPLED_FRAUD]]
    for members in snapshot.group_members:
        samples.append(members[:: 1 + len(members) // _MAX_SAMPLED_MEMBERS])
    return np.unique(np.concatenate(samples))


def describe_label_ties(snapshot: ReviewSnapshot, account_indices: np.ndarray) -> list[list[str]]:
    """Return each account's sentences: its own groups, then related fraud and related groups."""
    features = snapshot.study.get_features()
    labeled_indices = _sample_labeled_accounts(snapshot)
    links = find_related_pairs(features.graph, account_indices, labeled_indices)
    links += build_sharing_matrix(features.relations, account_indices, labeled_indices)
    linked_rows = np.split(labeled_indices[links.indices], links.indptr[1:-1])
    return [
        _describe_account_ties(
            snapshot, index, labeled_indices[labeled_indices != index], linked[linked != index]
        )
        for index, linked in zip(account_indices.tolist(), linked_rows, strict=False)
    ]


def _describe_account_ties(
    snapshot: ReviewSnapshot, account_index: int, candidates: np.ndarray, linked: np.ndarray
) -> list[str]:
    """`candidates` are the other labeled accounts, and `linked` those that it is linked with."""
    statistics = snapshot.study.feature_statistics
    similar = candidates[statistics.is_similar(account_index, candidates, _SIMILARITY_QUANTILE)]

    memberships = []
    related_groups = []
    for group, members in zip(snapshot.groups, snapshot.group_members, strict=True):
        if account_index in members:
            memberships.append(_describe_membership(snapshot, account_index, group, members))
            continue
        for phrase, related in ((_LINKED_PHRASE, linked), (_SIMILAR_PHRASE, similar)):
            if count := int(np.isin(related, members, kind="sort").sum()):
                text = f"{phrase} {format_count(count, 'member')} of {_format_group(group)}."
                related_groups.append((phrase != _LINKED_PHRASE, -count, text))
                break
    return [
        *memberships[:_MAX_MEMBERSHIPS],
        *_describe_related_fraud(snapshot, _LINKED_PHRASE, linked),
        *_describe_related_fraud(snapshot, _SIMILAR_PHRASE, np.setdiff1d(similar, linked)),
        *(text for *_, text in sorted(related_groups)[:_MAX_RELATED_GROUPS]),
    ]


def _describe_membership(
    snapshot: ReviewSnapshot, account_index: int, group: Group, members: np.ndarray
) -> str:
    labels = snapshot.labels
    is_blamed = group.label == "suspicious" and snapshot.ranked.is_supervised
    if not (is_blamed and labels.is_active(members)):
        return f"In {_format_group(group)}."
    attention = snapshot.ranking.compute_attention(members, group.label, labels)
    return (
        f"In {_format_group(group)}, with {attention[members == account_index][0]:.0%} of its "
        f"blame among {format_count(len(members), 'member')}."
    )


def _describe_related_fraud(
    snapshot: ReviewSnapshot, phrase: str, related_indices: np.ndarray
) -> list[str]:
    """Return one sentence, or none if no account in `related_indices` is confirmed fraud."""
    fraud_indices = np.intersect1d(related_indices, snapshot.labels.fraud)
    names = snapshot.dataset.accounts[fraud_indices[:_MAX_NAMED_ACCOUNTS]].tolist()
    if omitted_count := len(fraud_indices) - len(names):
        names.append(f"{omitted_count} more")
    return [f"{phrase} confirmed fraud: {format_list(names)}."] if names else []


def _format_group(group: Group) -> str:
    return (
        f"the {'suspicious' if group.label == 'suspicious' else 'looks-fine'} group “{group.name}”"
    )
