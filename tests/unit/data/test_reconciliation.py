"""Overlapping exports merge to the ledger that they were cut from, or raise a conflict."""

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import parse_table
from tests.support.datasets import load_dataset
from tests.support.overlap_cases import AMBIGUOUS_CASES, CASES_WITHOUT_ID, HEADER, ID_CASES
from wedge_core.data.builder import build_increment
from wedge_core.data.merging import Part, join_parts
from wedge_core.data.readers.graph_tables import SourceTables
from wedge_core.data.reconciliation import EventConflictError, reconcile_events
from wedge_core.data.summary import get_event_table

ID_STYLES = ["", "transaction_id", "order_id", "Reference", "No."]
LEDGERS_PER_CASE = 25


def merge_exports(exports, on_conflict=None, **options):
    """Add each export to the dataset of the first, and check that replaying the parts agrees."""
    merged = load_dataset(exports[0], **options)
    parts = [Part(merged)]
    for export in exports[1:]:
        delivery = build_increment(SourceTables(export.reset_index(drop=True)), merged)
        result = reconcile_events(merged, delivery, on_conflict)
        parts += [Part(result.appended, "append"), Part(result.retracted, "retract")]
        merged = join_parts([Part(merged), *parts[-2:]])
    if len(exports) > 2:  # with two exports, the replay is the join above
        assert join_parts(parts).fingerprint == merged.fingerprint
    return merged


def merge_amounts(extra_column, *exports, on_conflict=None, **options):
    header = f"{HEADER},{extra_column}".rstrip(",")
    tables = [parse_table(f"{header} / {rows}") for rows in exports]
    return sorted(merge_exports(tables, on_conflict, **options).events["amount"])


@pytest.mark.parametrize("name", ID_CASES | CASES_WITHOUT_ID)
def test_overlapping_export_is_merged_idempotently(name):
    column, first, second, expected = (ID_CASES | CASES_WITHOUT_ID)[name]
    header = f"{HEADER},{column}".rstrip(",")
    export = parse_table(f"{header} / {second}")
    merged = merge_exports([parse_table(f"{header} / {first}"), export])
    assert sorted(merged.events["amount"]) == expected
    repeated = reconcile_events(merged, build_increment(SourceTables(export), merged))
    assert len(repeated.appended.events) == 0


def test_daily_files_with_late_postings_have_no_conflict():
    rng = np.random.default_rng(0)
    days = rng.integers(6, size=2400)
    ledger = pd.DataFrame(
        {
            "customer": rng.integers(300, size=len(days)),
            "merchant": rng.integers(10, size=len(days)),
            "amount": rng.integers(100, 9000, len(days)) / 100,
            "date": 1_735_689_600 + 86_400 * days,
        }
    )
    posting_days = np.minimum(days + (rng.random(len(days)) < 0.05), 5)
    exports = [rows for _, rows in ledger.groupby(posting_days)]
    assert len(merge_exports(exports).events) == len(ledger)


@pytest.mark.parametrize("name", AMBIGUOUS_CASES)
def test_ambiguous_row_is_a_conflict(name):
    column, first, second, *_ = AMBIGUOUS_CASES[name]
    with pytest.raises(EventConflictError, match="--on-conflict"):
        merge_amounts(column, first, second)


@pytest.mark.parametrize("policy", ["replace", "append"])
@pytest.mark.parametrize("name", AMBIGUOUS_CASES)
def test_policy_resolves_a_conflict(name, policy):
    column, first, second, if_replaced, if_appended = AMBIGUOUS_CASES[name]
    expected = if_replaced if policy == "replace" else if_appended
    assert merge_amounts(column, first, second, on_conflict=policy) == expected


def test_partial_overlap_without_times_is_a_conflict():
    january, february = (parse_table(f"from,to / a,b / a,{payee}") for payee in "cd")
    with pytest.raises(EventConflictError):
        merge_exports([january, february])
    assert len(merge_exports([january, february, february], "append").events) == 4


def test_ids_resolve_a_partial_overlap_without_times():
    exports = [parse_table(f"id,from,to / {rows}") for rows in ("1,a,b / 2,a,c", "2,a,c / 3,a,d")]
    assert len(merge_exports(exports).events) == 3


def test_declared_event_id_is_a_primary_key():
    exports = "a,b,5,1,k7", "a,b,6,9,k7"
    assert merge_amounts("key", *exports, use={"key": "event id"}) == [6]


def test_precise_export_after_a_truncated_one_is_not_doubled():
    exports = [
        "a,b,1,2025-01-13 10:00:07",
        "c,d,2,2025-01-14 10:00 / c,d,3,2025-01-15 10:00",
        "c,d,2,2025-01-14 10:00:31 / c,d,3,2025-01-15 10:00:02 / a,b,4,2025-01-16 10:00:09",
    ]
    assert merge_amounts("", *exports) == [1, 2, 3, 4]


def test_correction_keeps_the_cells_that_it_lacks_and_drops_an_orphaned_payee():
    first = parse_table(f"{HEADER},tx_id,device / a,typo,5,1,t1,d1")
    merged = merge_exports([first, parse_table(f"{HEADER},tx_id / a,b,5,1,t1")], "replace")
    assert get_event_table(merged).to_numpy().tolist() == [["a", "b", 5, 1, "d1", "t1"]]
    assert merged.accounts.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("id_cells", "second", "expected"),
    [
        ("", "a,b,5,1,USD / a,c,7,2,IDR / a,c,9,2,IDR", [[5, 0], [0, 7], [0, 9]]),
        ("", "a,c,7,2,USD", [[5, 0], [7, 0], [0, 7]]),
        ("t1 t2", "a,c,8,2,IDR,t2", [[5, 0], [0, 8]]),
        ("t1 t2", "a,c,7,2,USD,t2", [[5, 0], [7, 0]]),
        ("t1 t2", "a,b,5,1,IDR,t1", [[0, 5], [0, 7]]),
    ],
    ids=["overlap", "another currency", "corrected amount", "to the main currency", "from it"],
)
def test_currency_that_is_kept_apart_is_compared_as_an_amount(id_cells, second, expected):
    first = parse_table(f"{HEADER},currency / a,b,5,1,USD / a,c,7,2,IDR")
    if id_cells:
        first["tx_id"] = id_cells.split()
    exports = [first, parse_table(f"{','.join(first)} / {second}")]
    events = merge_exports(exports, "append", main_currency="USD").events
    assert events[["amount", "amount (IDR)"]].fillna(0).to_numpy().tolist() == expected


def test_new_currency_does_not_match_a_stored_event_of_another():
    first, second = (
        parse_table(f"{HEADER},currency / {rows}")
        for rows in ("a,b,5,1,USD / a,c,7,2,USD", "a,b,5,1,USD / a,c,7,2,IDR")
    )
    with pytest.raises(EventConflictError, match=r"amount \(IDR\) 7"):
        merge_exports([first, second], main_currency="USD")


def generate_exports(rng, id_style, has_corrections):
    """Return overlapping exports of a random ledger, and the ledger as the last one knows it."""
    row_count = rng.integers(4, 60)
    account_ids = [f"acct{index}" for index in range(rng.integers(2, 8))]
    time_step = rng.choice([86_400, 3_607])
    ledger = pd.DataFrame(
        {
            "from": rng.choice(account_ids, row_count),
            "to": rng.choice(account_ids, row_count),
            "amount": rng.choice([5.0, 9.99, 20.0], row_count),
            "time": 1_735_689_600 + time_step * np.sort(rng.integers(20, size=row_count)),
        }
    )
    ledger = ledger.loc[ledger.index.repeat(rng.choice([1, 1, 1, 2, 3], row_count))]
    ledger = ledger.reset_index(drop=True)
    if id_style in ("transaction_id", "order_id"):
        ledger[id_style] = [f"x{100 + index}" for index in ledger.index]
        if id_style == "transaction_id":
            ledger.loc[rng.random(len(ledger)) < 0.1, id_style] = "N/A"
    elif id_style == "Reference":
        ledger[id_style] = rng.choice(["RENT", "loan", "INV-7", ""], len(ledger))

    # Each export starts with a whole timestamp, and may have been taken in the middle of its last.
    stops = [*np.sort(rng.integers(1, len(ledger) + 1, rng.integers(1, 4))), len(ledger)]
    exports, previous_stop = [], 0
    for stop in stops:
        start = 0
        if exports:
            start = ledger["time"].searchsorted(ledger["time"][rng.integers(previous_stop)])
        if exports and has_corrections:
            index = rng.integers(start, previous_stop)
            column, value = [("amount", rng.integers(100, 999)), ("to", "payee")][rng.integers(2)]
            ledger.loc[index, column] = value
        export = ledger[start:stop].sample(frac=1, random_state=rng)
        if id_style == "No.":
            export = export.sort_values("time").assign(**{"No.": range(1, len(export) + 1)})
        exports.append(export)
        previous_stop = stop
    return exports, ledger


@pytest.mark.slow
@pytest.mark.parametrize("has_corrections", [False, True])
@pytest.mark.parametrize("id_style", ID_STYLES)
def test_random_overlapping_exports_merge_to_their_ledger(id_style, has_corrections):
    for index in range(LEDGERS_PER_CASE):
        seed = [ID_STYLES.index(id_style), has_corrections, index]
        exports, ledger = generate_exports(np.random.default_rng(seed), id_style, has_corrections)
        try:
            merged = merge_exports(exports)
        except EventConflictError:
            assert has_corrections, f"Seed {seed} has a conflict although nothing was corrected."
            merged = merge_exports(exports, "replace")
        events = merged.events
        sources, targets = (merged.accounts[events[name]] for name in ("source", "target"))
        actual = zip(sources, targets, events["amount"], events["time"], strict=True)
        expected = ledger[HEADER.split(",")].itertuples(index=False, name=None)
        assert sorted(actual) == sorted(expected), seed
