"""How often a column is held out: planted outcomes, true evidence, and the tasks' own attributes.

python -m benchmarks.leakage [TASKS] --study planted|rings|tasks|time
"""

import time
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import wedge_core
from benchmarks.draws import STYLES, LabelSampler
from benchmarks.tasks import Task, create_task_parser, load_selected_tasks, print_table
from wedge_core.analysis.leakage.detection import find_leaks
from wedge_core.analysis.study import Study
from wedge_core.models.label_set import LabelSet

_ACCOUNT_COUNT = 6000
_FRAUD_SHARE = 0.03
_LABEL_COUNTS = (3, 5, 10, 20, 50, 150)
_DRAW_COUNT = 100
_RING_SHAPES = ("dense", "sparse", "cycle", "star", "device")


def generate_ledger(account_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return ten random transfers per account."""
    sources, targets = rng.integers(account_count, size=(2, 10 * account_count))
    amounts, times = rng.lognormal(4, 1, len(sources)), rng.integers(365, size=len(sources))
    return pd.DataFrame({"from": sources, "to": targets, "amount": amounts, "time": times})


def sample_flags(
    is_bad: np.ndarray, bad_rate: float, good_rate: float, rng: np.random.Generator
) -> np.ndarray:
    return rng.random(len(is_bad)) < np.where(is_bad, bad_rate, good_rate)


def generate_planted_study(
    account_count: int, rng: np.random.Generator
) -> tuple[Study, np.ndarray]:
    """Return a study of random fraud with outcomes and evidence, and the bad accounts' indices."""
    events = generate_ledger(account_count, rng)
    is_bad = rng.random(account_count) < _FRAUD_SHARE
    accounts = pd.DataFrame({"id": np.arange(account_count)})
    rates = [
        (1, 0),
        (0.95, 0.005),
        (0.8, 0.02),
        (0.6, 0.05),
        (1 / 3, 0.01),
        (0.5, 0.1),
        (0.05, 0.05),
    ]
    for bad_rate, good_rate in rates:
        name = f"{bad_rate:.0%} of fraud, {good_rate:.1%} of others"
        accounts[name] = sample_flags(is_bad, bad_rate, good_rate, rng).astype(int)
    usual_states = rng.choice(["active", "dormant", "new"], account_count, p=[0.7, 0.2, 0.1])
    bad_states = rng.choice(["suspended", "closed"], account_count)
    accounts["two of five states"] = np.where(is_bad, bad_states, usual_states)
    accounts["day number"] = np.where(is_bad, rng.integers(45_600, 46_000, account_count), np.nan)
    accounts["non-zero sum"] = is_bad * rng.lognormal(5, 1, account_count)
    accounts["separated score"] = rng.normal(0.2 + 0.6 * is_bad, 0.08)
    accounts["shifted measure"] = rng.normal(2.0 * is_bad)
    is_reversed = sample_flags(is_bad[events["from"]], 0.5, 0.002, rng)
    events["event state"] = np.where(is_reversed, "reversed", "settled")
    types: dict[str, Any] = dict.fromkeys(accounts.columns[1:], "number")
    types |= dict.fromkeys(["two of five states", "event state"], "category")
    study = wedge_core.load(events, accounts, use=types)
    return study, np.sort(study.dataset.find_account_indices(np.flatnonzero(is_bad)))


def measure_planted_columns(rng: np.random.Generator) -> None:
    study, bad = generate_planted_study(_ACCOUNT_COUNT, rng)
    columns = [*study.dataset.profiles, "event state"]

    def sample_groups(count: int) -> LabelSet:
        starts = rng.choice(bad, count, replace=False)
        return LabelSet(
            [np.union1d(start, rng.integers(_ACCOUNT_COUNT, size=7)) for start in starts]
        )

    def sample_verdicts(count: int) -> LabelSet:
        return LabelSet([], fraud=np.sort(rng.choice(bad, count, replace=False)))

    for title, sample_labels in (("verdicts", sample_verdicts), ("groups of 8", sample_groups)):
        rates = {
            count: Counter(
                leak.column
                for _ in range(_DRAW_COUNT)
                for leak in find_leaks(study, sample_labels(count))
            )
            for count in _LABEL_COUNTS
        }
        table = pd.DataFrame(rates).reindex(columns).fillna(0) / _DRAW_COUNT
        print_table(f"Share of draws held out, by the number of {title}", table)


def measure_ring_attributes(rng: np.random.Generator) -> None:
    """Plant rings that each have a country of their own, and confirm members of one at a time."""
    events = [generate_ledger(_ACCOUNT_COUNT, rng)]
    accounts = pd.DataFrame({"id": np.arange(_ACCOUNT_COUNT), "device": np.arange(_ACCOUNT_COUNT)})
    rings = {}
    free_ids = rng.permutation(_ACCOUNT_COUNT)
    for shape in _RING_SHAPES:
        for size in (8, 20, 50):
            members, free_ids = np.split(free_ids, [size])
            rings[f"{shape} {size}"] = members
            is_member = accounts["id"].isin(members).to_numpy()
            accounts[f"{shape} {size}"] = np.where(sample_flags(is_member, 1, 0.005, rng), "x", "y")
            pairs: dict[str, Any] = {
                "dense": rng.choice(members, (2, size * size // 3)),
                "sparse": rng.choice(members, (2, 2 * size)),
                "cycle": (members, np.roll(members, 1)),
                "star": (members[1:], members[:1].repeat(size - 1)),
            }
            if shape in pairs:
                sources, targets = pairs[shape]
                events.append(
                    pd.DataFrame({"from": sources, "to": targets, "amount": 9, "time": 1})
                )
            else:
                accounts.loc[members, "device"] = members[0]
    study = wedge_core.load(pd.concat(events, ignore_index=True), accounts)
    rows = []
    for name, members in rings.items():
        indices = study.dataset.find_account_indices(members)
        for share in (0.5, 0.75, 1):
            for _ in range(20):
                fraud = np.sort(rng.choice(indices, round(share * len(indices)), replace=False))
                is_held_out = bool(find_leaks(study, LabelSet([], fraud=fraud)))
                rows.append({"ring": name, "confirmed": share, "held out": is_held_out})
    table = pd.DataFrame(rows).pivot_table("held out", "ring", "confirmed", sort=False)
    print_table("Share of draws in which one ring's country is held out", table)


def measure_tasks(tasks: list[Task], rng: np.random.Generator) -> None:
    """Count false alarms on each task's own columns, then add an outcome and count detections."""
    rows = {}
    for task in tasks:
        bad = np.flatnonzero(task.is_bad)
        draws = task.load_stored_draws() or {
            style: LabelSampler(task, 0).sample_draw(style) for style in STYLES
        }
        verdict_sets = {
            count: [LabelSet([], fraud=np.sort(rng.permutation(bad)[:count])) for _ in range(10)]
            for count in (5, 10, 50, 500)
        }
        label_sets = [draw.labels for draw in draws.values()]
        label_sets += [labels for each in verdict_sets.values() for labels in each]
        leaks = [find_leaks(task.study, labels) for labels in label_sets]
        for leak in {leak.column: leak for each in leaks for leak in each}.values():
            print(f"{task.name}: {leak}")
        outcome = pd.DataFrame({"planted": task.is_bad.astype(float)})
        schema = replace(task.dataset.schema, use={"planted": "number"})
        study = Study(replace(task.dataset, profiles=outcome, schema=schema))
        study.get_features = task.study.get_features  # type: ignore[method-assign]
        rows[task.name] = {"label sets": len(leaks), "false alarms": sum(map(bool, leaks))} | {
            f"found with {count}": np.mean([bool(find_leaks(study, labels)) for labels in each])
            for count, each in verdict_sets.items()
        }
    print_table("False alarms, and a planted outcome by verdict count", pd.DataFrame(rows).T)


def measure_time(account_count: int, rng: np.random.Generator) -> None:
    study, bad = generate_planted_study(account_count, rng)
    labels = LabelSet([], fraud=np.sort(rng.choice(bad, 100, replace=False)))
    verdicts = dict.fromkeys(study.dataset.accounts[labels.fraud], "fraud")
    columns = [*study.dataset.profiles, "event state"]
    steps: dict[str, Callable[[], object]] = {
        "features, once": study.get_features,
        "indicators, once": lambda: study.column_indicators,
        "first training": lambda: study.train(verdicts=verdicts, known_before=columns),
        "test": lambda: find_leaks(study, labels),
        "retraining with every column": lambda: study.train(
            verdicts=verdicts, known_before=columns
        ),
        "retraining with columns held out": lambda: study.train(verdicts=verdicts),
    }
    seconds = {}
    for name, run_step in steps.items():
        start_time = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            run_step()
        seconds[name] = time.process_time() - start_time
    print_table(f"CPU seconds with {account_count:,} accounts", pd.Series(seconds))


def main() -> None:
    parser = create_task_parser(__doc__)
    parser.add_argument("--study", choices=["planted", "rings", "tasks", "time"], default="planted")
    parser.add_argument("--accounts", type=int, default=10_000, help="for --study time")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    match arguments.study:
        case "planted":
            measure_planted_columns(rng)
        case "rings":
            measure_ring_attributes(rng)
        case "tasks":
            measure_tasks(load_selected_tasks(arguments), rng)
        case "time":
            measure_time(arguments.accounts, rng)


if __name__ == "__main__":
    main()
