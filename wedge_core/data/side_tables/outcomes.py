"""Take a side table of outcomes as dated verdicts or as truth."""

import numpy as np
import pandas as pd

from wedge_core.data.dataset import Dataset
from wedge_core.data.side_tables.joins import match_rows
from wedge_core.data.side_tables.table import IS_FRAUD, KEY, TIME, SideTable
from wedge_core.data.tables import normalize_name
from wedge_core.errors import WedgeError, format_examples


def list_outcome_tables(dataset: Dataset) -> list[str]:
    """Return the names of the side tables that `read_side_outcomes` accepts."""
    return [
        name
        for name, table in dataset.side_tables.items()
        if not table.is_evidence and table.schema.describes != "item"
    ]


def find_outcome_table(dataset: Dataset, name: str) -> SideTable | None:
    """Return the side table `name`, in any letter case, or None if there is none.

    Raises:
        WedgeError: The table is evidence, or describes the unranked side.
    """
    tables = {normalize_name(table.name): table for table in dataset.side_tables.values()}
    table = tables.get(normalize_name(name))
    if table is not None and table.is_evidence:
        raise WedgeError(
            f"Side table {table.name!r} is evidence here. Load it as outcomes "
            f"(--side-schema {table.name}.purpose=outcomes)."
        )
    if table is not None and table.schema.describes == "item":
        terms = dataset.schema.terminology
        raise WedgeError(
            f"Side table {table.name!r} has outcomes of {terms.item}s, but {terms.account}s are "
            "ranked. Rank the other side (--side)."
        )
    return table


def read_side_outcomes(dataset: Dataset, name: str) -> pd.DataFrame:
    """Return `is_bad` and `time` for each account id that the outcome table `name` has a row for.

    One bad row makes its account bad. `time` is that of the first bad row, or else of the first
    row, and NaN if undated. An account id need not be in `dataset`, but an event id must be.
    """
    table = find_outcome_table(dataset, name)
    if table is None:
        names = list_outcome_tables(dataset)
        hint = f"There are {format_examples(names)}." if names else "Add one (--side-table)."
        raise WedgeError(f"There is no side table of outcomes named {name!r}. {hint}")
    rows = table.rows
    if table.schema.describes == "event":
        rows = match_rows(dataset, table)
        rows = rows.assign(**{KEY: dataset.accounts[rows["source"]]})
    outcomes = pd.DataFrame(
        {"id": rows[KEY], "is_bad": rows.get(IS_FRAUD, 1.0), "time": rows.get(TIME, np.nan)}
    ).dropna(subset="is_bad")
    outcomes = outcomes.sort_values(["id", "is_bad", "time"], ascending=[True, False, True])
    return outcomes.drop_duplicates("id").set_index("id").rename_axis(None).astype({"is_bad": bool})


def get_outcome_truth(dataset: Dataset, name: str) -> pd.Series:
    """Return whether each account is bad in the outcome table `name`. One without a row is not."""
    is_bad = read_side_outcomes(dataset, name)["is_bad"]
    return is_bad.reindex(dataset.accounts, fill_value=False).rename(name)
