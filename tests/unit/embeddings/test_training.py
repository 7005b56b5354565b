import numpy as np
import pytest
import torch

from benchmarks.discovery import find_nearest_neighbors
from tests.support.samples import load_inline_study
from tests.support.short_training import shorten_embeddings
from wedge_core import WedgeError
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.embeddings.training import compute_embedding

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("full_embeddings")]


@pytest.fixture(scope="module")
def gal_points(labeled_sample):
    return labeled_sample.study.compute_embedding(EmbeddingConfig()).points


def test_gal_concentrates_fraud_better_than_the_walk_loss(labeled_sample, gal_points):
    is_bad = labeled_sample.is_bad
    walk_points = labeled_sample.study.compute_embedding(EmbeddingConfig("walk")).points
    gal_purity, walk_purity = (
        is_bad[find_nearest_neighbors(points, 10)][is_bad].mean()
        for points in (gal_points, walk_points)
    )
    assert gal_purity > max(0.85, walk_purity)


def test_gal_separates_rings(labeled_sample, gal_points):
    rings = labeled_sample.patterns[labeled_sample.is_bad]
    neighbors = find_nearest_neighbors(gal_points[labeled_sample.is_bad], 5)
    assert (rings[neighbors] == rings[:, None]).mean() > 0.8


def test_map_is_deterministic(labeled_sample, monkeypatch):
    shorten_embeddings(monkeypatch)
    first, second = (labeled_sample.study.compute_embedding(EmbeddingConfig()) for _ in range(2))
    assert np.array_equal(first.points, second.points)


@pytest.mark.parametrize("encoder", ["sage", "gcn", "gat"])
def test_graph_encoder_learns_a_given_group(marketplace, encoder, monkeypatch):
    monkeypatch.setattr(EmbeddingConfig, "encoder_step_count", 40)
    ring = marketplace.get_ring_indices("ring 1")
    config = EmbeddingConfig("gal", encoder, "groups")
    vectors = compute_embedding(
        marketplace.dataset, marketplace.features, config, [ring], torch.device("cpu")
    )
    learned = vectors[:, :64]
    nearest = np.argsort(-learned @ learned[ring].mean(0))[: len(ring)]
    assert np.isin(nearest, ring).mean() > 0.7


def test_detector_without_findings_is_refused(marketplace):
    with pytest.raises(WedgeError, match="Cycles found nothing"):
        marketplace.study.map(detector="cycles")


@pytest.mark.parametrize("rows", ["a,a", "a,b", "a,b / b,c / c,d"])
def test_minimal_dataset_has_points_in_the_unit_square(rows, monkeypatch):
    shorten_embeddings(monkeypatch)
    points = load_inline_study(rows).compute_embedding(EmbeddingConfig()).points
    assert ((points >= 0) & (points <= 1)).all()
