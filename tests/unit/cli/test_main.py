import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import run_wedge, write_csv

MAIN_SCRIPT = "from wedge_core.cli.main import main; main()"


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("rank missing.csv", "Cannot read missing.csv"),
        ("rank events.csv --source who", "no column 'who'. Its columns are 'reviewer'"),
        ("rank events.csv --groups unknown.csv", "Group 'g' names unknown accounts: 'nobody'"),
        ("rank events.csv --groups truth.csv", "no column 'group'"),
        ("rank events.csv --groups groups.csv --device tpu", "'tpu'"),
        ("rank events.csv --use rating", "Write --use as COLUMN=USE"),
        ("rank events.csv --out events.csv", "would overwrite"),
        ("rank events.csv --out no/such/scores.csv", "a directory that exists"),
        ("sample payments --accounts 1000 --out .", "holds something else"),
    ],
)
def test_user_error_gives_one_message_and_status_2(command_line, message):
    write_csv("events.csv", "reviewer,item,rating / a,x,5 / b,x,1 / c,y,3")
    write_csv("groups.csv", "group,id / g,a")
    write_csv("unknown.csv", "group,id / g,nobody")
    write_csv("truth.csv", "id,bad / a,1")
    events = Path("events.csv").read_bytes()
    last_line = run_wedge(command_line, expected_status=2).stderr.splitlines()[-1]
    assert last_line.startswith("Error: ")
    assert message in last_line
    assert Path("events.csv").read_bytes() == events


@pytest.mark.slow
@pytest.mark.usefixtures("sample_files")
def test_progress_is_shown_on_a_terminal():
    controller, terminal = pty.openpty()
    command = [sys.executable, "-c", MAIN_SCRIPT, "suggest", "events.csv", "--out", "groups2.csv"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        terminal_output = b""
        while b"stand out from chance" not in terminal_output:
            terminal_output += os.read(controller, 4096)
    os.close(controller)
    assert b"Looking for patterns" in terminal_output


@pytest.mark.slow
def test_help_imports_no_heavy_library():
    script = """
import sys
from wedge_core.cli.main import main
main(["--help"], standalone_mode=False)
print({"numpy", "pandas", "sqlalchemy", "streamlit", "torch"} & set(sys.modules))
"""
    stdout = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "Start here" in stdout
    assert stdout.splitlines()[-1] == "set()"
