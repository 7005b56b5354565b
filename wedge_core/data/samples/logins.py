"""A login table for the payments sample, with account-takeover rings that only it reveals."""

import numpy as np
import pandas as pd

from wedge_core.data.samples.common import DAY_COUNT, AccountPool, to_timestamps

_HOME_COUNTRY = "GB"
_FOREIGN_COUNTRIES = ["ES", "FR", "IT", "NL", "PL", "PT", "TR", "US"]
_MINUTES_PER_DAY = 1440
_CARRIER_ADDRESS_COUNT = 4


class _LoginBuilder:
    """Holds the logins by account index, with `day` as the time and `ip` as an integer."""

    def __init__(self, payments: pd.DataFrame, pool: AccountPool, rng: np.random.Generator) -> None:
        self.payments = payments
        self.pool = pool
        self.rng = rng
        self.account_count = len(pool.ids)
        self.logins = pd.DataFrame()
        self._address_count = 0
        self._device_count = 0

    def allocate_addresses(self, count: int) -> np.ndarray:
        self._address_count += count
        return np.arange(self._address_count - count, self._address_count)

    def allocate_devices(self, count: int) -> np.ndarray:
        """Return device names that no payment has, from above the payments' serial numbers."""
        first_serial_number = 100_003 + 2 * self.account_count + self._device_count
        self._device_count += count
        return np.char.add("dev-", (first_serial_number + np.arange(count)).astype(str))

    def sample_lead_days(self, count: int) -> np.ndarray:
        """Return the times from a login to its payment: 2 to 30 minutes."""
        return self.rng.uniform(2, 30, count) / _MINUTES_PER_DAY


def generate_logins(
    payments: pd.DataFrame, pool: AccountPool, rng: np.random.Generator
) -> pd.DataFrame:
    """Return `account`, `time`, `device`, `ip`, `country` and `result`, and extend `pool`'s truth.

    No payment is added or changed, so the rings cannot be found in the payments.

    Args:
        payments: The columns `account` (the sender's index), `day`, `amount` and `device`.
    """
    builder = _LoginBuilder(payments, pool, rng)
    _add_background_logins(builder)
    _add_travellers(builder)
    _add_new_phones(builder)
    for number in range(1, 1 + max(2, builder.account_count // 3000)):
        _add_takeover_ring(builder, f"account takeover {number}")
    logins = builder.logins.query("day >= 0").sort_values("day", ignore_index=True)
    return pd.DataFrame(
        {
            "account": pool.ids[logins["account"]],
            "time": to_timestamps(logins["day"]),
            "device": logins["device"].astype("str"),
            "ip": _format_addresses(logins["ip"].to_numpy()),
            "country": logins["country"],
            "result": np.where(logins["has_failed"], "failed", "ok"),
        }
    )


def _add_background_logins(builder: _LoginBuilder) -> None:
    """Add logins before most payments and at other times, at home or through a mobile carrier."""
    rng = builder.rng
    payments = builder.payments.query("device != 'unknown'")[["account", "day", "device"]]
    paying = payments[rng.random(len(payments)) < 0.6]
    idle = payments[rng.random(len(payments)) < 0.3]
    logins = pd.concat(
        [
            paying.assign(day=paying["day"] - builder.sample_lead_days(len(paying))),
            idle.assign(day=rng.uniform(0, DAY_COUNT, len(idle))),
        ],
        ignore_index=True,
    )
    home_addresses = builder.allocate_addresses(builder.account_count)
    for size in 1 + rng.geometric(0.55, builder.account_count // 15).clip(max=4):
        household = builder.pool.allocate_accounts(size, "household", is_bad=False)
        home_addresses[household] = home_addresses[household[0]]
    carrier_addresses = rng.choice(builder.allocate_addresses(_CARRIER_ADDRESS_COUNT), len(logins))
    is_mobile = rng.random(len(logins)) < 0.25
    builder.logins = logins.assign(
        ip=np.where(is_mobile, carrier_addresses, home_addresses[logins["account"]]),
        country=_HOME_COUNTRY,
        has_failed=rng.random(len(logins)) < 0.05,
    )


def _add_travellers(builder: _LoginBuilder) -> None:
    """A traveller logs in from a new address abroad for a month, and pays as usual."""
    rng = builder.rng
    logins = builder.logins
    rows, traveller_indices, start_days = _select_logins(builder, "traveller")
    is_abroad = (logins["day"].to_numpy()[rows] - start_days) < 30
    rows, traveller_indices = rows[is_abroad], traveller_indices[is_abroad]
    count = builder.account_count
    logins.loc[rows, "ip"] = builder.allocate_addresses(count)[traveller_indices]
    logins.loc[rows, "country"] = rng.choice(_FOREIGN_COUNTRIES, count)[traveller_indices]


def _add_new_phones(builder: _LoginBuilder) -> None:
    """From some day on, the account logs in on a device that nobody had before."""
    rows, owner_indices, _ = _select_logins(builder, "new phone")
    devices = builder.allocate_devices(owner_indices.max() + 1)
    builder.logins.loc[rows, "device"] = devices[owner_indices]


def _select_logins(
    builder: _LoginBuilder, pattern: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Allocate a tenth of the accounts to `pattern`, each with a random start day.

    Returns:
        For each of their logins from that day on: its row, its account's index among the
        allocated ones, and the start day.
    """
    accounts = builder.pool.allocate_accounts(builder.account_count // 10, pattern, is_bad=False)
    indices = pd.Index(accounts).get_indexer(builder.logins["account"])
    start_days = builder.rng.uniform(30, DAY_COUNT - 30, len(accounts))[indices]
    rows = np.flatnonzero((indices >= 0) & (builder.logins["day"] >= start_days))
    return rows, indices[rows], start_days[rows]


def _add_takeover_ring(builder: _LoginBuilder, pattern: str) -> None:
    """A few devices abroad log in to each victim just before its largest payment."""
    rng = builder.rng
    victims = builder.pool.allocate_accounts(rng.integers(16, 26), pattern, is_bad=True)
    payments = builder.payments[builder.payments["account"].isin(victims)]
    payments = payments.loc[payments.groupby("account")["amount"].idxmax()]
    # Up to three failed attempts precede each victim's successful login.
    attempts = payments.loc[payments.index.repeat(rng.integers(1, 5, len(payments)))]
    count = len(attempts)
    lead_days = pd.Series(builder.sample_lead_days(count), attempts.index).groupby(level=0).cumsum()
    takeovers = pd.DataFrame(
        {
            "account": attempts["account"].to_numpy(),
            "day": attempts["day"].to_numpy() - lead_days.to_numpy(),
            "device": rng.choice(builder.allocate_devices(3), count),
            "ip": rng.choice(builder.allocate_addresses(3), count),
            "country": rng.choice(_FOREIGN_COUNTRIES),
            "has_failed": attempts.index.duplicated(),
        }
    )
    builder.logins = pd.concat([builder.logins, takeovers], ignore_index=True)


def _format_addresses(numbers: np.ndarray) -> pd.Series:
    """Map integers below 2**24 to distinct addresses of the private network 10.0.0.0/8."""
    scrambled = (1 + numbers.astype(np.int64)) * 2_654_435_761 % 2**24
    octets = [pd.Series(scrambled >> shift & 255).astype("str") for shift in (16, 8, 0)]
    return "10." + octets[0] + "." + octets[1] + "." + octets[2]
