"""The stored forms of a training configuration and a ranking.

Every key is a literal and part of the storage format: renaming a field must not change it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wedge_core.models.config import (
    BagConfig,
    BoosterConfig,
    EnsembleConfig,
    InstanceWeightConfig,
    LossConfig,
    MlpConfig,
    PaperConfig,
    TrainingConfig,
)
from wedge_core.models.ranking import Ranking

# The hyperparameters of release 0.1.0, whose runs do not store them. These values never change.
_RELEASED_LOSS = {"margin": 5.0, "temperature": 0.1, "contrastive_weight": 0.4}
_RELEASED_BOOSTER = {
    "leaf_count": 8,
    "learning_rate": 0.15,
    "feature_fraction": 0.3,
    "l2_penalty": 10.0,
    "max_bin_count": 31,
    "bin_sample_size": 2000,
}
_RELEASED_ENSEMBLE = {
    "negative_sample_size": 3000,
    "high_degree_sample_size": 1000,
    "bias_correction_exponent": 0.8,
    "max_bag_count": 1000,
    "verdict_weight": 2.0,
    "class_weight": 500.0,
    "min_relative_weight": 0.02,
    "mlp_weight": 1 / 3,
    "bags": {"max_unsplit_size": 32, "chunk_size": 12, "max_chunk_count": 30},
    "instance_weights": {
        "background_member_count": 4000,
        "max_background_bag_count": 600,
        "target_bag_count": 48,
        "max_repeat_count": 4,
        "center_prior_weight": 0.7,
        "walk_steps_per_member": [1.0, 1.5, 2.5],
        "class_weight": 2000.0,
        "booster": _RELEASED_BOOSTER | {"round_count": 80, "min_leaf_size": 15},
        "min_hub_weight": 0.1,
        "hub_class_weight": 100.0,
        "hub_booster": _RELEASED_BOOSTER | {"round_count": 30, "min_leaf_size": 10},
    },
    "mlp": {
        "networks_per_subset": 2,
        "width": 32,
        "input_init_scale": 0.3,
        "step_count": 60,
        "learning_rate": 0.02,
        "suspicious_bag_count": 32,
        "background_bag_count": 64,
        "members_per_bag": 2,
        "noise_std": 0.7,
        "dropout": 0.3,
        "extra_noise_rows": 600,
        "loss": _RELEASED_LOSS,
    },
    "booster": _RELEASED_BOOSTER | {"round_count": 80, "min_leaf_size": 5},
}
_RELEASED_PAPER = {
    "encoder_width": 512,
    "embedding_width": 256,
    "attention_width": 128,
    "learning_rate": 0.01,
    "reference_sample_size": 5000,
    "background_sample_size": 100_000,
    "max_walk_size": 200,
    "loss": _RELEASED_LOSS,
}


def encode_ranking(ranking: Ranking) -> dict[str, np.ndarray]:
    """Return the arrays of `ranking.npz`. "scores" and "logits" have one entry per account."""
    return {
        "scores": ranking.scores,
        "logits": ranking.logits,
        "losses": np.asarray(ranking.losses),
        "includes_verdicts": np.asarray(ranking.includes_verdicts),
    }


def decode_ranking(
    arrays: Mapping[str, np.ndarray], device: str, stage_seconds: Mapping[str, float]
) -> Ranking:
    """Decode `ranking.npz`. Release 0.1.0 stored no flag, and always included the verdicts."""
    return Ranking(
        scores=arrays["scores"],
        logits=arrays["logits"],
        losses=arrays["losses"].tolist(),
        device=device,
        stage_seconds=dict(stage_seconds),
        includes_verdicts=bool(arrays.get("includes_verdicts", True)),
    )


def encode_training_config(config: TrainingConfig) -> dict[str, Any]:
    """Return the options and all hyperparameters as a JSON object."""
    return {
        "model": config.model,
        "seed": config.seed,
        "device": config.device,
        "encoder": config.encoder,
        "epochs": config.epochs,
        "batch": config.batch,
        "attention": config.attention,
        "contrastive": config.contrastive,
        "ensemble": _encode_ensemble_config(config.ensemble),
        "paper": _encode_paper_config(config.paper),
    }


def decode_training_config(stored: Mapping[str, Any]) -> TrainingConfig:
    """Decode a run's configuration. No field is taken from the current defaults."""
    return TrainingConfig(
        model=stored["model"],
        seed=stored["seed"],
        device=stored["device"],
        encoder=stored["encoder"],
        epochs=stored["epochs"],
        batch=stored["batch"],
        attention=stored["attention"],
        contrastive=stored["contrastive"],
        ensemble=_decode_ensemble_config(stored.get("ensemble", _RELEASED_ENSEMBLE)),
        paper=_decode_paper_config(stored.get("paper", _RELEASED_PAPER)),
    )


def _encode_ensemble_config(config: EnsembleConfig) -> dict[str, Any]:
    return {
        "negative_sample_size": config.negative_sample_size,
        "high_degree_sample_size": config.high_degree_sample_size,
        "bias_correction_exponent": config.bias_correction_exponent,
        "max_bag_count": config.max_bag_count,
        "verdict_weight": config.verdict_weight,
        "class_weight": config.class_weight,
        "min_relative_weight": config.min_relative_weight,
        "mlp_weight": config.mlp_weight,
        "bags": _encode_bag_config(config.bags),
        "instance_weights": _encode_instance_weight_config(config.instance_weights),
        "mlp": _encode_mlp_config(config.mlp),
        "booster": _encode_booster_config(config.booster),
    }


def _decode_ensemble_config(stored: Mapping[str, Any]) -> EnsembleConfig:
    return EnsembleConfig(
        negative_sample_size=stored["negative_sample_size"],
        high_degree_sample_size=stored["high_degree_sample_size"],
        bias_correction_exponent=stored["bias_correction_exponent"],
        max_bag_count=stored["max_bag_count"],
        verdict_weight=stored["verdict_weight"],
        class_weight=stored["class_weight"],
        min_relative_weight=stored["min_relative_weight"],
        mlp_weight=stored["mlp_weight"],
        bags=_decode_bag_config(stored["bags"]),
        instance_weights=_decode_instance_weight_config(stored["instance_weights"]),
        mlp=_decode_mlp_config(stored["mlp"]),
        booster=_decode_booster_config(stored["booster"]),
    )


def _encode_instance_weight_config(config: InstanceWeightConfig) -> dict[str, Any]:
    return {
        "background_member_count": config.background_member_count,
        "max_background_bag_count": config.max_background_bag_count,
        "target_bag_count": config.target_bag_count,
        "max_repeat_count": config.max_repeat_count,
        "center_prior_weight": config.center_prior_weight,
        "walk_steps_per_member": list(config.walk_steps_per_member),
        "class_weight": config.class_weight,
        "booster": _encode_booster_config(config.booster),
        "min_hub_weight": config.min_hub_weight,
        "hub_class_weight": config.hub_class_weight,
        "hub_booster": _encode_booster_config(config.hub_booster),
    }


def _decode_instance_weight_config(stored: Mapping[str, Any]) -> InstanceWeightConfig:
    return InstanceWeightConfig(
        background_member_count=stored["background_member_count"],
        max_background_bag_count=stored["max_background_bag_count"],
        target_bag_count=stored["target_bag_count"],
        max_repeat_count=stored["max_repeat_count"],
        center_prior_weight=stored["center_prior_weight"],
        walk_steps_per_member=tuple(stored["walk_steps_per_member"]),
        class_weight=stored["class_weight"],
        booster=_decode_booster_config(stored["booster"]),
        min_hub_weight=stored["min_hub_weight"],
        hub_class_weight=stored["hub_class_weight"],
        hub_booster=_decode_booster_config(stored["hub_booster"]),
    )


def _encode_mlp_config(config: MlpConfig) -> dict[str, Any]:
    return {
        "networks_per_subset": config.networks_per_subset,
        "width": config.width,
        "input_init_scale": config.input_init_scale,
        "step_count": config.step_count,
        "learning_rate": config.learning_rate,
        "suspicious_bag_count": config.suspicious_bag_count,
        "background_bag_count": config.background_bag_count,
        "members_per_bag": config.members_per_bag,
        "noise_std": config.noise_std,
        "dropout": config.dropout,
        "extra_noise_rows": config.extra_noise_rows,
        "loss": _encode_loss_config(config.loss),
    }


def _decode_mlp_config(stored: Mapping[str, Any]) -> MlpConfig:
    return MlpConfig(
        networks_per_subset=stored["networks_per_subset"],
        width=stored["width"],
        input_init_scale=stored["input_init_scale"],
        step_count=stored["step_count"],
        learning_rate=stored["learning_rate"],
        suspicious_bag_count=stored["suspicious_bag_count"],
        background_bag_count=stored["background_bag_count"],
        members_per_bag=stored["members_per_bag"],
        noise_std=stored["noise_std"],
        dropout=stored["dropout"],
        extra_noise_rows=stored["extra_noise_rows"],
        loss=_decode_loss_config(stored["loss"]),
    )


def _encode_booster_config(config: BoosterConfig) -> dict[str, Any]:
    return {
        "round_count": config.round_count,
        "min_leaf_size": config.min_leaf_size,
        "leaf_count": config.leaf_count,
        "learning_rate": config.learning_rate,
        "feature_fraction": config.feature_fraction,
        "l2_penalty": config.l2_penalty,
        "max_bin_count": config.max_bin_count,
        "bin_sample_size": config.bin_sample_size,
    }


def _decode_booster_config(stored: Mapping[str, Any]) -> BoosterConfig:
    return BoosterConfig(
        round_count=stored["round_count"],
        min_leaf_size=stored["min_leaf_size"],
        leaf_count=stored["leaf_count"],
        learning_rate=stored["learning_rate"],
        feature_fraction=stored["feature_fraction"],
        l2_penalty=stored["l2_penalty"],
        max_bin_count=stored["max_bin_count"],
        bin_sample_size=stored["bin_sample_size"],
    )


def _encode_bag_config(config: BagConfig) -> dict[str, Any]:
    return {
        "max_unsplit_size": config.max_unsplit_size,
        "chunk_size": config.chunk_size,
        "max_chunk_count": config.max_chunk_count,
    }


def _decode_bag_config(stored: Mapping[str, Any]) -> BagConfig:
    return BagConfig(
        max_unsplit_size=stored["max_unsplit_size"],
        chunk_size=stored["chunk_size"],
        max_chunk_count=stored["max_chunk_count"],
    )


def _encode_paper_config(config: PaperConfig) -> dict[str, Any]:
    return {
        "encoder_width": config.encoder_width,
        "embedding_width": config.embedding_width,
        "attention_width": config.attention_width,
        "learning_rate": config.learning_rate,
        "reference_sample_size": config.reference_sample_size,
        "background_sample_size": config.background_sample_size,
        "max_walk_size": config.max_walk_size,
        "loss": _encode_loss_config(config.loss),
    }


def _decode_paper_config(stored: Mapping[str, Any]) -> PaperConfig:
    return PaperConfig(
        encoder_width=stored["encoder_width"],
        embedding_width=stored["embedding_width"],
        attention_width=stored["attention_width"],
        learning_rate=stored["learning_rate"],
        reference_sample_size=stored["reference_sample_size"],
        background_sample_size=stored["background_sample_size"],
        max_walk_size=stored["max_walk_size"],
        loss=_decode_loss_config(stored["loss"]),
    )


def _encode_loss_config(config: LossConfig) -> dict[str, Any]:
    return {
        "margin": config.margin,
        "temperature": config.temperature,
        "contrastive_weight": config.contrastive_weight,
    }


def _decode_loss_config(stored: Mapping[str, Any]) -> LossConfig:
    return LossConfig(
        margin=stored["margin"],
        temperature=stored["temperature"],
        contrastive_weight=stored["contrastive_weight"],
    )
