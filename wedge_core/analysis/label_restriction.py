"""Restrict labels, which name accounts by id, to the accounts that a dataset has."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group, Verdict


def find_absent_ids(dataset: Dataset, ids: Iterable[str]) -> set[str]:
    id_list = list(ids)
    indices = dataset.find_account_indices(id_list)
    return {account for account, index in zip(id_list, indices, strict=True) if index < 0}


def get_known_good_ids(verdicts: Mapping[str, Verdict], dataset_filter: DatasetFilter) -> set[str]:
    """Return the ids of the cleared and the muted accounts."""
    cleared_ids = {account for account, verdict in verdicts.items() if verdict == "cleared"}
    return cleared_ids | {name.removeprefix("account:") for name in dataset_filter.mute}


def restrict_group(
    group: Group, absent_ids: Collection[str], known_good_ids: Collection[str]
) -> Group | None:
    """Return `group` without `absent_ids`, or None if no member is left.

    The absent members that are not in `known_good_ids` are added to its `missing_count`.
    """
    members = tuple(member for member in group.members if member not in absent_ids)
    if len(members) == len(group.members):
        return group
    missing_count = group.missing_count + sum(
        member in absent_ids and member not in known_good_ids for member in group.members
    )
    return replace(group, members=members, missing_count=missing_count) if members else None


def restrict_labels(
    dataset: Dataset,
    groups: Sequence[Group],
    verdicts: Mapping[str, Verdict],
    dataset_filter: DatasetFilter,
) -> tuple[list[Group], dict[str, Verdict]]:
    """Return the labels of the accounts in `dataset`, to which `dataset_filter` was applied."""
    members = (member for group in groups for member in group.members)
    absent_ids = find_absent_ids(dataset, {*members, *verdicts})
    known_good_ids = get_known_good_ids(verdicts, dataset_filter)
    return (
        list(filter(None, (restrict_group(group, absent_ids, known_good_ids) for group in groups))),
        {account: verdict for account, verdict in verdicts.items() if account not in absent_ids},
    )
