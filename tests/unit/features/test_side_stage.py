import numpy as np
import pytest

import wedge_core
from tests.support.features import compute_feature_set, get_raw_values_by_name
from tests.support.side_tables import CARD_PAYMENTS, CHARGEBACKS, LOGINS, load_with_sides
from wedge_core.data import dataset as dataset_module
from wedge_core.data.samples import payments
from wedge_core.detectors.shared_values import detect_shared_values
from wedge_core.features.definitions import get_side_origin

NAN = np.nan
TABLES = {
    "kyc": "user,tier,risk,note,joined / ann,gold,3,long ago,2025-01-01 / bob,basic,5,,"
    " / cy,gold,,never,",
    "logins": LOGINS,
    "refunds": "user,amount,currency / ann,1,EUR / ann,2,EUR / ann,900,JPY / bob,4,EUR / cy,5,EUR",
    "sessions": "transaction_id,ip / t1,1.1.1.1 / t2,2.2.2.2 / t3,2.2.2.2",
}


@pytest.fixture(scope="module")
def study():
    return load_with_sides(TABLES, side_schema={"kyc.use.note": "text"})


@pytest.fixture(scope="module")
def values_by_name(study):
    return get_raw_values_by_name(study)


@pytest.fixture(scope="module")
def sample():
    return payments(1000, with_logins=True)


@pytest.mark.parametrize(
    ("name", "expected"),  # for ann, bob, cy, dee and eve
    [
        ("logins", [2, 1, 0, 1, 0]),
        ("different values of device_id in its logins", [2, 1, 0, 1, 0]),
        ("logins with a new device_id", [0.5, 0, NAN, 0, NAN]),
        ("shortest time from one of its logins to a transfer sent", [600, NAN, NAN, 1425600, NAN]),
        ("shortest time from a new device_id in its logins to a transfer sent", [600] + [NAN] * 4),
        (
            "largest of its transfers sent soon after a new device_id in its logins",
            [500, 0, 0, 0, 0],
        ),
        ("largest of its transfers sent soon after a new ip in its sessions", [500, 0, 0, 0, 0]),
        ("other accounts with the same device_id", [1, 1, 1, 1, 0]),
        ("other accounts with the same ip", [1, 1, 0, 0, 0]),
        ("kyc records whose tier is “gold”", [1, 0, 1, NAN, NAN]),
        (
            "time from joined in its kyc records to the first of its transfers sent",
            [43200] + [NAN] * 4,
        ),
        ("total risk in its kyc records", [3, 5, NAN, NAN, NAN]),
        ("average characters of note in its kyc records", [8, 0, 5, NAN, NAN]),
        ("total amount in EUR in its refunds", [3, 4, 5, 0, 0]),
    ],
)
def test_feature_has_its_hand_worked_values(values_by_name, name, expected):
    np.testing.assert_allclose(values_by_name[name], expected)


def test_currencies_are_not_added_up(values_by_name):
    assert "total amount in its refunds" not in values_by_name


def test_feature_ids_name_their_table_and_column(study, values_by_name):
    features = study.get_features().features
    origins = {feature.id: get_side_origin(feature) for feature in features}
    assert len(origins) == len(features)
    assert origins['new_value_share(column="ip",end="table:sessions")@1'] == ("sessions", "ip")
    assert origins['event_count(end="table:logins")'] == ("logins", "")
    assert origins['event_count(end="source")'] is None


def test_outcomes_change_no_feature():
    plain, joined = (load_with_sides(tables) for tables in ({}, {"chargebacks": CHARGEBACKS}))
    np.testing.assert_array_equal(joined.get_features().matrix[:], plain.get_features().matrix[:])


def test_item_table_is_averaged_over_each_accounts_items():
    text = "merchant,age,phone / cafe,2,555 / kiosk,4,555"
    values = get_raw_values_by_name(load_with_sides({"shops": text}, CARD_PAYMENTS))
    suffix = ", averaged over its merchants"
    np.testing.assert_allclose(values[f"average age in shops{suffix}"], [3, 4, NAN])
    np.testing.assert_allclose(values[f"other merchants with the same phone{suffix}"], [1, 1, 0])


def test_table_without_a_matching_row_gives_features():
    side_schema = {"logins": {"key": "user", "describes": "account"}}
    tables = {"logins": "user,time,country,ip / zed,2025-01-01,es,1.1.1.1"}
    assert (
        get_raw_values_by_name(load_with_sides(tables, side_schema=side_schema))["logins"][0] == 0
    )


def test_features_do_not_depend_on_the_blocks(study, tmp_path, monkeypatch):
    expected = compute_feature_set(study.dataset, tmp_path / "one")
    monkeypatch.setattr(dataset_module, "CHUNK_ROWS", 8)
    actual = compute_feature_set(study.dataset, tmp_path / "several")
    np.testing.assert_array_equal(actual.raw_values, expected.raw_values)


def test_logins_leave_the_samples_events_and_accounts_unchanged(sample):
    plain = payments(1000)
    assert sample.events.equals(plain.events)
    assert sample.accounts.equals(plain.accounts)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("has_logins", "expected_share", "percentile_range"),
    [(False, 0, (0.35, 0.65)), (True, 1, (0, 0.1))],
)
def test_only_the_logins_reveal_the_takeovers(sample, has_logins, expected_share, percentile_range):
    side_tables = sample.side_tables if has_logins else {}
    study = wedge_core.load(sample.events, sample.accounts, side_tables=side_tables)
    truth = sample.truth.set_index("id").reindex(study.dataset.accounts)
    is_victim = truth["pattern"].str.startswith("account takeover").to_numpy()
    findings = detect_shared_values(study.dataset, study.get_features()).findings
    suggested = np.concatenate([finding.members for finding in findings])
    ranks = study.train().scores().set_index("id")["rank"][truth.index[is_victim]]
    assert np.isin(np.flatnonzero(is_victim), suggested).mean() == expected_share
    assert truth["bad"].iloc[suggested].all()
    assert percentile_range[0] < ranks.mean() / len(truth) < percentile_range[1]
