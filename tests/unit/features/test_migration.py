"""Transformers of format 1.

`format-1-features.zip` has the `features.json` and `scales.json` that format 1 gave for generated
datasets of each kind, with every type of column. `ids.json` has the ids that the pipeline gave for
the same datasets when format 2 was introduced. The archive is frozen.
"""

import json
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from tests.support.features import compute_feature_set
from wedge_core import WedgeError, Workspace
from wedge_core.data.array_files import read_arrays
from wedge_core.features.definitions import validate_feature_id
from wedge_core.features.migration import migrate_features
from wedge_core.features.transformer import FeatureTransformer
from wedge_core.models.ranker import load_ranker

DATASETS = [
    "transactions",
    "reviews",
    "reviews-by-item",
    "cards",
    "cards-by-merchant",
    "graph",
    "wide-attributes",
]


def read_fixture(dataset, file_name):
    with zipfile.ZipFile(Path(__file__).with_name("format-1-features.zip")) as archive:
        return json.loads(archive.read(f"{dataset}/{file_name}"))


@pytest.mark.parametrize("dataset", DATASETS)
def test_names_map_to_the_ids_of_the_same_features(dataset):
    records = read_fixture(dataset, "features.json")
    features = migrate_features(records, read_fixture(dataset, "scales.json"))
    assert [feature.id for feature in features] == read_fixture(dataset, "ids.json")
    assert [feature.name for feature in features] == [record["name"] for record in records]


@pytest.mark.parametrize("dataset", DATASETS)
def test_released_ids_remain_in_the_catalog(dataset):
    for feature_id in read_fixture(dataset, "ids.json"):
        validate_feature_id(feature_id)


@pytest.mark.parametrize(
    ("file_name", "old", "new", "message"),
    [
        ("features.json", "distinct recipients", "payees", "Unknown feature 'payees'"),
        (
            "features.json",
            "average amount sent",
            "average fee sent",
            "Unknown feature 'average fee",
        ),
        ("scales.json", '"tick"', '"resolution"', "Unknown transformer parameter 'resolution'"),
        ("scales.json", '"levels hop-1 0"', '"levels hop-1 999"', "lacks the parameters"),
    ],
)
def test_unknown_name_is_rejected(format_1_directory, file_name, old, new, message):
    file = format_1_directory / file_name
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(WedgeError, match=message):
        FeatureTransformer.load(format_1_directory)


@pytest.mark.slow
def test_released_run_gives_its_stored_ranking(released_workspace_directory, tmp_path):
    (directory,) = released_workspace_directory.glob("datasets/*")
    with closing(Workspace(released_workspace_directory, "owner")) as workspace:
        snapshot = workspace.open("stored").desk()
        run = snapshot.run
        transformer = FeatureTransformer.load(directory / run.transformer_path)
        features = compute_feature_set(snapshot.dataset, tmp_path / "features", transformer)
        ranker = load_ranker(
            features, run.config, read_arrays(directory / run.directory / "model.npz")
        )
        actual = ranker.ranking.with_verdicts(snapshot.ranked.labels)
        expected = read_arrays(directory / run.directory / "ranking.npz")["scores"]
    # Floating-point results differ slightly between processors.
    np.testing.assert_allclose(actual.scores, expected, atol=1e-3)
    np.testing.assert_array_equal(actual.order[:20], np.argsort(-expected, kind="stable")[:20])


def test_migration_does_not_rewrite_the_files(format_1_directory):
    contents = {file: file.read_bytes() for file in format_1_directory.iterdir()}
    FeatureTransformer.load(format_1_directory)
    assert {file: file.read_bytes() for file in format_1_directory.iterdir()} == contents
