"""Generate device and text columns, with rings that are detectable only through them."""

import numpy as np
import pandas as pd

from wedge_core.data.samples.common import AccountPool

_STOCK_PHRASES = [
    "Great product",
    "Works as described",
    "Not bad",
    "Five stars",
    "Would not buy again",
    "",
]
_PRODUCT_PARTS = """handle lid cable box finish colour button strap hinge base manual battery zip
seam switch coating stand clip cover plug dial grip frame lining spout screen"""
_POSITIVE_WORDS = """sturdy neat smooth handy light quiet solid bright roomy simple tidy soft tough
slim even snug crisp steady comfortable precise"""
_NEGATIVE_WORDS = """flimsy loose noisy rough heavy dull stiff wobbly cramped scratched thin sticky
bent fiddly leaky cracked faded uneven slow bulky"""
_PEOPLE = """daughter brother neighbour office dad flatmate aunt club son grandma team sister
partner class workshop uncle cousin friend mum lodger"""
_LOCATIONS = """kitchen garage camper studio garden boat attic hallway cabin balcony cellar shed
van bedroom porch loft caravan library gym barn"""
_SENTENCE_TEMPLATES = (
    "{0} {1} and {2} {3}, for my {4} in the {5}.",
    "My {4} finds the {1} {0}; {5} use left the {3} {2}.",
    "{3} is {2}, {1} rather {0}. In our {5} with my {4}.",
    "{4} says: {0} {1}, {2} {3}. Kept in the {5}.",
)


def generate_devices(
    accounts: np.ndarray, pool: AccountPool, rng: np.random.Generator
) -> pd.Series:
    """Return a device per event; `accounts` holds the index of each event's account.

    Each account has two devices. Households and rings share some, three are public, and some
    events have the value "unknown".
    """
    account_count = len(pool.ids)
    device_pairs = np.arange(2 * account_count).reshape(account_count, 2)
    housemates = rng.choice(account_count, (account_count // 12, 3), replace=False)
    device_pairs[housemates[:, 1], 0] = device_pairs[housemates[:, 0], 0]
    device_pairs[housemates[::4, 2], 0] = device_pairs[housemates[::4, 0], 0]
    for number in range(1, 1 + max(1, account_count // 3000)):
        ring = pool.allocate_accounts(rng.integers(16, 26), f"shared devices {number}", is_bad=True)
        device_pairs[ring] = rng.choice(device_pairs[ring[:3], 1], (len(ring), 2))
    device = device_pairs[accounts, (rng.random(len(accounts)) < 0.3).astype(int)]
    is_public = rng.random(len(accounts)) < 0.03
    device[is_public] = 2 * account_count + rng.integers(3, size=is_public.sum())
    serial_numbers = 100_000 + rng.permutation(2 * account_count + 3)
    names = "dev-" + pd.Series(serial_numbers[device]).astype("str")
    return names.mask(rng.random(len(accounts)) < 0.06, "unknown")


def generate_review_texts(
    accounts: np.ndarray, rating: np.ndarray, pool: AccountPool, rng: np.random.Generator
) -> pd.Series:
    """Return a text per review. A copy ring reuses three texts, with varying suffixes."""
    texts = _generate_sentences(rating, rng) + " " + _generate_sentences(rating, rng)
    texts = texts.mask(
        rng.random(len(accounts)) < 0.3, pd.Series(rng.choice(_STOCK_PHRASES, len(accounts)))
    )
    for number in range(1, 1 + max(1, len(pool.ids) // 3000)):
        ring = pool.allocate_accounts(rng.integers(16, 26), f"copied text {number}", is_bad=True)
        originals = (
            _generate_sentences(np.full(3, 5), rng) + " " + _generate_sentences(np.full(3, 5), rng)
        )
        copied_rows = np.flatnonzero(
            np.isin(accounts, ring, kind="table") & (rng.random(len(accounts)) < 0.85)
        )
        suffixes = rng.choice(["", "!!", " Nice.", " Yes", " :)"], len(copied_rows))
        texts.iloc[copied_rows] = np.char.add(
            rng.choice(originals.to_numpy(str), len(copied_rows)), suffixes
        )
    return texts


def _generate_sentences(rating: np.ndarray, rng: np.random.Generator) -> pd.Series:
    def sample_words(words: str) -> list[str]:
        return rng.choice(words.split(), len(rating)).tolist()

    def sample_opinions() -> list[str]:
        return np.where(
            rating + rng.normal(size=len(rating)) > 3,
            sample_words(_POSITIVE_WORDS),
            sample_words(_NEGATIVE_WORDS),
        ).tolist()

    templates = [
        _SENTENCE_TEMPLATES[index]
        for index in rng.integers(len(_SENTENCE_TEMPLATES), size=len(rating))
    ]
    arguments = (
        sample_opinions(),
        sample_words(_PRODUCT_PARTS),
        sample_opinions(),
        sample_words(_PRODUCT_PARTS),
        sample_words(_PEOPLE),
        sample_words(_LOCATIONS),
    )
    return pd.Series(list(map(str.format, templates, *arguments)), dtype="str").str.capitalize()
