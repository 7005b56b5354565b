"""Complete the roles and the kind of a `ColumnSchema` from the event table."""

from dataclasses import replace

import pandas as pd

from wedge_core.data.column_names import is_outcome, is_unnamed
from wedge_core.data.column_schema import AmountSign, ColumnSchema, DatasetKind
from wedge_core.data.inference.amounts import infer_amount, infer_rating
from wedge_core.data.inference.column_statistics import ColumnStatistics, get_evidence
from wedge_core.data.inference.currency_columns import infer_currency
from wedge_core.data.inference.directions import infer_direction
from wedge_core.data.inference.endpoint_names import (
    ACCOUNT_NUMBER_WORDS,
    EndpointName,
    parse_endpoint_names,
)
from wedge_core.data.inference.endpoints import EndpointScorer
from wedge_core.data.inference.institutions import qualify_endpoints
from wedge_core.data.inference.signs import infer_sign
from wedge_core.data.inference.times import complete_time, find_header_zone, infer_time
from wedge_core.data.tables import normalize_name
from wedge_core.errors import AmbiguousInputError, Choice, WedgeError


class RoleInference:
    """Assigns the roles one by one. Each step chooses among the columns that are still free.

    Args:
        columns: The statistics of each column of `events`.
        schema: The user's options, with column names spelled as in `events`.
    """

    def __init__(
        self, events: pd.DataFrame, columns: dict[str, ColumnStatistics], schema: ColumnSchema
    ) -> None:
        self._events = events
        self._columns = columns
        self._names = parse_endpoint_names(list(columns))
        self._schema = schema
        self._reserved_names = {normalize_name(name) for name in schema.ignore} | {
            normalize_name(name) for name, use in schema.use.items() if use != "time of day"
        }

    def infer_roles(self) -> ColumnSchema:
        overrides = self._schema
        self._assign_values()
        self._assign_endpoints()
        if overrides.kind is None:
            self._schema = replace(self._schema, kind=self._infer_kind())
        if self._schema.side == "target" and not self._schema.bipartite:
            raise WedgeError(
                f"In {self._schema.kind} both ends are ranked. To rank only one, choose the kind "
                "cards or reviews (--kind)."
            )
        self._assign_institutions(overrides)
        self._assign_money_flow()
        return self._schema

    def _list_free_columns(self) -> list[ColumnStatistics]:
        taken = {*self._schema.event_columns}
        return [
            column
            for name, column in self._columns.items()
            if name not in taken
            and normalize_name(name) not in self._reserved_names
            and not is_outcome(name)
        ]

    def _get_role_columns(self, role: str) -> tuple[ColumnStatistics, ...]:
        return tuple(self._columns[name] for name in self._schema.get_columns(role))

    def _assign(self, role: str, columns: tuple[ColumnStatistics, ...]) -> None:
        self._schema = self._schema.with_role_columns({role: [c.name for c in columns]})

    def _assign_values(self) -> None:
        """Assign the time, the amount and the rating."""

        def list_value_columns() -> list[ColumnStatistics]:
            # Without a header, the first two columns are the endpoints even if they are numbers.
            endpoint_names = [name for name in list(self._columns)[:2] if is_unnamed(name)]
            return [
                column
                for column in self._list_free_columns()
                if column.name not in endpoint_names
                or column.has_written_dates
                or column.has_fractions
            ]

        is_time_inferred = self._schema.time is None
        if is_time_inferred:
            partition_columns = self._events.attrs.get("partition_columns", ())
            self._assign("time", infer_time(list_value_columns(), partition_columns))
        date = self._get_role_columns("time")
        may_ask = is_time_inferred and not self._schema.timezone
        self._assign("time", complete_time(date, list_value_columns(), may_ask))
        if self._schema.timezone is None:
            self._schema = replace(
                self._schema, timezone=find_header_zone(self._schema.get_columns("time"))
            )
        if self._schema.amount is None:
            self._assign("amount", infer_amount(list_value_columns()))
        if self._schema.rating is None:
            self._assign("rating", infer_rating(list_value_columns(), bool(self._schema.amount)))

    def _assign_endpoints(self) -> None:
        schema = self._schema
        if schema.target == ():
            raise WedgeError(
                "Events need a target: the other party, or a card, device or address that accounts "
                "can share (--target)."
            )
        if schema.source is None or schema.target is None:
            given = (self._get_role_columns(role) for role in ("source", "target"))
            scorer = EndpointScorer(self._list_free_columns(), self._names, schema)
            source, target = scorer.choose_endpoints(*(c[-1] if c else None for c in given))
            if schema.source is None and source:
                self._assign("source", (source,))
            if schema.target is None:
                self._assign("target", (target,))
        if schema.shared_target is None:
            source_name, target_name = self._get_endpoint_names()
            is_possible = schema.kind in (None, "cards") and bool(self._schema.source)
            # Two columns of cards or of addresses are the two ends of one graph.
            is_shared = (
                is_possible
                and not source_name.role
                and (source_name.shared_noun != target_name.shared_noun)
            )
            noun = target_name.shared_noun if is_shared else ""
            self._schema = replace(self._schema, shared_target=noun)

    def _get_endpoint_names(self) -> tuple[EndpointName, EndpointName]:
        """Return the parsed names of both ends. A statement's holder counts as an account."""
        source = self._schema.get_columns("source")
        holder = EndpointName(frozenset({"account"}), None, False)
        target_name = self._names[self._schema.get_columns("target")[-1]]
        return self._names[source[-1]] if source else holder, target_name

    def _infer_kind(self) -> DatasetKind:
        schema = self._schema
        source_name, target_name = self._get_endpoint_names()
        others = self._list_free_columns()
        if any(c.cardinality == 1 and c.text.iloc[0].lower() == "undirected" for c in others[:10]):
            return "graph"
        if schema.shared_target:
            return "cards"
        if not schema.source:
            return "transactions"
        if source_name.role and target_name.role:
            return "transactions" if schema.amount or schema.rating or others else "graph"
        if target_name.is_merchant and schema.amount and not schema.rating:
            return "cards"
        if target_name.is_item or target_name.is_merchant:
            return "reviews"
        if schema.rating:
            return self._infer_rating_kind()
        return "transactions" if schema.amount else "graph"

    def _infer_rating_kind(self) -> DatasetKind:
        """Decide whether accounts rate items or each other, if the names do not say."""
        source, target = (self._get_role_columns(role)[-1] for role in ("source", "target"))
        if source.compute_overlap(target) < 0.1:
            return "reviews"
        if source.numbers is None:
            return "transactions"
        if self._names[source.name].score_role("source", False) > 0:
            return "reviews"
        raise AmbiguousInputError(
            f"Is a number in {target.name!r} the same thing as that number in {source.name!r}?",
            [
                Choice("No: reviewers rate items", {"kind": "reviews"}),
                Choice("Yes: accounts deal with each other", {"kind": "transactions"}),
            ],
            get_evidence([source, target]),
        )

    def _assign_institutions(self, overrides: ColumnSchema) -> None:
        roles = ["source"] if self._schema.bipartite else ["source", "target"]
        if all(getattr(overrides, role) is None for role in roles):
            endpoints = {role: self._get_role_columns(role)[-1] for role in roles}
            id_columns = qualify_endpoints(endpoints, self._list_free_columns(), self._names)
            self._schema = self._schema.with_role_columns(id_columns)

    def _assign_money_flow(self) -> None:
        """Assign the direction column, the meaning of signs and the currency column."""
        schema = self._schema
        source_name, target_name = self._get_endpoint_names()
        is_statement = not source_name.is_directed and (
            bool(target_name.role) or source_name.score_role("source", False) > 0
        )
        if schema.direction is None:
            direction = ""
            if is_statement and schema.kind in ("transactions", "cards"):
                is_counterparty = bool(target_name.role) and not target_name.is_directed
                is_bank_account = bool(source_name.words & ACCOUNT_NUMBER_WORDS)
                direction = infer_direction(
                    self._list_free_columns(),
                    self._get_role_columns("amount"),
                    schema.bipartite,
                    is_required=is_counterparty or (is_bank_account and not schema.bipartite),
                )
            schema = replace(schema, direction=direction)
        if schema.sign is None:
            sign: AmountSign = "keep"
            if schema.amount:
                sign = infer_sign(self._columns, schema, is_statement, source_name.is_directed)
            schema = replace(schema, sign=sign)
        if schema.currency is None:
            amount = self._get_role_columns("amount")
            columns = list(self._columns.values())
            schema = replace(schema, currency=infer_currency(amount[0], columns) if amount else "")
        self._schema = schema
