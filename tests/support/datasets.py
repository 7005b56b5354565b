"""Parse small tables into datasets, without a study or a workspace."""

import io

import pandas as pd
import pytest

from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.loading import DataSource
from wedge_core.data.sources import read_stream
from wedge_core.data.summary import get_event_table
from wedge_core.errors import AmbiguousInputError


def load_dataset(events, nodes=None, *, encoding="utf-8", sheet=None, node_sheet=None, **schema):
    source = DataSource(events, nodes, encoding, sheet, node_sheet)
    return source.load_dataset(ColumnSchema(**schema))


def read_csv_text(text):
    """Return the unparsed table that the delimited reader gives for `text`."""
    return read_stream(io.BytesIO(text.encode()), "events.csv")


def load_csv_text(events, nodes=None, **schema):
    return load_dataset(read_csv_text(events), nodes and read_csv_text(nodes), **schema)


def catch_question(events, nodes=None, **schema):
    """Return the `AmbiguousInputError` that loading the CSV text `events` raises."""
    with pytest.raises(AmbiguousInputError) as error:
        load_csv_text(events, nodes, **schema)
    return error.value


def list_events(dataset, *columns):
    """Return each event as `source>target`, or as a tuple that adds its `columns`."""
    table = get_event_table(dataset)
    edges = table["source"] + ">" + table["target"]
    return sorted(zip(edges, *(table[name] for name in columns), strict=True) if columns else edges)


def generate_csv(header, row_template, row_count=60):
    """Fill `row_template` per row: `{unique}` always differs, and `{mod7}` has seven values."""
    rows = (
        row_template.format(unique=index, **{f"mod{n}": index % n for n in (2, 3, 7, 11, 13, 29)})
        for index in range(row_count)
    )
    return "\n".join([header, *rows])


def build_card_tables():
    """Return five card payments and an account table, with a link, a category and a date."""
    events = pd.DataFrame(
        [
            ("a", "m", 10, "2025-01-03", "D1", "web"),
            ("a", "n", 30, "2025-01-05", "d2", "app"),
            ("b", "m", 20, "2025-01-04", " d1", "web"),
            ("c", "m", 5, "2025-01-09", "unknown", "web"),
            ("d", "n", 5, "2025-01-09", "unknown", "web"),
        ],
        columns=["customer", "merchant", "amount", "time", "device", "channel"],
    )
    nodes = pd.DataFrame(
        {
            "id": list("abcd"),
            "device": ["", "", "d2", ""],
            "country": ["NA", "DE", "DE", "DE"],
            "signup": ["2025-01-01", "2025-01-03", "2024-01-09", ""],
        }
    )
    return events, nodes
