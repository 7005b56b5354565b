"""The state of one dataset version that all of its users share. It checks no roles."""

import threading
from functools import lru_cache, partial

from wedge_core.analysis.artifact_cache import ArtifactCache
from wedge_core.analysis.result import RankingResult
from wedge_core.analysis.study import Study
from wedge_core.executors import BlockExecutor
from wedge_core.store.catalog import Catalog
from wedge_core.store.database import Database
from wedge_core.store.event_log import EventLog
from wedge_core.store.file_store import DatasetFileStore
from wedge_core.store.records import DatasetRecord, Version, list_referenced_paths
from wedge_core.store.run_repository import RunRepository
from wedge_core.workspace.annotations import AnnotationState
from wedge_core.workspace.jobs import JobScheduler
from wedge_core.workspace.notifications import ChangeNotifier

_MAX_CACHED_STATES = 8
_MAX_CACHED_RESULTS = 4


class ProjectContext:
    """Holds the study, repositories, jobs and in-memory caches of one dataset version.

    Its study holds a lease, so the version's cache directory exists while anything references the
    context, the study or its features.

    Attributes:
        result_build_lock: Held while a run's result is stored or loaded, so that it is built once.
        has_started_preparation: Whether this process has submitted the preparation job.
        embedding_count: The number of embeddings that this process has computed.
    """

    def __init__(
        self,
        database: Database,
        dataset_id: int,
        version: Version,
        file_store: DatasetFileStore,
        executor: BlockExecutor,
        notifier: ChangeNotifier,
    ) -> None:
        self.database = database
        self.dataset_id = dataset_id
        self.version = version
        self.file_store = file_store
        self.catalog = Catalog(database)
        self.event_log = EventLog(database, dataset_id, version.number)
        self.runs = RunRepository(database, dataset_id, file_store)
        self.scheduler = JobScheduler(notifier.publish_job_change)
        lease = file_store.acquire_lease(version)
        self.dataset = file_store.open_filtered_dataset(version)
        cache = ArtifactCache(file_store.get_cache_directory(version), lease)
        self.study = Study(self.dataset, cache, executor)
        self.result_build_lock = threading.RLock()
        self.has_started_preparation = False
        self.embedding_count = 0
        self._results: dict[int | None, RankingResult] = {}
        self._results_lock = threading.Lock()
        self._get_past_state = lru_cache(_MAX_CACHED_STATES)(self.event_log.get_state)
        self.decode_state = lru_cache(_MAX_CACHED_STATES)(
            partial(AnnotationState, self.dataset, version.dataset_filter)
        )

    def get_record(self) -> DatasetRecord:
        return self.catalog.get_dataset(self.dataset_id)

    def get_version(self, number: int) -> Version:
        return self.catalog.list_versions(self.dataset_id)[number - 1]

    def get_annotations(self, revision: int | None = None) -> AnnotationState:
        """Return the unredacted annotations at `revision`, by default the latest."""
        if revision is None:
            return self.decode_state(self.event_log.get_state())
        return self.decode_state(self._get_past_state(revision))

    def open_study(self, version_number: int) -> Study:
        """Return the study of any version. Another version's uses a temporary cache."""
        if version_number == self.version.number:
            return self.study
        version = self.get_version(version_number)
        with self.file_store.acquire_lease(version):
            dataset = self.file_store.open_filtered_dataset(version)
        return Study(dataset, executor=self.study.executor)

    def get_cached_result(self, run_number: int | None) -> RankingResult | None:
        with self._results_lock:
            if result := self._results.pop(run_number, None):
                self._results[run_number] = result  # the most recently used entry is last
            return result

    def cache_result(self, run_number: int | None, result: RankingResult) -> None:
        with self._results_lock:
            self._results[run_number] = result
            for evicted_number in list(self._results)[:-_MAX_CACHED_RESULTS]:
                del self._results[evicted_number]

    def collect_garbage(self) -> None:
        """Remove the dataset's files that no version, run or lease references."""
        with self.database.read_transaction():
            versions = self.catalog.list_versions(self.dataset_id)
            paths = list_referenced_paths(self.get_record(), self.runs.list_runs(with_files=True))
        self.file_store.collect_garbage(versions, paths)
