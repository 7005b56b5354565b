"""The entry point of the `wedge` command."""

import atexit
import gc
import warnings
from typing import Any

import click

from wedge_core.cli.commands import admin, datasets, discovery, start, versions
from wedge_core.cli.commands.backtest import run_backtest
from wedge_core.cli.commands.erase import erase_account
from wedge_core.cli.commands.evaluate import evaluate_score_file
from wedge_core.cli.commands.inspect import inspect_data
from wedge_core.cli.commands.label import import_labels
from wedge_core.cli.commands.rank import rank_accounts
from wedge_core.cli.commands.refresh import refresh_dataset
from wedge_core.cli.output import print_message
from wedge_core.errors import AmbiguousInputError, WedgeError

_USER_ERROR_STATUS = 2

_COMMANDS_BY_HELP_SECTION = {
    "Start here": [start.run_app, start.write_sample],
    "On files": [
        inspect_data,
        rank_accounts,
        discovery.suggest_groups,
        discovery.write_map,
        evaluate_score_file,
    ],
    "On the workspace's datasets": [
        datasets.load_dataset,
        import_labels,
        refresh_dataset,
        versions.set_filter,
        run_backtest,
        datasets.list_datasets,
        versions.list_versions,
        versions.restore_version,
        datasets.rename_dataset,
        datasets.delete_dataset,
    ],
    "For its admin": [
        admin.manage_roles,
        admin.show_audit_trail,
        admin.reproduce_run,
        erase_account,
        admin.create_backup,
        admin.restore_backup,
    ],
}


class _WedgeGroup(click.Group):
    """Prints warnings and `WedgeError` as plain messages, and lists commands in sections."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: print_message(str(message))
                return super().invoke(ctx)
        except AmbiguousInputError as error:
            for line in (
                f"Error: {error.question} Answer with one of these:",
                *error.format_choices(),
            ):
                print_message(line)
            ctx.exit(_USER_ERROR_STATUS)
        except WedgeError as error:
            print_message(f"Error: {error}")
            ctx.exit(_USER_ERROR_STATUS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _COMMANDS_BY_HELP_SECTION.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(command.name or "", command.get_short_help_str(80)) for command in commands]
                )


@click.group(
    cls=_WedgeGroup,
    commands=[command for section in _COMMANDS_BY_HELP_SECTION.values() for command in section],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="wedge-workbench")
def main() -> None:
    """Point at groups that look wrong, and get the accounts to blame."""
    # Importing torch creates very many long-lived objects. Scanning them in each garbage
    # collection, and again at exit, would take a quarter of a small command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
