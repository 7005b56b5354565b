"""A marketplace with paid-review rings, and benign fan clubs and flash sales that resemble them."""

import numpy as np
import pandas as pd

from wedge_core.data.samples.common import (
    DAY_COUNT,
    AccountPool,
    Sample,
    generate_names,
    sample_lognormal_weights,
    to_timestamps,
)
from wedge_core.data.samples.event_attributes import generate_devices, generate_review_texts

_PRODUCT_ADJECTIVES = (
    "compact deluxe folding heated magnetic mini nordic portable smart steel travel wireless"
)
_PRODUCT_NOUNS = """backpack blender bottle cable charger desk earbuds grinder kettle keyboard lamp
mat mug pan pillow razor scale speaker tent toaster tripod umbrella wallet watch"""


def marketplace(size: int = 6000, seed: int = 0) -> Sample:
    """Generate a year of reviews by `size` accounts."""
    rng = np.random.default_rng(seed)
    pool = AccountPool(size, rng)
    products = generate_names(_PRODUCT_ADJECTIVES, _PRODUCT_NOUNS, size // 3, rng)
    popularity = sample_lognormal_weights(len(products), 1.4, rng)
    quality = rng.normal(4.0, 0.55, len(products))
    unpopular_products = np.flatnonzero(popularity < np.quantile(popularity, 0.7))
    signup_days = rng.uniform(-1500, DAY_COUNT - 30, size)
    rating_bias = rng.normal(0, 0.5, size)
    verified_share = rng.beta(7, 2, size)
    batches = []

    def add_reviews(
        reviewers: np.ndarray, product_indices: np.ndarray, stars: np.ndarray, day: np.ndarray
    ) -> None:
        rating = np.clip(np.round(stars), 1, 5).astype(int)
        batches.append(
            pd.DataFrame(
                {"reviewer": reviewers, "product": product_indices, "rating": rating, "day": day}
            )
        )
        np.minimum.at(signup_days, reviewers, day - rng.exponential(20, len(day)))

    def add_campaign(
        members: np.ndarray,
        targets: np.ndarray,
        participation: float,
        mean_stars: float,
        duration_days: float,
    ) -> None:
        """Each member reviews each target with probability `participation`, in bursts."""
        member, target = np.nonzero(rng.random((len(members), len(targets))) < participation)
        start_days = rng.uniform(20, DAY_COUNT - 130) + rng.uniform(0, 60, len(targets))
        day = start_days[target] + rng.uniform(0, duration_days, len(target))
        add_reviews(members[member], targets[target], rng.normal(mean_stars, 0.45, len(day)), day)

    for index in range(max(2, size // 600)):
        ring = pool.allocate_accounts(rng.integers(14, 38), f"ring {index + 1}", is_bad=True)
        is_negative = index % 4 == 3
        targets = rng.choice(unpopular_products, rng.integers(6, 14), replace=False)
        add_campaign(
            ring, targets, rng.uniform(0.45, 0.8), 1 if is_negative else 5, rng.uniform(2, 9)
        )
        # The other members are old accounts, bought or rented.
        new_accounts = ring[rng.random(len(ring)) < 0.6]
        signup_days[new_accounts] = rng.uniform(-200, 150, len(new_accounts))
        verified_share[ring] = rng.beta(4, 2.5, len(ring))
    for index in range(max(1, size // 1500)):
        fans = pool.allocate_accounts(rng.integers(20, 50), f"fan club {index + 1}", is_bad=False)
        brand = rng.choice(len(products), 9, replace=False, p=popularity)
        add_campaign(fans, brand, 0.6, 4.7, 65)
        buyers = pool.allocate_accounts(
            rng.integers(25, 60), f"flash sale {index + 1}", is_bad=False
        )
        add_campaign(buyers, rng.choice(unpopular_products, 3, replace=False), 0.7, 3.9, 8)

    # Every account writes ordinary reviews, which camouflages the ring members.
    reviewers = np.repeat(
        np.arange(size), 1 + rng.poisson(5 * size * sample_lognormal_weights(size, 1.1, rng))
    )
    product_indices = rng.choice(len(products), len(reviewers), p=popularity)
    stars = quality[product_indices] + rating_bias[reviewers] + rng.normal(0.2, 0.9, len(reviewers))
    add_reviews(
        reviewers,
        product_indices,
        stars,
        rng.uniform(np.maximum(signup_days[reviewers], 0), DAY_COUNT),
    )

    rows = (
        pd.concat(batches)
        .drop_duplicates(["reviewer", "product"])
        .sort_values("day", ignore_index=True)
    )
    events = pd.DataFrame(
        {
            "reviewer": pool.ids[rows["reviewer"]],
            "product": products[rows["product"]],
            "rating": rows["rating"],
            "time": to_timestamps(rows["day"]),
            "device": generate_devices(rows["reviewer"].to_numpy(), pool, rng),
            "text": generate_review_texts(
                rows["reviewer"].to_numpy(), rows["rating"].to_numpy(), pool, rng
            ),
        }
    )
    accounts = pd.DataFrame(
        {
            "id": pool.ids,
            "account age in days": (DAY_COUNT - signup_days).astype(int),
            "share of verified purchases": verified_share.round(2),
        }
    )
    return Sample(events, accounts, pool.get_truth_table())
