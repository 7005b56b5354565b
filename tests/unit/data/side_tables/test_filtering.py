import pytest

from tests.support.side_tables import CHARGEBACKS, LOGINS, load_with_sides
from wedge_core.data.filters import DatasetFilter, apply_filter, check_filter
from wedge_core.data.side_tables.joins import find_rows_of_ids, list_undated, match_rows

LINK_TABLES = {"devices": "transaction_id,ip / t1,1.1.1.1 / t6,2.2.2.2", "logins": LOGINS}
TABLES = LINK_TABLES | {
    "chargebacks": CHARGEBACKS,
    "kyc": "user,tier,expiry / ann,a,2025-02-01 / bob,b,2026-01-01",
}


@pytest.fixture(scope="module")
def dataset():
    return load_with_sides(TABLES).dataset


def narrow(dataset, **options):
    dataset_filter = DatasetFilter.from_text(True, **options)
    check_filter(dataset, dataset_filter)
    return apply_filter(dataset, dataset_filter)


@pytest.mark.parametrize(
    ("options", "name", "expected_keys"),
    [
        ({"until": "2025-03-01"}, "logins", ["ann", "ann"]),
        ({"since": "2025-02"}, "logins", ["ann", "bob", "dee"]),
        ({"until": "2025-03-06"}, "chargebacks", ["t2"]),
        ({"until": "2025-03"}, "devices", ["t1"]),
        ({"since": "2025-02"}, "kyc", ["ann", "bob"]),
        ({"mute": "ann"}, "logins", ["bob", "dee"]),
        ({"mute": "ann"}, "chargebacks", ["t4"]),
    ],
)
def test_filter_selects_the_matching_rows(dataset, options, name, expected_keys):
    narrowed = narrow(dataset, **options)
    assert match_rows(narrowed, narrowed.side_tables[name])["key"].tolist() == expected_keys


def test_date_after_the_period_is_unknown(dataset):
    rows = narrow(dataset, until="2025-03").side_tables["kyc"].rows
    assert rows["expiry"].isna().tolist() == [False, True]


def test_link_value_of_a_side_table_can_be_muted(dataset):
    rows = narrow(dataset, mute="D9").side_tables["logins"].rows
    assert rows["device_id"].tolist() == ["d1", "", "", "d3"]


@pytest.mark.parametrize("is_at_load", [False, True])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("device_id", {"ip"}),
        ("logins.device_id", {"ip", "event device_id"}),
        ("logins", {"ip", "event device_id"}),
        ("ip", {"device_id", "event device_id"}),
    ],
)
def test_ignore_takes_a_column_or_a_table(dataset, is_at_load, name, expected):
    narrowed = (
        load_with_sides(LINK_TABLES, ignore=name).dataset
        if is_at_load
        else narrow(dataset, ignore=name)
    )
    links = {name for table in narrowed.evidence_tables for name in table.list_columns("link")}
    links |= {f"event {name}" for name in narrowed.list_columns(narrowed.events, "link")}
    assert links == expected


@pytest.mark.parametrize(
    ("ignore", "expected"), [((), ["kyc"]), ("logins.time", ["kyc", "logins"])]
)
def test_undated_evidence_is_listed(dataset, ignore, expected):
    assert list_undated(narrow(dataset, ignore=ignore)) == expected


def test_rows_of_an_account_include_those_of_its_events(dataset):
    mask = find_rows_of_ids(dataset, dataset.side_tables["chargebacks"], ["cy"])
    assert mask.tolist() == [False, True, True]


def test_state_without_a_date_is_kept_by_the_start_of_a_period():
    tables = {"kyc": "user,verified_at / ann,2025-01-01 / bob, / cy,2025-01-02"}
    dataset = load_with_sides(tables, side_schema={"kyc.rows_per_key": "one"}).dataset
    assert len(narrow(dataset, since="2025-02").side_tables["kyc"].rows) == 3
