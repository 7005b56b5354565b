"""Read `--verdicts-from` and `--truth-from`: a column of the data, or a side table of outcomes."""

from typing import TYPE_CHECKING

from wedge_core.cli import inputs

if TYPE_CHECKING:
    from wedge_core.analysis.study import Study
    from wedge_core.data.labels import Verdict
    from wedge_core.data.outcomes import OutcomeValues


def ignore_outcomes(load_options: inputs.LoadOptions, *names: str | None) -> inputs.LoadOptions:
    """Add those of `names` that are columns to `ignore`, so that they do not become features."""
    from wedge_core.data.tables import normalize_name

    table_names = set(map(normalize_name, inputs.get_side_options(load_options)["side_tables"]))
    columns = [name for name in names if name and normalize_name(name) not in table_names]
    return {**load_options, "ignore": (*load_options["ignore"], *dict.fromkeys(columns))}


def read_outcome_verdicts(
    study: Study, name: str, named_values: OutcomeValues
) -> dict[str, Verdict]:
    """Return a side table's verdicts, or the frauds of a column, whose 0 clears nobody."""
    from wedge_core.data.side_tables.outcomes import find_outcome_table

    if find_outcome_table(study.loaded, name):
        return study.read_verdicts(name)
    is_bad = study.outcome(name, bad_value=named_values.bad, good_value=named_values.good)
    return dict.fromkeys(is_bad.index[is_bad], "fraud")
