"""Print to the terminal, ask for confirmation, and check and write output files."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from wedge_core.errors import WedgeError

if TYPE_CHECKING:
    import pandas as pd

    from wedge_core.data.import_report import ImportReport
    from wedge_core.executors import ProgressCallback
    from wedge_core.workspace.project import Project
    from wedge_core.workspace.services.admin import AdminService
    from wedge_core.workspace.snapshot import ProjectSnapshot


def escape_control_characters(text: str) -> str:
    """Escape unprintable characters, so that data from users cannot control the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def print_message(message: str) -> None:
    """Print one line to stderr."""
    click.echo(escape_control_characters(message), err=True)


def print_table(table: pd.DataFrame) -> None:
    """Print `table` to stdout, without its index."""
    text_columns = table.select_dtypes(["str", "object"]).map(str).map(escape_control_characters)
    click.echo(table.assign(**text_columns).to_string(index=False, float_format="{:.3f}".format))


def print_import_report(report: ImportReport, suffix: str) -> None:
    """Print the row counts followed by `suffix`, and then each note."""
    for line in (f"{report} {suffix}".strip(), *report.notes):
        print_message(line)


def require_confirmation(question: str) -> None:
    """Abort the command unless the user answers yes."""
    click.confirm(escape_control_characters(question), abort=True, err=True)


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """Yield a callback that updates a progress bar, which is shown only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Loading", total=1)
        yield lambda stage, fraction: bar.update(task, description=stage, completed=fraction)


def check_output_paths(
    output_paths: Iterable[Path | None], input_paths: Iterable[Path | None] = ()
) -> None:
    """Raise `WedgeError` if an output cannot be written, or collides with another path.

    Commands call this before any long computation. None stands for an option that was not given.
    """
    used_paths = [path.resolve() for path in input_paths if path]
    for path in filter(None, output_paths):
        resolved_path = path.resolve()
        if path.is_dir() or not path.absolute().parent.is_dir():
            raise WedgeError(f"Cannot write {path}. Name a file in a directory that exists.")
        # A device, such as /dev/stdout, may be named more than once.
        if resolved_path in used_paths and (path.is_file() or not path.exists()):
            raise WedgeError(
                f"Writing {path} would overwrite another file of this command. Choose another name."
            )
        if any(used.is_dir() and resolved_path.is_relative_to(used) for used in used_paths):
            raise WedgeError(
                f"{path} would be read as events next time. Write it to another directory."
            )
        used_paths.append(resolved_path)


def export_table(
    exporter: AdminService | Project, description: str, table: pd.DataFrame, path: Path
) -> None:
    """Write `table` to `path`, after recording `description` in the audit trail."""
    from wedge_core.data.writers import serialize_for_path, write_file

    write_file(exporter.export_content(description, lambda: serialize_for_path(table, path)), path)


def print_held_out_columns(snapshot: ProjectSnapshot) -> None:
    """Print the columns that the snapshot's run does not read, and how to decide on each."""
    from wedge_core.analysis.leakage.columns import describe_held_out

    name = shlex.quote(snapshot.name)
    for column, evidence in snapshot.undecided_columns.items():
        print_message(describe_held_out(column, evidence))
        argument = shlex.quote(column)
        print_message(
            f"  If it was known before the outcome: wedge label {name} --known-before {argument}"
        )
        print_message(f"  Otherwise: wedge scope {name} --ignore {argument}")
