"""The pipeline's per-block tasks. They exchange data through files, so any worker can run them.

Events are shuffled to the block of their target, then to the block of their source, and for
transactions to the target again. Each shuffle adds statistics of the end that the event leaves.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from wedge_core.data.array_files import map_array
from wedge_core.data.dataset import ChunkLoader
from wedge_core.data.frames import map_table, to_frame, write_frame
from wedge_core.data.id_index import to_arrow_strings
from wedge_core.features.definitions import Feature, FeatureColumns
from wedge_core.features.extractors import behavior, structure, text
from wedge_core.features.extractors.typed_columns import TypedColumn, extract_column_features
from wedge_core.features.graph import Graph, build_binary_matrix
from wedge_core.features.kernels import compute_row_means, quantize_values, summarize_segments
from wedge_core.features.matrix import write_array_slice
from wedge_core.features.partitions import PartitionPlan
from wedge_core.features.segments import Segments
from wedge_core.features.transformer import get_sample_stride

# Given a stride and a block, returns values for every `stride`-th account in that block.
type BlockFunction = Callable[[int, int], np.ndarray]

# The block index of the task that computes core numbers, which need the whole graph.
CORE_NUMBER_BLOCK = -1
_OPPOSITE_END = {"source": "target", "target": "source"}


def sample_events(stride: int, load_chunk: ChunkLoader) -> pd.DataFrame:
    """Select about one event in `stride` by hash, so that row order and chunking do not matter."""
    events = load_chunk()
    keys = events[[column for column in ("source", "target", "time") if column in events]]
    hashes = pd.util.hash_pandas_object(keys, index=False).to_numpy()
    return events[hashes % np.uint64(stride) == 0]


def shuffle_events(
    plan: PartitionPlan, typed_columns: list[TypedColumn], chunk: tuple[int, ChunkLoader]
) -> None:
    """Send a chunk's numeric columns to the target blocks, and its typed ones to their owners."""
    chunk_index, load_chunk = chunk
    events = load_chunk()
    key_columns = [column for column in ("source", "target", "time") if column in events]
    numeric_events = events[key_columns].assign(
        **{f"value {index}": events[name] for index, name in enumerate(plan.value_columns)}
    )
    if plan.schema.kind == "graph":  # Edges are undirected.
        numeric_events = pd.concat([numeric_events, numeric_events.rename(columns=_OPPOSITE_END)])
    plan.send_rows("shuffled", chunk_index, numeric_events, "target")
    if not typed_columns and not plan.has_side_evidence:
        return
    if plan.has_side_evidence and "amount" in events:
        key_columns.append("amount")
    for end in _list_event_ends(typed_columns):
        names = [column.name for column in typed_columns if column.owner == end]
        plan.send_rows(f"typed-{end}", chunk_index, events[[*key_columns, *names]], end)


def send_partner_context(plan: PartitionPlan, end: str, block: int) -> None:
    """Add the statistics of `end` to the events of `block`, and send them to the opposite end."""
    events, segments = plan.receive_rows("shuffled" if end == "target" else "source", block, end)
    opposite_end = _OPPOSITE_END[end]
    plan.send_rows(
        opposite_end, block, behavior.add_partner_context(events, segments, plan), opposite_end
    )
    if plan.schema.bipartite:
        _save_adjacency(plan, "target", block, _build_adjacency(plan, events, segments, "target"))


def write_behavior_features(plan: PartitionPlan, block: int) -> None:
    """Write the behavior features of `block`, and its rows of the adjacency matrix."""
    columns: FeatureColumns = {}
    directions = []
    for end, side in behavior.get_event_sides(plan.schema).items():
        events, segments = plan.receive_rows(end, block, end)
        direction = behavior.GroupedEvents(
            events, segments, _build_adjacency(plan, events, segments, end)
        )
        directions.append(direction)
        if plan.schema.kind != "graph" or plan.value_columns or "time" in events:
            columns |= behavior.extract_activity_features(direction, side, plan)
    adjacency = directions[0].adjacency
    if len(directions) == 2:
        sent, received = directions
        columns |= behavior.extract_flow_features(sent, received, plan)
        adjacency = adjacency + received.adjacency
    if not plan.schema.bipartite:
        start, _ = plan.get_block_range(block)
        is_self_loop = adjacency.indices == start + adjacency.tocoo(copy=False).row
        adjacency.data[is_self_loop] = 0
        adjacency.eliminate_zeros()
    _save_adjacency(plan, "source", block, adjacency)
    plan.save_columns("behavior", block, columns)


def write_typed_column_features(
    plan: PartitionPlan, typed_columns: list[TypedColumn], block: int
) -> None:
    """Write the features of `typed_columns`, and each account's link values and texts."""
    start, stop = plan.get_block_range(block)
    tables = {
        end: plan.receive_rows(f"typed-{end}", block, end)
        for end in _list_event_ends(typed_columns)
    }
    accounts = to_frame(map_table(plan.directory / "accounts").slice(start, stop - start))
    events, segments = tables["source"]
    if "time" in events:
        accounts["time"] = summarize_segments(segments.starts, events["time"].to_numpy()).minimum
    tables["account"] = accounts, Segments(np.arange(stop - start), stop - start)

    sides = behavior.get_event_sides(plan.schema)
    columns: FeatureColumns = {}
    for index, column in enumerate(typed_columns):
        columns |= process_typed_column(
            plan, column, *tables[column.owner], sides.get(column.owner), f"values-{index}", block
        )
    plan.save_columns("typed", block, columns)


def process_typed_column(
    plan: PartitionPlan,
    column: TypedColumn,
    rows: pd.DataFrame,
    segments: Segments,
    side: behavior.EventSide | None,
    value_stage: str,
    block: int,
) -> FeatureColumns:
    """Return the features of `column`, and write any link values or texts to `value_stage`."""
    features, account_values = extract_column_features(
        column, rows, segments, side, plan.transformer
    )
    if account_values is None:
        return features
    if column.column_type == "text":
        texts = to_arrow_strings(account_values.pop("normalized")).combine_chunks()
        long_text_indices, signatures = text.compute_signatures(texts)
        account_values = account_values.iloc[long_text_indices]
        np.save(plan.get_stage_file(value_stage, block, ".npy"), signatures)
    start, _ = plan.get_block_range(block)
    write_frame(
        account_values.assign(account=account_values["account"].astype(np.int32) + start),
        plan.get_stage_file(value_stage, block),
    )
    return features


def write_structure_features(plan: PartitionPlan, max_hub_degree: int, block: int) -> None:
    graph = Graph.load(plan.output_directory)
    if block == CORE_NUMBER_BLOCK:
        plan.save_global_columns("cores", structure.extract_core_features(graph))
    else:
        columns = structure.extract_structure_features(
            graph, *plan.get_block_range(block), max_hub_degree, plan.schema.terminology
        )
        plan.save_columns("structure", block, columns)


def sample_columns(plan: PartitionPlan, stages: list[str], block: int) -> FeatureColumns:
    """Return the raw features of the accounts in `block` that belong to the fitting sample."""
    stride = get_sample_stride(plan.account_count)
    start, _ = plan.get_block_range(block)
    rows = slice(-start % stride, None, stride)
    columns = plan.load_columns(stages, block)
    return {feature: np.array(values[rows]) for feature, values in columns.items()}


def write_own_features(
    plan: PartitionPlan,
    stages: list[str],
    features: list[Feature],
    quantiles: list[np.ndarray],
    block: int,
) -> None:
    """Write the scores and raw values of `features`. One that the data lacks gets the median."""
    start, stop = plan.get_block_range(block)
    columns = plan.load_columns(stages, block)
    missing_values = np.full(stop - start, np.nan)
    values = np.array([columns.get(feature, missing_values) for feature in features])
    raw_values = values[[feature.is_interpretable for feature in features]]
    write_array_slice(
        plan.output_directory / "own.npy", quantize_values(values.T, quantiles), start
    )
    write_array_slice(plan.output_directory / "raw.npy", raw_values, start, axis=1)


def write_item_means(plan: PartitionPlan, input_file: Path, output_file: Path, block: int) -> None:
    """For each item in `block`, average the rows of its accounts in `input_file`."""
    start, stop = plan.get_block_range(block, "target")
    adjacency = Graph.load(plan.output_directory).adjacency_transposed
    means = compute_row_means(adjacency, map_array(input_file), np.arange(start, stop))
    write_array_slice(output_file, means, start)


def compute_neighbor_means(
    plan: PartitionPlan, input_file: Path, stride: int, block: int
) -> np.ndarray:
    """For every `stride`-th account, average the rows of its neighbors in `input_file`."""
    adjacency = Graph.load(plan.output_directory).adjacency
    return compute_row_means(adjacency, map_array(input_file), _list_accounts(plan, stride, block))


def compute_spectral_components(plan: PartitionPlan, stride: int, block: int) -> np.ndarray:
    """Project the adjacency row of every `stride`-th account on the singular vectors."""
    rows = Graph.load(plan.output_directory).adjacency[_list_accounts(plan, stride, block)]
    landmark_positions = map_array(plan.directory / "landmark-positions.npy")
    singular_vectors = map_array(plan.directory / "singular-vectors.npy")
    landmark_rows = sp.csr_array(
        (rows.data, landmark_positions[rows.indices], rows.indptr),
        (rows.shape[0], len(singular_vectors)),
    )
    return landmark_rows @ singular_vectors


def write_quantized_block(
    plan: PartitionPlan,
    compute_values: BlockFunction,
    quantiles: list[np.ndarray],
    output_file: Path,
    block: int,
) -> None:
    start, _ = plan.get_block_range(block)
    write_array_slice(output_file, quantize_values(compute_values(1, block), quantiles), start)


def _list_event_ends(typed_columns: list[TypedColumn]) -> set[str]:
    """Return the ends that own a column. "source" always has each account's first event time."""
    return {"source", *(column.owner for column in typed_columns)} - {"account"}


def _list_accounts(plan: PartitionPlan, stride: int, block: int) -> np.ndarray:
    """Return the indices in `block` that are multiples of `stride`."""
    start, stop = plan.get_block_range(block)
    return np.arange(start + -start % stride, stop, stride)


def _build_adjacency(
    plan: PartitionPlan, events: pd.DataFrame, segments: Segments, end: str
) -> sp.csr_array:
    opposite_end = _OPPOSITE_END[end]
    shape = len(segments.counts), int(plan.boundaries[opposite_end][-1])
    return build_binary_matrix(segments.owners, events[opposite_end].to_numpy(), shape)


def _save_adjacency(plan: PartitionPlan, end: str, block: int, adjacency: sp.csr_array) -> None:
    file = plan.get_stage_file(f"adjacency-{end}", block, ".npz")
    np.savez(file, degrees=np.diff(adjacency.indptr), indices=adjacency.indices)
