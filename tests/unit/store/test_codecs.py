"""Each stored form is written out here, so that a change to the format fails a test."""

import pytest

from wedge_core.data.filters import DatasetFilter
from wedge_core.data.import_report import ImportReport
from wedge_core.data.labels import Group
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.evaluation.estimates import Quality
from wedge_core.models.codecs import encode_training_config
from wedge_core.models.config import TrainingConfig
from wedge_core.store import codecs
from wedge_core.store.records import EmbeddingSelection, Preferences, Run, Version

CASES = {
    "group": (
        Group("g", ("a", "b"), "fine", "text", missing_count=2),
        {"name": "g", "members": ["a", "b"], "label": "fine", "note": "text", "missing_count": 2},
    ),
    "preferences": (
        Preferences(
            auto_retrain=False,
            truth_path="truth/1",
            erasure_version=2,
            embedding=EmbeddingSelection(EmbeddingConfig("gal", "gcn", "groups", 5), 3, 4),
        ),
        {
            "auto_retrain": False,
            "truth": "truth/1",
            "erased": 2,
            "embedding": {
                "config": {"loss": "gal", "encoder": "gcn", "detector": "groups", "seed": 5},
                "revision": 3,
                "run": 4,
            },
        },
    ),
    "version": (
        Version(
            2, ["p"], DatasetFilter(["c"], ["m"], 1, 9), ImportReport(5, 4, ["n"]), "add", "ana", 7
        ),
        {
            "number": 2,
            "parts": ["p"],
            "scope": {"ignore": ["c"], "mute": ["m"], "since": 1, "until": 9},
            "report": {"rows_read": 5, "rows_kept": 4, "notes": ["n"]},
            "action": "add",
            "author": "ana",
            "time": 7,
        },
    ),
    "run": (
        Run(
            version=2,
            revision=3,
            config=TrainingConfig(seed=4),
            group_count=5,
            verdict_count=6,
            training_version=1,
            transformer_path="scales/1",
            ignored_columns=["c"],
            author="ana",
            source_run_number=7,
            number=8,
            directory="runs/1",
            is_approved=True,
            device="CPU",
            stage_seconds={"train": 0.5},
            size_bytes=9,
            digest="ab",
            quality=Quality([0.75, None]),
            time=10,
        ),
        {
            "number": 8,
            "version": 2,
            "revision": 3,
            "folder": "runs/1",
            "approved": True,
            "settings": encode_training_config(TrainingConfig(seed=4)),
            "details": {
                "device": "CPU",
                "seconds": {"train": 0.5},
                "groups": 5,
                "verdicts": 6,
                "size": 9,
                "digest": "ab",
                "trained_on": 1,
                "scales": "scales/1",
                "applies": 7,
                "left_out": ["c"],
                "held_out": [],
            },
            "quality": [0.75, None],
            "author": "ana",
            "time": 10,
        },
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_value_converts_to_and_from_its_stored_form(name):
    value, stored = CASES[name]
    assert getattr(codecs, f"encode_{name}")(value) == stored
    assert getattr(codecs, f"decode_{name}")(stored) == value


def test_missing_preferences_have_their_defaults():
    assert codecs.decode_preferences({}) == Preferences()
