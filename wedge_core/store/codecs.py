"""Convert between Python objects and the values that the database stores.

Every stored key is a literal here, so renaming a field cannot change the format. Changing a
literal needs a migration. The column `runs.settings` is encoded by `wedge_core.models.codecs`.
"""

from collections.abc import Mapping
from typing import Any, Literal

from wedge_core.data.filters import DatasetFilter
from wedge_core.data.import_report import ImportReport
from wedge_core.data.labels import Group
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.evaluation.estimates import Quality
from wedge_core.models.codecs import decode_training_config, encode_training_config
from wedge_core.store.records import DatasetRecord, EmbeddingSelection, Preferences, Run, Version

JsonObject = dict[str, Any]
Row = Mapping[Any, Any]

EntryKind = Literal[
    "group", "verdict", "settlement", "note", "case", "suggestion", "claim", "session", "column"
]

# What a field of an entry's value contains, which decides how an erasure treats it:
#   account: the id of the account that the entry is about; the entry is deleted.
#   subject: `account:ID`, `group:KEY` and so on; the entry is deleted if it names the account.
#   ids:     a list of account ids; the id is removed from it.
#   text:    free text; mentions of the id are replaced.
#   other:   nothing that can identify an account; it is left unchanged.
FieldType = Literal["account", "subject", "ids", "text", "other"]

ENTRY_FIELDS: Mapping[EntryKind, Mapping[str, FieldType]] = {
    "group": {
        "name": "text",
        "members": "ids",
        "label": "other",
        "note": "text",
        "missing_count": "other",
    },
    "verdict": {
        "account": "account",
        "verdict": "other",
        "blind": "other",
        "rank": "other",
        "confirmed": "other",
    },
    "settlement": {"account": "account", "verdict": "other", "settles": "other", "rank": "other"},
    "note": {"about": "subject", "text": "text"},
    "case": {"name": "text", "members": "ids", "status": "other"},
    "suggestion": {"status": "other"},
    "claim": {"about": "subject", "to": "other"},
    "column": {"known_before": "other"},
    "session": {
        "name": "text",
        "lead": "other",
        "second_opinions": "other",
        "opened": "other",
        "closed": "other",
        "top_before": "ids",
        "top_after": "ids",
    },
}


def validate_entry_value(kind: EntryKind, value: JsonObject) -> None:
    """Raise `ValueError` if `value` has a field that an erasure would not know how to treat."""
    if unknown_fields := value.keys() - ENTRY_FIELDS[kind].keys():
        raise ValueError(
            f"An entry of kind {kind!r} has the unknown fields {sorted(unknown_fields)}. "
            "Declare them in ENTRY_FIELDS."
        )


def encode_group(group: Group) -> JsonObject:
    value: JsonObject = {
        "name": group.name,
        "members": list(group.members),
        "label": group.label,
        "note": group.note,
    }
    if group.missing_count:
        value["missing_count"] = group.missing_count
    return value


def decode_group(value: JsonObject) -> Group:
    return Group(
        name=value["name"],
        members=tuple(value["members"]),
        label=value["label"],
        note=value["note"],
        missing_count=value.get("missing_count", 0),
    )


def encode_embedding_config(config: EmbeddingConfig) -> JsonObject:
    return {
        "loss": config.loss,
        "encoder": config.encoder,
        "detector": config.detector,
        "seed": config.seed,
    }


def decode_embedding_config(value: JsonObject) -> EmbeddingConfig:
    return EmbeddingConfig(
        loss=value["loss"], encoder=value["encoder"], detector=value["detector"], seed=value["seed"]
    )


def encode_preferences(preferences: Preferences) -> JsonObject:
    value: JsonObject = {
        "auto_retrain": preferences.auto_retrain,
        "truth": preferences.truth_path,
        "erased": preferences.erasure_version,
    }
    if selection := preferences.embedding:
        value["embedding"] = {
            "config": encode_embedding_config(selection.config),
            "revision": selection.revision,
            "run": selection.run_number,
        }
    return value


def decode_preferences(value: JsonObject) -> Preferences:
    selection = None
    if embedding := value.get("embedding"):
        selection = EmbeddingSelection(
            config=decode_embedding_config(embedding["config"]),
            revision=embedding["revision"],
            run_number=embedding["run"],
        )
    return Preferences(
        auto_retrain=value.get("auto_retrain", True),
        truth_path=value.get("truth"),
        erasure_version=value.get("erased", 0),
        embedding=selection,
    )


def decode_dataset_record(row: Row) -> DatasetRecord:
    return DatasetRecord(
        id=row["id"],
        name=row["name"],
        directory_name=row["folder"],
        version=row["version"],
        revision=row["revision"],
        current_run_number=row["current_run"],
        preferences=decode_preferences(row["preferences"]),
        author=row["author"],
        time=row["time"],
    )


def encode_dataset_filter(dataset_filter: DatasetFilter) -> JsonObject:
    return {
        "ignore": list(dataset_filter.ignore),
        "mute": list(dataset_filter.mute),
        "since": dataset_filter.since,
        "until": dataset_filter.until,
    }


def decode_dataset_filter(value: JsonObject) -> DatasetFilter:
    return DatasetFilter(
        ignore=value["ignore"], mute=value["mute"], since=value["since"], until=value["until"]
    )


def encode_import_report(report: ImportReport) -> JsonObject:
    return {"rows_read": report.rows_read, "rows_kept": report.rows_kept, "notes": report.notes}


def decode_import_report(value: JsonObject) -> ImportReport:
    return ImportReport(
        rows_read=value["rows_read"], rows_kept=value["rows_kept"], notes=value["notes"]
    )


def encode_version(version: Version) -> JsonObject:
    return {
        "number": version.number,
        "parts": version.parts,
        "scope": encode_dataset_filter(version.dataset_filter),
        "report": encode_import_report(version.report),
        "action": version.action,
        "author": version.author,
        "time": version.time,
    }


def decode_version(row: Row) -> Version:
    return Version(
        number=row["number"],
        parts=row["parts"],
        dataset_filter=decode_dataset_filter(row["scope"]),
        report=decode_import_report(row["report"]),
        action=row["action"],
        author=row["author"],
        time=row["time"],
    )


def encode_quality(quality: Quality) -> list[float | None]:
    return quality.percentiles


def decode_quality(value: list[float | None]) -> Quality:
    return Quality(percentiles=value)


def encode_run(run: Run) -> JsonObject:
    return {
        "number": run.number,
        "version": run.version,
        "revision": run.revision,
        "folder": run.directory,
        "approved": run.is_approved,
        "settings": encode_training_config(run.config),
        "details": {
            "device": run.device,
            "seconds": dict(run.stage_seconds),
            "groups": run.group_count,
            "verdicts": run.verdict_count,
            "size": run.size_bytes,
            "digest": run.digest,
            "trained_on": run.training_version,
            "scales": run.transformer_path,
            "applies": run.source_run_number,
            "left_out": run.ignored_columns,
            "held_out": list(run.held_out_columns),
        },
        "quality": None if run.quality is None else encode_quality(run.quality),
        "author": run.author,
        "time": run.time,
    }


def decode_run(row: Row) -> Run:
    details = row["details"]
    return Run(
        number=row["number"],
        version=row["version"],
        revision=row["revision"],
        directory=row["folder"],
        is_approved=row["approved"],
        config=decode_training_config(row["settings"]),
        device=details["device"],
        stage_seconds=details["seconds"],
        group_count=details["groups"],
        verdict_count=details["verdicts"],
        size_bytes=details["size"],
        digest=details["digest"],
        training_version=details["trained_on"],
        transformer_path=details["scales"],
        source_run_number=details["applies"],
        ignored_columns=details["left_out"],
        held_out_columns=tuple(details.get("held_out", ())),
        quality=None if row["quality"] is None else decode_quality(row["quality"]),
        author=row["author"],
        time=row["time"],
    )
