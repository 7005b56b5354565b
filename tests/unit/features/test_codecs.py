from dataclasses import astuple

import numpy as np
import pytest

from wedge_core import WedgeError
from wedge_core.features.codecs import rename_category_values
from wedge_core.features.transformer import FeatureTransformer


def replace_text(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def read_files(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


def rename_web(column, values):
    return ["[erased]" if (column, value) == ("channel", "web") else value for value in values]


@pytest.fixture(params=[1, 2], ids="format-{}".format)
def category_directory(request, format_1_directory):
    """A transformer in each format whose column `channel` has the values "web" and "app"."""
    if request.param == 2:
        FeatureTransformer.load(format_1_directory).save(format_1_directory)
    return format_1_directory


def test_round_trip(small_features, transformer_directory):
    expected = small_features.transformer
    actual = FeatureTransformer.load(transformer_directory)
    assert list(map(astuple, actual.features)) == list(map(astuple, expected.features))
    np.testing.assert_equal(actual.parameters, expected.parameters)


@pytest.mark.parametrize(
    ("file_name", "old", "new", "message"),
    [
        ("features.json", '"event_count"', '"events"', "Unknown feature id 'events'"),
        ("features.json", '"end":', '"side":', "takes the arguments"),
        ("features.json", '"format": 2', '"format": 3', "has format 3"),
        ("scales.json", '"event_count(', '"events(', "Unknown feature id 'events'"),
        ("scales.json", '"time_resolution"', '"tick"', "Unknown transformer parameter 'tick'"),
        ("scales.json", '"core_number@2"', '"degree@9"', "lacks the parameters .*core_number@2"),
        ("scales.json", '"singular_vectors"', '"drift_medians"', "lacks .*singular_vectors"),
    ],
)
def test_unknown_or_missing_key_is_rejected(transformer_directory, file_name, old, new, message):
    replace_text(transformer_directory / file_name, old, new)
    with pytest.raises(WedgeError, match=message):
        FeatureTransformer.load(transformer_directory)


def test_renamed_category_value_leaves_no_trace(category_directory):
    rename_category_values(category_directory, rename_web)
    for name in ("features.json", "scales.json"):
        assert "web" not in (category_directory / name).read_text()
    parameters = FeatureTransformer.load(category_directory).parameters
    assert set(parameters["category_values", "events", "channel"]) == {"app", "[erased]"}


def test_renamed_category_value_keeps_its_columns_and_quantiles(category_directory):
    before = FeatureTransformer.load(category_directory)
    rename_category_values(category_directory, rename_web)
    after = FeatureTransformer.load(category_directory)
    assert after.features != before.features
    for old, new in zip(before.features, after.features, strict=True):
        assert new.id == old.id.replace("web", "[erased]")
        assert new.name == old.name.replace("web", "[erased]")
        np.testing.assert_array_equal(
            after.parameters["feature_quantiles", new.id],
            before.parameters["feature_quantiles", old.id],
        )


@pytest.mark.parametrize("unwritten_files", [["scales.npz"], ["scales.json", "scales.npz"]])
def test_interrupted_rename_can_be_repeated(category_directory, unwritten_files):
    original = read_files(category_directory)
    rename_category_values(category_directory, rename_web)
    expected = FeatureTransformer.load(category_directory)
    for name in unwritten_files:
        (category_directory / name).write_bytes(original[name])
    rename_category_values(category_directory, rename_web)
    actual = FeatureTransformer.load(category_directory)
    assert actual.features == expected.features
    np.testing.assert_equal(actual.parameters, expected.parameters)


def test_rename_without_changes_writes_nothing(category_directory):
    inodes = {file: file.stat().st_ino for file in category_directory.iterdir()}
    rename_category_values(category_directory, lambda column, values: values)
    assert {file: file.stat().st_ino for file in category_directory.iterdir()} == inodes
