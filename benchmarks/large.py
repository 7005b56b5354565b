"""Write a large task: `python -m benchmarks.large DIRECTORY ACCOUNTS [--sample NAME]`.

Without `--sample`, it has ten transfers per account, hubs, and rings that are easy to detect. Use
it only to measure time and memory.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wedge_core.data.samples import SAMPLES

_EVENTS_PER_ACCOUNT = 10
_RING_COUNT = 200
_RING_SIZE = 15
_EVENTS_PER_RING = 100
_GROUP_COUNT = 50
_ROW_GROUP_SIZE = 1_000_000
_START_TIME = 1_700_000_000
_YEAR_SECONDS = 365 * 86400
_EVENT_SCHEMA = pa.schema(
    {"source": pa.string(), "target": pa.string(), "amount": pa.float64(), "time": pa.int64()}
)


def write_transfers(directory: Path, account_count: int) -> None:
    """Generate the events one row group at a time, so that memory does not grow with them."""
    rng = np.random.default_rng(1)
    part_count = max(1, _EVENTS_PER_ACCOUNT * account_count // _ROW_GROUP_SIZE)
    row_count = _EVENTS_PER_ACCOUNT * account_count // part_count
    numbers = pa.array(rng.permutation(account_count)).cast(pa.string())
    ids = pc.binary_join_element_wise("a", numbers, "")
    rings = rng.choice(account_count, (_RING_COUNT, _RING_SIZE), replace=False)
    with pq.ParquetWriter(directory / "edges.parquet", _EVENT_SCHEMA) as writer:
        for part in range(part_count):
            ring_indices = rng.integers(
                _RING_COUNT, size=_RING_COUNT * _EVENTS_PER_RING // part_count
            )
            ring_sources, ring_targets = rings[
                ring_indices, rng.integers(_RING_SIZE, size=(2, len(ring_indices)))
            ]
            # These ensure that every account has an event.
            fixed_sources = np.arange(part, account_count, part_count)
            random_sources = rng.integers(account_count, size=row_count - len(fixed_sources))
            sources = np.r_[fixed_sources, random_sources, ring_sources]
            targets = np.r_[(account_count * rng.random(row_count) ** 4).astype(int), ring_targets]
            times = _START_TIME + (part + rng.random(len(sources))) * _YEAR_SECONDS // part_count
            amounts = rng.lognormal(4, 1.2, len(sources)).round(2)
            columns = [ids.take(sources), ids.take(targets), amounts, times.astype(int)]
            writer.write_table(pa.table(columns, writer.schema))
    members = np.column_stack(
        [rings[:_GROUP_COUNT, :3], rng.integers(account_count, size=(_GROUP_COUNT, 7))]
    )
    groups = {
        "group": np.repeat(np.arange(_GROUP_COUNT), members.shape[1]),
        "id": ids.take(members.ravel()).to_pylist(),
    }
    pd.DataFrame(groups).to_csv(directory / "groups" / "walk-0.csv", index=False)
    bad_accounts = pd.DataFrame({"id": ids.take(rings.ravel()).to_pylist()})
    bad_accounts.to_csv(directory / "bad.csv", index=False)


def write_sample(directory: Path, sample_name: str, account_count: int) -> None:
    sample = SAMPLES[sample_name](account_count, 7)
    sample.events.to_parquet(directory / "edges.parquet", row_group_size=_ROW_GROUP_SIZE)
    sample.accounts.to_parquet(directory / "nodes.parquet")
    sample.groups(_GROUP_COUNT).to_csv(directory / "groups" / "walk-0.csv", index=False)
    sample.truth.query("bad == 1")[["id"]].to_csv(directory / "bad.csv", index=False)


def write_task(directory: Path, account_count: int, sample_name: str | None = None) -> Path:
    """Write a task into `directory`, and return `directory`."""
    (directory / "groups").mkdir(parents=True, exist_ok=True)
    if sample_name:
        write_sample(directory, sample_name, account_count)
    else:
        write_transfers(directory, account_count)
    return directory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("accounts", type=int)
    parser.add_argument("--sample", choices=list(SAMPLES))
    arguments = parser.parse_args()
    write_task(arguments.directory, arguments.accounts, arguments.sample)


if __name__ == "__main__":
    main()
