"""The runs of one dataset. A run's files are complete before its row refers to them."""

import hashlib
import time
import uuid
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from wedge_core.data.array_files import read_arrays
from wedge_core.errors import ConflictError, WedgeError
from wedge_core.evaluation.estimates import Quality
from wedge_core.formatting import format_list
from wedge_core.models.codecs import decode_ranking, encode_ranking
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranking import Ranking
from wedge_core.store import audit, codecs
from wedge_core.store.catalog import read_dataset_record
from wedge_core.store.database import Database
from wedge_core.store.file_store import MODEL_FILE, RANKING_FILE, DatasetFileStore
from wedge_core.store.records import Run
from wedge_core.store.schema import datasets, runs

# The newest MIN_RETAINED_RUNS keep their files. So do older runs that are within both of the other
# limits, the current run, and approved runs.
MIN_RETAINED_RUNS = 10
MAX_RETAINED_AGE_SECONDS = 86_400
MAX_RETAINED_BYTES = 2**30

_MAX_SQL_INTEGER = 2**31 - 1


def compute_ranking_digest(ranking: Ranking) -> str:
    """Return a hash of the order of the accounts, which ignores the values of the scores."""
    return hashlib.sha256(ranking.order.astype(np.int64).data).hexdigest()[:16]


class RunRepository:
    def __init__(self, database: Database, dataset_id: int, file_store: DatasetFileStore) -> None:
        self._database = database
        self._dataset_id = dataset_id
        self._file_store = file_store
        self._run_query = runs.select().where(runs.c.dataset == dataset_id)

    def add_run(
        self,
        run: Run,
        raw_ranking: Ranking,
        labels: LabelSet,
        model_arrays: Mapping[str, np.ndarray],
        cause: str = "",
    ) -> Run:
        """Store `run` under the next number, prune old runs, and return it as stored.

        It becomes the current run, unless that has a later revision.

        Args:
            raw_ranking: The scores before verdicts are applied.
            labels: The labels at `run.revision`, whose verdicts the digest includes.
            cause: Why the run was started, if not at the request of `run.author`.
        """
        run = replace(
            self._write_files(run, raw_ranking, model_arrays),
            device=raw_ranking.device,
            stage_seconds=raw_ranking.stage_seconds,
            digest=compute_ranking_digest(raw_ranking.with_verdicts(labels)),
        )
        with self._database.write_transaction() as connection:
            if read_dataset_record(connection, self._dataset_id).version != run.version:
                raise ConflictError("The data changed during the run, so it was not kept. Retrain.")
            max_number = sa.select(sa.func.max(runs.c.number)).filter_by(dataset=self._dataset_id)
            run = replace(run, number=(connection.scalar(max_number) or 0) + 1, time=time.time())
            connection.execute(
                runs.insert(), codecs.encode_run(run) | {"dataset": self._dataset_id}
            )
            current_run = self.get_current_run()
            if current_run is None or current_run.revision <= run.revision:
                self._write_current_number(connection, run.number)
            self._record_action(connection, run.author, _describe_run(run, cause))
            pruned_directories = self._prune_runs(connection)
        for directory in pruned_directories:
            self._file_store.remove_directory(directory)
        return run

    def list_runs(self, with_files: bool = False) -> list[Run]:
        """Return the runs, newest first; `with_files` omits those that are pruned."""
        query = self._run_query.order_by(runs.c.number.desc())
        return self._read_runs(query.where(runs.c.folder.is_not(None)) if with_files else query)

    def get_run(self, number: int) -> Run:
        query = self._run_query.where(runs.c.number == min(number, _MAX_SQL_INTEGER))
        if not (matches := self._read_runs(query)):
            raise WedgeError(f"This dataset has no run {number}.")
        return matches[0]

    def get_current_run(self) -> Run | None:
        """Return the current run, or None if the latest data version has none."""
        is_current = (datasets.c.id == self._dataset_id) & (runs.c.number == datasets.c.current_run)
        query = self._run_query.join(datasets, is_current)
        return next(iter(self._read_runs(query.where(runs.c.version == datasets.c.version))), None)

    def set_current_run(self, run: Run, author: str) -> None:
        with self._database.write_transaction() as connection:
            self._get_run_directory(self.get_run(run.number))
            if read_dataset_record(connection, self._dataset_id).current_run_number != run.number:
                self._write_current_number(connection, run.number)
                self._record_action(connection, author, f"Went back to run {run.number}")

    def clear_current_run(self, author: str, revision: int | None = None) -> None:
        """Leave the dataset without a current run, so that its ranking is unsupervised.

        Args:
            revision: The event log revision that the caller saw. A run with a later one stays.
        """
        with self._database.write_transaction() as connection:
            run = self.get_current_run()
            if run and (revision is None or run.revision <= revision):
                self._write_current_number(connection, None)
                summary = f"Went back from run {run.number} to the unsupervised ranking"
                self._record_action(connection, author, summary)

    def set_approval(self, run: Run, is_approved: bool, author: str) -> None:
        """An approved run is never pruned. Approving a pruned run raises `WedgeError`."""
        with self._database.write_transaction() as connection:
            stored_run = self.get_run(run.number)
            if is_approved:
                self._get_run_directory(stored_run)
            if stored_run.is_approved != is_approved:
                self._update_row(connection, run.number, approved=is_approved)
                action = "Approved" if is_approved else "Withdrew the approval of"
                self._record_action(connection, author, f"{action} run {run.number}")

    def set_quality(self, number: int, quality: Quality) -> None:
        with self._database.write_transaction() as connection:
            self._update_row(connection, number, quality=codecs.encode_quality(quality))

    def replace_files(
        self, run: Run, raw_ranking: Ranking, model_arrays: Mapping[str, np.ndarray], author: str
    ) -> Run:
        """Store recomputed files for a damaged or pruned run, and return it as stored.

        A pruned run is also approved, or the next run would prune it again.
        """
        directory = self._write_files(run, raw_ranking, model_arrays).directory
        with self._database.write_transaction() as connection:
            old_directory = self.get_run(run.number).directory
            if old_directory:
                self._update_row(connection, run.number, folder=directory)
                summary = f"Rebuilt the damaged files of run {run.number}"
            else:
                self._update_row(connection, run.number, folder=directory, approved=True)
                summary = f"Reproduced and approved run {run.number}"
            self._record_action(connection, author, summary)
            stored_run = self.get_run(run.number)
        if old_directory:
            self._file_store.remove_directory(old_directory)
        return stored_run

    def discard_files(self, run: Run, author: str) -> None:
        """Prune a run whose files are damaged. It stops being the current run."""
        with self._database.write_transaction() as connection:
            self._update_row(connection, run.number, folder=None)
            if read_dataset_record(connection, self._dataset_id).current_run_number == run.number:
                self._write_current_number(connection, None)
            summary = f"Removed the damaged files of run {run.number}"
            self._record_action(connection, author, summary)
        if run.directory:
            self._file_store.remove_directory(run.directory)

    def read_ranking(self, run: Run) -> Ranking:
        """Return the stored scores. Apply verdicts with `Ranking.with_verdicts`."""
        arrays = read_arrays(self._get_run_directory(run) / RANKING_FILE)
        return decode_ranking(arrays, run.device, dict(run.stage_seconds))

    def read_model_arrays(self, run: Run) -> dict[str, np.ndarray]:
        return read_arrays(self._get_run_directory(run) / MODEL_FILE)

    def has_intact_model(self, run: Run) -> bool:
        try:
            self.read_model_arrays(run)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return False
        return True

    def _read_runs(self, query: sa.Select) -> list[Run]:
        with self._database.read_transaction() as connection:
            return [codecs.decode_run(row) for row in connection.execute(query).mappings()]

    def _write_files(
        self, run: Run, ranking: Ranking, model_arrays: Mapping[str, np.ndarray]
    ) -> Run:
        """Write the files to a new directory, and return `run` with its path and size."""

        def write_arrays(directory: Path) -> None:
            np.savez(directory / RANKING_FILE, allow_pickle=False, **encode_ranking(ranking))
            np.savez(directory / MODEL_FILE, allow_pickle=False, **model_arrays)

        path = f"runs/{uuid.uuid4().hex}"
        files = self._file_store.write_if_absent(path, write_arrays).iterdir()
        return replace(run, directory=path, size_bytes=sum(file.stat().st_size for file in files))

    def _prune_runs(self, connection: sa.Connection) -> list[str]:
        """Mark the runs beyond the retention limits as pruned, and return their directories."""
        record = read_dataset_record(connection, self._dataset_id)
        embedding = record.preferences.embedding
        used_numbers = (record.current_run_number, embedding.run_number if embedding else None)
        min_time = time.time() - MAX_RETAINED_AGE_SECONDS
        total_bytes = 0
        directories = []
        for index, run in enumerate(self.list_runs(with_files=True)):
            total_bytes += run.size_bytes
            is_pinned = index < MIN_RETAINED_RUNS or run.is_approved or run.number in used_numbers
            is_within_limits = total_bytes <= MAX_RETAINED_BYTES and run.time >= min_time
            if run.directory and not is_pinned and not is_within_limits:
                self._update_row(connection, run.number, folder=None)
                directories.append(run.directory)
        return directories

    def _get_run_directory(self, run: Run) -> Path:
        """Return the absolute directory of `run`; raise `WedgeError` if it is pruned."""
        if run.directory is None:
            raise WedgeError(
                f"The files of run {run.number} were removed to save disk. Bring them back with "
                "`wedge reproduce`."
            )
        return self._file_store.directory / run.directory

    def _update_row(self, connection: sa.Connection, number: int, **columns: object) -> None:
        statement = runs.update().filter_by(dataset=self._dataset_id, number=number)
        connection.execute(statement.values(columns))

    def _write_current_number(self, connection: sa.Connection, number: int | None) -> None:
        statement = datasets.update().filter_by(id=self._dataset_id)
        connection.execute(statement.values(current_run=number))

    def _record_action(self, connection: sa.Connection, author: str, summary: str) -> None:
        audit.record_action(connection, author, "run", summary, self._dataset_id)


def _describe_run(run: Run, cause: str) -> str:
    model = f"the model of run {run.source_run_number}" if run.source_run_number else run.config
    summary = (
        f"Run {run.number}: data version {run.version}, labels at revision {run.revision}, "
        f"{model}, ranking {run.digest}"
    )
    if run.held_out_columns:
        summary += f", holding out {format_list(run.held_out_columns)}"
    return f"{summary}, {cause}" if cause else summary
