"""Every type of feature: its stable id, its arguments and its display name.

Stored runs refer to the ids and the argument names, so those must never change. A name template
can change freely. A type whose computation changes needs a new id.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Unit = Literal["number", "count", "share", "flag", "duration", "moment"]
Family = Literal["behaviour", "attribute", "neighbours", "position"]


@dataclass(frozen=True)
class FeatureType:
    """A feature, or a set of features that differ in their arguments.

    Attributes:
        name_template: The display name, formatted with the arguments and the dataset's terms.
        argument_names: The values that are part of the id. `end` is "source", "target", or
            `table:NAME` for the side table NAME.
        is_interpretable: Whether the raw value is meaningful to an investigator.
    """

    name_template: str
    argument_names: tuple[str, ...] = ()
    unit: Unit = "number"
    family: Family = "behaviour"
    is_interpretable: bool = True


_END = ("end",)
_COLUMN = ("column",)
_END_COLUMN = ("end", "column")
_RESIDUAL = "{column}{suffix}, beside the usual for its {partners}"

_ACTIVITY_TYPES = {
    "event_count": FeatureType("{events}", _END),
    "partner_count": FeatureType("distinct {partners}", _END),
    "repeat_partner_share": FeatureType("{events} that repeat an earlier {partner}", _END, "share"),
    "partner_activity_mean": FeatureType(
        "all {all_events} {preposition} its typical {partner}", _END, "count"
    ),
    "partner_activity_min": FeatureType(
        "all {all_events} {preposition} its quietest {partner}", _END, "count"
    ),
    "partner_activity_max": FeatureType(
        "all {all_events} {preposition} its busiest {partner}", _END, "count"
    ),
    "partner_activity_std": FeatureType(
        "variety in how busy its {partners} are", _END, is_interpretable=False
    ),
}

_VALUE_TYPES = {
    "value_mean": FeatureType("average {column}{suffix}", _END_COLUMN),
    "value_min": FeatureType("lowest {column}{suffix}", _END_COLUMN),
    "value_max": FeatureType("highest {column}{suffix}", _END_COLUMN),
    "value_sum": FeatureType("total {column}{suffix}", _END_COLUMN),
    "value_score_mean": FeatureType(
        "typical level of {column}{suffix}", _END_COLUMN, is_interpretable=False
    ),
    "value_score_std": FeatureType(
        "variety in {column}{suffix}", _END_COLUMN, is_interpretable=False
    ),
    "value_residual_mean": FeatureType(f"average {_RESIDUAL}", _END_COLUMN, is_interpretable=False),
    "value_residual_min": FeatureType(f"lowest {_RESIDUAL}", _END_COLUMN, is_interpretable=False),
    "value_residual_max": FeatureType(f"highest {_RESIDUAL}", _END_COLUMN, is_interpretable=False),
    "value_residual_std": FeatureType(
        f"variety in {_RESIDUAL}", _END_COLUMN, is_interpretable=False
    ),
    "partner_value_mean": FeatureType(
        "usual {column} {preposition} its {partners}", _END_COLUMN, is_interpretable=False
    ),
    "rating_share": FeatureType("{events} rated {rating}", ("end", "rating"), "share"),
}

_TIME_TYPES = {
    "time_min": FeatureType("first of its {events}", _END, "moment"),
    "time_max": FeatureType("last of its {events}", _END, "moment"),
    "time_mean": FeatureType("average time of its {events}", _END, "moment"),
    "time_span": FeatureType("time span of {events}", _END, "duration"),
    "interval_mean": FeatureType("typical gap between {events}", _END, "duration"),
    "interval_min": FeatureType("shortest gap between {events}", _END, "duration"),
    "interval_max": FeatureType("longest gap between {events}", _END, "duration"),
    "interval_std": FeatureType(
        "variety in the gap between {events}", _END, is_interpretable=False
    ),
    "partner_interval_mean": FeatureType("typical time to {other_event}", _END, "duration"),
    "partner_interval_min": FeatureType("shortest time to {other_event}", _END, "duration"),
}

_FLOW_TYPES = {
    "outgoing_event_share": FeatureType("transfers that are outgoing", unit="share"),
    "reciprocity": FeatureType("recipients who also send to it", unit="share"),
    "outgoing_amount_share": FeatureType("money that is outgoing", unit="share"),
    "amount_imbalance": FeatureType("imbalance of money in and out", unit="share"),
    "active_duration": FeatureType("time active", unit="duration"),
    "forwarding_delay": FeatureType("typical wait from receiving to sending", unit="duration"),
}

_STRUCTURE_TYPES = {
    "max_common_neighbors": FeatureType("most {neighbors} shared with one other account"),
    "max_jaccard_similarity": FeatureType(
        "{neighbors} shared with its closest match", unit="share"
    ),
    "multiple_overlap_count": FeatureType("accounts that share two or more of its {neighbors}"),
    "multiple_overlap_share": FeatureType(
        "share of {two_hop_neighbors} it meets more than once", unit="share"
    ),
    "exclusive_item_share": FeatureType("{neighbors} that it has to itself", unit="share"),
    "degree": FeatureType("neighbours"),
    "triangle_count": FeatureType("triangles of mutual links that it is in"),
    "clustering_coefficient": FeatureType("pairs of neighbours that are linked", unit="share"),
    "max_edge_triangles": FeatureType("most contacts in common with one neighbour"),
    "neighbor_degree_mean": FeatureType("contacts of its typical neighbour", unit="count"),
    "leaf_neighbor_share": FeatureType("neighbours with no other link", unit="share"),
    "core_number": FeatureType(
        "links per member in the densest circle it belongs to", unit="count"
    ),
    "spectral_component": FeatureType(
        "part of the network {number}", ("number",), family="position", is_interpretable=False
    ),
}

_ATTRIBUTE_TYPES = {
    "attribute": FeatureType("{column}", _COLUMN, family="attribute"),
    "attribute_component": FeatureType(
        "attribute theme {number}", ("number",), family="attribute", is_interpretable=False
    ),
    "attribute_residual": FeatureType("attributes that fit no common pattern", unit="share"),
    "neighbor_component_similarity": FeatureType(
        "likeness to its neighbours in broad attributes", is_interpretable=False
    ),
    "attribute_norm": FeatureType("overall size of its attributes", is_interpretable=False),
    "neighbor_centroid_similarity": FeatureType(
        "likeness to its neighbours' average attributes", is_interpretable=False
    ),
    "mean_neighbor_similarity": FeatureType(
        "likeness to a typical neighbour's attributes", is_interpretable=False
    ),
    "neighbor_centroid_distance": FeatureType(
        "distance from its neighbours' attributes", is_interpretable=False
    ),
    "identical_attribute_count": FeatureType("other accounts with identical attributes"),
}

_TYPED_COLUMN_TYPES = {
    "distinct_value_count": FeatureType(
        "different values of {column} in its {events}", _END_COLUMN
    ),
    "missing_value_share": FeatureType("{events} with no {column}", _END_COLUMN, "share"),
    "category_frequency": FeatureType(
        "how common the {column} in its {events} is", _END_COLUMN, "share"
    ),
    "category_share": FeatureType(
        "{events} whose {column} is {quoted_value}", ("end", "column", "value"), "share"
    ),
    "date_min": FeatureType("earliest {column} in its {events}", _END_COLUMN, "moment"),
    "date_offset_min": FeatureType(
        "shortest time from {column} to its {events}", _END_COLUMN, "duration"
    ),
    "date_offset_mean": FeatureType(
        "average time from {column} to its {events}", _END_COLUMN, "duration"
    ),
    "account_missing_value": FeatureType("has no {column}", _COLUMN, "flag", "attribute"),
    "account_category_frequency": FeatureType(
        "how common the {column} is", _COLUMN, "share", "attribute"
    ),
    "account_category": FeatureType(
        "{column} is {quoted_value}", ("column", "value"), "flag", "attribute"
    ),
    "account_date": FeatureType("{column}", _COLUMN, "moment", "attribute"),
    "account_date_offset": FeatureType(
        "time from {column} to its first event", _COLUMN, "duration"
    ),
    "text_length_mean": FeatureType("average characters in its {column}", _COLUMN),
    "text_length_min": FeatureType("fewest characters in its {column}", _COLUMN),
    "text_length_std": FeatureType(
        "variety in the length of its {column}", _COLUMN, is_interpretable=False
    ),
    "text_component": FeatureType(
        "{column} theme {number}", ("column", "number"), family="attribute", is_interpretable=False
    ),
}

_RELATION_TYPES = {
    "shared_value_account_count": FeatureType("other accounts with the same {column}", _COLUMN),
    "shared_value_count": FeatureType("{column} values shared with other accounts", _COLUMN),
    "shared_value_max_overlap": FeatureType(
        "most {column} values shared with one account", _COLUMN
    ),
    "shared_value_max_group_size": FeatureType(
        "size of the largest group with the same {column}", _COLUMN
    ),
    "shared_text_account_count": FeatureType(
        "other accounts with nearly the same {column}", _COLUMN
    ),
    "shared_text_count": FeatureType(
        "near-copies in its {column} shared with other accounts", _COLUMN
    ),
    "shared_text_max_overlap": FeatureType(
        "most near-copies in its {column} shared with one account", _COLUMN
    ),
    "shared_text_max_group_size": FeatureType(
        "size of the largest group with nearly the same {column}", _COLUMN
    ),
    "relation_neighbor_similarity": FeatureType(
        "likeness in behaviour to those with the same {column}", _COLUMN, is_interpretable=False
    ),
}

_END_CURRENCY = ("end", "column", "currency")
_NEW_VALUE = "a new {column} in its {events}"

_SIDE_TABLE_TYPES = {
    "currency_value_sum": FeatureType("total {column} in {currency}{suffix}", _END_CURRENCY),
    "currency_value_max": FeatureType("highest {column} in {currency}{suffix}", _END_CURRENCY),
    "row_delay_min": FeatureType(
        "shortest time from one of its {events} to {other_event}", _END, "duration"
    ),
    "row_delay_mean": FeatureType(
        "average time from the latest of its {events} to {other_event}", _END, "duration"
    ),
    "new_value_share": FeatureType("{events} with a new {column}", _END_COLUMN, "share"),
    "new_value_delay_min": FeatureType(
        f"shortest time from {_NEW_VALUE} to {{other_event}}", _END_COLUMN, "duration"
    ),
    "new_value_amount_max": FeatureType(
        f"largest of its {{all_events}} soon after {_NEW_VALUE}", _END_COLUMN
    ),
    "first_event_offset": FeatureType(
        "time from {column}{suffix} to the first of its {all_events}", _END_COLUMN, "duration"
    ),
    "item_shared_value_count": FeatureType("other {partners} with the same {column}", _END_COLUMN),
    "side_text_length_mean": FeatureType("average characters of {column}{suffix}", _END_COLUMN),
    "side_text_length_min": FeatureType("fewest characters of {column}{suffix}", _END_COLUMN),
    "side_text_length_std": FeatureType(
        "variety in the length of {column}{suffix}", _END_COLUMN, is_interpretable=False
    ),
    "side_text_component": FeatureType(
        "{column} theme {number}{suffix}",
        ("end", "column", "number"),
        family="attribute",
        is_interpretable=False,
    ),
}

FEATURE_TYPES: Mapping[str, FeatureType] = (
    _ACTIVITY_TYPES
    | _VALUE_TYPES
    | _TIME_TYPES
    | _FLOW_TYPES
    | _STRUCTURE_TYPES
    | _ATTRIBUTE_TYPES
    | _TYPED_COLUMN_TYPES
    | _RELATION_TYPES
    | _SIDE_TABLE_TYPES
)
