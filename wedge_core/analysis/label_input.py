"""Convert the forms in which Python callers and commands pass labels to groups and verdicts."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from wedge_core.analysis.label_restriction import find_absent_ids, restrict_labels
from wedge_core.data.dataset import Dataset
from wedge_core.data.labels import Group, GroupLabel, Verdict, parse_group_table
from wedge_core.data.readers.query import Query
from wedge_core.data.side_tables.outcomes import read_side_outcomes
from wedge_core.errors import WedgeError, format_examples
from wedge_core.models.label_set import LabelSet

if TYPE_CHECKING:
    from wedge_core.analysis.study import Study

type _Table = str | Path | pd.DataFrame | Query
type GroupInput = _Table | Mapping[str, Iterable[object]] | Iterable[Group | Iterable[object]]
type VerdictInput = _Table | Mapping[Any, Verdict]

_TABLE_TYPES = (str, Path, pd.DataFrame, Query)
# Warnings point at the caller of the `Study` method.
_WARNING_STACK_LEVEL = 3


def parse_labels(
    study: "Study", groups: GroupInput, fine: GroupInput, verdicts: VerdictInput | None
) -> tuple[list[Group], dict[str, Verdict]]:
    """Return the labels of the accounts that pass the study's filter.

    An unknown id in a group is an error. A verdict on an unknown id is skipped with a warning,
    because a list of known fraud may cover more than the data.
    """
    all_groups = _parse_groups(study, groups, "suspicious") + _parse_groups(study, fine, "fine")
    all_verdicts = _parse_verdicts(study, verdicts)
    unknown_ids = find_absent_ids(study.loaded, all_verdicts)
    known_verdicts = {a: verdict for a, verdict in all_verdicts.items() if a not in unknown_ids}
    # Raises for an unknown group member, or if no verdict's id is known.
    LabelSet.from_annotations(study.loaded, all_groups, known_verdicts or all_verdicts)
    if unknown_ids:
        skipped_ids = [account for account in all_verdicts if account in unknown_ids]
        warnings.warn(
            "Verdicts on accounts that are not in the data were skipped: "
            f"{format_examples(skipped_ids)}.",
            stacklevel=_WARNING_STACK_LEVEL,
        )
    present_groups, present_verdicts = restrict_labels(
        study.dataset, all_groups, known_verdicts, study.dataset_filter
    )
    labels = LabelSet.from_annotations(study.dataset, present_groups, present_verdicts)
    suspicious_groups = (group for group in present_groups if group.label == "suspicious")
    inactive_names = [
        group.name
        for group, members in zip(suspicious_groups, labels.suspicious, strict=True)
        if not labels.is_active(members)
    ]
    if inactive_names:
        warnings.warn(
            "These groups accuse nobody, because they hold most accounts or at least half of "
            f"their members are outside the period: {format_examples(inactive_names)}.",
            stacklevel=_WARNING_STACK_LEVEL,
        )
    return present_groups, present_verdicts


def read_side_verdicts(dataset: Dataset, name: str) -> tuple[dict[str, Verdict], dict[str, float]]:
    """Return the verdicts in the outcome table `name`, and the times of those that have one."""
    outcomes = read_side_outcomes(dataset, name)
    verdicts = outcomes["is_bad"].map({True: "fraud", False: "cleared"})
    return verdicts.to_dict(), outcomes["time"].dropna().to_dict()


def _parse_verdicts(study: "Study", verdicts: VerdictInput | None) -> dict[str, Verdict]:
    if verdicts is None:
        return {}
    if isinstance(verdicts, _TABLE_TYPES):
        return study.read_verdicts(verdicts)
    if not isinstance(verdicts, Mapping | pd.Series):
        raise WedgeError(
            f"verdicts has the type {type(verdicts).__name__}. Verdicts must be a table, or a "
            'dict such as {id: "fraud"}.'
        )
    return {str(account): verdict for account, verdict in verdicts.items()}


def _parse_groups(study: "Study", groups: GroupInput, label: GroupLabel) -> list[Group]:
    if isinstance(groups, _TABLE_TYPES):
        return parse_group_table(study.read_label_table(groups), study.loaded.accounts, label)
    if isinstance(groups, Mapping):
        return [_parse_group(str(name), members, label) for name, members in groups.items()]
    return [_parse_group(f"{label} {n}", members, label) for n, members in enumerate(groups, 1)]


def _parse_group(name: str, members: object, label: GroupLabel) -> Group:
    if isinstance(members, Group):
        return members
    if isinstance(members, str) or not isinstance(members, Iterable):
        raise WedgeError(
            f"Each group must be a list of ids, not {members!r}. Write [[id, id], [id]]."
        )
    return Group(name, tuple(map(str, members)), label)
