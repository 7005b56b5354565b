"""The Python entry points that need no workspace. They leave nothing on disk."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from wedge_core.analysis.label_input import GroupInput, VerdictInput
from wedge_core.analysis.study import Study
from wedge_core.data.column_schema import (
    AmountSign,
    ColumnNames,
    ColumnType,
    DatasetKind,
    IdSpellings,
    Placeholders,
)
from wedge_core.data.filters import DatasetFilter, apply_filter, check_filter
from wedge_core.data.loading import DataSource
from wedge_core.data.schema_file import build_schema
from wedge_core.data.side_tables.reading import SideSources, name_side_sources
from wedge_core.data.sources import TableSource
from wedge_core.data.value_parsers import DateOrder, DecimalMark
from wedge_core.executors import BlockExecutor, ProgressCallback, ignore_progress


def load(
    events: TableSource | Any,
    nodes: TableSource | None = None,
    *,
    side_tables: SideSources = (),
    kind: DatasetKind | None = None,
    source: ColumnNames | None = None,
    target: ColumnNames | None = None,
    rating: ColumnNames | None = None,
    amount: ColumnNames | None = None,
    time: ColumnNames | None = None,
    node_id: ColumnNames | None = None,
    side: Literal["source", "target"] | None = None,
    direction: str | None = None,
    outgoing: str | None = None,
    sign: AmountSign | None = None,
    currency: str | None = None,
    rates: Mapping[str, float] | TableSource | None = None,
    main_currency: str | None = None,
    timezone: str | None = None,
    id_spellings: IdSpellings | None = None,
    placeholders: Placeholders | None = None,
    use: Mapping[str, ColumnType] | None = None,
    ignore: Sequence[str] = (),
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
    side_schema: Mapping[str, Any] | None = None,
    schema: str | Path | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    node_sheet: str | None = None,
    mute: Sequence[str] = (),
    since: object = None,
    until: object = None,
    cluster: str | None = None,
    scratch: str | Path | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Study:
    """Load `events` and the optional account table `nodes` from files, frames, a query or a graph.

    The options from `kind` to `dates` are the fields of `ColumnSchema`. Those left as None are
    taken from the file `schema`, or else inferred. docs/shell.md describes every option.

    Args:
        side_tables: Further tables, such as `{"logins": frame}`; or files, which name themselves.
        side_schema: What not to infer about them, such as `{"logins.key": "user"}`.
    """
    column_schema = build_schema(
        schema,
        kind=kind,
        source=source,
        target=target,
        rating=rating,
        amount=amount,
        time=time,
        node_id=node_id,
        side=side,
        direction=direction,
        outgoing=outgoing,
        sign=sign,
        currency=currency,
        rates=rates,
        main_currency=main_currency,
        timezone=timezone,
        id_spellings=id_spellings,
        placeholders=placeholders,
        use=use,
        ignore=ignore,
        decimal=decimal,
        dates=dates,
        side_schema=side_schema,
    )
    executor = BlockExecutor.from_environment(cluster, scratch)
    data_source = DataSource(
        events, nodes, encoding, sheet, node_sheet, header, name_side_sources(side_tables)
    )
    dataset = data_source.load_dataset(column_schema, executor, progress)
    dataset_filter = DatasetFilter.from_text(dataset.has_dates, (), mute, since, until)
    check_filter(dataset, dataset_filter)
    return Study(
        apply_filter(dataset, dataset_filter),
        executor=executor,
        loaded=dataset,
        source=data_source,
        dataset_filter=dataset_filter,
    )


def rank(
    events: TableSource | Any,
    groups: GroupInput = (),
    *,
    fine: GroupInput = (),
    verdicts: VerdictInput | None = None,
    known_before: Sequence[str] | str = (),
    seed: int = 0,
    **load_options: Any,
) -> pd.DataFrame:
    """Return `id`, `score` and `rank` for every account. `load_options` are passed to `load`."""
    study = load(events, **load_options)
    result = study.train(groups, fine=fine, verdicts=verdicts, known_before=known_before, seed=seed)
    return result.scores()
