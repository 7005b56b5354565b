"""A payment network with mules, cycles and structuring, beside payroll, rent and savings clubs."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wedge_core.data.samples.common import (
    DAY_COUNT,
    AccountPool,
    Sample,
    sample_lognormal_weights,
    to_timestamps,
)
from wedge_core.data.samples.event_attributes import generate_devices
from wedge_core.data.samples.logins import generate_logins

_REPORTING_LIMIT = 10_000


class _PaymentBuilder:
    """Accumulates batches of payments between account indices."""

    def __init__(self, account_count: int, seed: int) -> None:
        self.account_count = account_count
        self.rng = np.random.default_rng(seed)
        self.pool = AccountPool(account_count, self.rng)
        self.batches: list[pd.DataFrame] = []

    def add_payments(
        self, source: ArrayLike, target: ArrayLike, amount: ArrayLike, day: ArrayLike
    ) -> None:
        """Add one payment per element of the broadcast arguments."""
        columns = (array.ravel() for array in np.broadcast_arrays(source, target, amount, day))
        self.batches.append(
            pd.DataFrame(dict(zip(("from", "to", "amount", "day"), columns, strict=True)))
        )

    def sample_accounts(self, count: int | np.integer) -> np.ndarray:
        return self.rng.integers(self.account_count, size=int(count))


def payments(size: int = 6000, seed: int = 0, *, with_logins: bool = False) -> Sample:
    """Generate a year of transfers between `size` accounts.

    Args:
        with_logins: Whether to add the side table `logins`, and its rings to the truth. The events
            and the accounts are the same either way.
    """
    builder = _PaymentBuilder(size, seed)
    rng = builder.rng
    pool = builder.pool
    _add_background_payments(builder)
    for number in range(1, 1 + max(1, size // 1200)):
        _add_mule_fan_in(builder, f"mule fan-in {number}")
        _add_cycle(builder, f"cycle {number}")
        _add_structuring(builder, f"structuring {number}")
        _add_savings_club(builder, f"savings club {number}")
        _add_fundraiser(builder, f"fundraiser {number}")

    rows = pd.concat(builder.batches).query("`from` != to").sort_values("day", ignore_index=True)
    events = pd.DataFrame(
        {
            "from": pool.ids[rows["from"]],
            "to": pool.ids[rows["to"]],
            "amount": rows["amount"].round(2),
            "time": to_timestamps(rows["day"]),
        }
    )
    age = DAY_COUNT + rng.exponential(np.where(pool.is_bad, 700, 1400))
    accounts = pd.DataFrame({"id": pool.ids, "account age in days": age.astype(int)})
    events["device"] = generate_devices(rows["from"].to_numpy(), pool, rng)
    side_tables = {}
    if with_logins:
        sent = rows.rename(columns={"from": "account"}).assign(device=events["device"])
        side_tables["logins"] = generate_logins(sent, pool, np.random.default_rng([seed, 1]))
    return Sample(events, accounts, pool.get_truth_table(), side_tables)


def _add_background_payments(builder: _PaymentBuilder) -> None:
    """Add shopping, transfers to friends, payroll and rent for all accounts, bad ones included."""
    rng = builder.rng
    size = builder.account_count
    shops = builder.pool.allocate_accounts(size // 40, "shop", is_bad=False)
    payers = np.repeat(
        np.arange(size), 1 + rng.poisson(5 * size * sample_lognormal_weights(size, 0.9, rng))
    )
    shop = rng.choice(shops, len(payers), p=sample_lognormal_weights(len(shops), 1.2, rng))
    builder.add_payments(
        payers, shop, rng.lognormal(3.6, 1.1, len(payers)), rng.uniform(0, DAY_COUNT, len(payers))
    )

    payers = rng.choice(size, 3 * size, p=sample_lognormal_weights(size, 0.9, rng))
    friend = (payers + rng.integers(-8, 9, len(payers))) % size
    builder.add_payments(
        payers,
        friend,
        rng.lognormal(4.2, 1.6, len(payers)).round() + 1,
        rng.uniform(0, DAY_COUNT, len(payers)),
    )

    months = np.arange(0, DAY_COUNT - 30, 30.4)[:, None]
    for employer in builder.pool.allocate_accounts(max(1, size // 300), "payroll", is_bad=False):
        staff = builder.sample_accounts(int(rng.lognormal(3.2, 0.7)) + 3)
        wages = rng.lognormal(7.8, 0.4, len(staff))
        builder.add_payments(rng.choice(shops), employer, wages.sum() * 1.1, months + 25)
        builder.add_payments(employer, staff, wages, months + 27 + rng.random())
    for landlord in builder.pool.allocate_accounts(max(1, size // 200), "landlord", is_bad=False):
        tenants = builder.sample_accounts(rng.integers(2, 12))
        rents = rng.lognormal(6.8, 0.3, len(tenants)).round(-1)
        builder.add_payments(
            tenants, landlord, rents, months + rng.uniform(0, 3, (len(months), len(tenants)))
        )


def _add_mule_fan_in(builder: _PaymentBuilder, pattern: str) -> None:
    """Victims pay mules, who keep a commission and forward the rest to a collector within days."""
    rng = builder.rng
    collector, *mules = builder.pool.allocate_accounts(rng.integers(10, 22), pattern, is_bad=True)
    start = rng.uniform(0, DAY_COUNT - 80)
    for mule in mules:
        count = rng.integers(2, 8)
        amounts = rng.lognormal(6.6, 0.6, count)
        day = start + rng.uniform(0, 60, count)
        builder.add_payments(builder.sample_accounts(count), mule, amounts, day)
        builder.add_payments(
            mule, collector, amounts * rng.uniform(0.88, 0.97), day + rng.exponential(0.8, count)
        )


def _add_cycle(builder: _PaymentBuilder, pattern: str) -> None:
    """Funds traverse a cycle several times, reduced by a fee at each hop."""
    rng = builder.rng
    ring = builder.pool.allocate_accounts(rng.integers(4, 9), pattern, is_bad=True)
    for start in rng.uniform(0, DAY_COUNT - 40, rng.integers(3, 7)):
        amounts = rng.lognormal(8.2, 0.5) * rng.uniform(0.96, 0.995, len(ring)).cumprod()
        builder.add_payments(
            ring, np.roll(ring, -1), amounts, start + rng.exponential(1, len(ring)).cumsum()
        )


def _add_structuring(builder: _PaymentBuilder, pattern: str) -> None:
    """A large sum passes through intermediaries, in amounts just under the reporting limit."""
    rng = builder.rng
    origin, destination, *intermediaries = builder.pool.allocate_accounts(
        rng.integers(8, 16), pattern, is_bad=True
    )
    recipients = np.repeat(intermediaries, rng.integers(1, 5, len(intermediaries)))
    amounts = (_REPORTING_LIMIT * rng.uniform(0.8, 0.995, len(recipients))).round(-1)
    day = rng.uniform(0, DAY_COUNT - 70) + rng.uniform(0, 40, len(recipients))
    builder.add_payments(origin, recipients, amounts, day)
    builder.add_payments(
        recipients, destination, amounts * 0.98, day + rng.exponential(2, len(recipients))
    )


def _add_savings_club(builder: _PaymentBuilder, pattern: str) -> None:
    """Each month all members pay one of them in rotation: dense and cyclic, but benign."""
    rng = builder.rng
    club = builder.pool.allocate_accounts(rng.integers(6, 12), pattern, is_bad=False)
    day = 30 * np.arange(len(club))[:, None] + rng.uniform(0, 4, (len(club), len(club)))
    builder.add_payments(club, club[:, None], 50 * rng.integers(2, 10), day)


def _add_fundraiser(builder: _PaymentBuilder, pattern: str) -> None:
    """Many unrelated accounts pay one account within a week, which forwards the total."""
    rng = builder.rng
    organizer = builder.pool.allocate_accounts(1, pattern, is_bad=False)
    donations = rng.lognormal(3.5, 0.8, rng.integers(20, 80)).round() + 1
    start = rng.uniform(0, DAY_COUNT - 20)
    builder.add_payments(
        builder.sample_accounts(len(donations)),
        organizer,
        donations,
        start + rng.uniform(0, 7, len(donations)),
    )
    builder.add_payments(organizer, builder.sample_accounts(1), donations.sum(), start + 9)
