"""Compute each account's own features and their neighbor means, once per dataset.

This module orders the stages and runs the small reduce steps. `block_tasks` has the map steps.
"""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wedge_core.data import dataset as dataset_module
from wedge_core.data.array_files import map_array, read_array
from wedge_core.data.dataset import Dataset
from wedge_core.data.frames import compute_canonical_order, map_table, write_frame
from wedge_core.data.id_index import factorize_ids
from wedge_core.executors import BlockExecutor, ProgressCallback, check_resources
from wedge_core.features import block_tasks
from wedge_core.features.assembly import MatrixAssembler
from wedge_core.features.extractors.attributes import extract_attribute_features
from wedge_core.features.extractors.behavior import fit_behavior_parameters
from wedge_core.features.extractors.shared_values import extract_relation_features
from wedge_core.features.extractors.structure import compute_hub_degree_limit
from wedge_core.features.extractors.text import cluster_near_duplicates
from wedge_core.features.extractors.typed_columns import (
    TypedColumn,
    fit_column_parameters,
    list_typed_columns,
)
from wedge_core.features.graph import Graph
from wedge_core.features.matrix import allocate_array_file, write_array_slice
from wedge_core.features.partitions import PartitionPlan
from wedge_core.features.relations import Relation, save_relations
from wedge_core.features.side_stage import fit_side_parameters, write_side_features
from wedge_core.features.stages import StageRunner
from wedge_core.features.transformer import LANDMARKS, FeatureTransformer, get_sample_stride
from wedge_core.formatting import format_count

_MAX_SAMPLED_EVENT_COUNT = 200_000
# The cost of one account in a block, in events.
_ACCOUNT_COST = 4


def compute_features(
    dataset: Dataset,
    directory: Path,
    executor: BlockExecutor,
    progress: ProgressCallback,
    transformer: FeatureTransformer | None = None,
) -> Path:
    """Compute the features of `dataset`, and return the directory to open as a `FeatureSet`.

    Args:
        directory: The working directory. An interrupted attempt in it is resumed.
        transformer: A stored run's transformer, whose features and parameters are then used.
            By default a new one is fitted.
    """
    _check_pipeline_resources(dataset, directory, executor)
    runner = StageRunner(directory, executor, progress)
    transformer = transformer or FeatureTransformer()
    typed_columns = list_typed_columns(dataset)

    with runner.start_stage("Sampling the events", 0.03):
        plan = _create_plan(dataset, typed_columns, transformer, runner)
    with runner.start_stage("Sorting the events", 0.1):
        shuffle = partial(block_tasks.shuffle_events, plan, typed_columns)
        runner.run_tasks("shuffle", shuffle, enumerate(dataset.event_store.list_chunks()))
    end_fractions = {"target": 0.16}
    if dataset.kind == "transactions":
        end_fractions["source"] = 0.22
    for end, end_fraction in end_fractions.items():
        with runner.start_stage("Describing each partner", end_fraction):
            send_context = partial(block_tasks.send_partner_context, plan, end)
            runner.run_tasks(f"context-{end}", send_context, plan.list_blocks(end))
    with runner.start_stage("Describing each account's events", 0.45):
        write_behavior = partial(block_tasks.write_behavior_features, plan)
        runner.run_tasks("behavior", write_behavior, plan.list_blocks())
        for consumed_stage in ("shuffled", "source", "target"):
            shutil.rmtree(directory / consumed_stage, ignore_errors=True)
        graph = _merge_adjacency_blocks(plan)
    with runner.start_stage("Measuring the network", 0.65):
        write_structure = partial(
            block_tasks.write_structure_features, plan, compute_hub_degree_limit(graph)
        )
        blocks = [block_tasks.CORE_NUMBER_BLOCK, *plan.list_blocks()]
        runner.run_tasks("graph-structure", write_structure, blocks)
    with runner.start_stage("Reading attributes, links and text", 0.7):
        stages = ["behavior", "structure", "cores", "global"]
        columns_by_stage: dict[str, TypedColumn] = {}
        if typed_columns:
            columns_by_stage |= _write_typed_features(dataset, typed_columns, plan, runner)
            stages.append("typed")
        if plan.has_side_evidence:
            columns_by_stage |= write_side_features(dataset, graph, plan, runner)
            stages += ["side", "side-items"]
        relations = _build_relations(columns_by_stage, plan)
        columns = extract_attribute_features(dataset, graph, transformer)
        for relation in relations:
            columns |= extract_relation_features(relation)
        plan.save_global_columns("global", columns)

    assembler = MatrixAssembler(plan, transformer, runner)
    with runner.start_stage("Putting all on one scale", 0.78):
        own_features = assembler.write_own_features(stages)
    with runner.start_stage("Averaging over neighbours", 0.92):
        features = own_features + assembler.write_neighbor_features(own_features)
    with runner.start_stage("Placing accounts in the network", 1):
        features += assembler.write_spectral_features(graph)
        features += assembler.write_relation_neighbor_features(relations, own_features)
    save_relations(relations, plan.output_directory)
    replace(transformer, features=features).save(plan.output_directory)
    return plan.output_directory


def _check_pipeline_resources(dataset: Dataset, directory: Path, executor: BlockExecutor) -> None:
    event_count = len(dataset.event_store)
    node_count = len(dataset.accounts) + len(dataset.items)
    column_count = dataset.event_sample.shape[1]
    block_size = min(event_count, dataset_module.CHUNK_ROWS)
    local_task_count = 0
    if not executor.cluster:
        local_task_count = min(executor.thread_count, 1 + event_count // dataset_module.CHUNK_ROWS)
    task_bytes = block_size * (250 + 50 * column_count)
    memory_bytes = 150 * node_count + 10 * event_count + local_task_count * task_bytes
    disk_bytes = event_count * (70 + 25 * column_count) + node_count * (700 + 200 * column_count)
    for table in dataset.evidence_tables:
        memory_bytes += 50 * table.rows.size
        disk_bytes += 25 * table.rows.size + node_count * 200 * table.rows.shape[1]
    operation = f"Preparing {format_count(event_count, 'event')}"
    check_resources(operation, memory_bytes, disk_bytes, directory)


def _create_plan(
    dataset: Dataset,
    typed_columns: list[TypedColumn],
    transformer: FeatureTransformer,
    runner: StageRunner,
) -> PartitionPlan:
    """Fit the event parameters on a sample, and use it to balance the blocks."""
    stride = 1 + len(dataset.event_store) // _MAX_SAMPLED_EVENT_COUNT
    chunks = dataset.event_store.list_chunks()
    events = pd.concat(runner.collect_results(partial(block_tasks.sample_events, stride), chunks))
    if not len(events):
        events = dataset.event_sample
    events = events.take(compute_canonical_order(events, ("time", "source", "target")))
    fit_behavior_parameters(events, dataset.value_columns, transformer)
    accounts = dataset.profiles.iloc[:: get_sample_stride(len(dataset.accounts))]
    for column in typed_columns:
        table = accounts if column.owner == "account" else events
        fit_column_parameters(column, table[column.name], transformer)
    fit_side_parameters(dataset, transformer)

    # The plan is sent to every task, so it omits the largest parameters, which no task needs.
    task_parameters = {
        key: array
        for key, array in transformer.parameters.items()
        if key not in (LANDMARKS, ("singular_vectors",))
    }
    plan = PartitionPlan(
        runner.directory,
        dataset.schema,
        _compute_block_boundaries(dataset, events, stride),
        dataset.value_columns,
        FeatureTransformer(task_parameters),
        has_side_evidence=bool(dataset.evidence_tables),
    )
    plan.output_directory.mkdir(exist_ok=True)
    return plan


def _compute_block_boundaries(
    dataset: Dataset, sampled_events: pd.DataFrame, stride: int
) -> dict[str, np.ndarray]:
    """Split each end's indices into contiguous blocks with about equal numbers of events."""
    costs = {
        end: stride * np.bincount(sampled_events[end], minlength=len(ids)) + _ACCOUNT_COST
        for end, ids in (("source", dataset.accounts), ("target", dataset.targets))
    }
    if not dataset.bipartite:
        costs = dict.fromkeys(costs, costs["source"] + costs["target"])
    boundaries = {}
    for end, cost in costs.items():
        blocks = (cost.cumsum() - cost) // (2 * dataset_module.CHUNK_ROWS)
        boundaries[end] = np.r_[np.flatnonzero(np.diff(blocks, prepend=-1)), len(cost)]
    return boundaries


def _merge_adjacency_blocks(plan: PartitionPlan) -> Graph:
    """Concatenate the blocks' adjacency rows into the CSR files that `Graph.load` maps."""
    directory = plan.output_directory
    for end in ("source", "target") if plan.schema.bipartite else ("source",):
        files = [
            plan.get_stage_file(f"adjacency-{end}", block, ".npz")
            for block in plan.list_blocks(end)
        ]
        degrees = np.concatenate([read_array(file, "degrees") for file in files])
        indptr = np.r_[0, degrees.cumsum(dtype=np.int64)]
        edge_count = int(indptr[-1])
        index_dtype = np.int32 if edge_count < 2**31 else np.int64
        np.save(directory / f"{end}-starts.npy", indptr.astype(index_dtype))
        allocate_array_file(directory / f"{end}-ends.npy", (edge_count,), index_dtype)
        allocate_array_file(directory / "ones.npy", (edge_count,), np.float32)
        for file, start in zip(files, indptr[plan.boundaries[end][:-1]].tolist(), strict=True):
            indices = read_array(file, "indices")
            write_array_slice(directory / f"{end}-ends.npy", indices, start)
            write_array_slice(directory / "ones.npy", np.ones(len(indices), np.float32), start)
    return Graph.load(directory)


def _write_typed_features(
    dataset: Dataset, typed_columns: list[TypedColumn], plan: PartitionPlan, runner: StageRunner
) -> dict[str, TypedColumn]:
    """Write the stage "typed", and return each column under the stage that has its values."""
    account_columns = [column.name for column in typed_columns if column.owner == "account"]
    accounts = dataset.profiles[account_columns].assign(source=np.arange(plan.account_count))
    write_frame(accounts, plan.directory / "accounts")
    write_features = partial(block_tasks.write_typed_column_features, plan, typed_columns)
    runner.run_tasks("typed", write_features, plan.list_blocks())
    return {f"values-{index}": column for index, column in enumerate(typed_columns)}


def _build_relations(
    columns_by_stage: dict[str, TypedColumn], plan: PartitionPlan
) -> list[Relation]:
    """Return a relation for each link or text column. Those of one name, in any table, form one."""
    files_by_relation: dict[tuple[str, bool], list[Path]] = {}
    for stage, column in columns_by_stage.items():
        if column.column_type in ("link", "text"):
            files = files_by_relation.setdefault((column.name, column.column_type == "text"), [])
            files += [plan.get_stage_file(stage, block) for block in plan.list_blocks()]
    return [
        _build_relation(name, is_text, files, plan.account_count)
        for (name, is_text), files in sorted(files_by_relation.items())
    ]


def _build_relation(name: str, is_text: bool, files: list[Path], account_count: int) -> Relation:
    """Build a relation from the blocks' `files` of (account, value) rows."""
    table = pa.concat_tables(map(map_table, files))
    if is_text:
        signatures = np.concatenate([map_array(file.with_suffix(".npy")) for file in files])
        codes = cluster_near_duplicates(signatures)
    else:
        codes = factorize_ids(table["value"])[1][0]
    is_repeated = np.bincount(codes)[codes] > 1
    table = table.filter(is_repeated)
    clusters = codes[is_repeated] if is_text else None
    return Relation.from_values(
        name, account_count, table["account"].to_numpy(), table["value"], clusters
    )
