"""Find the columns that give the labels away, by testing their indicators against the labels."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wedge_core.analysis.leakage.cases import find_cases
from wedge_core.analysis.leakage.indicators import ColumnIndicators
from wedge_core.analysis.leakage.observations import NULL_COVERAGE, Observation, list_remainders
from wedge_core.features.graph import Graph, build_binary_matrix
from wedge_core.models.label_set import LabelSet

if TYPE_CHECKING:
    from wedge_core.analysis.study import Study

# For each column, at the boundary of the null hypothesis.
_FALSE_ALARM_RATE = 0.05
# An indicator that at most this share of the labels has is not tested, even as part of an outcome.
_MIN_HIT_SHARE = NULL_COVERAGE / 2
# If at most this many accounts have an indicator, the unlabeled ones may connect the labeled ones.
_MAX_RING_SIZE = 200
# A table may just list the customers among many counterparties, and then lists every fraud too.
# So having a row counts only if at least this share of the accounts that have one are labeled.
_MIN_COVERAGE_SHARE = 0.1
# The queue shows the extremes of a useful measurement first, so nearly all verdicts can fall in a
# common range of it. A range counts only if at most this share of the other accounts is in it.
_MAX_MEASUREMENT_SHARE = 0.1


@dataclass(frozen=True)
class Leak:
    """A column that gives the labels away, with the counts that show it.

    Attributes:
        phrase: The `Indicator.phrase` that does so best.
        hit_count: How many of the `label_count` labels have it.
        other_share: The share of the other accounts that have it.
        label_noun: What the labels are, in the plural.
    """

    column: str
    phrase: str
    hit_count: int
    label_count: int
    other_share: float
    label_noun: str

    def __str__(self) -> str:
        share = f"{self.other_share:.1%}" if self.other_share >= 0.0005 else "under 0.1%"
        return (
            f"{self.hit_count:,} of {self.label_count:,} {self.label_noun} and "
            f"{share if self.other_share else 'none'} of the other accounts have {self.phrase}."
        )


def find_leaks(study: "Study", labels: LabelSet, skipped: Collection[str] = ()) -> list[Leak]:
    """Return the columns that give the verdicts or the groups away, except the `skipped` ones."""
    groups = [members for members in labels.positive_groups if len(members)]
    frauds = np.unique(np.concatenate([labels.fraud, *(g for g in groups if len(g) == 1)]))
    groups = [members for members in groups if len(members) > 1]
    tests = [
        _LeakTest(study, frauds, np.ones(len(frauds), int), "confirmed frauds", groups),
        _LeakTest.from_groups(study, groups),
    ]
    return _run_tests(tests, skipped)


def find_truth_leaks(study: "Study", truth: pd.Series, skipped: Collection[str]) -> dict[str, str]:
    """Return the evidence for each column that alone matches `truth`. Never used in training."""
    indices = study.dataset.find_account_indices(truth.index[truth.to_numpy(bool)])
    bad = np.unique(indices[indices >= 0])
    test = _LeakTest(study, bad, np.ones(len(bad), int), "bad accounts")
    return {leak.column: str(leak) for leak in _run_tests([test], skipped)}


def _run_tests(tests: Sequence["_LeakTest"], skipped: Collection[str]) -> list[Leak]:
    tests = [test for test in tests if len(test.members)]
    leaks: dict[str, Leak] = {}
    for test in tests:
        for leak in test.find_leaks(_FALSE_ALARM_RATE / len(tests), skipped):
            leaks.setdefault(leak.column, leak)
    # A side table's name stands for all of its columns.
    table_names = tests[0].study.dataset.side_tables if tests else {}
    prefixes = tuple(f"{name}." for name in table_names if name in leaks or name in skipped)
    return [leaks[column] for column in sorted(leaks) if not column.startswith(prefixes)]


@dataclass(frozen=True, eq=False)
class _LeakTest:
    """The test on one kind of label. A label is a set of accounts of which at least one is bad.

    Attributes:
        members: The members of all labels, concatenated.
        sizes: The number of members of each label.
        groups: Sets of accounts that the user selected together, and so may form one case.
    """

    study: "Study"
    members: np.ndarray
    sizes: np.ndarray
    label_noun: str
    groups: Sequence[np.ndarray] = ()

    @classmethod
    def from_groups(cls, study: "Study", groups: Sequence[np.ndarray]) -> "_LeakTest":
        members = np.concatenate([np.zeros(0, int), *groups])
        return cls(study, members, np.array(list(map(len, groups)), int), "suspicious groups")

    def find_leaks(self, false_alarm_rate: float, skipped: Collection[str]) -> Iterator[Leak]:
        """Test with every label as one trial, and then what passes with every case as one."""
        indicators = self.study.column_indicators
        indicator_counts = Counter(indicator.column for indicator in indicators.indicators)
        levels = {column: false_alarm_rate / count for column, count in indicator_counts.items()}
        # These exceed the null hypothesis's odds ratio, but may still mark too few labels.
        observations = [
            observation
            for observation in self._observe_indicators(indicators)
            if observation.compute_p_value(null_coverage=0) < levels[observation.indicator.column]
        ]
        observations.sort(key=Observation.compute_p_value)
        # Each pair is the observation to report and the part of it to test.
        candidates = [(observation, observation) for observation in observations]
        candidates += list_remainders(observations)
        candidates = [
            (observation, tested)
            for observation, tested in candidates
            if tested.indicator.column not in skipped
            and tested.compute_p_value() < levels[tested.indicator.column]
        ]
        columns = [observation.indicator.column for observation, _ in candidates]
        graphs = self._list_tie_graphs(columns) if columns else []
        found_columns = set()
        for column, (observation, tested) in zip(columns, candidates, strict=True):
            if column in found_columns:
                continue
            if tested.compute_p_value(self._compute_case_weights(tested, graphs)) < levels[column]:
                found_columns.add(column)
                yield Leak(
                    column,
                    observation.indicator.phrase,
                    int(observation.is_hit.sum()),
                    len(observation.is_hit),
                    observation.other_share,
                    self.label_noun,
                )

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.asarray(self.sizes.cumsum() - self.sizes)

    def _observe_indicators(self, indicators: ColumnIndicators) -> Iterator[Observation]:
        """Yield the indicators that more than `_MIN_HIT_SHARE` of the labels have."""
        starts = self._starts
        exposures = np.add.reduceat(indicators.exposures[:, self.members], starts, axis=1)
        for indicator, has_indicator in indicators.iterate_masks(self.members):
            if not has_indicator.any():
                continue
            counts = np.add.reduceat(has_indicator, starts, dtype=int)
            # A group in which most members have the indicator may have been selected by it.
            is_informative = (2 * counts <= self.sizes) | (self.sizes == 1)
            is_hit = counts[is_informative] > 0
            if is_hit.sum() <= _MIN_HIT_SHARE * len(is_hit):
                continue
            positions = np.maximum.reduceat(has_indicator * np.arange(len(self.members)), starts)
            accounts = self.members[np.maximum(positions, starts)[is_informative]]
            # Bad accounts without a label are among the others, which is conservative.
            hit_count = len(np.unique(accounts[is_hit]))
            if indicator.is_coverage and hit_count < _MIN_COVERAGE_SHARE * indicator.account_count:
                continue
            other_count = max(indicator.population_size - hit_count, 1)
            other_hit_count = indicator.account_count - hit_count
            if indicator.is_measurement and other_hit_count > _MAX_MEASUREMENT_SHARE * other_count:
                continue
            yield Observation(
                indicator,
                np.flatnonzero(is_informative),
                is_hit,
                exposures[indicator.exposure_index, is_informative],
                accounts,
                other_share=other_hit_count / other_count,
                base_rate=(other_hit_count + 0.5) / (other_count + 1),
            )

    def _list_tie_graphs(self, columns: Iterable[str]) -> list[Graph]:
        """Return the graphs from accounts to their shared values and their groups.

        Args:
            columns: The columns under test. One that repeats a standard text connects nobody.
        """
        features = self.study.get_features()
        names = {name for column in columns for name in (column, column.partition(".")[2])}
        graphs = [
            relation.graph
            for relation in features.relations
            if not (relation.is_text and relation.name in names)
        ]
        if self.groups:
            group_numbers = np.repeat(np.arange(len(self.groups)), list(map(len, self.groups)))
            shape = features.graph.account_count, len(self.groups)
            memberships = build_binary_matrix(np.concatenate(self.groups), group_numbers, shape)
            graphs.append(Graph.from_adjacency(memberships, is_bipartite=True))
        return graphs

    def _compute_case_weights(self, observation: Observation, graphs: list[Graph]) -> np.ndarray:
        """Return 1 / the number of labels in each label's case."""
        accounts = np.unique(observation.accounts)
        if observation.indicator.account_count <= _MAX_RING_SIZE:
            # The confirmed members of a ring may be connected only through the others.
            holders = self.study.column_indicators.list_accounts(observation.indicator)
            accounts = np.union1d(accounts, holders)
        cases = find_cases(accounts, self.study.get_features().graph, graphs)
        cases = cases[np.searchsorted(accounts, observation.accounts)]
        return np.asarray(1 / np.bincount(cases)[cases])
