"""The JSON form of a schema and an import report, as stored in `dataset.json`.

The keys are the storage format. They are literals, so that no Python rename can change them.
"""

from collections.abc import Mapping
from typing import Any

from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.import_report import ImportReport
from wedge_core.data.side_tables.schema import decode_side_schema, encode_side_schema


def encode_schema(schema: ColumnSchema) -> dict[str, Any]:
    return {
        "kind": schema.kind,
        "source": schema.source,
        "target": schema.target,
        "rating": schema.rating,
        "amount": schema.amount,
        "time": schema.time,
        "node_id": schema.node_id,
        "side": schema.side,
        "shared_target": schema.shared_target,
        "direction": schema.direction,
        "outgoing": schema.outgoing,
        "sign": schema.sign,
        "currency": schema.currency,
        "rates": dict(schema.rates),
        "main_currency": schema.main_currency,
        "timezone": schema.timezone,
        "id_spellings": schema.id_spellings,
        "placeholders": schema.placeholders,
        "side_tables": {
            name: encode_side_schema(side_schema)
            for name, side_schema in schema.side_tables.items()
        },
        "use": dict(schema.use),
        "ignore": list(schema.ignore),
        "decimal": schema.decimal,
        "dates": schema.dates,
        "habits": dict(schema.parse_hints),
    }


def decode_schema(stored: Mapping[str, Any]) -> ColumnSchema:
    if "sign" not in stored:
        stored = _upgrade_first_schema(stored)
    return ColumnSchema(
        kind=stored["kind"],
        source=stored["source"],
        target=stored["target"],
        rating=stored["rating"],
        amount=stored["amount"],
        time=stored["time"],
        node_id=stored["node_id"],
        side=stored["side"],
        shared_target=stored["shared_target"],
        direction=stored["direction"],
        outgoing=stored["outgoing"],
        sign=stored["sign"],
        currency=stored["currency"],
        rates=stored["rates"],
        main_currency=stored["main_currency"],
        timezone=stored["timezone"],
        id_spellings=stored["id_spellings"],
        placeholders=stored["placeholders"],
        side_tables={
            name: decode_side_schema(side_schema)
            for name, side_schema in stored["side_tables"].items()
        },
        use=stored["use"],
        ignore=stored["ignore"],
        decimal=stored["decimal"],
        dates=stored["dates"],
        parse_hints=stored["habits"],
    )


def _upgrade_first_schema(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Complete a schema of format `first` with the values that keep its reading."""
    times_of_day = [name for name, use in stored["use"].items() if use == "time of day"]
    return {
        **stored,
        "time": [stored["time"], *times_of_day[:1]] if stored["time"] else [],
        "shared_target": "",
        "direction": "",
        "outgoing": None,
        "sign": "keep",
        "currency": "",
        "rates": {},
        "main_currency": None,
        "timezone": None,
        "id_spellings": "keep",
        "placeholders": "id",
        "side_tables": {},
    }


def encode_report(report: ImportReport) -> dict[str, Any]:
    return {"rows_read": report.rows_read, "rows_kept": report.rows_kept, "notes": report.notes}


def decode_report(stored: Mapping[str, Any]) -> ImportReport:
    return ImportReport(stored["rows_read"], stored["rows_kept"], stored["notes"])
