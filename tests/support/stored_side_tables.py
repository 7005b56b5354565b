"""A small stored dataset `pay`, with side tables that are keyed by account and by event."""

from tests.support.commands import parse_table
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.side_tables.schema import apply_side_options

EVENT_HEADER = "from,to,amount,time,tx_id"
EVENTS = (
    f"{EVENT_HEADER} / ann-4711,bob,5,2025-01-01 10:00:01,t1 / bob,cy,6,2025-01-02 10:00:02,t2"
    " / cy,dee,7,2025-01-03 10:00:03,t3"
)
# What a few rows are too little to infer.
SIDE_OPTIONS = {
    "logins": {"purpose": "evidence", "key": "user", "use": {"device": "link", "note": "text"}},
    "kyc": {"purpose": "evidence", "key": "user", "use": {"town": "category"}},
    "disputes": {"purpose": "outcomes", "key": "tx_id", "describes": "event"},
}
SIDE_TABLES = {
    "logins": "user,time,device,note / ann-4711,2025-01-01,ann-phone, / bob,2025-01-02,d2,hi",
    "kyc": "user,town / ann-4711,Smallville / bob,Leeds",
    "disputes": "tx_id,date / t1,2025-02-01 / t2,2025-02-02",
}


def add_dataset(workspace, *table_names, events=EVENTS, **options):
    """Store `events` as `pay`, with the named ones of `SIDE_TABLES`."""
    side_tables = {name: parse_table(SIDE_TABLES[name]) for name in table_names}
    schema = ColumnSchema(
        side_tables=apply_side_options({}, {name: SIDE_OPTIONS[name] for name in table_names}),
        **options,
    )
    source = workspace.delivery(parse_table(events), side_tables=side_tables)
    project = workspace.datasets.import_dataset("pay", source, schema)
    project.set_auto_retrain(False)
    return project


def add_delivery(workspace, events=None, on_conflict=None, **side_tables):
    """Add the rows `events` and the `side_tables` to `pay`; return the project and the report."""
    source = workspace.delivery(
        events and parse_table(f"{EVENT_HEADER} / {events}"),
        side_tables={name: parse_table(text) for name, text in side_tables.items()},
    )
    side_schema = {name: SIDE_OPTIONS[name] for name in side_tables}
    return workspace.add_events("pay", [source], on_conflict=on_conflict, side_schema=side_schema)


def list_cells(workspace, table_name, column="key"):
    return workspace.open("pay").dataset.side_tables[table_name].rows[column].tolist()
