"""A dataset together with the artifacts that are derived from it alone."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from wedge_core.analysis.artifact_cache import ArtifactCache
from wedge_core.analysis.backtest import (
    BacktestResult,
    parse_cutoff,
    run_backtest,
    select_known_verdicts,
)
from wedge_core.analysis.embedding import Embedding
from wedge_core.analysis.label_input import (
    GroupInput,
    VerdictInput,
    parse_labels,
    read_side_verdicts,
)
from wedge_core.analysis.leakage.columns import resolve_known_before, warn_about_held_out
from wedge_core.analysis.leakage.indicators import VERSION as INDICATOR_VERSION
from wedge_core.analysis.leakage.indicators import ColumnIndicators
from wedge_core.analysis.leakage.masking import mask_features
from wedge_core.analysis.result import RankingResult, train_result
from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.import_report import ImportReport
from wedge_core.data.labels import Verdict
from wedge_core.data.loading import DataSource
from wedge_core.data.outcomes import NamedValues, OutcomeValues
from wedge_core.data.profile import compute_profile
from wedge_core.data.schema_file import format_schema
from wedge_core.data.side_tables.outcomes import find_outcome_table, get_outcome_truth
from wedge_core.data.sources import TableSource, read_table
from wedge_core.data.summary import get_event_table, summarize_dataset
from wedge_core.data.verdict_table import VerdictColumns, VerdictTable
from wedge_core.data.writers import write_file
from wedge_core.detectors.results import VERSION as DETECTOR_VERSION
from wedge_core.detectors.results import DetectionResults, run_detectors
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.errors import WedgeError
from wedge_core.evidence.events import EventIndex, EventIndexArrays
from wedge_core.evidence.feature_statistics import FeatureStatistics
from wedge_core.evidence.shared_values import SharedValueIndex
from wedge_core.executors import BlockExecutor, ProgressCallback, ScratchDirectory, ignore_progress
from wedge_core.features.feature_set import VERSION as FEATURE_VERSION
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.transformer import FeatureTransformer
from wedge_core.models.config import EncoderName, ModelName, TrainingConfig
from wedge_core.models.label_set import LabelSet

_FEATURES_ARTIFACT = f"features-{FEATURE_VERSION}"
_DETECTIONS_ARTIFACT = f"detections-{FEATURE_VERSION}.{DETECTOR_VERSION}"
_EVENT_INDEX_ARTIFACT = "event-index-1"
_INDICATORS_ARTIFACT = f"indicators-{INDICATOR_VERSION}"


class Study:
    """Computes features, detections and indexes on first use, once. Thread-safe.

    Args:
        dataset: The data after `dataset_filter`.
        cache: Where artifacts are kept; by default a temporary directory.
        loaded: The data before `dataset_filter`; by default `dataset`.
        source: The tables that `loaded` was read from, if they are still available.
    """

    def __init__(
        self,
        dataset: Dataset,
        cache: ArtifactCache | None = None,
        executor: BlockExecutor | None = None,
        *,
        loaded: Dataset | None = None,
        source: DataSource | None = None,
        dataset_filter: DatasetFilter | None = None,
    ) -> None:
        self.dataset = dataset
        self.loaded = dataset if loaded is None else loaded
        self.source = source
        self.dataset_filter = dataset_filter or DatasetFilter()
        self.executor = executor or BlockExecutor.from_environment()
        if cache is None:
            scratch = ScratchDirectory(self.executor)
            cache = ArtifactCache(Path(scratch.path), scratch, is_durable=False)
        self.cache = cache
        self._features_artifact = _FEATURES_ARTIFACT
        self._load_transformer: Callable[[], FeatureTransformer] | None = None
        self._last_mask: tuple[tuple[str, ...], FeatureStatistics] | None = None

    # Derived artifacts

    def get_features(self, progress: ProgressCallback = ignore_progress) -> FeatureSet:
        return self._get_feature_set(self._features_artifact, self._load_transformer, progress)

    def get_detections(self, progress: ProgressCallback = ignore_progress) -> DetectionResults:
        def compute_detections() -> DetectionResults:
            features = self._get_feature_set(_FEATURES_ARTIFACT, None, progress)
            return run_detectors(self.dataset, features, progress)

        return self.cache.get_or_compute(
            _DETECTIONS_ARTIFACT, DetectionResults, compute_detections, progress
        )

    @property
    def has_detections(self) -> bool:
        return self.cache.has_artifact(_DETECTIONS_ARTIFACT)

    @cached_property
    def event_index(self) -> EventIndex:
        compute_arrays = partial(EventIndexArrays.from_dataset, self.dataset)
        arrays = self.cache.get_or_compute(_EVENT_INDEX_ARTIFACT, EventIndexArrays, compute_arrays)
        return EventIndex(self.dataset, arrays)

    @cached_property
    def shared_values(self) -> SharedValueIndex:
        node_count = len(self.dataset.accounts) + len(self.dataset.items)
        return SharedValueIndex(self.get_features().relations, node_count)

    @cached_property
    def feature_statistics(self) -> FeatureStatistics:
        return FeatureStatistics(self.get_features(), self.dataset.has_dates)

    @property
    def column_indicators(self) -> ColumnIndicators:
        compute_indicators = partial(ColumnIndicators.from_dataset, self.dataset)
        return self.cache.get_or_compute(_INDICATORS_ARTIFACT, ColumnIndicators, compute_indicators)

    def get_masked_statistics(self, held_out_columns: tuple[str, ...]) -> FeatureStatistics:
        """Return `feature_statistics` of the features that do not depend on `held_out_columns`."""
        if not held_out_columns:
            return self.feature_statistics
        mask = self._last_mask
        if mask is None or mask[0] != held_out_columns:
            features = mask_features(self.get_features(), self.dataset, held_out_columns)
            mask = held_out_columns, FeatureStatistics(features, self.dataset.has_dates)
            self._last_mask = mask
        return mask[1]

    def compute_embedding(
        self,
        config: EmbeddingConfig,
        groups: Sequence[np.ndarray] = (),
        device: str = "auto",
        progress: ProgressCallback = ignore_progress,
    ) -> Embedding:
        """Train an embedding. `groups` are the pseudo-labels if `config.detector` is "groups"."""
        from wedge_core.embeddings.training import compute_embedding, select_pseudo_labels
        from wedge_core.models.devices import choose_device

        features = self.get_features(progress)
        pseudo_labels: list[np.ndarray] = []
        if config.loss == "gal":
            pseudo_labels = (
                list(groups)
                if config.detector == "groups"
                else select_pseudo_labels(self.get_detections(progress), config.detector)
            )
            if not pseudo_labels:
                raise WedgeError(
                    "There are no suspicious groups for GAL to learn from. Save some first, or "
                    "choose a detector."
                )
        vectors = compute_embedding(
            self.dataset, features, config, pseudo_labels, choose_device(device), progress
        )
        progress("Drawing the map", 0.9)
        return Embedding.from_vectors(vectors, pseudo_labels, device, config.seed)

    def with_transformer(self, name: str, load: Callable[[], FeatureTransformer]) -> Self:
        """Return a study whose features use the fitted transformer `name`, from `load`.

        It shares every other artifact with this one.
        """
        study = type(self)(self.dataset, self.cache, self.executor)
        study._features_artifact = f"{_FEATURES_ARTIFACT}-as-{name}"
        study._load_transformer = load
        return study

    def _get_feature_set(
        self,
        name: str,
        load_transformer: Callable[[], FeatureTransformer] | None,
        progress: ProgressCallback,
    ) -> FeatureSet:
        def build_features(work_directory: Path) -> Path:
            from wedge_core.features.pipeline import compute_features

            self.executor.check_shared_directory(work_directory)
            transformer = load_transformer() if load_transformer else None
            return compute_features(
                self.dataset, work_directory, self.executor, progress, transformer
            )

        def load_features(directory: Path) -> FeatureSet:
            return FeatureSet(directory, self.executor, self.cache.owner)

        return self.cache.get_or_build(name, load_features, build_features, progress)

    # The interface of docs/python.md

    @property
    def report(self) -> ImportReport:
        return self.loaded.report

    def get_summary(self) -> dict[str, Any]:
        """Return what `wedge inspect` prints: the columns' roles, counts and totals."""
        return summarize_dataset(self.dataset)

    def get_profile(self) -> dict[str, Any]:
        """Return the period, the totals, the busiest accounts and the gaps."""
        return compute_profile(self.dataset)

    def save_schema(self, path: str | Path) -> None:
        """Write the reading as a schema file, for `load(schema=)` and `--schema`."""
        write_file(format_schema(self.loaded.schema).encode(), Path(path))

    def get_events(self) -> pd.DataFrame:
        """Return the parsed events, as `wedge inspect --out` writes them."""
        return get_event_table(self.dataset)

    def outcome(
        self, column: str, *, bad_value: NamedValues = None, good_value: NamedValues = None
    ) -> pd.Series:
        """Return whether each account is bad, according to `column` of either source table.

        `column` may also name a side table of outcomes. `bad_value` and `good_value` are the fields
        of `OutcomeValues`.
        """
        if find_outcome_table(self.loaded, column):
            return get_outcome_truth(self.loaded, column)
        if self.source is None:
            raise WedgeError(f"Column {column!r} is unavailable: this study has no source tables.")
        named_values = OutcomeValues(bad_value, good_value)
        return self.source.read_outcome(column, self.loaded.schema, named_values)

    def read_label_table(self, table: TableSource) -> pd.DataFrame:
        """Read a table of groups or verdicts, in the same encoding as the events."""
        return read_table(table, self.source.encoding if self.source else "utf-8")

    def read_verdicts(
        self,
        table: TableSource,
        *,
        id_column: str | None = None,
        verdict_column: str | None = None,
        bad_value: NamedValues = None,
        good_value: NamedValues = None,
    ) -> dict[str, Verdict]:
        """Read a verdict table. A column that is not named is inferred.

        `table` may also name a side table of outcomes, whose rows after the study's period are
        omitted.
        """
        if isinstance(table, str) and find_outcome_table(self.loaded, table):
            verdicts, dates = read_side_verdicts(self.loaded, table)
            until = np.inf if self.dataset_filter.until is None else self.dataset_filter.until
            return {a: verdict for a, verdict in verdicts.items() if dates.get(a, until) <= until}
        named_values = OutcomeValues(bad_value, good_value)
        columns = VerdictColumns(id_column, verdict_column, named_values=named_values)
        return self._open_verdict_table(table, columns).parse_verdicts()

    def train(
        self,
        groups: GroupInput = (),
        *,
        fine: GroupInput = (),
        verdicts: VerdictInput | None = None,
        known_before: Sequence[str] | str = (),
        model: ModelName = TrainingConfig.model,
        seed: int = TrainingConfig.seed,
        device: str = TrainingConfig.device,
        encoder: EncoderName = TrainingConfig.encoder,
        epochs: int = TrainingConfig.epochs,
        batch: int = TrainingConfig.batch,
        attention: bool = TrainingConfig.attention,
        contrastive: bool = TrainingConfig.contrastive,
        progress: ProgressCallback = ignore_progress,
    ) -> RankingResult:
        """Train on the labels; without a positive one, return the unsupervised ranking.

        A column that gives the labels away is held out with a warning, unless `known_before` names
        it. The options from `model` to `contrastive` are the fields of `TrainingConfig`.
        """
        config = TrainingConfig(model, seed, device, encoder, epochs, batch, attention, contrastive)
        columns = resolve_known_before(self.loaded, known_before)
        labels = parse_labels(self, groups, fine, verdicts)
        result = train_result(self, *labels, config, progress, known_before=columns)
        warn_about_held_out(result.held_out)
        return result

    def backtest(
        self,
        until: object,
        verdicts: TableSource,
        k: int = 50,
        progress: ProgressCallback = ignore_progress,
        *,
        id_column: str | None = None,
        verdict_column: str | None = None,
        date_column: str | None = None,
        bad_value: NamedValues = None,
        good_value: NamedValues = None,
        include_undated: Sequence[str] | str | bool = (),
        known_before: Sequence[str] | str = (),
    ) -> BacktestResult:
        """Train on the `verdicts` dated up to `until`, and evaluate on the later frauds.

        Args:
            verdicts: A verdict table, or the name of a side table of outcomes.
            include_undated: The undated attributes and side tables to use; True for all.
        """
        cutoff = parse_cutoff(until, self.loaded)
        if isinstance(verdicts, str) and find_outcome_table(self.loaded, verdicts):
            all_verdicts, dates = read_side_verdicts(self.loaded, verdicts)
        else:
            named_values = OutcomeValues(bad_value, good_value)
            columns = VerdictColumns(id_column, verdict_column, date_column, named_values)
            table = self._open_verdict_table(verdicts, columns)
            all_verdicts = table.parse_verdicts()
            dates = table.parse_dates(self.loaded.schema.get_parse_options())
        result = run_backtest(
            self,
            cutoff,
            [],
            select_known_verdicts(all_verdicts, dates, cutoff),
            all_verdicts,
            k,
            progress,
            include_undated=include_undated,
            known_before=resolve_known_before(self.loaded, known_before),
        )
        warn_about_held_out(result.held_out)
        return result

    def suggest(self, progress: ProgressCallback = ignore_progress) -> pd.DataFrame:
        """Return `group`, `id`, `detector` and `evidence`, strongest first, for `train`."""
        rows = [
            (f"s{number:03}", account, suggestion.detector, suggestion.finding.evidence)
            for number, suggestion in enumerate(self.get_detections(progress).suggestions, 1)
            for account in self.dataset.accounts[suggestion.finding.members].tolist()
        ]
        return pd.DataFrame(rows, columns=["group", "id", "detector", "evidence"], dtype="str")

    def map(
        self,
        groups: GroupInput = (),
        *,
        loss: str = EmbeddingConfig.loss,
        encoder: str = EmbeddingConfig.encoder,
        detector: str = EmbeddingConfig.detector,
        seed: int = EmbeddingConfig.seed,
        device: str = "auto",
        progress: ProgressCallback = ignore_progress,
    ) -> pd.DataFrame:
        """Return `id`, `x`, `y`, and the embedding as `e0`, `e1` and so on.

        The options from `loss` to `seed` are the fields of `EmbeddingConfig`.
        """
        config = EmbeddingConfig(loss, encoder, detector, seed)
        if loss == "wedge":
            result = self.train(groups, seed=seed, device=device, progress=progress)
            if not result.is_supervised:
                raise WedgeError("Wedge's own embedding needs suspicious groups (--groups).")
            embedding = Embedding.from_vectors(result.ranker.compute_embeddings(), [], device, seed)
        else:
            labels = LabelSet.from_annotations(self.dataset, *parse_labels(self, groups, (), None))
            embedding = self.compute_embedding(config, labels.suspicious, device, progress)
        return embedding.to_table(self.dataset.accounts)

    def _open_verdict_table(self, table: TableSource, columns: VerdictColumns) -> VerdictTable:
        return VerdictTable.from_table(self.read_label_table(table), self.loaded.accounts, columns)
