"""Groups and verdicts as account indices, with the rules that resolve their conflicts."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from wedge_core.data.dataset import Dataset
from wedge_core.data.labels import VERDICTS, Group, GroupLabel, Verdict
from wedge_core.errors import WedgeError, validate_choices

_create_empty_indices = partial(np.zeros, 0, int)
# In a tiny dataset, even a group of ordinary size holds over half of the accounts.
_MIN_COVERAGE_LIMIT = 32


@dataclass(frozen=True, eq=False)
class LabelSet:
    """The input of training. Every array holds sorted, distinct account indices.

    Attributes:
        suspicious: The members of each suspicious group, of whom at least one is bad.
        fine: The members of each looks-fine group.
        fraud: The accounts with a fraud verdict.
        cleared: The accounts with a cleared verdict.
        incomplete: The suspicious groups whose bad account is at least as likely to be among the
            members that the dataset lacks. They have no candidates.
        max_group_size: A larger suspicious group holds over half of the accounts, which nearly
            always include a bad one. It is uninformative and not used in training.
        known_before: The columns that a person has confirmed as known before the outcome.
    """

    suspicious: list[np.ndarray]
    fine: list[np.ndarray] = field(default_factory=list)
    fraud: np.ndarray = field(default_factory=_create_empty_indices)
    cleared: np.ndarray = field(default_factory=_create_empty_indices)
    incomplete: frozenset[tuple[int, ...]] = frozenset()
    max_group_size: float = np.inf
    known_before: frozenset[str] = frozenset()

    @classmethod
    def from_annotations(
        cls, dataset: Dataset, groups: Sequence[Group], verdicts: Mapping[str, Verdict]
    ) -> Self:
        """Resolve the ids in `groups` and `verdicts`, keeping the order of the groups.

        Raises:
            WedgeError: If a verdict is unknown, or an id is not in `dataset`.
        """

        def resolve_groups(label: GroupLabel) -> list[np.ndarray]:
            return [
                np.sort(dataset.require_account_indices(group.members, f"Group {group.name!r}"))
                for group in groups
                if group.label == label
            ]

        validate_choices("verdict", verdicts.values(), VERDICTS)
        verdict_indices = dataset.require_account_indices(verdicts, "A verdict")
        verdict_values = np.array(list(verdicts.values()), str)
        cleared = np.sort(verdict_indices[verdict_values == "cleared"])
        suspicious = resolve_groups("suspicious")
        missing_counts = [group.missing_count for group in groups if group.label == "suspicious"]
        complete: set[tuple[int, ...]] = set()
        incomplete: set[tuple[int, ...]] = set()
        for members, missing_count in zip(suspicious, missing_counts, strict=True):
            is_incomplete = missing_count and len(np.setdiff1d(members, cleared)) <= missing_count
            (incomplete if is_incomplete else complete).add(tuple(members.tolist()))
        return cls(
            suspicious=suspicious,
            fine=resolve_groups("fine"),
            fraud=np.sort(verdict_indices[verdict_values == "fraud"]),
            cleared=cleared,
            incomplete=frozenset(incomplete - complete),
            max_group_size=_get_coverage_limit(len(dataset.accounts)),
        )

    def is_incomplete(self, group: np.ndarray) -> bool:
        return bool(self.incomplete) and tuple(group.tolist()) in self.incomplete

    def is_active(self, group: np.ndarray) -> bool:
        """Whether the suspicious group with these sorted members is used in training."""
        return len(group) <= self.max_group_size and not self.is_incomplete(group)

    def with_sorted_groups(self) -> Self:
        """Sort the groups, so that training does not depend on the order of their creation."""
        return replace(
            self,
            suspicious=sorted(self.suspicious, key=np.ndarray.tolist),
            fine=sorted(self.fine, key=np.ndarray.tolist),
        )

    def get_candidates(self, group: np.ndarray) -> np.ndarray:
        """Return the members of a suspicious group that can be its bad account.

        A verdict overrides any group, and of two conflicting groups the smaller one applies.
        """
        if self.is_incomplete(group):
            return group[:0]
        overridden = np.setdiff1d(_merge_smaller_groups(self.fine, len(group)), self.fraud)
        return np.setdiff1d(group, np.r_[self.cleared, overridden])

    @cached_property
    def positive_groups(self) -> list[np.ndarray]:
        """The candidates of each suspicious group; empty for a group that is not active."""
        return [
            self.get_candidates(group) if self.is_active(group) else group[:0]
            for group in self.suspicious
        ]

    @cached_property
    def negative_groups(self) -> list[np.ndarray]:
        """Each looks-fine group, minus fraud accounts and suspicious groups that are no larger."""
        active = list(filter(self.is_active, self.suspicious))
        return [
            np.setdiff1d(group, np.r_[self.fraud, _merge_smaller_groups(active, len(group) + 1)])
            for group in self.fine
        ]

    @cached_property
    def labeled_indices(self) -> np.ndarray:
        return _merge_groups([*self.suspicious, *self.fine, self.fraud, self.cleared])

    @property
    def has_positives(self) -> bool:
        """Whether a supervised ranker can be fitted."""
        return bool(len(self.fraud)) or any(len(members) for members in self.positive_groups)

    def require_positives(self) -> None:
        if not self.has_positives:
            raise WedgeError(
                "There is nothing to learn from yet. Give a suspicious group whose members are not "
                "all cleared, or a fraud verdict."
            )

    @cached_property
    def fingerprint(self) -> str:
        """A digest of exactly what training reads, comparable within one dataset version.

        The order of the groups, and groups that are not active, do not affect it. All label sets
        without positives have the same one, as they all give the unsupervised ranker.
        """
        digest = hashlib.sha256()
        if self.has_positives:
            labels = self.with_sorted_groups()
            exclusions = labels._select_exclusions(
                int(self.labeled_indices[-1]) + 1, self.max_group_size
            )
            for arrays in (
                list(filter(len, labels.positive_groups)),
                list(filter(len, labels.negative_groups)),
                [labels.fraud, labels.cleared, exclusions],
            ):
                header = [len(arrays), *map(len, arrays)]
                digest.update(np.concatenate([header, *arrays]).astype("<i8").tobytes())
            digest.update("\0".join(sorted(self.known_before)).encode())
        return digest.hexdigest()[:32]

    def get_background_exclusions(self, account_count: int) -> np.ndarray:
        """Return the labeled accounts to omit from the sample that represents the population.

        Groups are added from the smallest up, and only while they cover at most half of the
        accounts: the remainder would no longer be representative.
        """
        return self._select_exclusions(account_count, _get_coverage_limit(account_count))

    def _select_exclusions(self, index_count: int, coverage_limit: float) -> np.ndarray:
        is_excluded = np.zeros(index_count, bool)
        is_excluded[np.r_[self.fraud, self.cleared]] = True
        excluded_count = 0
        for group in sorted([*filter(self.is_active, self.suspicious), *self.fine], key=len):
            excluded_count += int(np.count_nonzero(~is_excluded[group]))
            if excluded_count > coverage_limit:
                break
            is_excluded[group] = True
        return np.flatnonzero(is_excluded)


def _get_coverage_limit(account_count: int) -> int:
    return max(account_count // 2, _MIN_COVERAGE_LIMIT)


def _merge_smaller_groups(groups: list[np.ndarray], size_limit: int) -> np.ndarray:
    return _merge_groups([group for group in groups if len(group) < size_limit])


def _merge_groups(groups: list[np.ndarray]) -> np.ndarray:
    return np.unique(np.concatenate([_create_empty_indices(), *groups]))
