"""`wedge label`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from wedge_core.cli import options, outcome_options
from wedge_core.cli.options import PATH
from wedge_core.cli.output import print_message
from wedge_core.cli.workspace_access import open_workspace, wait_for_training
from wedge_core.errors import WedgeError, format_examples

if TYPE_CHECKING:
    import pandas as pd

    from wedge_core.data.labels import Group, Verdict
    from wedge_core.data.value_parsers import DateOrder
    from wedge_core.data.verdict_table import VerdictColumns
    from wedge_core.workspace.project import Project


@click.command("label")
@options.dataset_argument
@options.groups_option
@options.verdict_options
@click.option("--verdict-date", metavar="COLUMN", help="When each was confirmed; '' for none.")
@click.option("--fraud", "fraud_path", type=PATH, help="A table of ids that are all known fraud.")
@click.option(
    "--cleared", "cleared_path", type=PATH, help="A table of ids that are all known to be good."
)
@outcome_options.outcome_value_options
@outcome_options.known_before_option
@click.option(
    "--not-known-before",
    metavar="COLUMN",
    multiple=True,
    help="Take back --known-before. Repeatable.",
)
@options.encoding_option
@click.option("--dates", "date_order", type=options.DATE_ORDER, help="Settles 01/02/2025.")
def import_labels(
    dataset: str,
    groups_path: Path | None,
    verdicts_path: Path | None,
    verdict_id: str | None,
    verdict_column: str | None,
    verdict_date: str | None,
    fraud_path: Path | None,
    cleared_path: Path | None,
    bad_values: tuple[str, ...],
    good_values: tuple[str, ...],
    known_before: tuple[str, ...],
    not_known_before: tuple[str, ...],
    encoding: str,
    date_order: DateOrder | None,
) -> None:
    """Import groups, or known fraud and known good accounts, into DATASET."""
    from wedge_core.data.labels import parse_group_table
    from wedge_core.data.outcomes import OutcomeValues
    from wedge_core.data.sources import read_table
    from wedge_core.data.verdict_table import VerdictColumns
    from wedge_core.models.label_set import LabelSet

    has_verdicts = bool(verdicts_path or fraud_path or cleared_path)
    if not (groups_path or has_verdicts or known_before or not_known_before):
        raise WedgeError("Give --groups, --verdicts, --fraud or --cleared; or --known-before.")
    project = open_workspace().open(dataset)
    accounts = project.dataset.accounts
    verdicts, confirmation_times = _read_verdict_files(
        {None: verdicts_path, "fraud": fraud_path, "cleared": cleared_path},
        VerdictColumns(
            verdict_id, verdict_column, verdict_date, OutcomeValues(bad_values, good_values)
        ),
        accounts,
        encoding,
        date_order,
    )
    groups = parse_group_table(read_table(groups_path, encoding), accounts) if groups_path else []
    # Validate the groups first, so that an error in them saves no verdict either.
    LabelSet.from_annotations(project.dataset, groups, {})
    for columns, is_known in ((known_before, True), (not_known_before, False)):
        if columns:
            project.labelling.set_known_before(columns, is_known)
    if has_verdicts:
        print_message(project.labelling.import_verdicts(verdicts, confirmation_times))
    if groups_path:
        print_message(f"Groups imported: {_add_new_groups(project, groups):,}.")
    wait_for_training(project)


def _read_verdict_files(
    paths_by_verdict: Mapping[Verdict | None, Path | None],
    columns: VerdictColumns,
    accounts: pd.Index,
    encoding: str,
    date_order: DateOrder | None,
) -> tuple[dict[str, Verdict], dict[str, float]]:
    """Return the verdict and the confirmation time of each account in the files.

    Args:
        paths_by_verdict: The key is the verdict of all rows, or None if a column has the verdicts.
    """
    from wedge_core.data.sources import read_table
    from wedge_core.data.value_parsers import ParseOptions
    from wedge_core.data.verdict_table import VerdictTable

    verdicts: dict[str, Verdict] = {}
    confirmation_times: dict[str, float] = {}
    for constant_verdict, path in paths_by_verdict.items():
        if path is None:
            continue
        rows = read_table(path, encoding)
        table = VerdictTable.from_table(rows, accounts, columns, constant_verdict)
        file_verdicts = table.parse_verdicts()
        conflicting_ids = [
            account
            for account, verdict in file_verdicts.items()
            if verdicts.get(account, verdict) != verdict
        ]
        if conflicting_ids:
            raise WedgeError(
                f"The files disagree about {format_examples(conflicting_ids)}. Keep each in one."
            )
        verdicts |= file_verdicts
        confirmation_times |= table.parse_dates(ParseOptions(dates=date_order))
        print_message(f"{path.name}: {table.describe_columns()}")
    return verdicts, confirmation_times


def _add_new_groups(project: Project, groups: list[Group]) -> int:
    """Add those of `groups` that `project` does not have yet, and return their count."""
    stored = {(group.name, group.label, group.members) for group in project.desk().groups}
    new_groups = [
        group for group in groups if (group.name, group.label, group.members) not in stored
    ]
    if new_groups:
        project.labelling.add_groups(new_groups)
    return len(new_groups)
