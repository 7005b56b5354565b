"""`wedge erase`."""

from typing import TYPE_CHECKING

import click

from wedge_core.cli.options import yes_option
from wedge_core.cli.output import print_message, require_confirmation
from wedge_core.cli.workspace_access import open_workspace
from wedge_core.errors import WedgeError

if TYPE_CHECKING:
    from wedge_core.store.erasure.mentions import IdType
    from wedge_core.workspace.services.erasure import ErasureReport


@click.command("erase")
@click.argument("account")
@click.option("--dataset", "datasets", multiple=True, help="Only from this dataset. Repeatable.")
@click.option(
    "--as",
    "id_type",
    type=click.Choice(["account", "item"]),
    help="Whether the id is an account's or an item's, such as a seller's.",
)
@click.option(
    "--also",
    "locations",
    metavar="LOCATION",
    multiple=True,
    help="Also erase the text that would remain in this column, or in 'notes'. Repeatable.",
)
@click.option("--dry-run", is_flag=True, help="Only show what would change and what would remain.")
@click.option("--lift", is_flag=True, help="Let imports bring an erased ACCOUNT back.")
@yes_option
def erase_account(
    account: str,
    datasets: tuple[str, ...],
    id_type: IdType | None,
    locations: tuple[str, ...],
    dry_run: bool,
    lift: bool,
    is_confirmed: bool,
) -> None:
    """Erase ACCOUNT from the data, caches, labels and runs, and keep it out of later imports."""
    if lift and dry_run:
        raise WedgeError("--dry-run previews an erasure. It cannot be combined with --lift.")
    service = open_workspace().erasure
    if lift:
        service.lift_erasure(account, datasets)
        print_message("Later imports may bring that id back. What was erased stays erased.")
        return
    if dry_run or not is_confirmed:
        preview = service.preview_erasure(account, datasets or None, id_type, locations)
        _print_report(preview, "Will erase from", "Will remain in")
        if dry_run:
            return
        preview.check_dataset_choice()
        if preview.changed_datasets:
            require_confirmation(f"Erase {account} for good?")
    report = service.erase_account(account, datasets or None, id_type, locations)
    if is_confirmed or report.changed_datasets:
        _print_report(report, "Erased from", "Remains in")
    if not report.changed_datasets:
        raise WedgeError("No dataset holds that account. Ids must match exactly.")
    print_message(
        "Imports now drop it, until you run --lift. Earlier backups and exports still hold it."
    )


def _print_report(report: ErasureReport, changes_prefix: str, remaining_prefix: str) -> None:
    for line in report.list_changes():
        print_message(f"{changes_prefix} {line}.")
    remaining_lines = report.list_remaining()
    for line in remaining_lines:
        print_message(f"{remaining_prefix} {line}.")
    if remaining_lines:
        print_message(
            "What remains may be someone else's. To erase it, use --dataset, --as or --also."
        )
