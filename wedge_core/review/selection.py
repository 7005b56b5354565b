"""The selected accounts, and the lookups that produce them: a polygon, an id or a shared value."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from wedge_core.data.id_index import find_indices, find_substring_matches
from wedge_core.data.labels import Group, GroupLabel
from wedge_core.errors import WedgeError, format_examples
from wedge_core.review.map_sampling import Viewport

if TYPE_CHECKING:
    from wedge_core.analysis.study import Study
    from wedge_core.data.dataset import Dataset

SelectionMode = Literal["replace", "add", "remove"]

_serials = itertools.count(1)


@dataclass(frozen=True)
class EditedGroup:
    """The stored group whose members a selection changes, as read at `base_revision`.

    Attributes:
        absent_ids: Its members that the data lacks, which join the selection if they return.
    """

    key: str
    label: GroupLabel
    base_revision: int
    absent_ids: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Selection:
    """A set of accounts that may be saved as a group. It does not depend on the map shown.

    Attributes:
        account_indices: Indices into the accounts of one dataset version.
        name: Initial value of the group's name.
        note: Initial value of the group's note.
        suggestion_key: The suggestion that the selection started from.
        edited_group: The stored group that saving overwrites.
        serial: Identifies the selection while accounts are added to it or removed from it.
    """

    account_indices: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    name: str = ""
    note: str = ""
    suggestion_key: str | None = None
    edited_group: EditedGroup | None = None
    serial: int = field(default_factory=lambda: next(_serials))

    @property
    def account_count(self) -> int:
        return len(self.account_indices)

    def apply_gesture(self, account_indices: np.ndarray, mode: SelectionMode) -> Selection:
        """Return the selection after a lasso or a click on `account_indices`.

        No gesture ends the edit of a group.

        Raises:
            WedgeError: The gesture would leave the edited group without members.
        """
        if mode == "add":
            account_indices = np.union1d(self.account_indices, account_indices)
        elif mode == "remove":
            account_indices = np.setdiff1d(self.account_indices, account_indices)
        elif self.edited_group is None:
            return Selection(account_indices)
        if self.edited_group and not len(account_indices):
            raise WedgeError(
                f"That would leave “{self.name}” with no members. To delete it, go to Groups."
            )
        return replace(self, account_indices=account_indices)

    def apply_lookup(self, account_indices: np.ndarray, name: str = "") -> Selection:
        """Return a new selection of `account_indices`, or add them to the group being edited."""
        if self.edited_group:
            return self.apply_gesture(account_indices, "add")
        return Selection(np.unique(account_indices), name)

    def remap_accounts(self, previous_ids: pd.Index, dataset: Dataset) -> Selection:
        """Return the same accounts as indices into `dataset` instead of `previous_ids`."""
        edited_group = self.edited_group
        ids = [
            *previous_ids[self.account_indices],
            *(edited_group.absent_ids if edited_group else ()),
        ]
        indices = dataset.find_account_indices(ids)
        if edited_group:
            absent_ids = tuple(itertools.compress(ids, indices < 0))
            edited_group = replace(edited_group, absent_ids=absent_ids)
        return replace(self, account_indices=indices[indices >= 0], edited_group=edited_group)

    def to_group(self, dataset: Dataset, label: GroupLabel) -> Group:
        member_ids = tuple(dataset.accounts[self.account_indices].tolist())
        return Group(self.name, member_ids, label, self.note)


def find_points_in_polygon(points: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    """Return the indices of the `points` (n, 2) inside `polygon` (m, 2).

    The nonzero winding rule applies, so a lasso may overshoot its own start.
    """
    bounding_box = Viewport(*polygon.min(0).tolist(), *polygon.max(0).tolist())
    candidates = bounding_box.find_points(points)
    x, y = points[candidates].T
    winding_numbers = np.zeros(len(candidates), np.int16)
    for (x1, y1), (x2, y2) in itertools.pairwise([*polygon.tolist(), polygon[0].tolist()]):
        spanned = np.flatnonzero((y1 <= y) != (y2 <= y))
        if len(spanned):
            edge_x = x1 + (y[spanned] - y1) * (x2 - x1) / (y2 - y1)
            winding_numbers[spanned[x[spanned] < edge_x]] += 1 if y2 > y1 else -1
    return candidates[winding_numbers != 0]


def search_accounts(dataset: Dataset, text: str) -> np.ndarray:
    """Return the index of the account with id `text`, or else of all whose id contains it."""
    exact_matches = dataset.find_account_indices([text, text.strip()])
    matches = exact_matches[exact_matches >= 0][:1]
    if not len(matches):
        matches = find_substring_matches(dataset.accounts, text.strip())
    if not len(matches):
        examples = format_examples(dataset.accounts[:3])
        raise WedgeError(f"No account's id holds {text!r}. Ids look like {examples}.")
    return matches


def find_account(dataset: Dataset, text: str) -> int:
    """Return the index of the only account that matches `text`, or raise `WedgeError`."""
    matches = search_accounts(dataset, text)
    if len(matches) > 1:
        examples = format_examples(dataset.accounts[matches])
        raise WedgeError(f"Several ids hold {text!r}: {examples}. Type more of it.")
    return int(matches[0])


def find_accounts_by_value(study: Study, value: str) -> np.ndarray:
    """Return the indices of the accounts linked to `value`: an item id or a link column's value."""
    items = study.dataset.items
    feature_set = study.get_features()
    for item_index in find_indices(items, [value, value.strip()]):
        if item_index >= 0:
            return feature_set.graph.adjacency_transposed[[item_index]].indices
    relations = [relation for relation in feature_set.relations if not relation.is_text]
    for relation in relations:
        (value_index,) = find_indices(relation.original_values, [value.strip().lower()])
        if value_index >= 0:
            return relation.value_accounts[[value_index]].indices
    link_values = [first for relation in relations for first in relation.original_values[:1]]
    raise WedgeError(
        f"No item is called {value!r}, and no accounts share it. "
        f"Try one like {format_examples([*items[:2], *link_values])}."
    )
