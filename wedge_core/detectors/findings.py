"""The result type of every detector, and the significance arithmetic that they share."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlogy

from wedge_core.data.dataset import Dataset
from wedge_core.features.feature_set import FeatureSet

# A finding is significant if fewer than one random dataset in a thousand has one as strong.
MIN_STRENGTH = float(np.log(1000))


@dataclass(frozen=True, eq=False)
class Finding:
    """A set of accounts that shows a pattern.

    Attributes:
        members: Sorted account indices.
        strength: -ln of the expected number of findings this strong in a random dataset.
        evidence: One sentence for investigators.
        key_members: The members that the evidence is against, if it is not against all of them.
    """

    members: np.ndarray
    strength: float
    evidence: str
    key_members: np.ndarray | None = None

    @property
    def flagged_members(self) -> np.ndarray:
        """The members that the evidence is against: the hub of a fan, but not its partners."""
        return self.members if self.key_members is None else self.key_members


@dataclass(frozen=True, eq=False)
class Detection:
    """One detector's significant findings and, if it computes them, scores for all accounts."""

    findings: list[Finding] = field(default_factory=list)
    scores: np.ndarray | None = None


Detector = Callable[[Dataset, FeatureSet], Detection]


def select_findings(findings: list[Finding], max_count: int = 200) -> list[Finding]:
    """Return the significant findings, strongest first, without weaker near-duplicates."""
    significant = (finding for finding in findings if finding.strength > MIN_STRENGTH)
    selected: list[Finding] = []
    selected_by_member: dict[int, list[int]] = defaultdict(list)
    for finding in sorted(significant, key=lambda finding: -finding.strength):
        members = finding.members.tolist()
        overlaps = Counter(
            index for member in members for index in selected_by_member.get(member, ())
        )
        is_duplicate = any(
            overlap > max(len(members), len(selected[index].members)) / 2
            or overlap >= 0.8 * len(members)
            for index, overlap in overlaps.items()
        )
        if not is_duplicate:
            for member in members:
                selected_by_member[member].append(len(selected))
            selected.append(finding)
            if len(selected) == max_count:
                break
    return selected


def compute_poisson_surprisal(observed: ArrayLike, expected: ArrayLike) -> np.ndarray:
    """Return -ln of the Chernoff bound on a Poisson count of at least `observed`."""
    observed = np.asarray(observed, float)
    expected = np.maximum(expected, 1e-12)
    surprisal = xlogy(observed, observed / expected) - observed + expected
    return np.where(observed > expected, surprisal, 0)


def compute_log_binomial(n: int, k: ArrayLike) -> np.ndarray:
    """Return ln(n choose k): the multiple-testing penalty for the best of all subsets of size k."""
    return gammaln(n + 1) - gammaln(np.add(k, 1)) - gammaln(np.subtract(n + 1, k))
