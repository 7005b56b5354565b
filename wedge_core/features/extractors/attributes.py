"""Features from the account table's numeric columns, and their similarity to the neighbors'."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from wedge_core.data.dataset import Dataset
from wedge_core.features.definitions import (
    ATTRIBUTE_COMPONENTS,
    FeatureColumns,
    compute_cosine_similarity,
    create_feature,
    divide_or_nan,
)
from wedge_core.features.graph import Graph
from wedge_core.features.transformer import (
    FeatureTransformer,
    compute_normal_scores,
    compute_singular_vectors,
    get_sample_stride,
)

# A wider table is reduced to `_COMPONENT_COUNT` components instead of one feature per column.
_MAX_COMMON_SCALE_COLUMNS = 48
_MAX_MIXED_SCALE_COLUMNS = 300
_COMPONENT_COUNT = 24
# A larger table is projected to `_PROJECTION_WIDTH` columns before it is compared with neighbors.
_MAX_DENSE_CELL_COUNT = 50_000_000
_PROJECTION_WIDTH = 32


def extract_attribute_features(
    dataset: Dataset, graph: Graph, transformer: FeatureTransformer
) -> FeatureColumns:
    names = transformer.get_or_fit(
        ("attribute_names",), lambda: dataset.attributes.columns.to_numpy(str)
    )
    table = dataset.attributes.reindex(columns=names.tolist())
    vectors = dataset.vectors
    if vectors is None and table.columns.empty:
        return {}

    stride = get_sample_stride(graph.account_count)
    sample = table.iloc[::stride]
    columns: FeatureColumns = {}
    if transformer.get_or_fit(("attributes_are_vector",), lambda: np.array(_is_vector(sample))):
        vectors = _convert_to_vectors(table, sample, transformer)
    else:
        columns = {
            create_feature("attribute", column=name): values.to_numpy()
            for name, values in table.items()
        }
    if vectors is None:
        scores = [
            compute_normal_scores(
                values, transformer.get_or_fit_quantiles(feature, values[::stride])
            )
            for feature, values in columns.items()
        ]
        vectors = np.nan_to_num(np.column_stack(scores)).astype(np.float32)
    else:
        columns |= _extract_component_features(vectors, graph, transformer)

    if dataset.vectors is not None:  # Equal rows have equal random projections.
        table = pd.DataFrame(vectors @ np.random.default_rng(0).random((vectors.shape[1], 2)))
    row_hashes = pd.util.hash_pandas_object(table, index=False)
    duplicate_counts = row_hashes.map(row_hashes.value_counts()).to_numpy() - 1
    columns |= _extract_similarity_features(_convert_to_dense(vectors, transformer), graph)
    return columns | {create_feature("identical_attribute_count"): duplicate_counts}


def _is_vector(sample: pd.DataFrame) -> bool:
    """Return whether the columns are too many to be separate features."""
    has_common_scale = _has_common_scale(sample)
    max_columns = _MAX_COMMON_SCALE_COLUMNS if has_common_scale else _MAX_MIXED_SCALE_COLUMNS
    return sample.shape[1] > max_columns


def _has_common_scale(sample: pd.DataFrame) -> bool:
    """Word counts and embeddings have a common scale; ages, balances and flags do not."""
    stds = sample.std()
    return bool(stds.max() < 50 * stds[stds > 0].median())


def _compute_column_scales(sample: pd.DataFrame) -> np.ndarray:
    stds = sample.std().fillna(0).to_numpy()
    return np.ones(len(stds)) if _has_common_scale(sample) else np.where(stds > 0, stds, 1)


def _convert_to_vectors(
    table: pd.DataFrame, sample: pd.DataFrame, transformer: FeatureTransformer
) -> np.ndarray:
    """Impute missing values with the median, and bring the columns to a common scale."""
    medians = transformer.get_or_fit(
        ("attribute_medians",), lambda: sample.median().fillna(0).to_numpy()
    )
    scales = transformer.get_or_fit(("attribute_scales",), lambda: _compute_column_scales(sample))
    values = table.to_numpy(np.float32)
    return (np.where(np.isnan(values), medians, values) / scales).astype(np.float32)


def _extract_component_features(
    vectors: np.ndarray | sp.csr_array, graph: Graph, transformer: FeatureTransformer
) -> FeatureColumns:
    sample = vectors[:: get_sample_stride(graph.account_count)]
    components = vectors @ transformer.get_or_fit(
        ("attribute_components",), lambda: compute_singular_vectors(sample, _COMPONENT_COUNT)
    )
    columns = {
        create_feature(
            "attribute_component", component_source=ATTRIBUTE_COMPONENTS, number=str(number)
        ): values
        for number, values in enumerate(components.T, 1)
    }
    explained_share = divide_or_nan((components**2).sum(1), (vectors**2).sum(1))
    columns[create_feature("attribute_residual")] = 1 - explained_share
    columns[create_feature("neighbor_component_similarity")] = compute_cosine_similarity(
        components[:, 1:], graph.compute_neighbor_mean(components[:, 1:])
    )
    return columns


def _convert_to_dense(
    vectors: np.ndarray | sp.csr_array, transformer: FeatureTransformer
) -> np.ndarray:
    """Densify `vectors`. A large table is randomly projected, which about preserves its angles."""
    row_count, width = vectors.shape
    is_large = width > _PROJECTION_WIDTH and row_count * width > _MAX_DENSE_CELL_COUNT
    if transformer.get_or_fit(("attributes_are_projected",), lambda: np.array(is_large)):
        projection = np.random.default_rng(0).standard_normal(
            (width, _PROJECTION_WIDTH), np.float32
        )
        return vectors @ (projection / _PROJECTION_WIDTH**0.5)
    return vectors if isinstance(vectors, np.ndarray) else vectors.toarray()


def _extract_similarity_features(vectors: np.ndarray, graph: Graph) -> FeatureColumns:
    centroids = graph.compute_neighbor_mean(vectors)
    norms = np.linalg.norm(vectors, axis=1)
    unit_vectors = vectors / np.maximum(norms, 1e-12)[:, None]
    columns = {
        "attribute_norm": norms,
        "neighbor_centroid_similarity": compute_cosine_similarity(vectors, centroids),
        "mean_neighbor_similarity": (unit_vectors * graph.compute_neighbor_mean(unit_vectors)).sum(
            1
        ),
        "neighbor_centroid_distance": np.linalg.norm(vectors - centroids, axis=1),
    }
    return {create_feature(type_id): values for type_id, values in columns.items()}
