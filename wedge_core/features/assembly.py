"""Select and quantize the raw feature columns, and write the files of the feature matrix."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from wedge_core.data.array_files import map_array
from wedge_core.features import block_tasks
from wedge_core.features.definitions import Feature, FeatureColumns, create_feature
from wedge_core.features.extractors.shared_values import extract_relation_neighbor_features
from wedge_core.features.graph import Graph
from wedge_core.features.kernels import quantize_values
from wedge_core.features.matrix import allocate_array_file
from wedge_core.features.partitions import PartitionPlan
from wedge_core.features.relations import Relation
from wedge_core.features.stages import StageRunner
from wedge_core.features.transformer import (
    LANDMARKS,
    FeatureTransformer,
    compute_singular_vectors,
    get_sample_stride,
)

_SPECTRAL_COMPONENT_COUNT = 16
_MAX_SAMPLED_EDGE_COUNT = 1_200_000
_MAX_LANDMARK_COUNT = 100_000


@dataclass(frozen=True, eq=False)
class MatrixAssembler:
    """Each `write_*` method writes a group of matrix columns, and returns their features.

    If `transformer` is a stored run's, the features are its own, in its order. A feature that the
    dataset lacks is missing for every account.
    """

    plan: PartitionPlan
    transformer: FeatureTransformer
    runner: StageRunner

    def write_own_features(self, stages: list[str]) -> list[Feature]:
        """Write the informative features among those that `stages` extracted."""
        plan = self.plan
        parts = self.runner.collect_results(
            partial(block_tasks.sample_columns, plan, stages), plan.list_blocks()
        )
        sample = {
            feature: np.concatenate([part[feature] for part in parts]) for feature in parts[0]
        }
        if self.transformer.features:
            count = int(self.transformer.parameters["own_feature_count",])
            features = _update_display_names(self.transformer.features[:count], sample)
        else:
            features = select_informative_features(sample, self.transformer)
            self.transformer.get_or_fit(("own_feature_count",), lambda: np.array(len(features)))
        quantiles = [
            self.transformer.parameters["feature_quantiles", feature.id] for feature in features
        ]
        interpretable_count = sum(feature.is_interpretable for feature in features)
        directory = plan.output_directory
        allocate_array_file(directory / "own.npy", (plan.account_count, len(features)), np.int8)
        allocate_array_file(directory / "raw.npy", (interpretable_count, plan.account_count), float)
        write_block = partial(block_tasks.write_own_features, plan, stages, features, quantiles)
        self.runner.run_tasks("own", write_block, plan.list_blocks())
        return features

    def write_neighbor_features(self, own_features: list[Feature]) -> list[Feature]:
        """Write the means of `own_features` over one hop, and over two."""
        plan = self.plan
        features = []
        input_file = plan.output_directory / "own.npy"
        for hop_count in (1, 2):
            if plan.schema.bipartite:
                item_file = plan.directory / f"items-{hop_count}.npy"
                item_count = int(plan.boundaries["target"][-1])
                allocate_array_file(item_file, (item_count, len(own_features)), np.float32)
                self.runner.run_tasks(
                    f"items-{hop_count}",
                    partial(block_tasks.write_item_means, plan, input_file, item_file),
                    plan.list_blocks("target"),
                )
                input_file = item_file
            hop_features = [feature.to_neighbor_mean(hop_count) for feature in own_features]
            compute_means = partial(block_tasks.compute_neighbor_means, plan, input_file)
            input_file = self._write_columns(f"hop-{hop_count}", hop_features, compute_means)
            features += hop_features
        return features

    def write_spectral_features(self, graph: Graph) -> list[Feature]:
        """Write each account's projection on the adjacency matrix's leading singular vectors.

        The vectors are fitted on a sample of the rows, and on the landmarks: the columns with the
        most entries in that sample.
        """
        stride = 1 + graph.adjacency.nnz // _MAX_SAMPLED_EDGE_COUNT
        sample = graph.adjacency[np.arange(0, graph.account_count, stride)]
        degrees = np.bincount(sample.indices, minlength=sample.shape[1])
        landmarks = self.transformer.get_or_fit(
            LANDMARKS, lambda: np.sort(np.argsort(-degrees, kind="stable")[:_MAX_LANDMARK_COUNT])
        )
        singular_vectors = self.transformer.get_or_fit(
            ("singular_vectors",),
            lambda: compute_singular_vectors(sample[:, landmarks], _SPECTRAL_COMPONENT_COUNT),
        )
        # Columns that are not landmarks map to an appended row of zeros.
        positions = np.full(sample.shape[1], len(landmarks), np.int32)
        positions[landmarks[landmarks >= 0]] = np.flatnonzero(landmarks >= 0)
        directory = self.plan.directory
        np.save(directory / "landmark-positions.npy", positions)
        np.save(directory / "singular-vectors.npy", np.pad(singular_vectors, ((0, 1), (0, 0))))
        features = [
            create_feature("spectral_component", number=str(number))
            for number in range(1, _SPECTRAL_COMPONENT_COUNT + 1)
        ]
        compute_components = partial(block_tasks.compute_spectral_components, self.plan)
        self._write_columns("position", features, compute_components)
        return features

    def write_relation_neighbor_features(
        self, relations: list[Relation], own_features: list[Feature]
    ) -> list[Feature]:
        """Write the features of the accounts that share a value with each account."""
        account_count = self.plan.account_count
        own_values = map_array(self.plan.output_directory / "own.npy")
        columns: FeatureColumns = {}
        for relation in relations:
            columns |= extract_relation_neighbor_features(relation, own_values, own_features)
        features = list(columns)
        if self.transformer.features:
            offset = 3 * len(own_features) + _SPECTRAL_COMPONENT_COUNT
            features = _update_display_names(self.transformer.features[offset:], columns)
        missing_values = np.full(account_count, np.nan, np.float32)
        values = np.array([columns.get(feature, missing_values) for feature in features])
        values = values.reshape(-1, account_count)
        stride = get_sample_stride(account_count)
        quantiles = [
            self.transformer.get_or_fit_quantiles(feature, column[::stride])
            for feature, column in zip(features, values, strict=True)
        ]
        np.save(self.plan.output_directory / "company.npy", quantize_values(values.T, quantiles))
        return features

    def _write_columns(
        self, name: str, features: list[Feature], compute_values: block_tasks.BlockFunction
    ) -> Path:
        """Fit any missing quantiles on a sample, then write the matrix file `name`."""
        plan = self.plan
        compute_sample = partial(compute_values, get_sample_stride(plan.account_count))
        sample = np.concatenate(self.runner.collect_results(compute_sample, plan.list_blocks()))
        quantiles = [
            self.transformer.get_or_fit_quantiles(feature, column)
            for feature, column in zip(features, np.ascontiguousarray(sample.T), strict=True)
        ]
        file = plan.output_directory / f"{name}.npy"
        allocate_array_file(file, (plan.account_count, len(features)), np.int8)
        write_block = partial(
            block_tasks.write_quantized_block, plan, compute_values, quantiles, file
        )
        self.runner.run_tasks(name, write_block, plan.list_blocks())
        return file


def select_informative_features(
    sample: FeatureColumns, transformer: FeatureTransformer
) -> list[Feature]:
    """Fit the quantiles of `sample`, and drop its constant and duplicate columns.

    One feature is always kept, so that the matrix is never empty.
    """
    quantiles = [
        transformer.get_or_fit_quantiles(feature, values) for feature, values in sample.items()
    ]
    scores = quantize_values(np.column_stack(list(sample.values())), quantiles)
    features_by_digest: dict[bytes, Feature] = {}
    for feature, column in zip(sample, np.ascontiguousarray(scores.T), strict=True):
        if column.any():
            features_by_digest.setdefault(hashlib.sha256(column).digest(), feature)
    return list(features_by_digest.values()) or list(sample)[:1]


def _update_display_names(stored_features: list[Feature], columns: FeatureColumns) -> list[Feature]:
    """Give each stored feature that is in `columns` this release's display name."""
    names = {feature: feature.name for feature in columns}
    return [replace(feature, name=names.get(feature, feature.name)) for feature in stored_features]
