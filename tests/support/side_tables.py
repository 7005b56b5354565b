"""Small event tables and side tables, written inline."""

from functools import cache

import pandas as pd

import wedge_core
from wedge_core.analysis.study import Study
from wedge_core.data.side_tables.reading import attach_side_tables
from wedge_core.data.side_tables.schema import apply_side_options
from wedge_core.data.sources import read_table


def parse_rows(text):
    """Return the table in `text`, written as `a,b / 1,2 / 3,4` with the header first."""
    header, *rows = (row.strip().split(",") for row in text.split(" / "))
    return pd.DataFrame(rows, columns=header)


TRANSFERS = (
    "transaction_id,from,to,amount,time,device_id"
    " / t1,ann,bob,10,2025-01-01 12:00,d1"
    " / t2,ann,cy,500,2025-02-01 12:00,d1"
    " / t3,bob,cy,20,2025-03-01 12:00,d2"
    " / t4,cy,dee,30,2025-04-01 12:00,d3"
    " / t5,dee,eve,40,2025-05-01 12:00,d4"
    " / t6,eve,ann,50,2025-06-01 12:00,d5"
)
LOGINS = (
    "user,time,device_id"
    " / ann,2025-01-01 11:00,d1"
    " / ann,2025-02-01 11:50,d9"
    " / bob,2025-03-02 00:00,d9"
    " / dee,2025-04-15 00:00,d3"
)
CHARGEBACKS = (
    "transaction_id,chargeback_date,amount,currency,reason"
    " / t1,2025-03-10,10,EUR,stolen"
    " / t2,2025-03-05,500,USD,stolen"
    " / t4,2025-07-01,30,EUR,unknown card"
)
CARD_PAYMENTS = (
    "customer,merchant,amount,time"
    " / ann,cafe,10,2025-01-01 / ann,kiosk,20,2025-01-02 / bob,kiosk,30,2025-01-03"
    " / cy,mart,40,2025-01-04"
)


def load_with_sides(tables, events=TRANSFERS, side_schema=None, **options):
    """Return the `Study` of `events` and the side `tables`, all in the form of `parse_rows`."""
    side_tables = {name: parse_rows(text) for name, text in tables.items()}
    if options:
        options |= {"side_tables": side_tables, "side_schema": side_schema}
        return wedge_core.load(parse_rows(events), **options)
    unparsed_tables = {name: read_table(table) for name, table in side_tables.items()}
    overrides = apply_side_options({}, side_schema or {})
    return Study(attach_side_tables(_load_events(events), unparsed_tables, overrides))


def load_side_table(name, text, events=TRANSFERS, **options):
    """Return the one `SideTable` of `load_with_sides`."""
    return load_with_sides({name: text}, events, **options).dataset.side_tables[name]


@cache
def _load_events(events):
    return wedge_core.load(parse_rows(events)).dataset
