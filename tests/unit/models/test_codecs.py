import hashlib
import itertools
import json
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

from wedge_core.models.codecs import (
    decode_ranking,
    decode_training_config,
    encode_ranking,
    encode_training_config,
)
from wedge_core.models.config import EnsembleConfig, PaperConfig, TrainingConfig
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranking import Ranking

RELEASED_SETTINGS = {
    "model": "paper",
    "seed": 4,
    "device": "cpu",
    "encoder": "gat",
    "epochs": 7,
    "batch": 4,
    "attention": False,
    "contrastive": True,
}
FIRST_ACCOUNT_IS_FRAUD = LabelSet([], fraud=np.array([0]))


def change_all_fields(config, counter):
    """Give every field of `config` a distinct value that is not its default."""
    changes = {}
    for field in fields(config):
        value = getattr(config, field.name)
        if is_dataclass(value):
            changes[field.name] = change_all_fields(value, counter)
        elif isinstance(value, tuple):
            changes[field.name] = (next(counter),)
        else:
            changes[field.name] = 3 if field.name == "leaf_count" else next(counter)
    return replace(config, **changes)


def test_every_option_and_hyperparameter_survives_json():
    counter = itertools.count(10**6)
    config = TrainingConfig(
        **RELEASED_SETTINGS | {"contrastive": False},
        ensemble=change_all_fields(EnsembleConfig(), counter),
        paper=change_all_fields(PaperConfig(), counter),
    )
    assert decode_training_config(json.loads(json.dumps(encode_training_config(config)))) == config


def test_released_settings_keep_their_options():
    stored = encode_training_config(decode_training_config(RELEASED_SETTINGS))
    assert stored.items() >= RELEASED_SETTINGS.items()


def test_released_settings_decode_to_frozen_hyperparameters():
    # The checksum pins the keys and values. A change of a default must not affect it.
    stored = encode_training_config(decode_training_config(RELEASED_SETTINGS))
    checksum = hashlib.sha256(json.dumps(stored, sort_keys=True).encode()).hexdigest()
    assert checksum[:16] == "0ceb3bd2ccf1c917"


def test_raw_ranking_accepts_verdicts_after_storage(tmp_path):
    ranking = Ranking(np.array([1.0, 2]), np.array([3.0, 4]), [[0.5, 0.25]])
    np.savez(tmp_path / "ranking.npz", allow_pickle=False, **encode_ranking(ranking))
    with np.load(tmp_path / "ranking.npz") as arrays:
        decoded = decode_ranking(arrays, "CPU", {})
    assert decoded.scores.tolist() == [1, 2]
    assert decoded.logits.tolist() == [3, 4]
    assert decoded.losses == [[0.5, 0.25]]
    assert decoded.with_verdicts(FIRST_ACCOUNT_IS_FRAUD).scores == pytest.approx([3, 2])


def test_released_ranking_already_includes_its_verdicts():
    arrays = {"scores": np.array([3.0, 2]), "logits": np.zeros(2), "losses": np.zeros((0, 2))}
    ranking = decode_ranking(arrays, "CPU", {}).with_verdicts(FIRST_ACCOUNT_IS_FRAUD)
    assert ranking.scores.tolist() == [3, 2]
