"""`wedge app` and `wedge sample`."""

import os
import sys
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import click

from wedge_core.filesystem import APP_DIRECTORY


@click.command("app", context_settings={"ignore_unknown_options": True})
@click.option(
    "--port", type=click.IntRange(1, 65535), help="8501, or the next free one, if not given."
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def run_app(port: int | None, no_browser: bool, streamlit_options: tuple[str, ...]) -> None:
    """Open the workbench. Unless told otherwise, it listens on this machine only."""
    command = [sys.executable, "-m", "streamlit", "run", str(APP_DIRECTORY / "app.py")]
    command += streamlit_options
    public_host = urlsplit(os.environ.get("WEDGE_PUBLIC_URL", "")).hostname
    if port:
        command.append(f"--server.port={port}")
    if no_browser or public_host:
        command.append("--server.headless=true")
    if public_host:
        allowed_hosts = (public_host, "localhost", "127.0.0.1")
        command += [f"--server.allowedHosts={host}" for host in allowed_hosts]
        command.append(f"--browser.serverAddress={public_host}")
    os.execv(sys.executable, command)


@click.command("sample")
@click.argument("name", type=click.Choice(["marketplace", "payments"]))
@click.option(
    "--out",
    "output_directory",
    type=click.Path(path_type=Path, file_okay=False),
    help="A folder; the sample's name if not given.",
)
@click.option(
    "--accounts",
    "account_count",
    type=click.IntRange(1000, 2_000_000),
    default=6000,
    show_default=True,
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--logins",
    "with_logins",
    is_flag=True,
    help="For payments, also logins.csv, with account takeovers that only it reveals.",
)
def write_sample(
    name: str, output_directory: Path | None, account_count: int, seed: int, with_logins: bool
) -> None:
    """Write a generated sample: events.csv, accounts.csv, groups.csv and truth.csv."""
    from wedge_core.data.samples import SAMPLES, payments

    directory = output_directory or Path(name)
    if with_logins and name != "payments":
        raise click.UsageError("--logins goes with the sample payments.")
    generate = partial(payments, with_logins=True) if with_logins else SAMPLES[name]
    generate(account_count, seed).write_csv_files(directory)
    side_option = f" --side-table {directory / 'logins.csv'}" if with_logins else ""
    click.echo(
        f"Try: wedge rank {directory / 'events.csv'} --nodes {directory / 'accounts.csv'} "
        f"--groups {directory / 'groups.csv'}{side_option}"
    )
