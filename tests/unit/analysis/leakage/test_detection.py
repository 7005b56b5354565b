import numpy as np
import pandas as pd
import pytest

import wedge_core
from tests.unit.analysis.leakage.ledger import (
    ACCOUNT_COUNT,
    BAD_IDS,
    IDS,
    IS_BAD,
    build_accounts,
    build_events,
    build_status,
)
from wedge_core.analysis.leakage.detection import find_leaks
from wedge_core.models.label_set import LabelSet

INDICES = np.arange(ACCOUNT_COUNT)
BAD = INDICES[IS_BAD]
CONFIRMED = LabelSet([], fraud=BAD[::2])
NOISE = np.random.default_rng(2).random(ACCOUNT_COUNT)
OUTCOMES = {
    "category": build_status(),
    "flag": IS_BAD.astype(int),
    "inverted flag": (~IS_BAD).astype(int),
    "imperfect": build_status(np.where(IS_BAD, INDICES % 70 > 0, INDICES % 99 == 1)),
    "two states": np.where(
        IS_BAD, np.where(NOISE < 0.5, "x", "y"), np.where(NOISE < 0.8, "a", "b")
    ),
    "day number": np.where(IS_BAD, 45_600 + INDICES, np.nan),
    "ended": np.where(IS_BAD, "2025-11-05", ""),
    "non-zero": IS_BAD * (1 + NOISE),
    "separated": IS_BAD + NOISE / 2,
    "remark": np.where(IS_BAD, "Shut after the investigation had confirmed the suspicion", ""),
}
EVIDENCE = {
    "unrelated": build_status(NOISE < 0.1),
    "weak": build_status(np.where(IS_BAD, INDICES % 30 > 0, NOISE < 0.2)),
    "rare": build_status(IS_BAD & (INDICES < 100)),
    "often zero": np.where(IS_BAD | (NOISE < 0.06), 0, NOISE),
    "smooth": np.random.default_rng(3).normal(2 * IS_BAD),
}
RINGS = {"device": INDICES[1:40:4], "cycle": INDICES[101:140:4], "star": INDICES[201:240:4]}


@pytest.fixture(scope="module")
def study():
    events = build_events()
    is_bad_event = events["from"].isin(BAD_IDS)
    events["state"] = np.where(is_bad_event & (events.index >= 800), "reversed", "settled")
    cycle, star = IDS[RINGS["cycle"]], IDS[RINGS["star"]]
    ring_events = pd.DataFrame(
        {"from": [*cycle, *star], "to": [*np.roll(cycle, 1), *["a399"] * 10]}
    )
    ring_events = ring_events.assign(amount=5, time=events["time"][0], state="settled")
    countries = {
        f"{name} country": build_status(np.isin(INDICES, ring)) for name, ring in RINGS.items()
    }
    devices = np.where(np.isin(INDICES, RINGS["device"]), "shared-1", np.char.add("d", IDS))
    side_tables = {
        "watch": pd.DataFrame({"account": BAD_IDS, "level": BAD % 3}),
        "kyc": pd.DataFrame({"account": IDS, "state": build_status(), "height": NOISE}),
    }
    return wedge_core.load(
        pd.concat([events, ring_events], ignore_index=True),
        build_accounts(**OUTCOMES, **EVIDENCE, **countries, device=devices),
        use={"remark": "text", "ended": "date", "state": "category"}
        | dict.fromkeys(["flag", "inverted flag", "day number"], "number"),
        side_tables=side_tables,
        side_schema={"watch.purpose": "evidence", "kyc.use.state": "category"},
    )


def find_columns(study, labels, trusted=()):
    return [leak.column for leak in find_leaks(study, labels, trusted)]


@pytest.mark.parametrize("column", [*OUTCOMES, "state", "watch", "kyc.state"])
def test_outcome_is_found_from_half_of_the_frauds(study, column):
    assert column in find_columns(study, CONFIRMED)


@pytest.mark.parametrize("column", [*EVIDENCE, "age", "device", "kyc", "kyc.height", "watch.level"])
def test_ordinary_evidence_is_kept(study, column):
    assert column not in find_columns(study, CONFIRMED)


@pytest.mark.parametrize(("label_count", "is_found"), [(2, False), (8, True)])
def test_few_labels(study, label_count, is_found):
    assert ("flag" in find_columns(study, LabelSet([], fraud=BAD[:label_count]))) == is_found


def test_evidence_sentence_counts_the_unlabeled_frauds_among_the_others(study):
    sentences = {leak.column: str(leak) for leak in find_leaks(study, CONFIRMED)}
    assert sentences["category"] == (
        "20 of 20 confirmed frauds and 5.3% of the other accounts have category = suspended."
    )


@pytest.mark.parametrize("ring", RINGS)
@pytest.mark.parametrize("confirmed_count", [7, 10])
def test_what_one_ring_shares_is_kept(study, ring, confirmed_count):
    assert find_columns(study, LabelSet([], fraud=RINGS[ring][:confirmed_count])) == []


def test_groups_reveal_an_outcome(study):
    groups = [np.array([index, index + 3, index + 7]) for index in BAD[:25]]
    assert "flag" in find_columns(study, LabelSet(groups))


@pytest.mark.parametrize("fraud", [BAD[:0], BAD[:20]])
def test_column_by_which_groups_were_selected_is_kept(study, fraud):
    assert find_columns(study, LabelSet([BAD[:20], *np.split(BAD[20:], 10)], fraud=fraud)) == []


def test_trusted_column_is_not_reported(study):
    assert "flag" not in find_columns(study, CONFIRMED, ["flag"])


def test_account_table_that_lists_only_the_customers_is_kept():
    accounts = build_accounts(height=NOISE)[::2][:150]
    study = wedge_core.load(build_events(), accounts)
    assert find_columns(study, LabelSet([], fraud=BAD[:12])) == []


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        pytest.param(BAD[:20], BAD[20:], ["x1", "x2"], id="halves"),
        pytest.param(BAD, BAD[:12], ["x1"], id="outcome and evidence"),
        pytest.param(BAD[:12], BAD[12:24], [], id="disjoint evidence"),
    ],
)
def test_columns_that_each_mark_part_of_the_frauds(first, second, expected):
    accounts = build_accounts(x1=1 * np.isin(INDICES, first), x2=1 * np.isin(INDICES, second))
    assert find_columns(wedge_core.load(build_events(), accounts), CONFIRMED) == expected
