import numpy as np
import pytest

import wedge_core
from tests.support.features import compute_feature_set
from tests.support.samples import get_small_payments
from wedge_core import WedgeError, executors
from wedge_core.analysis.artifact_cache import ArtifactCache
from wedge_core.analysis.study import Study
from wedge_core.data import dataset as dataset_module
from wedge_core.data.samples import SAMPLES
from wedge_core.errors import CancelledError
from wedge_core.features import block_tasks
from wedge_core.features.transformer import FeatureTransformer

BEHAVIOR_STAGE = "Describing each account's events"


@pytest.mark.slow
@pytest.mark.parametrize("sample_name", SAMPLES)
def test_block_size_does_not_change_the_features(sample_name, tmp_path, monkeypatch):
    dataset = SAMPLES[sample_name](1500).build_dataset()
    monkeypatch.setattr("wedge_core.features.transformer.MAX_SAMPLE_SIZE", 400)
    expected = compute_feature_set(dataset, tmp_path / "one-block")
    monkeypatch.setattr(dataset_module, "CHUNK_ROWS", len(dataset.events) // 8)
    stages = []
    actual = compute_feature_set(
        dataset, tmp_path / "blocks", progress=lambda stage, _: stages.append(stage)
    )
    assert stages.count(BEHAVIOR_STAGE) > 4
    assert actual.features == expected.features
    np.testing.assert_array_equal(actual.matrix[:], expected.matrix[:])
    assert np.allclose(actual.raw_values, expected.raw_values, equal_nan=True)


@pytest.mark.slow
def test_cancelled_pipeline_resumes_without_repeating_blocks(small_features, tmp_path, monkeypatch):
    dataset = get_small_payments()
    monkeypatch.setattr(dataset_module, "CHUNK_ROWS", len(dataset.events) // 13)
    monkeypatch.setattr(executors, "_MAX_THREAD_COUNT", 2)
    write_behavior_features = block_tasks.write_behavior_features
    written_blocks = []

    def record_block(plan, block):
        written_blocks.append(block)
        write_behavior_features(plan, block)

    def compute_until(max_fraction):
        def cancel_after_limit(stage, fraction):
            if fraction > max_fraction:
                raise CancelledError

        return Study(dataset, ArtifactCache(tmp_path / "cache")).get_features(cancel_after_limit)

    monkeypatch.setattr(block_tasks, "write_behavior_features", record_block)
    with pytest.raises(CancelledError):
        compute_until(0.3)
    assert 0 < len(written_blocks) < 14
    with pytest.raises(CancelledError):
        compute_until(0.85)
    resumed = compute_until(np.inf)
    assert sorted(written_blocks) == list(range(18))
    np.testing.assert_array_equal(resumed.matrix[:], small_features.matrix[:])
    assert list((tmp_path / "cache").glob("*/")) == [resumed.directory]


@pytest.mark.slow
def test_progress_increases_from_zero_to_one(tmp_path, monkeypatch):
    dataset = get_small_payments()
    monkeypatch.setattr(dataset_module, "CHUNK_ROWS", len(dataset.events) // 3)
    fractions = []
    compute_feature_set(dataset, tmp_path, progress=lambda _, fraction: fractions.append(fraction))
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, pytest.approx(1))


def test_insufficient_memory_is_reported_before_any_stage(tmp_path, monkeypatch):
    dataset = get_small_payments()
    monkeypatch.setattr(executors, "_get_free_memory", lambda: 2**20)
    message = f"Preparing {len(dataset.events):,} events needs about .* GiB of memory"
    with pytest.raises(WedgeError, match=message):
        compute_feature_set(dataset, tmp_path, progress=lambda *_: pytest.fail("A stage started."))


def test_stored_features_of_an_ignored_column_get_the_median(small_features, tmp_path):
    sample = SAMPLES["payments"](1000)
    dataset = wedge_core.load(sample.events, sample.accounts, ignore=["device"]).dataset
    transformer = FeatureTransformer.load(small_features.directory)
    actual = compute_feature_set(dataset, tmp_path, transformer)
    assert actual.features == small_features.features
    uses_device = np.array(['"device"' in feature.id for feature in actual.features])
    is_own = np.array([not feature.hop_count for feature in actual.features])
    assert small_features.matrix[:, uses_device & is_own].any()
    assert not actual.matrix[:, uses_device & is_own].any()
    np.testing.assert_array_equal(
        actual.matrix[:, ~uses_device], small_features.matrix[:, ~uses_device]
    )
