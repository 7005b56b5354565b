"""The division of accounts and items into blocks, and the files that block tasks exchange."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wedge_core.data.array_files import map_array
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.frames import compute_canonical_order, to_arrow, to_frame
from wedge_core.features.codecs import read_features, write_features
from wedge_core.features.definitions import FeatureColumns
from wedge_core.features.segments import Segments
from wedge_core.features.transformer import FeatureTransformer


@dataclass(frozen=True, eq=False)
class PartitionPlan:
    """The context that is sent to every block task.

    Attributes:
        directory: The working directory, with a subdirectory for each stage.
        boundaries: For each end of the events, "source" and "target", the first index of each
            block followed by the number of indices.
        value_columns: The names of the events' numeric columns.
        transformer: The parameters that were fitted on a sample of the events.
        has_side_evidence: Whether a side table gives features.
    """

    directory: Path
    schema: ColumnSchema
    boundaries: dict[str, np.ndarray]
    value_columns: list[str]
    transformer: FeatureTransformer
    has_side_evidence: bool = False

    @property
    def output_directory(self) -> Path:
        return self.directory / "output"

    @property
    def account_count(self) -> int:
        return int(self.boundaries["source"][-1])

    def list_blocks(self, end: str = "source") -> range:
        return range(len(self.boundaries[end]) - 1)

    def get_block_range(self, block: int, end: str = "source") -> tuple[int, int]:
        """Return the start and the exclusive stop of the indices in `block`."""
        return int(self.boundaries[end][block]), int(self.boundaries[end][block + 1])

    def get_stage_file(self, stage: str, part: int, suffix: str = "") -> Path:
        """Return the path of one task's output, creating the directory of `stage`."""
        (self.directory / stage).mkdir(exist_ok=True)
        return self.directory / stage / f"{part}{suffix}"

    def send_rows(self, stage: str, part: int, rows: pd.DataFrame, end: str) -> None:
        """Write `rows` as one Arrow file, with a record batch for each block of column `end`."""
        blocks = np.searchsorted(self.boundaries[end], rows[end].to_numpy(), "right") - 1
        blocks = blocks.astype(np.uint16)
        table = to_arrow(rows).take(np.argsort(blocks, kind="stable"))
        batch = pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)
        counts = np.bincount(blocks, minlength=len(self.list_blocks(end)))
        with pa.ipc.new_file(str(self.get_stage_file(stage, part)), batch.schema) as writer:
            for stop, count in zip(counts.cumsum(), counts, strict=True):
                writer.write_batch(batch.slice(stop - count, count))

    def receive_rows(self, stage: str, block: int, end: str) -> tuple[pd.DataFrame, Segments]:
        """Read all the rows that were sent to `block`, sorted by column `end` and then by time."""
        batches = []
        for file in (self.directory / stage).iterdir():
            with pa.OSFile(str(file)) as stream:
                batches.append(pa.ipc.open_file(stream).get_batch(block))
        rows = to_frame(pa.Table.from_batches(batches))
        rows = rows.take(compute_canonical_order(rows, (end, "time", "source", "target")))
        start, stop = self.get_block_range(block, end)
        return rows.reset_index(drop=True), Segments(rows[end].to_numpy() - start, stop - start)

    def save_columns(self, stage: str, block: int, columns: FeatureColumns) -> None:
        """Write `columns`, which have a value for each account of `block`."""
        start, stop = self.get_block_range(block)
        values = np.array(list(columns.values()), float).reshape(len(columns), stop - start)
        np.save(self.get_stage_file(stage, block, ".npy"), values)
        write_features(list(columns), self.get_stage_file(stage, block, ".json"))

    def save_global_columns(self, stage: str, columns: FeatureColumns) -> None:
        """Write `columns`, which have a value for every account, block by block."""
        for block in self.list_blocks():
            rows = slice(*self.get_block_range(block))
            block_columns = {feature: values[rows] for feature, values in columns.items()}
            self.save_columns(stage, block, block_columns)

    def load_columns(self, stages: list[str], block: int) -> FeatureColumns:
        return {
            feature: values
            for stage in stages
            for feature, values in zip(
                read_features(self.get_stage_file(stage, block, ".json")),
                map_array(self.get_stage_file(stage, block, ".npy")),
                strict=True,
            )
        }
