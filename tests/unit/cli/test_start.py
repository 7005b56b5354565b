"""`wedge app`."""

import os

import pytest

from tests.support.commands import run_wedge
from wedge_core.filesystem import APP_DIRECTORY


@pytest.fixture
def executed_command(monkeypatch):
    command = []
    monkeypatch.setattr(os, "execv", lambda _, arguments: command.extend(arguments))
    return command


def test_app_passes_its_options_to_streamlit(executed_command):
    run_wedge("app --port 8600 --no-browser --theme.base=dark")
    assert executed_command[1:] == [
        *("-m", "streamlit", "run", str(APP_DIRECTORY / "app.py")),
        *("--theme.base=dark", "--server.port=8600", "--server.headless=true"),
    ]


def test_app_allows_the_public_host(executed_command, monkeypatch):
    monkeypatch.setenv("WEDGE_PUBLIC_URL", "https://wedge.example.org")
    run_wedge("app")
    assert "--server.allowedHosts=wedge.example.org" in executed_command
    assert "--browser.serverAddress=wedge.example.org" in executed_command
