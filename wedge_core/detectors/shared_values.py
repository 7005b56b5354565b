"""Accounts that are connected by a shared value, such as a device, or by near-duplicate text."""

import numpy as np

from wedge_core.data.dataset import Dataset
from wedge_core.detectors.findings import MIN_STRENGTH, Detection, Finding, select_findings
from wedge_core.detectors.grouping import group_edges_by_component
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.relations import MAX_HOUSEHOLD_SIZE, Relation
from wedge_core.formatting import format_count

_MAX_EXAMPLE_LENGTH = 90


def detect_shared_values(dataset: Dataset, features: FeatureSet) -> Detection:
    return _detect_rings([relation for relation in features.relations if not relation.is_text])


def detect_copied_text(dataset: Dataset, features: FeatureSet) -> Detection:
    return _detect_rings([relation for relation in features.relations if relation.is_text])


def _detect_rings(relations: list[Relation]) -> Detection:
    findings = [finding for relation in relations for finding in _find_rings(relation)]
    return Detection(select_findings(findings))


def _find_rings(relation: Relation) -> list[Finding]:
    """Test components against geometric account counts, fitted on values with 2 or 3 accounts."""
    counts = relation.account_counts
    account_count = relation.account_values.shape[0]
    growth_rate = np.clip(((counts == 3).sum() + 1) / ((counts == 2).sum() + 5), 0.2, 0.8)
    surprisals = -(counts - 2) * np.log(growth_rate)
    search_penalty = np.log(len(counts) + 1)
    is_frequent = counts > MAX_HOUSEHOLD_SIZE
    value_positions, accounts = relation.graph.adjacency_transposed[is_frequent].nonzero()
    values = np.flatnonzero(is_frequent)[value_positions]
    findings = []
    for component in group_edges_by_component(accounts, account_count + values):
        members = np.unique(accounts[component])
        shared_values = np.unique(values[component])
        # The first value has the full penalty; the others were searched only among its neighbors.
        penalty = search_penalty * (1 + len(shared_values)) / 2
        strength = float(surprisals[shared_values].sum() - penalty)
        if strength > MIN_STRENGTH and len(members) <= 2 * relation.max_informative_count:
            example = relation.get_original_value(shared_values[counts[shared_values].argmax()])
            evidence = _format_evidence(relation, len(members), len(shared_values), example)
            findings.append(Finding(members, strength, evidence))
    return findings


def _format_evidence(relation: Relation, member_count: int, value_count: int, example: str) -> str:
    accounts = format_count(member_count, "account")
    if len(example) > _MAX_EXAMPLE_LENGTH:
        example = f"{example[:_MAX_EXAMPLE_LENGTH]}…"
    if relation.is_text:
        texts = format_count(value_count, "text")
        return f"{accounts} wrote near-copies of {texts}, such as “{example}”"
    if value_count == 1:
        return f"{accounts} have the same {relation.name}, {example}."
    return (
        f"{accounts} share {value_count} values of {relation.name} among them, such as {example}."
    )
