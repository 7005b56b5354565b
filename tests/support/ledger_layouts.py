"""Write one ledger in randomly combined layouts, as different systems would export it."""

import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd

ROW_COUNT = 120
ACCOUNT_COUNT = 24

_DIRECTED_NAMES = [
    ("from", "to"),
    ("Sender ID", "Receiver ID"),
    ("nameOrig", "nameDest"),
    ("payer_account", "payee_account"),
    ("Debit Account", "Credit Account"),
    ("debtor.iban", "creditor.iban"),
]
_STATEMENT_NAMES = [("Account", "Counterparty"), ("account_id", "other_account")]
_DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y%m%d", "%y-%m-%d"]


def generate_ledger():
    """Return the events as `source`, `target`, `amount` and `time`."""
    rng = np.random.default_rng(0)
    sources = rng.integers(0, ACCOUNT_COUNT, ROW_COUNT)
    targets = (sources + rng.integers(1, ACCOUNT_COUNT, ROW_COUNT)) % ACCOUNT_COUNT
    seconds = np.sort(rng.choice(25 * 86_400, ROW_COUNT, replace=False))
    return pd.DataFrame(
        {
            "source": (1000 + sources).astype(str),
            "target": (1000 + targets).astype(str),
            "amount": rng.lognormal(5, 1.5, ROW_COUNT).round(2),
            "time": pd.Timestamp("2025-03-20") + pd.to_timedelta(seconds, unit="s"),
        }
    )


def write_layout(ledger, rng):
    """Return `ledger` as an upload in a random layout, and the names of its columns."""
    columns = _write_transfers(ledger, rng) | _write_times(ledger["time"], rng)
    extra_columns = _generate_extra_columns(ledger, rng)
    for name in rng.choice(list(extra_columns), rng.integers(0, 6), replace=False):
        columns.setdefault(str(name), extra_columns[name])
    table = pd.DataFrame(columns).iloc[rng.permutation(len(ledger)), rng.permutation(len(columns))]
    return _write_file(table, rng), list(table)


def _pick(rng, options):
    return options[rng.integers(len(options))]


def _write_transfers(ledger, rng):
    amounts = ledger["amount"]
    style = _pick(rng, ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f} EUR", "comma"])

    def format_amounts(values):
        if style == "comma":
            return values.map("{:,.2f}".format).str.translate(str.maketrans(",.", ".,"))
        return values.map(style.format)

    amount_name = _pick(rng, ["amount", "Amount (SAR)", "txn_amt", "Value", "Gross"])
    if rng.random() < 0.5:
        source_name, target_name = _pick(rng, _DIRECTED_NAMES)
        suffix = _pick(rng, ["", "", ".0"])
        return {
            source_name: ledger["source"],
            target_name: ledger["target"] + suffix,
            amount_name: format_amounts(amounts),
        }

    is_out = pd.Series(rng.random(len(ledger)) < _pick(rng, [0.5, 0.9]))
    account_name, counterparty_name = _pick(rng, _STATEMENT_NAMES)
    text = format_amounts(amounts)
    words = _pick(rng, [("D", "C"), ("debit", "credit"), ("OUT", "IN"), ("S", "H")])
    direction_name = _pick(rng, ["Type", "Dr/Cr", "direction", "Kz"])
    variants = [
        {amount_name: format_amounts(amounts.where(~is_out, -amounts))},
        {amount_name: format_amounts(amounts.where(is_out, -amounts))},
        {amount_name: text.where(~is_out, "(" + text + ")")},
        {amount_name: text + is_out.map({True: " DR", False: " CR"})},
        {amount_name: text.where(is_out, text + " Cr")},
        {amount_name: text, direction_name: np.where(is_out, *words)},
        {"Debit": text.where(is_out, ""), "Credit": text.where(~is_out, "")},
        {"Paid out": text.where(is_out, "0"), "Paid in": text.where(~is_out, "0")},
    ]
    return {
        account_name: ledger["source"].where(is_out, ledger["target"]),
        counterparty_name: ledger["target"].where(is_out, ledger["source"]),
        **_pick(rng, variants),
    }


def _write_times(times, rng):
    local = times.dt.tz_localize("UTC").dt.tz_convert(_pick(rng, ["Europe/Paris", "US/Pacific"]))
    date_format = _pick(rng, _DATE_FORMATS)
    name = _pick(rng, ["time", "Timestamp", "created_at", "Booking Date", "executed"])
    seconds = times.dt.as_unit("s").astype("int64")
    variants = [
        {name: times.dt.strftime(f"{date_format} %H:%M:%S")},
        {name: local.dt.strftime("%Y-%m-%dT%H:%M:%S%z")},
        {name: local.dt.strftime("%Y-%m-%d %H:%M:%S %Z")},
        {"unix_time": seconds * _pick(rng, [1, 1000])},
        {"Date": times.dt.strftime(date_format), "Time": times.dt.strftime("%H:%M:%S")},
        {"txn_date": times.dt.strftime(date_format), "txn_time": times.dt.strftime("%H%M%S")},
        {
            "Date": local.dt.strftime(date_format),
            "Time": local.dt.strftime("%I:%M:%S %p"),
            "TimeZone": local.dt.strftime("%Z"),
        },
        {name: local.dt.strftime("%Y-%m-%d %H:%M:%S"), "time_zone": str(local.dt.tz)},
        {
            "Year": times.dt.year,
            "Month": times.dt.month,
            "Day": times.dt.day,
            "Time": times.dt.strftime("%H:%M:%S"),
        },
    ]
    return _pick(rng, variants)


def _generate_extra_columns(ledger, rng):
    """Return columns whose names resemble those of a role."""
    row_count = len(ledger)
    later = ledger["time"] + pd.to_timedelta(rng.integers(2, 6, row_count), unit="D")
    return {
        "Value Date": later.dt.strftime("%Y-%m-%d"),
        "updated_at": later.dt.strftime("%Y-%m-%d %H:%M:%S"),
        "transaction_id": np.arange(row_count) + 1000,
        "Fee Amount": rng.random(row_count).round(2),
        "Balance": (rng.random(row_count) * 900).round(2),
        "source_system": rng.choice(["core", "web", "app"], row_count),
        "sender_country": rng.choice(["FR", "US", "DE"], row_count),
        "Counterparty Status": rng.choice(["Verified", "Unverified"], row_count),
        "response_time": rng.integers(1, 900, row_count),
        "total_items": rng.integers(1, 9, row_count),
        "account_type": rng.choice(["debit", "credit"], row_count),
        "device_id": [f"d{index}" for index in rng.integers(0, 40, row_count)],
    }


def _write_file(table, rng):
    upload = io.BytesIO()
    upload.name = _pick(rng, ["a.csv", "a.csv", "a.csv.gz", "a.zip", "a.json", "a.parquet"])
    text = table.to_csv(index=False, sep=_pick(rng, [",", ";", "\t"])).encode()
    if upload.name == "a.parquet":
        table.to_parquet(upload, index=False)
    elif upload.name == "a.json":
        upload.write(json.dumps(table.to_dict("records"), indent=1).encode())
    elif upload.name == "a.zip":
        with zipfile.ZipFile(upload, "w") as archive:
            archive.writestr("export/a.csv", text)
    else:
        upload.write(gzip.compress(text) if upload.name == "a.csv.gz" else text)
    return upload
