"""The rows of the tables `datasets`, `versions` and `runs`, as immutable records."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from wedge_core.data.filters import DatasetFilter
from wedge_core.data.import_report import ImportReport
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.evaluation.estimates import Quality
from wedge_core.models.config import TrainingConfig

VersionAction = Literal["", "load", "add", "replace", "side tables", "scope", "revert", "erasure"]


@dataclass(frozen=True)
class EmbeddingSelection:
    """The embedding that a team chose as its map.

    Attributes:
        revision: The event log revision whose groups are the pseudo-labels, if `config` uses any.
        run_number: The run whose model gives the embedding, if `config` uses one.
    """

    config: EmbeddingConfig
    revision: int = 0
    run_number: int | None = None


@dataclass(frozen=True)
class Preferences:
    """The settings of one dataset, shared by all users.

    Attributes:
        truth_path: The directory of the truth table, relative to the dataset's directory.
        erasure_version: The version that the latest erasure created; 0 if there was none.
        embedding: None selects the default embedding.
    """

    auto_retrain: bool = True
    truth_path: str | None = None
    erasure_version: int = 0
    embedding: EmbeddingSelection | None = None


@dataclass(frozen=True)
class DatasetRecord:
    """A dataset in the catalog.

    Attributes:
        directory_name: Its directory under `datasets/` in the workspace.
        version: The number of its latest data version.
        revision: The latest revision of its event log.
        current_run_number: The run that was last made current, which may be of an earlier version.
        time: When it was loaded, in Unix seconds.
    """

    id: int
    name: str
    directory_name: str
    version: int
    revision: int
    current_run_number: int | None
    preferences: Preferences
    author: str
    time: float


@dataclass(frozen=True)
class Version:
    """One version of a dataset's data: stored parts, merged in order and then filtered.

    Attributes:
        parts: The names of the parts of the events and side tables; see `part_names`.
        report: The report of the latest import.
        action: What created the version; empty if it was stored by schema revision `first`.
    """

    number: int
    parts: list[str]
    dataset_filter: DatasetFilter
    report: ImportReport
    action: VersionAction
    author: str = ""
    time: float = 0.0


@dataclass(frozen=True)
class Run:
    """A stored ranking and its model. Paths are relative to the dataset's directory.

    Attributes:
        version: The data version that was scored.
        revision: The event log revision whose labels were used.
        training_version: The data version that the model was trained on.
        transformer_path: The directory of the feature transformer that the model was trained with.
        source_run_number: The run whose model this one applied unchanged.
        held_out_columns: The columns that the model does not read, as they gave the labels away.
        directory: The directory of the scores and the model; None once the run is pruned.
        digest: A hash of the order of the accounts, with the verdicts at `revision` applied.
    """

    version: int
    revision: int
    config: TrainingConfig
    group_count: int
    verdict_count: int
    training_version: int
    transformer_path: str
    ignored_columns: list[str]
    author: str
    source_run_number: int | None = None
    held_out_columns: tuple[str, ...] = ()
    number: int = 0
    directory: str | None = None
    is_approved: bool = False
    device: str = ""
    stage_seconds: Mapping[str, float] = field(default_factory=dict)
    size_bytes: int = 0
    digest: str = ""
    quality: Quality | None = None
    time: float = 0.0

    @property
    def required_paths(self) -> list[str]:
        """The directories that loading this run reads; empty if it is pruned."""
        if self.directory is None:
            return []
        versions = sorted({self.version, self.training_version})
        return [self.directory, self.transformer_path, *map(get_ids_path, versions)]


def get_ids_path(version_number: int) -> str:
    """Return the directory with the account and item ids of a data version."""
    return f"ids/{version_number}"


def list_referenced_paths(record: DatasetRecord, runs: Iterable[Run]) -> list[str]:
    """Return the directories that the truth of `record` and its `runs` need."""
    paths = [path for run in runs for path in run.required_paths]
    if record.preferences.truth_path:
        paths.append(record.preferences.truth_path)
    return paths
