"""Run the `wedge` command in the test's own process, and write small tables for it."""

import shlex

import pandas as pd
from click.testing import CliRunner

from wedge_core.cli.main import main


def run_wedge(command_line, expected_status=0, stdin=None):
    result = CliRunner().invoke(main, shlex.split(command_line), stdin, catch_exceptions=False)
    assert result.exit_code == expected_status, result.output
    return result


def parse_table(text):
    """Parse `header / row / row`, whose cells are separated by commas."""
    header, *rows = (row.strip().split(",") for row in text.split(" / "))
    return pd.DataFrame(rows, columns=header)


def write_csv(path, text):
    parse_table(text).to_csv(path, index=False)
