"""Find the two endpoints of the events, by scoring every pair of columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wedge_core.data.column_names import is_event_id, is_identifier, is_money, is_unnamed
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.inference.candidates import (
    MAX_CHOICES,
    MIN_MARGIN,
    Candidate,
    find_rivals,
    sort_candidates,
)
from wedge_core.data.inference.column_statistics import (
    MIN_EVIDENCE_ROWS,
    ColumnStatistics,
    get_evidence,
)
from wedge_core.data.inference.endpoint_names import EndpointName, Role
from wedge_core.errors import AmbiguousInputError, Choice, WedgeError, format_examples

# A name with this score outweighs cells that are unusual for ids.
_DEFINITE_NAME_SCORE = 0.6
# Below this score, a column is not taken as an endpoint without asking.
_MIN_ENDPOINT_SCORE = -0.25
# A question offers the pairs whose score is within this of the best.
_OFFER_RANGE = 0.6
_MAX_PAIR_BONUS = 0.55
# Only this many columns per end are paired, which bounds the time on wide tables.
_MAX_CANDIDATES = 5
_MAX_UNNAMED_COLUMNS = 30


@dataclass(frozen=True, eq=False)
class EndpointScorer:
    """Scores `columns`, the free columns of a table, as its source and its target."""

    columns: Sequence[ColumnStatistics]
    names: Mapping[str, EndpointName]
    schema: ColumnSchema

    def choose_endpoints(
        self, source: ColumnStatistics | None, target: ColumnStatistics | None
    ) -> tuple[ColumnStatistics | None, ColumnStatistics]:
        """Return the best pair that has the given `source` or `target`.

        Raises:
            AmbiguousInputError: If that pair is doubtful, or another is about as good.
        """
        sources = [Candidate(1, (source,))] if source else self._score_columns("source")
        targets = [Candidate(1, (target,))] if target else self._score_columns("target")
        if self.schema.source == ():
            sources = [Candidate(1, ())]
        pairs = self._score_pairs(sources, targets)
        if not pairs:
            raise self._build_question([], targets)
        *best_source, best_target = pairs[0].columns
        scores = [
            next(candidate.score for candidate in candidates if candidate.columns == tuple(columns))
            for candidates, columns in ((sources, best_source), (targets, [best_target]))
        ]
        if best_source and not (source and target) and scores[1] < _DEFINITE_NAME_SCORE:
            self._reject_account_table(best_source[0], best_target)
        is_weak = min(scores) < _MIN_ENDPOINT_SCORE or (
            not target and self._is_implausible(pairs[0])
        )
        is_doubtful = is_weak and not self._overlap(pairs[0])
        rivals = find_rivals(pairs, self._are_equivalent)
        if is_doubtful or rivals:
            raise self._build_question(pairs if is_doubtful else [pairs[0], *rivals], targets)
        return best_source[0] if best_source else None, best_target

    def _score_columns(self, role: Role) -> list[Candidate]:
        prefers_merchants = self.schema.kind == "cards" or (
            self.schema.kind != "reviews" and bool(self.schema.amount) and not self.schema.rating
        )
        name_scores = {
            column: self.names[column.name].score_role(role, prefers_merchants)
            for column in self.columns
        }
        # Cells can only lower a score, so a column with a poor name need not be measured.
        named = sorted(self.columns, key=lambda column: -name_scores[column])[:_MAX_UNNAMED_COLUMNS]
        plausible = [
            column
            for column in named
            if _has_parties(column)
            and (name_scores[column] >= _DEFINITE_NAME_SCORE or _may_hold_ids(column))
        ]
        ordered = [column for column in self.columns if column in plausible]
        recurring = [column for column in ordered if not _is_row_id(column)]
        if role == "source" and (len(ordered) == 2 or len(recurring) < 2):
            recurring = ordered  # each account may have one row, as in a list of referrals
        # If no name says who and whom, the first two columns usually do, after any row id.
        index = int(role == "target" and self.schema.source != ())
        expected = (recurring if len(recurring) > 1 else ordered)[index : index + 1]
        candidates = []
        for column in plausible:
            score = name_scores[column]
            if score == 0:
                score = _score_position(column, column in expected, recurring[2:])
            score -= self._compute_penalty(column, role, name_scores[column], recurring)
            if name_scores[column] > -1:  # it is not named for the other end
                candidates.append(Candidate(score, (column,)))
        return sort_candidates(candidates)[:_MAX_CANDIDATES]

    def _compute_penalty(
        self,
        column: ColumnStatistics,
        role: Role,
        name_score: float,
        recurring: list[ColumnStatistics],
    ) -> float:
        """Return how unlike ids the cells are. `recurring` are the columns that are no row ids."""
        max_cardinality = max((other.cardinality for other in recurring), default=0)
        has_few_values = column.is_low_cardinality and 4 * column.cardinality <= max_cardinality
        is_row_id = 0 <= name_score < _DEFINITE_NAME_SCORE and column not in recurring
        # The account of a statement is constant, and a customer may have no card to share.
        is_constant_target = role == "target" and column.cardinality == 1 and max_cardinality > 2
        missing_weight = 0.1 if self.names[column.name].shared_noun else 0.8
        return (
            0.5 * sum([column.is_free_text, has_few_values, is_row_id])
            + 0.3 * is_constant_target
            + missing_weight * column.missing_rate
        )

    def _score_pairs(self, sources: list[Candidate], targets: list[Candidate]) -> list[Candidate]:
        """Return all pairs, best first. Those that cannot rival the best are not measured."""
        pairs = sort_candidates(
            Candidate(source.score + target.score, source.columns + target.columns)
            for source in sources
            for target in targets
            if source.names != target.names
        )
        best_score = -math.inf
        for index, pair in enumerate(pairs):
            if pair.score + _MAX_PAIR_BONUS + MIN_MARGIN < best_score:
                break
            *source, target = pair.columns
            bonus = self._score_pair(source[0], target) if source and len(pairs) > 1 else 0
            pairs[index] = Candidate(pair.score + bonus, pair.columns)
            best_score = max(best_score, pairs[index].score)
        return sort_candidates(pairs)

    def _score_pair(self, source: ColumnStatistics, target: ColumnStatistics) -> float:
        """Return what the two columns gain or lose together, at most `_MAX_PAIR_BONUS`."""
        source_name, target_name = self.names[source.name], self.names[target.name]
        score = 0.0
        if source_name.is_directed:
            is_symmetric = target_name.is_directed and source_name.nouns == target_name.nouns
            score += 0.15 if is_symmetric else 0 if target_name.role else -0.3
        # Small numbers overlap by coincidence, so they count less.
        if not (target_name.is_item or target_name.is_merchant):
            weight = 0.15 if target.numbers is not None else 0.4
            score += weight * min(1, 4 * source.compute_overlap(target))
        if not (target_name.shared_noun or target_name.role) and target.is_determined_by(source):
            score -= 0.3
        return score

    def _is_implausible(self, pair: Candidate) -> bool:
        """Whether the best pair may still be something else than two parties."""
        source, target = pair.columns[0], pair.columns[-1]
        source_name, target_name = self.names[source.name], self.names[target.name]
        if target.missing_rate > 0.5 and not target_name.shared_noun:
            return True
        if source_name.is_directed or source is target:
            return False
        if source_name.score_role("source", False) <= 0:
            # A statement has no column for its own account, but others that describe the payee.
            is_statement = len(self.schema.get_columns("amount")) > 1 or len(self.columns) > 2
            return (
                bool(self.schema.amount)
                and is_statement
                and not is_unnamed(source.name)
                and not source.compute_overlap(target)
            )
        if target_name.shared_noun or target_name.is_item:
            return False
        if source.is_determined_by(target) and target.is_determined_by(source):
            return True
        return bool(self.schema.amount) and not target_name.score_role("target", True)

    def _overlap(self, pair: Candidate) -> bool:
        """Whether both columns of `pair` hold the same ids, as the ends of one graph do."""
        first, second = pair.columns[0], pair.columns[-1]
        return first is not second and first.compute_overlap(second) > 0.5

    def _are_equivalent(self, first: Candidate, second: Candidate) -> bool:
        """Whether both pairs give the same graph. Every shared value becomes a link anyway."""
        if {*first.names} == {*second.names}:
            return False
        *sources, (first_target, second_target) = zip(first.columns, second.columns, strict=True)
        are_shared = all(self.names[c.name].shared_noun for c in (first_target, second_target))
        is_named = self.names[first_target.name].words != self.names[second_target.name].words
        return all(a is b or a.is_relabeling_of(b) for a, b in sources) and (
            first_target is second_target
            or are_shared
            or (is_named and first_target.is_relabeling_of(second_target))
        )

    def _reject_account_table(self, source: ColumnStatistics, target: ColumnStatistics) -> None:
        """Raise `WedgeError` if `source` lists each account once, beside a mere attribute."""
        name = self.names[source.name]
        is_account_id = is_identifier(source.name) or name.score_role("source", False) > 0
        if (
            len(source.values) >= MIN_EVIDENCE_ROWS
            and is_account_id
            and source.is_unique
            and not self.names[target.name].shared_noun
            and not source.compute_overlap(target)
        ):
            raise WedgeError(
                f"The columns {source.name!r} and {target.name!r} do not look like a source and a "
                "target. If this table has one row for each account, give it as the account table "
                "(--nodes) beside the events. Otherwise name the two columns (--source, --target)."
            )

    def _build_question(self, pairs: list[Candidate], targets: list[Candidate]) -> WedgeError:
        pairs = [pair for pair in pairs[:MAX_CHOICES] if pair.score > pairs[0].score - _OFFER_RANGE]
        choices = [self._build_choice(pair.names) for pair in pairs]
        columns = [column for pair in pairs for column in pair.columns]
        may_be_statement = not pairs or (
            self.names[pairs[0].names[0]].score_role("source", False) <= 0
            or pairs[0].columns[0].is_relabeling_of(pairs[0].columns[-1])
        )
        if self.schema.amount and self.schema.source is None and may_be_statement:
            payees = [target for target in targets if target.columns[0].cardinality > 1][:3]
            choices = [*(self._build_choice(payee.names) for payee in payees), *choices]
            columns += [payee.columns[0] for payee in payees]
        if not choices:
            return WedgeError(
                "Cannot infer the source and the target from the columns "
                f"{format_examples(list(self.names), 12)}. Name them (--source, --target). If this "
                "table has one row for each account, give it as the account table (--nodes)."
            )
        return AmbiguousInputError(
            "Which columns say who acts, and with whom or what? None is clearly the best.",
            choices[:MAX_CHOICES],
            get_evidence(columns),
        )

    def _build_choice(self, names: tuple[str, ...]) -> Choice:
        *source, target = names
        options: dict[str, Any] = {"source": source, "target": [target]}
        if not source:
            return Choice(
                f"It is one account's statement, and {target} is the other party", options
            )
        verb = "share" if self.names[target].shared_noun else "deal with"
        return Choice(f"The accounts are in {source[0]}, and they {verb} {target}", options)


def _score_position(
    column: ColumnStatistics, is_expected: bool, later_columns: list[ColumnStatistics]
) -> float:
    """Score a column whose name says nothing. `is_expected` if its index fits the role."""
    if is_expected:
        is_edge_list = is_unnamed(column.name) and all(c.numbers is not None for c in later_columns)
        return 0.3 if is_edge_list else 0.1
    is_quantity = column.numbers is not None and not is_identifier(column.name)
    return -0.3 if is_quantity else 0


def _has_parties(column: ColumnStatistics) -> bool:
    """Whether the column is filled, and is not the 0 and 1 of a label that is called `target`."""
    is_label = column.words == ["target"] and column.cardinality <= 2 < len(column.values)
    is_label = is_label and bool(column.text.isin(["0", "1"]).all())
    return not (is_label or (column.values.empty and len(column.cells)))


def _may_hold_ids(column: ColumnStatistics) -> bool:
    is_measure = column.has_fractions or is_money(column.name)
    return not (is_measure or column.has_written_dates or column.is_time_of_day)


def _is_row_id(column: ColumnStatistics) -> bool:
    """Whether the column identifies its row, by its name or because no value recurs."""
    if len(column.values) >= MIN_EVIDENCE_ROWS and column.is_unique:
        return True
    return is_event_id(column.name)
