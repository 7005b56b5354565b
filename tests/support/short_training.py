"""Run every stage of the real models for a few steps, where accuracy is not the subject."""

from dataclasses import replace

from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.models.config import (
    BoosterConfig,
    EnsembleConfig,
    InstanceWeightConfig,
    MlpConfig,
    TrainingConfig,
)

_SHORT_BOOSTER = BoosterConfig(round_count=4)
SHORT_CONFIG = TrainingConfig(
    device="cpu",
    ensemble=EnsembleConfig(
        negative_sample_size=300,
        high_degree_sample_size=100,
        instance_weights=InstanceWeightConfig(
            max_background_bag_count=50,
            max_repeat_count=1,
            booster=_SHORT_BOOSTER,
            hub_booster=_SHORT_BOOSTER,
        ),
        mlp=MlpConfig(step_count=3),
        booster=_SHORT_BOOSTER,
    ),
)


def shorten_embeddings(monkeypatch):
    monkeypatch.setattr(EmbeddingConfig, "encoder_step_count", 5)
    monkeypatch.setattr(EmbeddingConfig, "layout_step_count", 20)


def shorten_ranker(monkeypatch):
    """Fit the default model with the hyperparameters of `SHORT_CONFIG`, whatever a run records."""
    from wedge_core.models.ensemble import training

    fit_ensemble_ranker = training.fit_ensemble_ranker

    def fit_short_ranker(features, labels, config, device, on_step):
        short_config = replace(config, ensemble=SHORT_CONFIG.ensemble)
        return fit_ensemble_ranker(features, labels, short_config, device, on_step)

    monkeypatch.setattr(training, "fit_ensemble_ranker", fit_short_ranker)
