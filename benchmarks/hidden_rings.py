"""Detection of rings whose only signal is a shared device or copied text, by use of that column.

One such ring is labeled as a noisy group. The metrics are for the other rings, which are unlabeled.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import wedge_core
from benchmarks.tasks import print_table
from wedge_core.data.samples import SAMPLES, Sample

# The sample, the prefix of the rings' pattern, and the column that has their signal.
CASES = [
    ("marketplace", "shared devices", "device"),
    ("payments", "shared devices", "device"),
    ("marketplace", "copied text", "text"),
]
_MIN_JACCARD_SIMILARITY = 0.8


def measure_ring_detection(
    sample: Sample, pattern: str, ignored_columns: list[str], seed: int = 0
) -> dict[str, float]:
    study = wedge_core.load(sample.events, sample.accounts, ignore=ignored_columns)
    rng = np.random.default_rng(seed)
    truth = sample.truth.set_index("id")
    rings = [ring.index for name, ring in truth.groupby("pattern") if name.startswith(pattern)]
    group = [*rng.choice(rings[0], 6, replace=False), *rng.choice(truth.index, 6)]
    is_positive = truth.index.isin(np.concatenate(rings[1:]))
    is_test = (is_positive | (truth["bad"] == 0)) & ~truth.index.isin(group)
    scores = study.train([group]).scores().set_index("id")["score"][truth.index]
    suggestions = [set(rows["id"]) for _, rows in study.suggest().groupby("group")]
    is_suggested = [
        any(len(ids & ring) > _MIN_JACCARD_SIMILARITY * len(ids | ring) for ids in suggestions)
        for ring in map(set, rings)
    ]
    return {
        "rings suggested": float(np.mean(is_suggested)),
        "average precision": float(average_precision_score(is_positive[is_test], scores[is_test])),
        "chance": float(is_positive[is_test].mean()),
    }


def main() -> None:
    rows = [
        {"sample": name, "ring": pattern, "column": "left out" if ignored_columns else "used"}
        | measure_ring_detection(SAMPLES[name](12_000, seed), pattern, ignored_columns, seed)
        for name, pattern, column in CASES
        for seed in (11, 12, 13)
        for ignored_columns in ([], [column])
    ]
    means = pd.DataFrame(rows).groupby(["ring", "sample", "column"]).mean()
    print_table("Mean of three samples", means)


if __name__ == "__main__":
    main()
