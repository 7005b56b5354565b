"""These run on GPU hosts, which may have Python 3.12 and neither Streamlit nor a browser."""

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

from tests.support.models import compute_unlabeled_precision
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.models.ranker import load_ranker

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"),
]


@pytest.fixture(scope="module", params=["default", "gcn", "sage", "gat"])
def options(request):
    if request.param == "default":
        return {}
    return {"model": "paper", "epochs": 100, "encoder": request.param}


@pytest.fixture(scope="module")
def gpu_result(marketplace, options):
    return marketplace.study.train(marketplace.sample_groups(), device="cuda", **options)


def test_result_names_the_gpu(gpu_result):
    assert gpu_result.ranking.device.startswith("GPU")


def test_gpu_parameters_give_the_same_scores_on_the_cpu(marketplace, gpu_result):
    ranker = load_ranker(marketplace.features, gpu_result.config, gpu_result.ranker.to_arrays())
    np.testing.assert_allclose(
        ranker.ranking.scores, gpu_result.ranking.scores, rtol=1e-2, atol=1e-2
    )


def test_gpu_training_is_as_accurate_as_cpu_training(marketplace, options, gpu_result):
    # The devices draw different random numbers, so only the accuracy is comparable.
    cpu_result = marketplace.study.train(marketplace.sample_groups(), device="cpu", **options)
    gpu_precision, cpu_precision = (
        compute_unlabeled_precision(marketplace, result.labels, result.ranking.scores)
        for result in (gpu_result, cpu_result)
    )
    assert gpu_precision > cpu_precision - (0.3 if options else 0.05)


def test_gpu_map_concentrates_fraud(marketplace):
    points = marketplace.study.compute_embedding(EmbeddingConfig(), device="cuda").points
    _, neighbors = KDTree(points).query(points[marketplace.is_bad], 11)
    assert marketplace.is_bad[neighbors[:, 1:]].mean() > 0.8
