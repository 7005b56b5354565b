import numpy as np
import pytest

from tests.support.models import compute_unlabeled_precision
from tests.support.samples import load_inline_study
from wedge_core.models.ranker import load_ranker

pytestmark = pytest.mark.slow

ENCODER_KEYS = {
    "gcn": ["lin.weight", "bias"],
    "sage": ["lin_l.weight", "lin_l.bias", "lin_r.weight"],
    "gat": ["att_src", "att_dst", "lin.weight", "bias"],
}


@pytest.fixture(scope="module")
def result(marketplace):
    return marketplace.study.train(marketplace.sample_groups(), model="paper", epochs=60)


@pytest.fixture(scope="module")
def loaded_ranker(marketplace, result):
    return load_ranker(marketplace.features, result.config, result.ranker.to_arrays())


@pytest.fixture(scope="module")
def small_study():
    return load_inline_study("a,b,1 / b,c,20 / c,d,300 / a,d,7 / a,e,5 / e,f,90 / f,g,4 / g,h,60")


def train_small_model(study, **options):
    return study.train([["a", "b", "c"], ["e", "f"]], model="paper", epochs=3, **options)


def test_model_finds_unlabeled_fraud(marketplace, result):
    precision = compute_unlabeled_precision(marketplace, result.labels, result.ranking.scores)
    assert precision > 0.4  # chance is 0.03


def test_loaded_model_gives_the_same_scores(result, loaded_ranker):
    top = result.ranking.order[:2]
    scores, _ = loaded_ranker.predict_scores(top)
    assert scores == pytest.approx(result.ranking.scores[top], rel=1e-3)


def test_attributions_approximate_the_score(result, loaded_ranker):
    top = result.ranking.order[:2]
    totals = loaded_ranker.compute_attributions(top).sum(1)
    assert totals == pytest.approx(result.ranking.scores[top], rel=0.5)


def test_top_accounts_have_three_reasons(result):
    assert all(len(reasons) >= 3 for reasons in result.get_reasons(result.ranking.order[:2]))


@pytest.mark.parametrize("is_enabled", [True, False])
def test_attention_is_uniform_only_if_disabled(small_study, is_enabled):
    attention = train_small_model(small_study, attention=is_enabled).attention()
    is_varied = attention.groupby("group")["attention"].nunique() > 1
    assert is_varied.tolist() == [is_enabled, is_enabled]


@pytest.mark.parametrize("is_enabled", [True, False])
def test_contrastive_loss_is_zero_only_if_disabled(small_study, is_enabled):
    losses = train_small_model(small_study, contrastive=is_enabled).ranking.losses
    assert np.array(losses)[:, 1].any() == is_enabled


@pytest.mark.parametrize("encoder", ENCODER_KEYS)
def test_arrays_have_the_released_keys_and_hold_every_parameter(small_study, encoder):
    result = train_small_model(small_study, encoder=encoder)
    arrays = result.ranker.to_arrays()
    encoder_keys = {
        f"encoder.{layer}.{key}" for layer in ("first", "second") for key in ENCODER_KEYS[encoder]
    }
    mlp_keys = {
        f"{prefix}.{kind}{depth}"
        for prefix, layer_count in (("projection", 1), ("judge.scorer", 1), ("judge.attender", 2))
        for kind in ("weight", "bias")
        for depth in range(layer_count)
    }
    assert arrays.keys() == encoder_keys | mlp_keys
    assert len(arrays) == len(list(result.ranker.network.parameters()))
    loaded = load_ranker(small_study.get_features(), result.config, arrays)
    assert loaded.ranking.scores == pytest.approx(result.ranking.scores, rel=1e-3)
