"""The pipeline's stage for side tables. Their rows are sent to the blocks of their accounts."""

from functools import partial

import pandas as pd

from wedge_core.data.dataset import Dataset
from wedge_core.data.side_tables.joins import match_rows
from wedge_core.data.side_tables.table import KEY, SideTable
from wedge_core.features import block_tasks
from wedge_core.features.definitions import FeatureColumns
from wedge_core.features.extractors import side_tables
from wedge_core.features.extractors.side_tables import SideTableLayout
from wedge_core.features.extractors.typed_columns import TypedColumn, fit_column_parameters
from wedge_core.features.graph import Graph
from wedge_core.features.partitions import PartitionPlan
from wedge_core.features.stages import StageRunner
from wedge_core.features.transformer import FeatureTransformer, get_sample_stride


def fit_side_parameters(dataset: Dataset, transformer: FeatureTransformer) -> None:
    for table in dataset.evidence_tables:
        rows = match_rows(dataset, table)
        sample = rows.iloc[:: get_sample_stride(len(rows))]
        for column in SideTableLayout.from_table(dataset, table).typed_columns:
            fit_column_parameters(column, sample[column.name], transformer)


def write_side_features(
    dataset: Dataset, graph: Graph, plan: PartitionPlan, runner: StageRunner
) -> dict[str, TypedColumn]:
    """Write the stages "side" and "side-items".

    Returns:
        The tables' typed columns, each under the stage that has its (account, value) rows.
    """
    layouts: list[SideTableLayout] = []
    item_columns: FeatureColumns = {}
    for table in dataset.evidence_tables:
        layout = SideTableLayout.from_table(dataset, table)
        rows = _select_feature_columns(dataset, table)
        if table.schema.describes == "item":
            item_columns |= side_tables.extract_item_features(
                layout, rows, graph.adjacency, dataset.schema.terminology.item, plan.transformer
            )
        else:
            plan.send_rows(f"side-rows-{len(layouts)}", 0, rows, "source")
            layouts.append(layout)
    plan.save_global_columns("side-items", item_columns)
    runner.run_tasks("side", partial(_write_block, plan, layouts), plan.list_blocks())
    return {
        stage: column
        for table_index, layout in enumerate(layouts)
        for stage, column in _list_value_stages(table_index, layout).items()
    }


def _select_feature_columns(dataset: Dataset, table: SideTable) -> pd.DataFrame:
    return match_rows(dataset, table).drop(columns=[KEY, *table.list_columns("event id", "name")])


def _list_value_stages(table_index: int, layout: SideTableLayout) -> dict[str, TypedColumn]:
    return {
        f"side-values-{table_index}-{index}": column
        for index, column in enumerate(layout.typed_columns)
    }


def _write_block(plan: PartitionPlan, layouts: list[SideTableLayout], block: int) -> None:
    events = plan.receive_rows("typed-source", block, "source")
    columns: FeatureColumns = {}
    for table_index, layout in enumerate(layouts):
        rows, segments = plan.receive_rows(f"side-rows-{table_index}", block, "source")
        columns |= side_tables.extract_row_features(layout, rows, segments)
        columns |= side_tables.extract_timing_features(layout, rows, segments, *events)
        for stage, column in _list_value_stages(table_index, layout).items():
            columns |= block_tasks.process_typed_column(
                plan, column, rows, segments, layout.side, stage, block
            )
    plan.save_columns("side", block, columns)
