"""Overlapping exports of a side table merge to the table that they were cut from."""

import pandas as pd
import pytest

from tests.support.commands import parse_table
from tests.support.side_tables import load_side_table
from wedge_core.data.reconciliation import EventConflictError
from wedge_core.data.side_merging import SidePart, join_side_parts, reconcile_side_rows
from wedge_core.data.side_tables.schema import SideTableSchema
from wedge_core.data.side_tables.table import SideTable
from wedge_core.errors import AmbiguousInputError

COLUMN_TYPES = {"device": "link", "result": "category", "age": "number", "id": "event id"}


def build_table(header, rows, rows_per_key):
    cells = parse_table(f"{header} / {rows}")
    numbers = cells.filter(["time", "age"]).apply(pd.to_numeric).astype(float)
    schema = SideTableSchema(
        "evidence", "account", ("user",), rows_per_key=rows_per_key, use=COLUMN_TYPES
    )
    return SideTable("logins", schema, cells).with_rows(cells.assign(**numbers))


def merge_exports(header, first, second, rows_per_key="many", on_conflict=None):
    stored, delivery = (build_table(header, rows, rows_per_key) for rows in (first, second))
    appended, retracted = reconcile_side_rows(stored, delivery, on_conflict)
    return join_side_parts([SidePart(stored), SidePart(appended), SidePart(retracted, "retract")])


CASES = {
    "overlap": ("key,time,device", "a,1,x / a,2,x", "a,2,x / b,3,y", "a,1,x / a,2,x / b,3,y"),
    "true repeat": ("key,time,device", "a,1,x", "a,1,x / a,1,x", "a,1,x / a,1,x"),
    "another category": ("key,time,result", "a,1,failed", "a,1,ok", "a,1,failed / a,1,ok"),
    "corrected by id": ("key,time,id,age", "a,1,L7,30", "a,1,L7,31", "a,1,L7,31"),
    "restarting row number": (
        "key,time,id",
        "a,1,1 / a,2,2",
        "a,2,1 / a,3,2",
        "a,1,1 / a,2,2 / a,3,2",
    ),
    "undated": ("key,result", "a,x / a,y", "a,y / a,y / a,z", "a,x / a,y / a,y / a,z"),
}


@pytest.mark.parametrize("name", CASES)
def test_log_is_extended_without_doubling(name):
    header, first, second, expected = CASES[name]
    actual = merge_exports(header, first, second)
    assert actual.fingerprint == build_table(header, expected, "many").fingerprint


@pytest.mark.parametrize(
    ("header", "first", "second", "expected"),
    [
        ("key,age,result", "a,30,x / b,40,y", "a,,z / c,50,", "a,30,z / b,40,y / c,50,"),
        ("key,age,result", "a,30,", "a,30, / a,30,", "a,30,"),
        ("key,time,age", "a,1,30", "a,3,32 / a,2,31", "a,3,32"),
    ],
    ids=["filled cells", "equal rows", "latest row"],
)
def test_table_with_one_row_per_key_is_updated(header, first, second, expected):
    actual = merge_exports(header, first, second, "one")
    assert actual.fingerprint == build_table(header, expected, "one").fingerprint


def test_different_undated_rows_for_one_key_are_a_question():
    with pytest.raises(AmbiguousInputError, match=r"logins\.rows_per_key=many"):
        merge_exports("key,device", "a,x", "a,y / a,z", "one")


def test_possible_correction_is_a_conflict_that_the_policy_resolves():
    exports = "key,time,device", "a,1,x / b,2,y / c,3,z", "a,1,x / b,2,w / c,3,z"
    with pytest.raises(
        EventConflictError, match=r"side table 'logins'.*\(user b, time 2, device y"
    ):
        merge_exports(*exports)
    assert merge_exports(*exports, on_conflict="replace").rows["device"].tolist() == list("xwz")


def test_fraud_that_becomes_undecided_is_corrected():
    side_schema = {"disputes.verdict": "status", "disputes.bad_value": "lost"}
    stored, delivery = (
        load_side_table(
            "disputes",
            f"transaction_id,date,status / t1,2025-03-01,{status} / t2,2025-03-02,won",
            side_schema=side_schema,
        )
        for status in ("lost", "won")
    )
    appended, retracted = reconcile_side_rows(stored, delivery, "replace")
    assert retracted.rows["key"].tolist() == ["t1"]
    assert appended.rows["is fraud"].isna().tolist() == [True]
