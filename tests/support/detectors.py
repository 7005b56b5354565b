"""Run one detector on a pattern that is planted in a random graph."""

import numpy as np
import pandas as pd

import wedge_core
from wedge_core.detectors.registry import DETECTORS

NOISE_ACCOUNT_COUNT = 3000
_NOISE_EVENT_COUNT = 24_000


def generate_noise(kind, seed=0):
    """Return events with heavy-tailed degrees and no other structure.

    The columns are `source`, `target`, `time`, and `rating` for reviews or else `amount`.
    """
    rng = np.random.default_rng(seed)
    columns = {}
    for column in ("source", "target"):
        weights = rng.lognormal(0, 1, NOISE_ACCOUNT_COUNT)
        indices = rng.choice(NOISE_ACCOUNT_COUNT, _NOISE_EVENT_COUNT, p=weights / weights.sum())
        columns[column] = indices.astype(str)
    columns["time"] = rng.uniform(0, 365, _NOISE_EVENT_COUNT)
    if kind == "reviews":
        columns["rating"] = rng.integers(1, 6, _NOISE_EVENT_COUNT)
    else:
        columns["amount"] = rng.lognormal(4, 1.5, _NOISE_EVENT_COUNT)
    return pd.DataFrame(columns)


def plant_events(kind, rows, nodes=None):
    """Return the `Study` of `generate_noise(kind)` and the events in `rows`."""
    noise = generate_noise(kind)
    events = pd.concat([noise, pd.DataFrame(rows, columns=noise.columns)])
    return wedge_core.load(events, nodes, kind=kind)


def run_detector(name, study):
    """Return the member ids and the evidence of each finding."""
    findings = DETECTORS[name](study.dataset, study.get_features()).findings
    return [
        (set(study.dataset.accounts[finding.members]), finding.evidence) for finding in findings
    ]


def make_ids(prefix, count):
    return {f"{prefix}{index}" for index in range(count)}
