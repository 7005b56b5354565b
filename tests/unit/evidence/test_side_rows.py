import pytest

from tests.support.side_tables import CARD_PAYMENTS, CHARGEBACKS, LOGINS, load_with_sides
from wedge_core.evidence.side_rows import build_timeline_table, list_side_rows

ANN, EVE = 0, 4


@pytest.fixture(scope="module")
def event_index():
    tables = {"chargebacks": CHARGEBACKS, "kyc": "user,tier / ann,gold", "logins": LOGINS}
    return load_with_sides(tables).event_index


@pytest.fixture(scope="module")
def sections(event_index):
    return {section.table.name: section for section in list_side_rows(event_index, ANN)}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "logins",
            [
                (
                    "1 Feb 2025, 11:50",
                    "new device_id d9",
                    "10 minutes later, a transfer of 500 to cy.",
                )
            ],
        ),
        (
            "chargebacks",
            [
                (
                    "5 Mar 2025",
                    "500 USD, for a transfer of 500 to cy on 1 Feb 2025, reason stolen",
                    "",
                ),
                (
                    "10 Mar 2025",
                    "10 EUR, for a transfer of 10 to bob on 1 Jan 2025, reason stolen",
                    "",
                ),
            ],
        ),
        ("kyc", [("", "tier gold", "")]),
    ],
)
def test_card_lists_the_notable_rows(sections, name, expected):
    entries = sections[name].list_entries()
    assert [(entry.time_text, entry.details, entry.next_event) for entry in entries] == expected


def test_total_keeps_currencies_apart(sections):
    assert "10 EUR and 500 USD" in sections["chargebacks"].summarize_rows()


def test_account_without_rows_has_no_section(event_index):
    assert list_side_rows(event_index, EVE) == []


def test_timeline_merges_events_and_rows_newest_first(event_index):
    table = build_timeline_table(event_index, ANN, 5)
    assert table["entry"].tolist() == ["received", "chargebacks", "chargebacks", "sent", "logins"]
    assert table["amount"].tolist()[:4] == [50, 10, 500, 500]


def test_timeline_describes_each_events_item():
    study = load_with_sides({"shops": "merchant,country / cafe,es"}, CARD_PAYMENTS)
    details = build_timeline_table(study.event_index, ANN, 5)["details"]
    assert details.tolist() == ["merchant kiosk", "merchant cafe, country es"]


def test_side_times_are_shown_as_dates_beside_undated_events():
    study = load_with_sides({"logins": LOGINS}, "from,to / ann,bob / bob,dee / dee,cy")
    statistics = study.feature_statistics
    (feature,) = (feature for feature in statistics.medians if feature.type_id == "time_span")
    assert statistics.format_medians(feature, ANN)[0] == "31 days"
