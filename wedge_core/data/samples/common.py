"""The `Sample` type, and the account pool, names and calendar that the generators share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.dataset import Dataset
from wedge_core.data.loading import DataSource
from wedge_core.data.time_parsers import SECONDS_PER_DAY
from wedge_core.data.writers import serialize_table, write_file
from wedge_core.errors import WedgeError
from wedge_core.executors import BlockExecutor

DAY_COUNT = 365
_START_DATE = pd.Timestamp("2025-01-01")

_ADJECTIVES = """amber bold brisk calm cedar civic clever copper coral crisp dusty eager early
fable fern frosty gentle golden hazel humble indigo ivory jolly keen lively lucky lunar maple
mellow merry misty noble olive plucky polar quiet rapid rosy rustic sandy silver snowy solar
spruce steady sunny swift tidy velvet vivid"""
_ANIMALS = """badger beaver bison crane dingo dolphin egret falcon ferret finch gecko heron ibis
jackal koala lark lemur llama lynx magpie marmot marten moose newt ocelot oriole osprey otter
owl panda pelican plover puffin quail rabbit raven robin seal sparrow stork swan tapir tern
toucan trout turtle vole walrus wombat wren"""


@dataclass(frozen=True)
class Sample:
    """A generated event table and account table.

    Attributes:
        truth: The columns `id`, `bad` (1 or 0) and `pattern`. Benign patterns are named too.
        side_tables: Further tables, by name.
    """

    events: pd.DataFrame
    accounts: pd.DataFrame
    truth: pd.DataFrame
    side_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def build_dataset(self) -> Dataset:
        source = DataSource(self.events, self.accounts, side_tables=self.side_tables)
        return source.load_dataset(ColumnSchema(), BlockExecutor())

    def groups(self, count: int = 10, seed: int = 0) -> pd.DataFrame:
        """Return a table of up to `count` noisy groups: ring members among random accounts."""
        rng = np.random.default_rng(seed)
        rings = self.truth[self.truth["bad"] == 1].groupby("pattern")["id"]
        rows = [
            (f"group {number}", account)
            for number, (_, ring) in enumerate(list(rings)[::2][:count], 1)
            for account in sorted({*rng.choice(ring, 3), *rng.choice(self.truth["id"], 5)})
        ]
        return pd.DataFrame(rows, columns=["group", "id"])

    def write_csv_files(self, output_directory: Path) -> None:
        """Write each table, unless that would overwrite a file with other content."""
        tables = {
            "events.csv": self.events,
            "accounts.csv": self.accounts,
            "groups.csv": self.groups(),
            "truth.csv": self.truth,
            **{f"{name}.csv": table for name, table in self.side_tables.items()},
        }
        contents = {
            output_directory / name: serialize_table(table, "csv") for name, table in tables.items()
        }
        try:
            output_directory.mkdir(parents=True, exist_ok=True)
            conflicts = [
                path
                for path, content in contents.items()
                if path.exists() and path.read_bytes() != content
            ]
        except OSError as error:
            raise WedgeError(
                f"Cannot write to {output_directory}: {error.strerror}. Choose another directory."
            ) from error
        if conflicts:
            raise WedgeError(
                f"{conflicts[0]} exists and holds something else. Choose another directory (--out)."
            )
        for path, content in contents.items():
            write_file(content, path)


class AccountPool:
    """Allocates each account to at most one pattern, and records the ground truth."""

    def __init__(self, account_count: int, rng: np.random.Generator) -> None:
        self.ids = generate_names(_ADJECTIVES, _ANIMALS, account_count, rng)
        self.is_bad = np.zeros(account_count, bool)
        self._patterns = np.full(account_count, "", object)
        self._free_indices = rng.permutation(account_count)

    def allocate_accounts(
        self, count: int | np.integer, pattern: str, *, is_bad: bool
    ) -> np.ndarray:
        """Return the indices of `count` unallocated accounts, and assign them to `pattern`."""
        indices = self._free_indices[:count]
        self._free_indices = self._free_indices[count:]
        self.is_bad[indices] = is_bad
        self._patterns[indices] = pattern
        return indices

    def get_truth_table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"id": self.ids, "bad": self.is_bad.astype(int), "pattern": self._patterns}
        )


def generate_names(
    first_words: str, second_words: str, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return `count` unique names such as `misty-heron-42`, from space-separated word lists."""
    stems = np.array(
        [f"{first}-{second}-" for first in first_words.split() for second in second_words.split()]
    )
    codes = rng.choice(len(stems) * max(90, 2 * count // len(stems)), count, replace=False)
    return np.char.add(stems[codes % len(stems)], (10 + codes // len(stems)).astype(str))


def sample_lognormal_weights(count: int, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """Return `count` heavy-tailed probabilities that sum to 1."""
    weights = rng.lognormal(0, sigma, count)
    return weights / weights.sum()


def to_timestamps(days: pd.Series) -> pd.Series:
    """Convert fractional days since the start of the sample to timestamps in whole seconds."""
    return _START_DATE + pd.to_timedelta((days * SECONDS_PER_DAY).astype(int), unit="s")
