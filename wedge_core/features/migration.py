"""Convert transformers of format 1, which identified features and parameters by display name.

The tables here are frozen. They describe files that exist, so they do not follow changes to the
display names in `catalog`.
"""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import count
from string import Formatter
from typing import Any, NamedTuple

import numpy as np

from wedge_core.errors import WedgeError
from wedge_core.features.catalog import FEATURE_TYPES
from wedge_core.features.definitions import Feature, format_feature_id

_PARAMETER_NAMES = {
    "attribute names": "attribute_names",
    "attribute themes": "attribute_components",
    "attributes are one vector": "attributes_are_vector",
    "attributes are sketched": "attributes_are_projected",
    "directions": "singular_vectors",
    "landmarks": "landmarks",
    "medians": "drift_medians",
    "own features": "own_feature_count",
    "rating ends": "rating_extremes",
    "shares": "drift_bin_shares",
    "tick": "time_resolution",
    "units of attributes": "attribute_scales",
    "usual attributes": "attribute_medians",
}
# In format 1, the column's name follows each prefix.
_COLUMN_PARAMETER_PREFIXES = {
    "levels of events' ": ("value_quantiles",),
    "values of events' ": ("category_values", "events"),
    "values of profiles' ": ("category_values", "accounts"),
    "shares of events' ": ("category_frequencies", "events"),
    "shares of profiles' ": ("category_frequencies", "accounts"),
    "rarity in events' ": ("word_idf", "events"),
    "rarity in profiles' ": ("word_idf", "accounts"),
    "themes of events' ": ("text_components", "events"),
    "themes of profiles' ": ("text_components", "accounts"),
}
_QUANTILE_KEY = re.compile(r"levels (\[.*\]|(hop-1|hop-2|position) \d+)")

# Name templates by family and unit; the first match applies. `value_column` and `category_column`
# match only the dataset's columns of that type, and `relation` only the feature's own relation.
_RESIDUAL = "{value_column}{suffix}, beside the usual for its {partners}"
_TEMPLATES = {
    ("behaviour", "number"): {
        "{events}": "event_count",
        "distinct {partners}": "partner_count",
        "variety in how busy its {partners} are": "partner_activity_std",
        "most {neighbors} shared with one other account": "max_common_neighbors",
        "accounts that share two or more of its {neighbors}": "multiple_overlap_count",
        "neighbours": "degree",
        "triangles of mutual links that it is in": "triangle_count",
        "most contacts in common with one neighbour": "max_edge_triangles",
        "variety in the gap between {events}": "interval_std",
        "likeness to its neighbours in broad attributes": "neighbor_component_similarity",
        "overall size of its attributes": "attribute_norm",
        "likeness to its neighbours' average attributes": "neighbor_centroid_similarity",
        "likeness to a typical neighbour's attributes": "mean_neighbor_similarity",
        "distance from its neighbours' attributes": "neighbor_centroid_distance",
        "other accounts with identical attributes": "identical_attribute_count",
        "other accounts with the same {relation}": "shared_value_account_count",
        "{relation} values shared with other accounts": "shared_value_count",
        "most {relation} values shared with one account": "shared_value_max_overlap",
        "size of the largest group with the same {relation}": "shared_value_max_group_size",
        "other accounts with nearly the same {relation}": "shared_text_account_count",
        "near-copies in its {relation} shared with other accounts": "shared_text_count",
        "most near-copies in its {relation} shared with one account": "shared_text_max_overlap",
        "size of the largest group with nearly the same {relation}": "shared_text_max_group_size",
        "likeness in behaviour to those with the same {relation}": "relation_neighbor_similarity",
        "average {value_column}{suffix}": "value_mean",
        "lowest {value_column}{suffix}": "value_min",
        "highest {value_column}{suffix}": "value_max",
        "total {value_column}{suffix}": "value_sum",
        "typical level of {value_column}{suffix}": "value_score_mean",
        "variety in {value_column}{suffix}": "value_score_std",
        f"average {_RESIDUAL}": "value_residual_mean",
        f"lowest {_RESIDUAL}": "value_residual_min",
        f"highest {_RESIDUAL}": "value_residual_max",
        f"variety in {_RESIDUAL}": "value_residual_std",
        "usual {value_column} {preposition} its {partners}": "partner_value_mean",
        "different values of {column} in its {events}": "distinct_value_count",
        "average characters in its {column}": "text_length_mean",
        "fewest characters in its {column}": "text_length_min",
        "variety in the length of its {column}": "text_length_std",
    },
    ("behaviour", "count"): {
        "all {all_events} {preposition} its typical {partner}": "partner_activity_mean",
        "all {all_events} {preposition} its quietest {partner}": "partner_activity_min",
        "all {all_events} {preposition} its busiest {partner}": "partner_activity_max",
        "contacts of its typical neighbour": "neighbor_degree_mean",
        "links per member in the densest circle it belongs to": "core_number",
    },
    ("behaviour", "share"): {
        "{events} that repeat an earlier {partner}": "repeat_partner_share",
        "transfers that are outgoing": "outgoing_event_share",
        "recipients who also send to it": "reciprocity",
        "money that is outgoing": "outgoing_amount_share",
        "imbalance of money in and out": "amount_imbalance",
        "{neighbors} shared with its closest match": "max_jaccard_similarity",
        "share of {two_hop_neighbors} it meets more than once": "multiple_overlap_share",
        "{neighbors} that it has to itself": "exclusive_item_share",
        "pairs of neighbours that are linked": "clustering_coefficient",
        "neighbours with no other link": "leaf_neighbor_share",
        "attributes that fit no common pattern": "attribute_residual",
        "{events} rated {rating}": "rating_share",
        "{events} with no {column}": "missing_value_share",
        "how common the {category_column} in its {events} is": "category_frequency",
        "{events} whose {category_column} is {quoted_value}": "category_share",
    },
    ("behaviour", "moment"): {
        "first of its {events}": "time_min",
        "last of its {events}": "time_max",
        "average time of its {events}": "time_mean",
        "earliest {column} in its {events}": "date_min",
    },
    ("behaviour", "duration"): {
        "time span of {events}": "time_span",
        "typical gap between {events}": "interval_mean",
        "shortest gap between {events}": "interval_min",
        "longest gap between {events}": "interval_max",
        "typical time to {other_event}": "partner_interval_mean",
        "shortest time to {other_event}": "partner_interval_min",
        "time active": "active_duration",
        "typical wait from receiving to sending": "forwarding_delay",
        "shortest time from {column} to its {events}": "date_offset_min",
        "average time from {column} to its {events}": "date_offset_mean",
        "time from {column} to its first event": "account_date_offset",
    },
    ("attribute", "number"): {"{column}": "attribute"},
    ("attribute", "share"): {"how common the {category_column} is": "account_category_frequency"},
    ("attribute", "flag"): {
        "{category_column} is {quoted_value}": "account_category",
        "has no {column}": "account_missing_value",
    },
    ("attribute", "moment"): {"{column}": "account_date"},
    ("position", "number"): {"part of the network {number}": "spectral_component"},
}
_ATTRIBUTE_COMPONENT_TEMPLATES = {"attribute theme {number}": "attribute_component"}
_TEXT_COMPONENT_TEMPLATES = {"{column} theme {number}": "text_component"}
_ARGUMENT_PATTERNS = {
    "column": "(?P<column>.*)",
    "number": r"(?P<number>\d+)",
    "rating": r"(?P<rating>\S+)",
    "quoted_value": "(?:empty|“(?P<value>.*)”)",
}


class _Terms(NamedTuple):
    """The words that format 1 used for one end of the events."""

    end: str
    events: str
    partner: str
    other_event: str
    all_events: str
    preposition: str = "of"
    suffix: str = ""
    neighbors: str = "neighbours"
    two_hop_neighbors: str = "its neighbours' contacts"


_GRAPH_TERMS = _Terms(
    "source", "link records", "neighbour", "another link of the same neighbour", "link records"
)
_TRANSACTION_TERMS = [
    _Terms(
        "source",
        "transfers sent",
        "recipient",
        "another transfer to the same recipient",
        "transfers",
        "received by",
        " sent",
    ),
    _Terms(
        "target",
        "transfers received",
        "sender",
        "another transfer from the same sender",
        "transfers",
        "sent by",
        " received",
    ),
]
_BIPARTITE_TERMS = [
    _Terms(
        "source",
        f"{event}s",
        item,
        f"another {event} of the same {item}",
        f"{event}s",
        neighbors=f"{item}s",
        two_hop_neighbors=f"fellow {account}s",
    )
    for account, item, event in (
        ("reviewer", "item", "review"),
        ("item", "reviewer", "review"),
        ("customer", "merchant", "payment"),
        ("merchant", "customer", "payment"),
    )
]


def migrate_features(records: list[dict[str, Any]], parameter_names: list[str]) -> list[Feature]:
    """Convert the content of a format 1 `features.json`.

    Args:
        parameter_names: The content of `scales.json`, which identifies the dataset's kind and
            its numeric and category columns.

    Raises:
        WedgeError: A name is not one that format 1 could contain.
    """
    parser = _NameParser(parameter_names)
    own_features = [parser.parse_record(record) for record in records if not record["hops"]]
    unprocessed = iter(own_features)
    # Each hop averages the features in their order, which distinguishes those with equal names.
    hop_sources = {1: iter(own_features), 2: iter(own_features)}
    relation_sources = {(feature.name, feature.unit): feature for feature in reversed(own_features)}
    features = []
    for record in records:
        if not record["hops"]:
            features.append(next(unprocessed))
            continue
        if record["via"]:
            source = relation_sources.get((record["name"], record["unit"]))
        else:
            source = next(hop_sources[record["hops"]], None)
        if source is None or source.name != record["name"]:
            raise _create_unknown_name_error("feature", record["name"])
        features.append(source.to_neighbor_mean(record["hops"], record["via"]))
    return features


def migrate_parameters(
    parameters: Mapping[str, np.ndarray], features: list[Feature]
) -> dict[tuple[str, ...], np.ndarray]:
    """Convert format 1 parameters, given the result of `migrate_features`.

    The quantiles of features that were not selected are dropped, except those of attributes,
    which the attribute similarity features use.
    """
    quantile_keys = dict(_list_quantile_keys(features))
    for column in parameters.get("attribute names", np.zeros(0)).tolist():
        name = _format_quantile_key(column, "attribute")
        quantile_keys.setdefault(format_feature_id("attribute", column=column), name)
    migrated: dict[tuple[str, ...], np.ndarray] = {
        ("feature_quantiles", feature_id): parameters[name]
        for feature_id, name in quantile_keys.items()
        if name in parameters
    }
    for name, array in parameters.items():
        if name in _PARAMETER_NAMES:
            migrated[(_PARAMETER_NAMES[name],)] = array
        elif key := migrate_column_key(name):
            migrated[key] = array
        elif not _QUANTILE_KEY.fullmatch(name):
            raise _create_unknown_name_error("transformer parameter", name)
    return migrated


def migrate_column_key(name: str) -> tuple[str, ...] | None:
    """Return the key of a format 1 parameter that belongs to a data column, or else None."""
    for prefix, key in _COLUMN_PARAMETER_PREFIXES.items():
        if name.startswith(prefix):
            return *key, name.removeprefix(prefix)
    return None


def rename_category_value(
    records: list[dict[str, Any]],
    parameter_names: list[str],
    column: str,
    old_value: str,
    new_value: str,
) -> None:
    """Rename a category value in place, in format 1's `features.json` and `scales.json`."""
    old_phrase, new_phrase = (f"{column} is “{value}”" for value in (old_value, new_value))
    for record in records:
        record["name"] = record["name"].replace(old_phrase, new_phrase)
    old_escaped, new_escaped = (json.dumps(phrase)[1:-1] for phrase in (old_phrase, new_phrase))
    parameter_names[:] = [name.replace(old_escaped, new_escaped) for name in parameter_names]


class _NameParser:
    """Recovers type ids and arguments from the display names of one format 1 transformer."""

    def __init__(self, parameter_names: list[str]) -> None:
        self._terms = _infer_terms(set(parameter_names))
        keys = [key for key in map(migrate_column_key, parameter_names) if key]
        self._patterns = dict(_ARGUMENT_PATTERNS)
        for placeholder, parameter_name in (
            ("value_column", "value_quantiles"),
            ("category_column", "category_values"),
        ):
            columns = [key[-1] for key in keys if key[0] == parameter_name]
            self._patterns[placeholder] = _format_column_pattern(columns)

    def parse_record(self, record: dict[str, Any]) -> Feature:
        """Convert a record that is not a neighbor mean."""
        templates = _TEMPLATES.get((record["family"], record["unit"]), {})
        if record["theme"] == "its attributes":
            templates = _ATTRIBUTE_COMPONENT_TEMPLATES
        elif record["theme"]:
            templates = _TEXT_COMPONENT_TEMPLATES
        for template, type_id in templates.items():
            if ("{relation}" in template) != bool(record["via"]):
                continue
            for terms in self._terms:
                pattern = self._compile_template(template, terms, record["via"])
                if match := pattern.fullmatch(record["name"]):
                    arguments = match.groupdict("")
                    if "end" in FEATURE_TYPES[type_id].argument_names:
                        arguments["end"] = terms.end
                    return Feature(
                        type_id=type_id,
                        arguments=tuple(sorted(arguments.items())),
                        hop_count=0,
                        relation_name=record["via"],
                        name=record["name"],
                        unit=record["unit"],
                        family=record["family"],
                        is_interpretable=record["plain"],
                        component_source=record["theme"],
                    )
        raise _create_unknown_name_error("feature", record["name"])

    def _compile_template(self, template: str, terms: _Terms, relation: str) -> re.Pattern[str]:
        words = terms._asdict() | {"partners": f"{terms.partner}s"}
        patterns = self._patterns | {name: re.escape(word) for name, word in words.items()}
        patterns["relation"] = _format_column_pattern([relation])
        parts = [
            re.escape(literal) + (patterns[placeholder] if placeholder else "")
            for literal, placeholder, _, _ in Formatter().parse(template)
        ]
        return re.compile("".join(parts), re.DOTALL)


def _infer_terms(parameter_names: set[str]) -> list[_Terms]:
    """Identify the dataset's kind. Quantiles were stored even for features that were dropped."""
    for candidate in [_TRANSACTION_TERMS, *([terms] for terms in _BIPARTITE_TERMS)]:
        name = f"{candidate[0].events} that repeat an earlier {candidate[0].partner}"
        if _format_quantile_key(name, "behaviour") in parameter_names:
            return candidate
    return [_GRAPH_TERMS]


def _list_quantile_keys(features: list[Feature]) -> Iterator[tuple[str, str]]:
    """Yield each feature's id, and the format 1 key of its quantiles."""
    counters = {"hop-1": count(), "hop-2": count(), "position": count()}
    for feature in features:
        if feature.family == "position":
            yield feature.id, f"levels position {next(counters['position'])}"
        elif feature.hop_count and not feature.relation_name:
            part = f"hop-{feature.hop_count}"
            yield feature.id, f"levels {part} {next(counters[part])}"
        else:
            yield (
                feature.id,
                _format_quantile_key(
                    feature.name, feature.family, feature.hop_count, feature.relation_name
                ),
            )


def _format_quantile_key(name: str, family: str, hop_count: int = 0, relation: str = "") -> str:
    return f"levels {json.dumps([name, family, hop_count, relation])}"


def _format_column_pattern(columns: list[str]) -> str:
    alternatives = "|".join(map(re.escape, columns)) if columns else "(?!)"
    return f"(?P<column>{alternatives})"


def _create_unknown_name_error(description: str, name: str) -> WedgeError:
    return WedgeError(f"Unknown {description} {name!r} in a stored run. Train a new run.")
