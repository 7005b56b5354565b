"""Store a loaded dataset in a workspace as version 1 of a new catalog entry."""

import io
import uuid

import pandas as pd

from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter, apply_filter, check_filter
from wedge_core.data.loading import DataSource
from wedge_core.data.merging import Part
from wedge_core.data.side_merging import SidePart
from wedge_core.errors import WedgeError
from wedge_core.filesystem import translate_write_errors
from wedge_core.store.erasure.blocklist import ALL_DATASETS, Blocklist
from wedge_core.store.file_store import DatasetFileStore, get_part_name, get_side_part_name
from wedge_core.store.pending import create_pending_directory
from wedge_core.store.records import DatasetRecord, Version
from wedge_core.workspace.permissions import User
from wedge_core.workspace.project import Project
from wedge_core.workspace.workspace_context import WorkspaceContext


def require_source_access(user: User, source: DataSource) -> None:
    """Require the admin role unless every table is in memory: the server reads all others."""
    for tables in (source.events, source.nodes, *source.side_tables.values()):
        for table in tables if isinstance(tables, list | tuple) else [tables]:
            if not isinstance(table, io.BytesIO | pd.DataFrame | None):
                user.require_role("admin")
                return


def store_dataset(
    context: WorkspaceContext,
    user: User,
    name: str,
    dataset: Dataset,
    dataset_filter: DatasetFilter,
) -> Project:
    """Store `dataset` without its erased ids, or open the dataset `name` if it has this data."""
    if not isinstance(dataset, Dataset):
        raise WedgeError(
            f"dataset has the type {type(dataset).__name__}. A workspace takes loaded data: write "
            "wedge_core.load(events).loaded."
        )
    existing = next((r for r in context.catalog.list_datasets() if r.name == name.strip()), None)
    blocklist = Blocklist.from_database(context.database, existing.id if existing else ALL_DATASETS)
    dataset = blocklist.filter_dataset(dataset)
    if existing and _is_already_stored(context, existing, dataset, dataset_filter):
        _write_parts(context.get_file_store(existing), dataset)  # rewrites a damaged copy
        return context.open_project(existing.id, user)

    check_filter(dataset, dataset_filter)
    filtered_dataset = apply_filter(dataset, dataset_filter)
    directory = context.directory / "datasets" / uuid.uuid4().hex
    with translate_write_errors("the dataset"), create_pending_directory(directory):
        file_store = DatasetFileStore(directory)
        parts = _write_parts(file_store, dataset)
        version = Version(1, parts, dataset_filter, dataset.report, "load")
        file_store.open_filtered_dataset(version, filtered_dataset)
        dataset_id = context.catalog.add_dataset(name, directory.name, version, user.name)
    return context.open_project(dataset_id, user)


def _split_into_parts(dataset: Dataset) -> tuple[Part, list[SidePart]]:
    return Part(dataset.with_side_tables([])), list(map(SidePart, dataset.side_tables.values()))


def _write_parts(file_store: DatasetFileStore, dataset: Dataset) -> list[str]:
    event_part, side_parts = _split_into_parts(dataset)
    return [file_store.write_part(event_part), *map(file_store.write_side_part, side_parts)]


def _is_already_stored(
    context: WorkspaceContext,
    record: DatasetRecord,
    dataset: Dataset,
    dataset_filter: DatasetFilter,
) -> bool:
    """Return whether `dataset` is the latest version of `record`, or a part of a damaged one.

    Raises:
        DamagedFileError: If `record` is damaged and `dataset` cannot repair it.
    """
    versions = context.catalog.list_versions(record.id)
    latest = versions[-1]
    event_part, side_parts = _split_into_parts(dataset)
    names = [get_part_name(event_part), *map(get_side_part_name, side_parts)]
    if latest.parts == names and latest.dataset_filter == dataset_filter:
        return True
    is_stored_part = any(set(names) <= set(version.parts) for version in versions)
    if is_stored_part and context.has_damaged_data(record):
        return True
    context.get_file_store(record).verify_parts(latest.parts)
    return False
