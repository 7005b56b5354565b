"""Install with pip on Python 3.15, resolving dependencies afresh, and run outside the checkout."""

import subprocess
import sys

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import ROOT_DIRECTORY, AppServer, Tab, launch_chromium

pytestmark = pytest.mark.install
RANK_SAMPLE = ["rank", "events.csv", "--groups", "groups.csv"]


def run_command(directory, *command):
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    directory = tmp_path_factory.mktemp("environment")
    run_command(directory, "uv", "venv", "--no-project", "--seed", "--python", "3.15", ".")
    return directory


@pytest.fixture(scope="module", params=["wheel", "git URL"])
def wedge(request, environment, tmp_path_factory):
    """The installed command. Both sources share one environment, so torch is installed once."""
    requirement = f"git+{ROOT_DIRECTORY.as_uri()}"
    if request.param == "wheel":
        directory = tmp_path_factory.mktemp("dist")
        run_command(
            ROOT_DIRECTORY, sys.executable, "-m", "build", "--no-isolation", "--outdir", directory
        )
        (requirement,) = directory.glob("*.whl")
    run_command(environment, "bin/pip", "uninstall", "--yes", "wedge-workbench")
    run_command(environment, "bin/pip", "install", requirement)
    run_command(environment, "bin/wedge", "sample", "payments", "--out", ".")
    return environment / "bin/wedge"


def test_rank_finds_planted_fraud(wedge, environment):
    run_command(environment, wedge, *RANK_SAMPLE, "--out", "scores.csv", "--report", "report.html")
    top_ids = pd.read_csv(environment / "scores.csv")["id"][:20]
    assert pd.read_csv(environment / "truth.csv", index_col="id")["bad"][top_ids].mean() > 0.7
    assert top_ids[0] in (environment / "report.html").read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        [*RANK_SAMPLE, "--model", "paper", "--epochs", "2"],
        ["map", "events.csv", "--encoder", "sage", "--out", "map.csv"],
    ],
    ids=["paper model", "GNN map"],
)
def test_option_that_needs_torch_geometric_gives_one_message(wedge, environment, arguments):
    """A failure with status 0 means that torch-geometric now works: move to Python 3.15."""
    result = subprocess.run(
        [wedge, *arguments], cwd=environment, capture_output=True, text=True, check=False
    )
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert result.stderr.count("need torch-geometric, which does not work on Python 3.15") == 1


def test_app_draws_the_map_and_trains(wedge, tmp_path):
    with sync_playwright() as playwright, AppServer(tmp_path / "home", [wedge, "app"]) as server:
        tab = Tab(launch_chromium(playwright), server)
        tab.open()
        tab.click_button("Load payments")
        tab.page.wait_for_selector(".wg-map[data-drawn]")
        tab.click_button("Show")
        tab.click_button("Save as suspicious")
        tab.expect_text("Run 1 ·")
    assert (tab.external_requests, tab.script_errors) == ([], [])
    assert "Traceback" not in server.log_path.read_text()
