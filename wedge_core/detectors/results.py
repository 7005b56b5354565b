"""Run all detectors, and combine their output into suggestions and anomaly signals."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from wedge_core.data.array_files import read_arrays
from wedge_core.data.dataset import Dataset
from wedge_core.detectors.findings import Finding, select_findings
from wedge_core.executors import ProgressCallback, check_resources, ignore_progress
from wedge_core.features.definitions import format_feature_id
from wedge_core.features.feature_set import FeatureSet

# Part of the cache key: raise it with every change to the content of `DetectionResults`.
VERSION = 3
# These score single accounts; the others find accounts that acted together.
OUTLIER_DETECTORS = ("outliers", "catchsync")
PATTERN_SIGNAL = "takes part in a suggested pattern"
_PATTERN_BONUS = np.float32(5.0)
_BYTES_PER_EVENT = 160
_STAGE = "Looking for patterns"


@dataclass(eq=False)
class Suggestion:
    """A finding that is offered as a group, with the name of its detector."""

    detector: str
    finding: Finding
    _cached_key: tuple[pd.Index, str] | None = field(default=None, init=False, repr=False)

    def get_key(self, account_ids: pd.Index) -> str:
        """Return a hash of the members' ids, so that a dismissal outlasts caches and new data."""
        cached = self._cached_key
        if cached is None or cached[0] is not account_ids:
            member_ids = json.dumps(account_ids[self.finding.members].tolist())
            cached = (account_ids, hashlib.sha256(member_ids.encode()).hexdigest()[:16])
            self._cached_key = cached
        return cached[1]


@dataclass(frozen=True, eq=False)
class DetectionResults:
    """The output of all detectors on one dataset.

    Attributes:
        findings: The significant findings, by detector.
        scores: A score for each account, from the detectors that compute one.
        anomaly_signals: By the signal's description, -ln of the fraction of the accounts whose
            value is at least as high as each account's.
    """

    findings: dict[str, list[Finding]]
    scores: dict[str, np.ndarray]
    anomaly_signals: dict[str, np.ndarray]

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """Strongest first, without near-duplicates across detectors."""
        detector_by_finding = {
            finding: name for name, findings in self.findings.items() for finding in findings
        }
        return [
            Suggestion(detector_by_finding[finding], finding)
            for finding in select_findings(list(detector_by_finding))
        ]

    @cached_property
    def anomaly_scores(self) -> np.ndarray:
        """The unweighted sum of the signals, each of which is a different reason for suspicion."""
        return np.sum(list(self.anomaly_signals.values()), axis=0, dtype=float)

    def get_pattern_evidence(self, account_index: int) -> str:
        """Return the evidence of the strongest pattern that flags the account, or ""."""
        return self._evidence_by_account.get(account_index, "")

    @cached_property
    def _evidence_by_account(self) -> dict[int, str]:
        weakest_first = sorted(_list_patterns(self.findings), key=lambda finding: finding.strength)
        return {
            account_index: finding.evidence
            for finding in weakest_first
            for account_index in finding.flagged_members.tolist()
        }

    def save(self, directory: Path) -> None:
        rows_by_detector = {
            name: list(map(_encode_finding, findings)) for name, findings in self.findings.items()
        }
        (directory / "findings.json").write_text(json.dumps(rows_by_detector))
        np.savez(directory / "scores.npz", allow_pickle=False, **self.scores)
        np.savez(directory / "signs.npz", allow_pickle=False, **self.anomaly_signals)

    @classmethod
    def load(cls, directory: Path) -> Self:
        rows_by_detector = json.loads((directory / "findings.json").read_text())
        return cls(
            {name: list(map(_decode_finding, rows)) for name, rows in rows_by_detector.items()},
            read_arrays(directory / "scores.npz"),
            read_arrays(directory / "signs.npz"),
        )


def run_detectors(
    dataset: Dataset, features: FeatureSet, progress: ProgressCallback = ignore_progress
) -> DetectionResults:
    from wedge_core.detectors.registry import DETECTORS  # imports numba

    check_resources(_STAGE, _BYTES_PER_EVENT * len(dataset.event_store))
    findings = {}
    scores = {}
    for index, (name, detector) in enumerate(DETECTORS.items()):
        progress(_STAGE, index / len(DETECTORS))
        detection = detector(dataset, features)
        findings[name] = detection.findings
        if detection.scores is not None:
            scores[name] = detection.scores.astype(np.float32)
    return DetectionResults(findings, scores, _compute_anomaly_signals(features, findings, scores))


def _encode_finding(finding: Finding) -> list:
    return [
        finding.members.tolist(),
        float(finding.strength),
        finding.evidence,
        finding.flagged_members.tolist(),
    ]


def _decode_finding(row: list) -> Finding:
    members, strength, evidence, flagged_members = row
    return Finding(np.array(members), strength, evidence, np.array(flagged_members))


def _list_patterns(findings: dict[str, list[Finding]]) -> list[Finding]:
    """Omit the findings of `OUTLIER_DETECTORS`: being an outlier is a separate signal."""
    return [
        finding
        for name, detector_findings in findings.items()
        if name not in OUTLIER_DETECTORS
        for finding in detector_findings
    ]


def _compute_anomaly_signals(
    features: FeatureSet, findings: dict[str, list[Finding]], scores: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    account_count = features.graph.account_count

    def compute_feature_signal(feature_id: str, sign: int = 1) -> np.ndarray:
        column_index = features.get_column_index(feature_id)
        if column_index is None:
            return np.zeros(account_count, np.float32)
        return _compute_tail_surprisal(sign * features.matrix.get_column(column_index))

    pattern_strengths = np.zeros(account_count, np.float32)
    for finding in _list_patterns(findings):
        members = finding.flagged_members
        pattern_strengths[members] = np.maximum(pattern_strengths[members], finding.strength)
    return {
        PATTERN_SIGNAL: (
            _compute_tail_surprisal(pattern_strengths) + _PATTERN_BONUS * (pattern_strengths > 0)
        ),
        "behaves unlike other accounts": _compute_tail_surprisal(scores["outliers"]),
        "sits in a dense part of the network": np.maximum(
            _compute_tail_surprisal(scores.get("fraudar", np.zeros(account_count))),
            compute_feature_signal("max_edge_triangles"),
        ),
        "has the same attributes as other accounts": compute_feature_signal(
            "identical_attribute_count"
        ),
        "has attributes unlike its neighbours'": compute_feature_signal(
            "mean_neighbor_similarity", sign=-1
        ),
        "is rated badly by those it deals with": compute_feature_signal(
            format_feature_id("value_mean", end="target", column="rating"), sign=-1
        ),
    }


def _compute_tail_surprisal(values: np.ndarray) -> np.ndarray:
    """Return, for each value, -ln of the fraction of `values` that are at least as high."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.log(len(values) / counts[::-1].cumsum()[::-1]).astype(np.float32)[inverse]
