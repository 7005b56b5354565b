"""The storage format of features and transformers. Every stored key is a literal in this module.

A transformer is three files: `features.json`, `scales.json` with the parameter keys, and
`scales.npz` with the arrays in the same order. In format 1, both JSON files are plain lists of
display names; `migration` converts those in memory when they are read.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wedge_core.data.array_files import read_arrays
from wedge_core.errors import WedgeError, format_examples
from wedge_core.features import migration
from wedge_core.features.definitions import (
    Feature,
    get_feature_type,
    quote_argument,
    validate_feature_id,
)
from wedge_core.filesystem import write_file_atomically

type ParameterKey = tuple[str, ...]

_FORMAT = 2
_FEATURES_FILE = "features.json"
_KEYS_FILE = "scales.json"
_ARRAYS_FILE = "scales.npz"

# The comments give the rest of each key. `table` is "events", "accounts" or "table:NAME".
PARAMETER_NAMES = frozenset(
    {
        "attribute_names",
        "attribute_medians",
        "attribute_scales",
        "attribute_components",
        "attributes_are_vector",
        "attributes_are_projected",
        "category_values",  # table, column
        "category_frequencies",  # table, column
        "drift_bin_shares",
        "drift_medians",
        "feature_quantiles",  # feature id
        "landmarks",
        "own_feature_count",
        "rating_extremes",
        "singular_vectors",
        "text_components",  # table, column
        "time_resolution",
        "value_quantiles",  # column
        "word_idf",  # table, column
    }
)
_REQUIRED_KEYS = (("landmarks",), ("own_feature_count",), ("singular_vectors",))


def validate_parameter_key(key: ParameterKey) -> None:
    """Raise `WedgeError` if `key` has an unknown name or feature id."""
    if key[0] not in PARAMETER_NAMES:
        raise WedgeError(
            f"Unknown transformer parameter {key[0]!r}. If it is from a stored run, upgrade Wedge "
            "or train a new run."
        )
    if key[0] == "feature_quantiles":
        validate_feature_id(key[1])


def write_features(features: list[Feature], file: Path) -> None:
    records = [
        {
            "type": feature.type_id,
            "arguments": dict(feature.arguments),
            "hops": feature.hop_count,
            "relation": feature.relation_name,
            "name": feature.name,
            "unit": feature.unit,
            "family": feature.family,
            "interpretable": feature.is_interpretable,
            "component_source": feature.component_source,
        }
        for feature in features
    ]
    file.write_text(json.dumps({"format": _FORMAT, "features": records}))


def read_features(file: Path) -> list[Feature]:
    """Read a file that `write_features` wrote."""
    return _decode_features(_read_document(file))


def read_transformer_features(directory: Path) -> list[Feature]:
    """Read the features of the transformer in `directory`, without its arrays."""
    document = _read_document(directory / _FEATURES_FILE)
    if isinstance(document, list):
        return migration.migrate_features(document, _read_document(directory / _KEYS_FILE))
    return _decode_features(document)


def write_transformer(
    directory: Path, parameters: Mapping[ParameterKey, np.ndarray], features: list[Feature]
) -> None:
    write_features(features, directory / _FEATURES_FILE)
    (directory / _KEYS_FILE).write_text(json.dumps({"format": _FORMAT, "keys": list(parameters)}))
    np.savez(directory / _ARRAYS_FILE, *parameters.values(), allow_pickle=False)


def read_transformer(directory: Path) -> tuple[dict[ParameterKey, np.ndarray], list[Feature]]:
    """Return the parameters and the features in `directory`.

    Raises:
        WedgeError: A feature or a parameter is unknown, or a required parameter is missing.
            Fitting it again on other data would change the run's scores without notice.
    """
    features = read_transformer_features(directory)
    document = _read_document(directory / _KEYS_FILE)
    arrays = read_arrays(directory / _ARRAYS_FILE).values()
    if isinstance(document, list):
        parameters = migration.migrate_parameters(
            dict(zip(document, arrays, strict=True)), features
        )
    else:
        parameters = dict(zip(map(tuple, document["keys"]), arrays, strict=True))
    for key in parameters:
        validate_parameter_key(key)
    required_keys = [*_REQUIRED_KEYS, *(("feature_quantiles", feature.id) for feature in features)]
    if missing := [" ".join(key) for key in required_keys if key not in parameters]:
        raise WedgeError(
            f"{directory / _KEYS_FILE} lacks the parameters {format_examples(missing)}. Restore "
            "it from a backup, or train a new run."
        )
    return parameters, features


def rename_category_values(directory: Path, rename: Callable[[str, list[str]], list[str]]) -> None:
    """Rename category values in the transformer in `directory`, which keeps its format.

    Each feature keeps its column and its quantiles, so the models of stored runs remain valid.
    A call that was interrupted can be repeated.

    Args:
        rename: Maps a column's name and its values to the same number of new values. A new value
            must not be one that is itself renamed.
    """
    features_document = _read_document(directory / _FEATURES_FILE)
    keys_document = _read_document(directory / _KEYS_FILE)
    arrays = list(read_arrays(directory / _ARRAYS_FILE).values())
    is_format_1 = isinstance(keys_document, list)
    keys = (
        map(migration.migrate_column_key, keys_document) if is_format_1 else keys_document["keys"]
    )

    renames = []
    for index, key in enumerate(keys):
        if key and key[0] == "category_values":
            old_values = arrays[index].tolist()
            new_values = rename(key[2], list(old_values))
            arrays[index] = np.array(new_values, str)
            pairs = zip(old_values, new_values, strict=True)
            renames += [(key[2], old, new) for old, new in pairs if old != new]
    if not renames:
        return

    rename_in_documents = migration.rename_category_value if is_format_1 else _rename_category_value
    for column, old_value, new_value in renames:
        rename_in_documents(features_document, keys_document, column, old_value, new_value)
    for name, document in ((_FEATURES_FILE, features_document), (_KEYS_FILE, keys_document)):
        with write_file_atomically(directory / name) as file:
            file.write_text(json.dumps(document))
    # Written last, because a repeated call derives the same renames from this file.
    with write_file_atomically(directory / _ARRAYS_FILE) as file, file.open("wb") as stream:
        np.savez(stream, *arrays, allow_pickle=False)


def _rename_category_value(
    features_document: dict[str, Any],
    keys_document: dict[str, Any],
    column: str,
    old_value: str,
    new_value: str,
) -> None:
    for record in features_document["features"]:
        arguments = record["arguments"]
        if arguments.get("column") == column and arguments.get("value") == old_value:
            arguments["value"] = new_value
            record["name"] = record["name"].replace(f"“{old_value}”", f"“{new_value}”")
    old_argument, new_argument = (f",value={quote_argument(v)})" for v in (old_value, new_value))
    for key in keys_document["keys"]:
        if key[0] == "feature_quantiles" and f"(column={quote_argument(column)}," in key[1]:
            key[1] = key[1].replace(old_argument, new_argument)


def _read_document(file: Path) -> Any:
    document = json.loads(file.read_text())
    if not isinstance(document, list) and document["format"] != _FORMAT:
        raise WedgeError(
            f"{file} has format {document['format']}, and this release reads up to format "
            f"{_FORMAT}. Upgrade Wedge."
        )
    return document


def _decode_features(document: dict[str, Any]) -> list[Feature]:
    for record in document["features"]:
        get_feature_type(record["type"], record["arguments"])
    return [
        Feature(
            type_id=record["type"],
            arguments=tuple(sorted(record["arguments"].items())),
            hop_count=record["hops"],
            relation_name=record["relation"],
            name=record["name"],
            unit=record["unit"],
            family=record["family"],
            is_interpretable=record["interpretable"],
            component_source=record["component_source"],
        )
        for record in document["features"]
    ]
