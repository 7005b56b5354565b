"""Erase an id from the files of stored runs, so that their models remain usable."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from wedge_core.data.array_files import read_arrays
from wedge_core.data.dataset import read_saved_ids
from wedge_core.data.event_matching import ERASURE_PLACEHOLDER
from wedge_core.data.frames import write_frame
from wedge_core.features.codecs import rename_category_values
from wedge_core.filesystem import write_file_atomically
from wedge_core.store.erasure.mentions import IdType, MentionScrubber
from wedge_core.store.file_store import RANKING_FILE
from wedge_core.store.records import Run, get_ids_path

# A feature transformer stores category values truncated to this length.
_MAX_CATEGORY_LENGTH = 100


def is_in_runs(directory: Path, runs: list[Run], account: str, id_type: IdType) -> bool:
    """Whether any of `runs`, stored under the dataset's `directory`, has the id."""
    return any(
        (read_saved_ids(directory / name)[id_type == "item"] == account).any()
        for name in _list_id_directories(runs)
    )


def erase_from_rankings(directory: Path, runs: list[Run], account: str, id_type: IdType) -> None:
    """Blank the id and its scores rather than remove them, so that the others stay aligned."""
    for name in _list_id_directories(runs):
        ids = read_saved_ids(directory / name)[id_type == "item"]
        if not (is_erased := np.asarray(ids == account)).any():
            continue
        for run in runs:
            if id_type == "account" and run.directory and name == get_ids_path(run.version):
                _reset_scores(directory / run.directory / RANKING_FILE, is_erased)
        with write_file_atomically(directory / name / f"{id_type}s.arrow") as file:
            write_frame(pd.DataFrame({"id": ids.where(~is_erased, "")}), file)


def erase_from_transformer(
    directory: Path, category_values: Mapping[str, set[str]], scrubber: MentionScrubber
) -> None:
    """In the transformer saved at `directory`, rename the category values no longer in the data.

    Args:
        category_values: The values of each category column after the erasure, in all versions.
    """
    # Tables may have a column of the same name, and a value is renamed in all of them at once.
    stored_values: dict[str, dict[str, None]] = {}

    def record_values(column: str, values: list[str]) -> list[str]:
        stored_values.setdefault(column, {}).update(dict.fromkeys(values))
        return values

    rename_category_values(directory, record_values)
    new_names = {
        column: _choose_new_names(list(values), category_values.get(column, ()), column, scrubber)
        for column, values in stored_values.items()
    }
    rename_category_values(
        directory, lambda column, values: [new_names[column][value] for value in values]
    )


def _choose_new_names(
    old_values: list[str], remaining_values: Iterable[str], column: str, scrubber: MentionScrubber
) -> dict[str, str]:
    """Map each of `old_values` to a distinct name; one of `remaining_values` keeps its own."""
    present = {value[:_MAX_CATEGORY_LENGTH] for value in remaining_values} | {""}
    values = list(old_values)
    for index, value in enumerate(values):
        if value in present or value.startswith(ERASURE_PLACEHOLDER):
            continue
        # The cells that mention the id were scrubbed alike, so they keep their feature.
        new_value = scrubber.scrub_text(value, column, weight=0)
        if new_value == value or new_value in values or new_value not in present:
            new_value = f"{ERASURE_PLACEHOLDER} {index}"
        values[index] = new_value
    return dict(zip(old_values, values, strict=True))


def _list_id_directories(runs: list[Run]) -> list[str]:
    return sorted({name for run in runs for name in run.required_paths if name.startswith("ids/")})


def _reset_scores(file: Path, is_erased: np.ndarray) -> None:
    """Give the erased accounts the lowest score and logit."""
    arrays = read_arrays(file)
    for name in ("scores", "logits"):
        arrays[name][is_erased] = arrays[name].min()
    with write_file_atomically(file) as temporary_file, temporary_file.open("wb") as stream:
        np.savez(stream, allow_pickle=False, **arrays)
