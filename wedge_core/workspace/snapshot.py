"""Immutable views of a project, which pages, cards and reports read."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from wedge_core.analysis.embedding import Embedding
from wedge_core.analysis.result import RankingResult
from wedge_core.analysis.study import Study
from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter, get_optional_columns
from wedge_core.data.labels import Group, Verdict
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.errors import DamagedFileError
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranking import Ranking
from wedge_core.store.event_log import Entry, EventLogState, build_entry_key
from wedge_core.store.records import DatasetRecord, Run, Version
from wedge_core.store.user_repository import Role
from wedge_core.workspace.annotations import AnnotationState
from wedge_core.workspace.embedding_request import DEFAULT_EMBEDDING, EmbeddingRequest
from wedge_core.workspace.embeddings import build_request, get_selected_request
from wedge_core.workspace.jobs import JobKind, JobStatus
from wedge_core.workspace.permissions import User, is_role_sufficient, list_analyst_names
from wedge_core.workspace.project_context import ProjectContext
from wedge_core.workspace.runs.results import get_result, is_run_stale, read_aligned_ranking
from wedge_core.workspace.session_summary import SessionSummary, get_top_ids, summarize_session

Topic = Literal[
    "dataset",
    "groups",
    "verdicts",
    "notes",
    "cases",
    "suggestions",
    "claims",
    "sessions",
    "runs",
    "quality",
    "embeddings",
    "failures",
    "activity",
]


@dataclass(frozen=True, eq=False)
class ReviewSnapshot:
    """A ranking beside the labels as one user sees them, which may be newer than the ranking's."""

    study: Study
    annotations: AnnotationState
    user_name: str
    groups: list[Group]
    verdicts: Mapping[str, Verdict]
    labels: LabelSet
    _result: RankingResult | None

    @staticmethod
    def from_result(result: RankingResult) -> "ReviewSnapshot":
        """Return a snapshot of `result` and its own labels, for use without a workspace."""
        annotations = AnnotationState(result.study.dataset, DatasetFilter(), EventLogState())
        groups = list(result.groups)
        return ReviewSnapshot(
            result.study, annotations, "", groups, result.verdicts, result.labels, result
        )

    @property
    def ranked(self) -> RankingResult:
        assert self._result is not None
        return self._result

    @property
    def ranking(self) -> Ranking:
        return self.ranked.ranking

    @property
    def dataset(self) -> Dataset:
        return self.study.dataset

    @cached_property
    def group_members(self) -> list[np.ndarray]:
        """The sorted account indices of each of `groups`."""
        by_label = {"suspicious": iter(self.labels.suspicious), "fine": iter(self.labels.fine)}
        return [next(by_label[group.label]) for group in self.groups]

    def get_verdict_history(self, account: str) -> list[Entry]:
        """Return every verdict and settlement on `account` that the user may see, oldest first."""
        return []


@dataclass(frozen=True)
class UndoableChange:
    """The user's latest change that can be undone. One of `revision` and `version` is None.

    Attributes:
        revision: The event log change to undo.
        version: The dataset version to restore, after a replacement of all events.
    """

    summary: str
    revision: int | None = None
    version: int | None = None


@dataclass(frozen=True, eq=False)
class ProjectSnapshot(ReviewSnapshot):
    """All that one render shows, from one transaction, and redacted for one user.

    Its methods load immutable data on demand: run results, embeddings and history.

    Attributes:
        run: The run that `ranked` comes from, or None for the unsupervised ranking.
        analyst_names: The users to whom work can be assigned.
        is_prepared: Whether features and detections exist. Until then, `ranked` blocks.
    """

    record: DatasetRecord
    role: Role
    run: Run | None
    undoable_change: UndoableChange | None
    analyst_names: list[str]
    job_statuses: tuple[JobStatus, ...]
    is_prepared: bool
    _embedding_count: int
    _context: ProjectContext

    @classmethod
    def from_context(cls, context: ProjectContext, user: User) -> Self:
        # In-memory state is read first: a job that it shows as finished has committed its run.
        job_statuses = context.scheduler.get_statuses()
        is_prepared = context.study.has_detections
        embedding_count = context.embedding_count
        with context.database.read_transaction():
            role = user.require_role("viewer")
            record = context.get_record()
            annotations = context.get_annotations()
            run = _find_run_for_version(context, record)
            undoable_change = _find_undoable_change(context, user.name)
            analyst_names = list_analyst_names(context.database, user.name)
        annotations = annotations.redact_for(user.name)
        return cls(
            study=context.study,
            annotations=annotations,
            user_name=user.name,
            groups=list(annotations.groups.values()),
            verdicts=annotations.verdicts,
            labels=annotations.labels,
            _result=None,
            record=record,
            role=role,
            run=run,
            undoable_change=undoable_change,
            analyst_names=analyst_names,
            job_statuses=job_statuses,
            is_prepared=is_prepared,
            _embedding_count=embedding_count,
            _context=context,
        )

    @property
    def dataset_id(self) -> int:
        return self.record.id

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def version(self) -> Version:
        return self._context.version

    @property
    def revision(self) -> int:
        return self.annotations.revision

    @property
    def auto_retrain(self) -> bool:
        return self.record.preferences.auto_retrain

    def has_role(self, minimum_role: Role) -> bool:
        """Return whether to offer an action. The service checks again when it is invoked."""
        return is_role_sufficient(self.role, minimum_role)

    @property
    def is_lead(self) -> bool:
        return self.has_role("admin") or (
            self.has_role("analyst") and self.annotations.is_session_lead(self.user_name)
        )

    @cached_property
    def change_tokens(self) -> dict[Topic, str]:
        """For each topic, a string that differs between snapshots that differ in that topic."""
        get_token = self.annotations.get_change_token
        record, run = self.record, self.run
        dataset_state = record.name, record.version, record.preferences, self.role, self.is_prepared
        stopped_jobs = [(s.key, s.state, s.error) for s in self.job_statuses if not s.is_active]
        active_kinds = sorted({status.kind for status in self.job_statuses if status.is_active})
        blind_count = len(self.annotations.blind_verdict_authors)
        return {
            "dataset": _hash_value((*dataset_state, get_token("column"))),
            "groups": get_token("group"),
            "verdicts": f"{get_token('verdict')}/{get_token('settlement')}/{blind_count}",
            "notes": get_token("note"),
            "cases": get_token("case"),
            "suggestions": get_token("suggestion"),
            "claims": get_token("claim"),
            "sessions": get_token("session"),
            "runs": f"{run.number}/{run.is_approved}" if run else "",
            "quality": str(run.number) if run and run.quality else "",
            "embeddings": str(self._embedding_count),
            "failures": _hash_value(stopped_jobs),
            "activity": ",".join(active_kinds),
        }

    # Runs

    @cached_property
    def ranked(self) -> RankingResult:
        return self._result or self.get_result(self.run.number if self.run else None)

    @cached_property
    def is_stale(self) -> bool:
        """Whether `labels` differ from those that `run` was trained on."""
        return is_run_stale(self._context, self.run, self.labels)

    @property
    def can_retrain(self) -> bool:
        """Whether retraining would train a run, or return to the unsupervised ranking."""
        return self.labels.has_positives or (self.run is not None and self.is_stale)

    @property
    def undecided_columns(self) -> dict[str, str]:
        """The evidence for each column that `run` holds out and that nobody has confirmed since."""
        held_out = self.run.held_out_columns if self.run else ()
        columns = [column for column in held_out if column not in self.labels.known_before]
        if not columns:
            return {}
        # An applied run may hold out a column that this version leaves out.
        present = get_optional_columns(self.dataset)
        return {column: self.ranked.held_out[column] for column in columns if column in present}

    def get_result(self, run_number: int | None) -> RankingResult:
        """Return the result of a run on this version, or with None the unsupervised one."""
        return get_result(self._context, run_number)

    def with_run(self, run_number: int | None) -> Self:
        """Return these annotations beside another run, or with None the unsupervised ranking."""
        run = None if run_number is None else self._context.runs.get_run(run_number)
        return replace(self, run=run, _result=None)

    def with_result(self, result: RankingResult) -> Self:
        """Return this snapshot with `ranked` replaced by a result on the same version."""
        return replace(self, _result=result)

    def list_runs(self) -> list[Run]:
        """Return the runs on every version, newest first."""
        return self._context.runs.list_runs()

    def list_versions(self) -> list[Version]:
        return self._context.catalog.list_versions(self.dataset_id)

    def get_earlier_ranking(self, run_number: int | None) -> Ranking | None:
        """Return the ranking of a run on any version, unless its files are pruned or damaged."""
        run = self._context.runs.get_run(run_number) if run_number else None
        if run and run.directory:
            with suppress(DamagedFileError):
                return read_aligned_ranking(self._context, run)
        return None

    def get_truth(self) -> pd.Series | None:
        path = self.record.preferences.truth_path
        return self._context.file_store.read_truth(path) if path else None

    # Jobs and embeddings

    def get_job_status(self, key: str) -> JobStatus | None:
        return next((status for status in self.job_statuses if status.key == key), None)

    def get_active_job(self, *kinds: JobKind) -> JobStatus | None:
        """Return the oldest active job of the first of `kinds` that has one."""
        return next(
            (s for kind in kinds for s in self.job_statuses if s.kind == kind and s.is_active), None
        )

    @cached_property
    def selected_embedding(self) -> EmbeddingRequest:
        return get_selected_request(self._context, self.record.preferences)

    def create_embedding_request(self, config: EmbeddingConfig) -> EmbeddingRequest:
        run_number = self.run.number if self.run else None
        return build_request(self._context, config, self.revision, run_number)

    def get_embedding(self, request: EmbeddingRequest | None = None) -> Embedding | None:
        """Return the embedding, or None until it is computed.

        `request` defaults to the selected one or, if that could not be computed, the default one.
        """
        get_if_ready = self.study.cache.get_if_ready
        if request is not None:
            return get_if_ready(request.name, Embedding)
        status = self.get_job_status(self.selected_embedding.job_key)
        if status and status.is_active:
            return None
        selected = get_if_ready(self.selected_embedding.name, Embedding)
        return selected or get_if_ready(DEFAULT_EMBEDDING.name, Embedding)

    # History

    def get_verdict_history(self, account: str) -> list[Entry]:
        if self.annotations.is_hidden(account):
            return []
        consensus = self.annotations.consensus.get(account)
        authors = {self.user_name, *(e.author for e in (consensus.opinions if consensus else ()))}
        event_log = self._context.event_log
        entries = event_log.get_history("verdict", [build_entry_key(account, a) for a in authors])
        if consensus and consensus.settlement:
            entries += event_log.get_history("settlement", [build_entry_key(account)])
        visible_entries = (entry for entry in entries if entry.revision <= self.revision)
        return sorted(visible_entries, key=lambda entry: entry.revision)

    def get_session_summary(self, key: str) -> SessionSummary:
        """Summarize a session up to its close or, if it is open, up to this snapshot."""
        session = self.annotations.state["session"][key].value
        return summarize_session(
            session,
            self._context.get_annotations(session["closed"] or self.revision),
            session.get("top_after") or get_top_ids(self.ranked),
            self.annotations.hidden_verdict_authors,
        )


def _find_run_for_version(context: ProjectContext, record: DatasetRecord) -> Run | None:
    """Return the current run or, for a superseded version, its latest run that has files."""
    if record.version == context.version.number:
        return context.runs.get_current_run()
    runs = context.runs.list_runs(with_files=True)
    return next((run for run in runs if run.version == context.version.number), None)


def _find_undoable_change(context: ProjectContext, user_name: str) -> UndoableChange | None:
    change = context.event_log.get_undoable_change(user_name)
    version = context.version
    is_own_replacement = version.action == "replace" and version.author == user_name
    if is_own_replacement and (change is None or change.time < version.time):
        return UndoableChange("Replaced all the events", version=version.number - 1)
    return UndoableChange(change.summary, revision=change.revision) if change else None


def _hash_value(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
