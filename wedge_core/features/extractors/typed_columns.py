"""Features from columns that are not plain numbers: categories, dates, links and text."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from wedge_core.data.column_names import RECEIVER_WORDS, SENDER_WORDS, split_words
from wedge_core.data.column_schema import ColumnSchema, ColumnType
from wedge_core.data.dataset import Dataset
from wedge_core.data.id_index import to_index
from wedge_core.features.codecs import ParameterKey
from wedge_core.features.definitions import SIDE_TABLE_PREFIX, FeatureColumns, create_feature
from wedge_core.features.extractors import text
from wedge_core.features.extractors.behavior import EventSide
from wedge_core.features.kernels import summarize_segments
from wedge_core.features.segments import Segments
from wedge_core.features.transformer import FeatureTransformer, compute_singular_vectors

TYPED_COLUMN_TYPES: tuple[ColumnType, ...] = ("category", "date", "link", "text")
# The most frequent values of a category each get a feature; more of them get a frequency.
_MAX_ONE_HOT_VALUE_COUNT = 10
_MAX_COUNTED_VALUE_COUNT = 2000
_MAX_VALUE_LENGTH = 100
_TEXT_COMPONENT_COUNT = 8
_MAX_SAMPLED_TEXT_COUNT = 20_000


@dataclass(frozen=True)
class TypedColumn:
    """A category, date, link or text column.

    Attributes:
        owner: Whom a value describes: an event's "source" or "target", "account" for a column
            of the account table, or `table:NAME` for one of a side table.
    """

    name: str
    column_type: ColumnType
    owner: str

    @property
    def is_side_column(self) -> bool:
        return self.owner.startswith(SIDE_TABLE_PREFIX)

    def get_parameter_key(self, parameter_name: str) -> ParameterKey:
        if self.is_side_column:
            return parameter_name, self.owner, self.name
        return parameter_name, "accounts" if self.owner == "account" else "events", self.name


def list_typed_columns(dataset: Dataset) -> list[TypedColumn]:
    """List the account table's typed columns, then the event table's once for each owner."""
    schema = dataset.schema
    return [
        TypedColumn(name, schema.use[name], "account")
        for name in dataset.list_columns(dataset.profiles, *TYPED_COLUMN_TYPES)
    ] + [
        TypedColumn(name, schema.use[name], owner)
        for name in dataset.list_columns(dataset.event_sample, *TYPED_COLUMN_TYPES)
        for owner in _infer_owners(name, schema)
    ]


def fit_column_parameters(
    column: TypedColumn, sample: pd.Series, transformer: FeatureTransformer
) -> None:
    """Fit a category's frequent values, or a text's word weights and components."""
    if column.column_type == "category":
        frequencies = sample.value_counts(normalize=True).sort_index()
        frequencies = frequencies.nlargest(_MAX_COUNTED_VALUE_COUNT)
        transformer.get_or_fit(
            column.get_parameter_key("category_values"),
            lambda: frequencies.index.str[:_MAX_VALUE_LENGTH].to_numpy(str),
        )
        transformer.get_or_fit(
            column.get_parameter_key("category_frequencies"), frequencies.to_numpy
        )
    elif column.column_type == "text":
        texts = sample.iloc[:: 1 + len(sample) // _MAX_SAMPLED_TEXT_COUNT]
        counts = text.count_words(text.normalize_text(texts))
        idf = transformer.get_or_fit(
            column.get_parameter_key("word_idf"), lambda: text.compute_idf(counts)
        )
        transformer.get_or_fit(
            column.get_parameter_key("text_components"),
            lambda: compute_singular_vectors(
                text.compute_tfidf(counts, idf)[:, np.flatnonzero(idf)], _TEXT_COMPONENT_COUNT
            ),
        )


def extract_column_features(
    column: TypedColumn,
    rows: pd.DataFrame,
    segments: Segments,
    side: EventSide | None,
    transformer: FeatureTransformer,
) -> tuple[FeatureColumns, pd.DataFrame | None]:
    """Compute the features of one column for a block of accounts.

    Args:
        rows: The owner's rows. In the account table, `time` is the account's first event.
        side: The owner's terms; None for the account table.

    Returns:
        The features; and for a link or a text the distinct non-empty (`account`, `value`) rows,
        from which its relation is built. Text rows also have a `normalized` column.
    """
    if column.column_type == "date":
        return _extract_date_features(column.name, rows, segments, side), None

    cells = rows[column.name]
    account_values = pd.DataFrame({"account": segments.owners, "value": cells})
    account_values = account_values[cells != ""].drop_duplicates()
    if column.column_type == "text":
        normalized = text.normalize_text(cells)
        normalized_cells = pd.Series(to_index(normalized), cells.index)
        account_values["normalized"] = normalized_cells[account_values.index]
        columns = _extract_text_features(column, cells, normalized, segments, side, transformer)
        return columns, account_values

    columns = {}
    if side:
        counts = np.bincount(account_values["account"], minlength=len(segments.counts))
        columns |= side.create_columns({"distinct_value_count": counts}, column=column.name)
    if column.column_type == "category":
        columns |= _extract_category_features(column, cells, segments, side, transformer)
        return columns, None

    missing_share = summarize_segments(segments.starts, (cells == "").to_numpy()).mean
    if side:
        columns |= side.create_columns({"missing_value_share": missing_share}, column=column.name)
    else:
        columns[create_feature("account_missing_value", column=column.name)] = missing_share
    return columns, account_values


def _infer_owners(name: str, schema: ColumnSchema) -> list[str]:
    """Return the ends that an event column describes.

    A transaction's column describes the end that its name mentions. Otherwise a category
    describes both ends, and any other column, such as a device, the sender.
    """
    if schema.kind != "transactions":
        return ["source"]
    words = set(split_words(name))
    if not words.isdisjoint(RECEIVER_WORDS):
        return ["target"]
    if schema.use[name] == "category" and words.isdisjoint(SENDER_WORDS):
        return ["source", "target"]
    return ["source"]


def _extract_category_features(
    column: TypedColumn,
    cells: pd.Series,
    segments: Segments,
    side: EventSide | None,
    transformer: FeatureTransformer,
) -> FeatureColumns:
    values = transformer.parameters[column.get_parameter_key("category_values")].tolist()
    frequencies = transformer.parameters[column.get_parameter_key("category_frequencies")]
    codes, distinct_cells = cells.str[:_MAX_VALUE_LENGTH].factorize()
    indices_by_value = {value: index for index, value in enumerate(values)}
    indices = np.array([indices_by_value.get(cell, -1) for cell in distinct_cells.tolist()], int)
    indices = indices[codes]

    arguments = {"column": column.name} | ({"end": side.end} if side else {})
    terms = side.terms if side else {}
    frequency_type = "category_frequency" if side else "account_category_frequency"
    share_type = "category_share" if side else "account_category"
    # An unknown value has the index -1, which selects the appended frequency of 0.
    mean_frequency = summarize_segments(segments.starts, np.r_[frequencies, 0][indices]).mean
    columns = {create_feature(frequency_type, terms, **arguments): mean_frequency}
    for index, value in enumerate(values[:_MAX_ONE_HOT_VALUE_COUNT]):
        value_terms = terms | {"quoted_value": f"“{value}”" if value else "empty"}
        feature = create_feature(share_type, value_terms, value=value, **arguments)
        columns[feature] = summarize_segments(segments.starts, indices == index).mean
    return columns


def _extract_date_features(
    name: str, rows: pd.DataFrame, segments: Segments, side: EventSide | None
) -> FeatureColumns:
    dates = rows[name].to_numpy()
    earliest_dates = summarize_segments(segments.starts, dates).minimum
    columns = {"date_min" if side else "account_date": earliest_dates}
    if "time" in rows:
        offsets = summarize_segments(segments.starts, rows["time"].to_numpy() - dates)
        if side:
            columns |= {"date_offset_min": offsets.minimum, "date_offset_mean": offsets.mean}
        else:
            columns["account_date_offset"] = offsets.minimum
    if side:
        return side.create_columns(columns, column=name)
    return {create_feature(type_id, column=name): values for type_id, values in columns.items()}


def _extract_text_features(
    column: TypedColumn,
    cells: pd.Series,
    normalized: pa.Array,
    segments: Segments,
    side: EventSide | None,
    transformer: FeatureTransformer,
) -> FeatureColumns:
    idf = transformer.parameters[column.get_parameter_key("word_idf")]
    singular_vectors = transformer.parameters[column.get_parameter_key("text_components")]
    account_rows = sp.csr_array(
        (np.ones(len(cells), np.float32), np.arange(len(cells)), segments.starts),
        (len(segments.counts), len(cells)),
    )
    tfidf = text.compute_tfidf(account_rows @ text.count_words(normalized), idf)
    components = tfidf[:, np.flatnonzero(idf)] @ singular_vectors
    lengths = summarize_segments(segments.starts, cells.str.len().to_numpy(float))
    create = partial(create_feature, column=column.name)
    prefix = "text"
    source = column.name
    if side and column.is_side_column:  # The id must name the table.
        create = partial(create, terms=side.terms, end=side.end)
        prefix = "side_text"
        source = f"{column.name}{side.suffix}"
    return {
        create(f"{prefix}_length_mean"): lengths.mean,
        create(f"{prefix}_length_min"): lengths.minimum,
        create(f"{prefix}_length_std"): lengths.std,
    } | {
        create(f"{prefix}_component", component_source=source, number=str(number)): values
        for number, values in enumerate(components.T, 1)
    }
