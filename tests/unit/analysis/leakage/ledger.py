"""A small ledger in which fraud is drawn at random, and columns that record it."""

import numpy as np
import pandas as pd

ACCOUNT_COUNT = 400
IDS = np.array([f"a{index:03}" for index in range(ACCOUNT_COUNT)])
IS_BAD = np.arange(ACCOUNT_COUNT) % 10 == 0
BAD_IDS = IDS[IS_BAD].tolist()
# Half of the frauds are confirmed.
VERDICTS = dict.fromkeys(BAD_IDS[::2], "fraud")


def build_events():
    rng = np.random.default_rng(0)
    sources = np.tile(np.arange(ACCOUNT_COUNT), 4)
    offsets = rng.integers(1, ACCOUNT_COUNT, len(sources))
    return pd.DataFrame(
        {
            "from": IDS[sources],
            "to": IDS[(sources + offsets) % ACCOUNT_COUNT],
            "amount": rng.lognormal(4, 1, len(sources)).round(2),
            "time": pd.date_range("2025-01-01", "2025-12-31", len(sources)).round("s"),
        }
    )


def build_accounts(**columns):
    ages = np.random.default_rng(1).integers(18, 90, ACCOUNT_COUNT)
    return pd.DataFrame({"id": IDS, "age": ages, **columns})


def build_status(is_suspended=IS_BAD):
    return np.where(is_suspended, "suspended", "active")


def build_dated_verdicts():
    """Return all frauds. Those in `VERDICTS` are confirmed in June, and the others in December."""
    dates = ["2025-06-01" if account in VERDICTS else "2025-12-01" for account in BAD_IDS]
    return pd.DataFrame({"id": BAD_IDS, "verdict": "fraud", "confirmed on": dates})
