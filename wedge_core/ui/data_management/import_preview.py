"""Read the first rows of a new dataset as the import would, and put the first events in words."""

from dataclasses import dataclass, replace

import pandas as pd

from wedge_core.data.builder import build_dataset
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.currencies import is_currency_column
from wedge_core.data.dataset import Dataset
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.loading import DataSource
from wedge_core.data.readers.graph_tables import SourceTables
from wedge_core.data.schema_inference import infer_schema
from wedge_core.data.summary import get_event_table
from wedge_core.errors import AmbiguousInputError, WedgeError
from wedge_core.formatting import format_event_time, format_number
from wedge_core.ui.data_management.reading_options import ReadingOptions, build_overrides

SHOWN_ROW_COUNT = 3
# Later rows can settle a question about these options.
_FORMAT_OPTIONS = {"decimal", "dates"}
_MAX_SHOWN_ID_LENGTH = 44
_MAX_PARSED_COLUMN_COUNT = 60


@dataclass
class PreviewReading:
    """How far reading the first rows got.

    Attributes:
        schema: The complete schema; None if the inference failed.
        dataset: The parsed events, without the account table; None if parsing failed.
        sentences: The first events in words.
        error: The question or the error that stopped the reading.
    """

    schema: ColumnSchema | None = None
    dataset: Dataset | None = None
    sentences: tuple[str, ...] = ()
    error: WedgeError | None = None


def read_first_rows(
    preview: SourceTables, options: ReadingOptions, is_complete: bool
) -> PreviewReading:
    """Infer and parse `preview`, which holds all rows if `is_complete`."""
    reading = PreviewReading()
    try:
        defaults = {"kind": "graph" if preview.undirected else None, "node_id": preview.node_id}
        overrides = build_overrides(defaults | options)
        reading.schema = schema = infer_schema(
            preview.events, preview.nodes, overrides, NoteCollector(), is_complete
        )
        reading.dataset = dataset = _parse_events(preview, build_overrides(options), schema)
        reading.schema = replace(
            schema,
            kind=dataset.kind,
            parse_hints={**schema.parse_hints, **dataset.schema.parse_hints},
        )
    except WedgeError as error:
        if is_complete or not _is_format_question(error):
            reading.error = error
        return reading
    reading.sentences = _describe_first_rows(preview.events, dataset)
    return reading


def _parse_events(preview: SourceTables, overrides: ColumnSchema, schema: ColumnSchema) -> Dataset:
    """Parse the events, whose inferred schema is `schema`.

    The account table is left out, as its first rows need not match the first events. So are the
    numbers and categories of a wide table, which neither a sentence nor a side table needs.
    """
    events = preview.events
    if len(events.columns) > _MAX_PARSED_COLUMN_COUNT:
        names = [name for name, use in schema.use.items() if use in ("number", "category")]
        events = events.drop(
            columns=set(names) - {schema.currency, *schema.event_columns}, errors="ignore"
        )
        overrides = replace(schema, use=overrides.use, parse_hints=overrides.parse_hints)
    overrides = replace(
        overrides,
        use={name: use for name, use in overrides.use.items() if name in events},
        ignore=tuple(name for name in overrides.ignore if name in events),
    )
    return build_dataset(replace(preview, events=events, nodes=None, vectors=None), overrides)


def _is_format_question(error: WedgeError) -> bool:
    return isinstance(error, AmbiguousInputError) and all(
        choice.options.keys() <= _FORMAT_OPTIONS for choice in error.choices
    )


def _describe_first_rows(rows: pd.DataFrame, dataset: Dataset) -> tuple[str, ...]:
    """Return sentences such as `a pays 100.00 EUR to b on 13 Jan 2025`.

    Each row is parsed by itself, because `dataset`, which holds them all, has sorted them.
    """
    schema = dataset.schema
    rows = rows.filter(list(dict.fromkeys([*schema.event_columns, schema.currency])))
    sentences = []
    for index in range(min(len(rows), SHOWN_ROW_COUNT)):
        try:
            row_dataset = DataSource(rows.iloc[[index]]).load_increment(dataset)
        except WedgeError:
            sentences.append("(This row is incomplete.)")
        else:
            sentences.append(
                _describe_event(get_event_table(row_dataset).iloc[0].dropna(), dataset)
            )
    return tuple(sentences)


def _describe_event(event: pd.Series, dataset: Dataset) -> str:
    schema = dataset.schema
    amounts = {schema.amount_currency or "": event["amount"]} if "amount" in event else {}
    if schema.main_currency:
        for column in filter(is_currency_column, event.index):
            amounts[column.removeprefix("amount (").removesuffix(")")] = event[column]
    verb = {"reviews": "reviews", "graph": "is linked to"}.get(dataset.kind, "pays")
    if dataset.kind == "transactions" and not schema.amount:
        verb = "sends to"
    if schema.shared_target:
        verb = f"uses {schema.shared_target}"
    source, target = (_truncate_id(event[role]) for role in ("source", "target"))
    words = [source, verb, target]
    for currency, amount in amounts.items():
        text = format_number(amount) if 0 < abs(amount) < 0.01 else f"{amount:,.2f}"
        if verb == "pays":
            words = [source, verb, text, currency, "to", target]
        else:
            words += ["for", text, currency]
    if "rating" in event:
        words.append(f"with a rating of {format_number(event['rating'])}")
    if (time := event.get("time", "")) != "":
        words.append(_describe_time(time, dataset.has_dates))
    return " ".join(filter(None, words))


def _describe_time(time: str | float, has_dates: bool) -> str:
    if not has_dates:
        return f"at {format_event_time(float(time), False)}"
    timestamp = pd.Timestamp(time)
    date = f"on {format_event_time(timestamp.timestamp(), True)}"
    return date if timestamp == timestamp.normalize() else f"{date} at {timestamp:%H:%M} UTC"


def _truncate_id(text: str) -> str:
    return text if len(text) <= _MAX_SHOWN_ID_LENGTH else f"{text[:_MAX_SHOWN_ID_LENGTH]}…"
