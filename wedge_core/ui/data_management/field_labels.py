"""The form field of each command-line flag, so that the Data page's messages name fields."""

from collections.abc import Mapping

from wedge_core.errors import AmbiguousInputError, WedgeError
from wedge_core.ui.messages import replace_flags

IMPORT_TASK = "New dataset"
REFRESH_TASK = "Add events"
SIDE_TABLE_TASK = "Side tables"
FILTER_TASK = "Narrow"
VERDICT_TASK = "Known outcomes"

_SOURCE_LABELS = {
    "encoding": "Text encoding",
    "decimal": "Decimal mark",
    "dates": "Dates",
    "sheet": "Sheet",
    "query": "Database",
}
_EVENT_LABELS = {
    "header": "First row",
    "no-header": "First row",
    "nodes": "Account table",
    "node-sheet": "Accounts",
    "timezone": "Time zone",
    "rates": "Rates",
    "main-currency": "Main currency",
    "id-spellings": "Ids spelt in several ways",
    "placeholders": "Ids such as N/A",
}
_OUTCOME_LABELS = {"bad-value": "Means fraud", "good-value": "Means no fraud"}
SIDE_OPTION_LABELS = {
    "purpose": "It holds",
    "key": "Key",
    "describes": "The key names",
    "event_column": "Id column of the events",
    "party": "A row belongs to",
    "time": "Row's time",
    "amount": "Row's amount",
    "currency": "Row's currency",
    "verdict": "Row's verdict",
    "bad_value": "Means fraud",
    "good_value": "Means no fraud",
    "use": "use as",
    "sheet": "Sheet",
    "decimal": "Decimal mark",
    "dates": "Dates",
}
_SIDE_TABLE_LABELS = {
    "side-table": "Side table",
    "side-schema": "Side table",
    **{f"side-schema.{option}": label for option, label in SIDE_OPTION_LABELS.items()},
}
# The label of each flag's field, for each task of the page.
FIELD_LABELS = {
    IMPORT_TASK: {
        **_SOURCE_LABELS,
        **_EVENT_LABELS,
        **_OUTCOME_LABELS,
        **_SIDE_TABLE_LABELS,
        "schema": "Schema file",
        "kind": "These are",
        "side": "Rank the",
        "source": "From",
        "target": "To",
        "rating": "Rating",
        "amount": "Amount",
        "time": "Time",
        "node-id": "Account id",
        "shared-target": "The other end is",
        "direction": "Direction",
        "outgoing": "Value for money out",
        "sign": "A negative amount",
        "currency": "Currency",
        "use": "use as",
        "ignore": "use as",
    },
    REFRESH_TASK: _SOURCE_LABELS | _EVENT_LABELS,
    SIDE_TABLE_TASK: _SOURCE_LABELS | _SIDE_TABLE_LABELS,
    FILTER_TASK: {
        "ignore": "Leave out",
        "mute": "Mute",
        "since": "From",
        "until": "Until",
    },
    VERDICT_TASK: {
        **_SOURCE_LABELS,
        **_OUTCOME_LABELS,
        "verdict-id": "Account id",
        "verdict-column": "Verdict",
        "verdict-date": "Confirmed on",
    },
}
# The flags that have no field.
_OTHER_REFERENCES = {
    "scratch": "the server's setting WEDGE_SCRATCH",
    "cluster": "the server's setting WEDGE_CLUSTER",
}


def get_field_references(task: str, labels: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return how a message on the form of `task` refers to each flag's field.

    Args:
        labels: The labels that the form shows in place of those in `FIELD_LABELS`.
    """
    references = {
        flag: f"“{label}” under {other_task}"
        for other_task, task_labels in reversed(FIELD_LABELS.items())
        for flag, label in task_labels.items()
    }
    own_labels = {**FIELD_LABELS.get(task, {}), **(labels or {})}
    return (
        _OTHER_REFERENCES | references | {flag: f"“{label}”" for flag, label in own_labels.items()}
    )


def format_message(
    message: str | WedgeError, task: str = "", labels: Mapping[str, str] | None = None
) -> str:
    """Return `message` for the form of `task`, with fields in place of flags."""
    text = message.question if isinstance(message, AmbiguousInputError) else str(message)
    return replace_flags(text, get_field_references(task, labels))
