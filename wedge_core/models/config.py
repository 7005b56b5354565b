"""Training options and hyperparameters. Importing this module does not import torch.

A run stores its whole `TrainingConfig` (see `codecs`), so changing a default here affects only
new runs.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from wedge_core.errors import WedgeError, validate_choices

ModelName = Literal["default", "paper"]
EncoderName = Literal["gcn", "sage", "gat"]

# `TreeLookup` packs the outcomes of a tree's splits into one signed byte.
MAX_LEAF_COUNT = 8
_MAX_SEED = 2**31 - 1
_PAPER_OPTIONS = ("encoder", "epochs", "batch", "attention", "contrastive")


@dataclass(frozen=True)
class LossConfig:
    """Constants of the loss in Zhou et al. (CIKM 2023).

    Attributes:
        margin: The score to which the deviation loss raises a suspicious group (eq. 9).
        temperature: The divisor of the cosine similarities in the contrastive loss (eq. 10).
        contrastive_weight: The weight of the contrastive loss in the total (eq. 12).
    """

    margin: float = 5.0
    temperature: float = 0.1
    contrastive_weight: float = 0.4


@dataclass(frozen=True)
class BagConfig:
    """How a large group is split into several bags.

    Attributes:
        max_unsplit_size: A group with more members is split.
        chunk_size: The largest number of members in each chunk, apart from an added hub.
        max_chunk_count: A group that needs more chunks is subsampled.
    """

    max_unsplit_size: int = 32
    chunk_size: int = 12
    max_chunk_count: int = 30


@dataclass(frozen=True)
class BoosterConfig:
    """Parameters of one LightGBM booster.

    The trees use random splits on about a third of the features, because a few dozen weak labels
    cannot support more.

    Attributes:
        round_count: The number of trees.
        min_leaf_size: The minimum number of rows in a leaf.
        leaf_count: The maximum number of leaves in a tree, up to `MAX_LEAF_COUNT`.
        learning_rate: The shrinkage of each tree.
        feature_fraction: The fraction of the features that each tree may split on.
        l2_penalty: The L2 regularization of leaf values.
        max_bin_count: The maximum number of histogram bins per feature.
        bin_sample_size: The number of rows sampled to choose the bin edges.
    """

    round_count: int = 80
    min_leaf_size: int = 5
    leaf_count: int = 8
    learning_rate: float = 0.15
    feature_fraction: float = 0.3
    l2_penalty: float = 10.0
    max_bin_count: int = 31
    bin_sample_size: int = 2000

    def __post_init__(self) -> None:
        if not 2 <= self.leaf_count <= MAX_LEAF_COUNT:
            raise WedgeError(
                f"leaf_count must be from 2 to {MAX_LEAF_COUNT}, not {self.leaf_count}."
            )


@dataclass(frozen=True)
class InstanceWeightConfig:
    """The ensemble's first stage, which weights the members of each suspicious bag.

    Attributes:
        background_member_count: The total size of one booster's background bags, if the boosters
            are fitted once.
        max_background_bag_count: The maximum number of background bags per booster.
        target_bag_count: With n bags, the boosters are fitted `target_bag_count // n` times.
        max_repeat_count: The upper limit on those repeats.
        center_prior_weight: The weight of the walk-center prior; a uniform prior has the rest.
        walk_steps_per_member: The walk lengths, relative to the bag size, that the prior averages.
        class_weight: The total weight of each class in the bag loss.
        booster: The boosters that are fitted on the bag loss.
        min_hub_weight: A member with a higher hub weight counts as a hub.
        hub_class_weight: The total weight of each class for `hub_booster`.
        hub_booster: The booster that separates labeled hubs from background hubs.
    """

    background_member_count: int = 4000
    max_background_bag_count: int = 600
    target_bag_count: int = 48
    max_repeat_count: int = 4
    center_prior_weight: float = 0.7
    walk_steps_per_member: tuple[float, ...] = (1.0, 1.5, 2.5)
    class_weight: float = 2000.0
    booster: BoosterConfig = BoosterConfig(round_count=80, min_leaf_size=15)
    min_hub_weight: float = 0.1
    hub_class_weight: float = 100.0
    hub_booster: BoosterConfig = BoosterConfig(round_count=30, min_leaf_size=10)


@dataclass(frozen=True)
class MlpConfig:
    """The ensemble's neural networks.

    Attributes:
        networks_per_subset: The number of networks for each feature subset.
        width: The size of both hidden layers. The attention layer has half of it.
        input_init_scale: The factor on the first layer's initial weights.
        step_count: The number of optimizer steps.
        learning_rate: The initial learning rate.
        suspicious_bag_count: Suspicious bags per batch.
        background_bag_count: Background bags per batch.
        members_per_bag: The number of members drawn for each bag in a batch.
        noise_std: The standard deviation of the Gaussian input noise.
        dropout: The probability of zeroing an input.
        extra_noise_rows: How many more rows the noise buffer has than a batch.
        loss: The constants of the loss.
    """

    networks_per_subset: int = 2
    width: int = 32
    input_init_scale: float = 0.3
    step_count: int = 60
    learning_rate: float = 0.02
    suspicious_bag_count: int = 32
    background_bag_count: int = 64
    members_per_bag: int = 2
    noise_std: float = 0.7
    dropout: float = 0.3
    extra_noise_rows: int = 600
    loss: LossConfig = LossConfig()


@dataclass(frozen=True)
class EnsembleConfig:
    """Hyperparameters of the default model.

    Attributes:
        negative_sample_size: Unlabeled accounts sampled uniformly as negatives.
        high_degree_sample_size: Further negatives, sampled in proportion to their degree.
        bias_correction_exponent: A negative's weight is its sampling rate to the minus this power.
        max_bag_count: More bags of one class are subsampled, as they would add no accuracy.
        verdict_weight: The weight of a verdict, where an unsplit group has 1.
        class_weight: The total weight of each class for `booster`.
        min_relative_weight: `booster` omits positives below this fraction of their mean weight.
        mlp_weight: The networks' weight in the score; the boosters have the rest.
        bags: How large groups are split.
        instance_weights: The first stage.
        mlp: The second stage's networks.
        booster: The second stage's boosters.
    """

    negative_sample_size: int = 3000
    high_degree_sample_size: int = 1000
    bias_correction_exponent: float = 0.8
    max_bag_count: int = 1000
    verdict_weight: float = 2.0
    class_weight: float = 500.0
    min_relative_weight: float = 0.02
    mlp_weight: float = 1 / 3
    bags: BagConfig = BagConfig()
    instance_weights: InstanceWeightConfig = InstanceWeightConfig()
    mlp: MlpConfig = MlpConfig()
    booster: BoosterConfig = BoosterConfig()


@dataclass(frozen=True)
class PaperConfig:
    """Hyperparameters of the paper's model (Zhou et al., CIKM 2023, section 4.1).

    Attributes:
        encoder_width: The size of both graph layers.
        embedding_width: The size of the projection (eq. 3).
        attention_width: The size of the attention layer (eq. 5).
        learning_rate: Adam's constant learning rate.
        reference_sample_size: Standard normal draws per step that standardize the scores.
        background_sample_size: Unlabeled accounts from which background groups are drawn.
        max_walk_size: A larger background group is a uniform sample instead of a random walk.
        loss: The constants of the loss.
    """

    encoder_width: int = 512
    embedding_width: int = 256
    attention_width: int = 128
    learning_rate: float = 0.01
    reference_sample_size: int = 5000
    background_sample_size: int = 100_000
    max_walk_size: int = 200
    loss: LossConfig = LossConfig()


@dataclass(frozen=True)
class TrainingConfig:
    """Everything that determines a run, apart from its features and labels.

    Attributes:
        model: "default" for `EnsembleRanker`, or "paper" for `PaperRanker`.
        seed: The seed of all random draws.
        device: "auto", "cpu", "cuda" or "cuda:N".
        encoder: The graph encoder. This option and the next four need `model="paper"`, and default
            to the paper's values.
        epochs: The number of optimizer steps.
        batch: Groups per step, half of them suspicious.
        attention: Whether members are pooled by attention instead of by their mean.
        contrastive: Whether the contrastive loss is used.
        ensemble: The hyperparameters for `model="default"`.
        paper: The hyperparameters for `model="paper"`.
    """

    model: ModelName = "default"
    seed: int = 0
    device: str = "auto"
    encoder: EncoderName = "gcn"
    epochs: int = 1000
    batch: int = 16
    attention: bool = True
    contrastive: bool = True
    ensemble: EnsembleConfig = EnsembleConfig()
    paper: PaperConfig = PaperConfig()

    def __post_init__(self) -> None:
        validate_choices("model", [self.model], get_args(ModelName))
        validate_choices("encoder", [self.encoder], get_args(EncoderName))
        if not 0 <= self.seed <= _MAX_SEED:
            raise WedgeError(f"The seed must be from 0 to {_MAX_SEED}, not {self.seed}.")
        if self.epochs < 1:
            raise WedgeError(f"epochs must be at least 1, not {self.epochs}.")
        if self.batch < 2:
            raise WedgeError(f"batch must be at least 2 groups, not {self.batch}.")
        if self.model != "paper" and (overrides := self._get_overrides(*_PAPER_OPTIONS)):
            name, value = overrides[0]
            raise WedgeError(
                f"{name}={value!r} belongs to the paper's model, but model={self.model!r}. "
                "Set model='paper' too."
            )

    def __str__(self) -> str:
        overrides = self._get_overrides("device", *_PAPER_OPTIONS)
        options = [f"{name} {value}" for name, value in overrides]
        return ", ".join([f"the {self.model} model", f"seed {self.seed}", *options])

    def _get_overrides(self, *names: str) -> list[tuple[str, object]]:
        """Return the name and value of each of these options that differs from its default."""
        values = [(name, getattr(self, name)) for name in names]
        return [(name, value) for name, value in values if value != getattr(TrainingConfig, name)]
