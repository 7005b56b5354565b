"""Time every page and interaction in a real browser, from the input to the frame that shows it."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

from tests.support.browser import STREAMLIT_COMMAND, AppServer, Tab, get_bounding_outline
from wedge_core.workspace.project import Project

# An element that each page has once it is rendered, for a dataset with groups, a run and no case.
PAGE_SELECTORS = {
    "Groups": ".wg-network canvas",
    "Queue": ".wg-card",
    "Cases": ".st-key-next-step-queue",
    "Training": ".js-plotly-plot",
    "Team": ".st-key-session-name",
    "Embeddings": ".js-plotly-plot",
    "Admin": "[data-testid=stDataFrame]",
    "Data": ".st-key-data-task",
    "Map": ".wg-map[data-drawn]",
}
_EMPTY_APP = """import streamlit as st
st.session_state["count"] = st.session_state.get("count", 0) + 1
st.button("Next")
st.text(st.session_state["count"])
"""
# Sets `window.latency` to a promise of the seconds from the last input until the frame after the
# value of `expression` changes.
_START_TIMER_SCRIPT = """(expression) => {
  const waitForFrame = () => new Promise(requestAnimationFrame);
  const readValue = new Function(`return ${expression}`);
  const initialValue = readValue();
  let startTime = performance.now();
  for (const type of ["pointerup", "keydown"])
    addEventListener(type, () => (startTime = performance.now()), true);
  window.latency = (async () => {
    while (!readValue() || readValue() === initialValue) await waitForFrame();
    await waitForFrame();
    return (performance.now() - startTime) / 1000;
  })();
}"""
_READ_TIMER_SCRIPT = "Promise.race([latency, new Promise((_, fail) => setTimeout(fail, 120000))])"
_HAS_NO_JOB_SCRIPT = "!document.querySelector('.st-key-progress [role=progressbar]')"
_JOB_TIMEOUT_MILLISECONDS = 600_000
_WARM_UP_MILLISECONDS = 8000
_REPEAT_COUNT = 7


def measure_empty_rerun(browser: Any, directory: Path) -> float:
    """Return the median seconds of a click in a minimal Streamlit app."""
    (directory / "empty.py").write_text(_EMPTY_APP)
    options = [
        "--server.address=127.0.0.1",
        "--browser.gatherUsageStats=false",
        "--runner.postScriptGC=false",
    ]
    with AppServer(directory / "empty", [*STREAMLIT_COMMAND, "empty.py", *options]) as server:
        tab = Tab(browser, server)
        tab.open()
        tab.expect_text("Next")
        counter = _build_text_expression("[data-testid=stText]")
        click = partial(tab.click_button, "Next")
        seconds = median(_measure_latency(tab, counter, click) for _ in range(_REPEAT_COUNT))
        tab.context.close()
    return seconds


def measure_pages(browser: Any, workspace_directory: Path, project: Project) -> dict[str, float]:
    """Return the seconds of each interaction.

    Args:
        project: The workspace's newest dataset, with groups, a run and its map.
    """
    with AppServer(workspace_directory) as server:
        tab = Tab(browser, server)
        start_time = time.perf_counter()
        tab.open()
        tab.expect_text("Try a sample")
        seconds = {"first screen after a start": time.perf_counter() - start_time}
        tab.page.wait_for_timeout(_WARM_UP_MILLISECONDS)
        # The first round loads Streamlit's scripts, and the second overwrites its timings.
        for title, selector in [*PAGE_SELECTORS.items()] * 2:
            link = tab.get_page_link(title)
            is_rendered = f"!!document.querySelector({selector!r})"
            seconds[f"open {title}"] = _measure_latency(tab, is_rendered, link.click)
            _wait_for_jobs(tab)
        seconds |= _measure_map(tab, project)
        seconds |= _measure_labeling(tab, project)
        seconds |= _measure_colleague(tab, Tab(browser, server), project)
        seconds |= _measure_account_page(tab, project)
        seconds |= _measure_queue(tab, project)
        seconds |= _measure_downloads(tab)
        tab.context.close()
    return seconds


def _build_text_expression(selector: str) -> str:
    return f"document.querySelector({selector!r})?.textContent"


def _measure_latency(
    tab: Tab, expression: str, send_input: Callable[[], object], pause_milliseconds: int = 700
) -> float:
    """Return the seconds from `send_input` until the JavaScript `expression` changes its value."""
    tab.page.wait_for_timeout(pause_milliseconds)
    tab.page.evaluate(_START_TIMER_SCRIPT, expression)
    send_input()
    return float(tab.page.evaluate(_READ_TIMER_SCRIPT))


def _wait_for_jobs(tab: Tab) -> None:
    tab.page.wait_for_function(_HAS_NO_JOB_SCRIPT, timeout=_JOB_TIMEOUT_MILLISECONDS)


def _clear_selection(tab: Tab) -> None:
    tab.click_button("Clear")
    tab.expect_text("Look here first")


def _measure_map(tab: Tab, project: Project) -> dict[str, float]:
    snapshot = project.desk()
    embedding = snapshot.get_embedding()
    assert embedding is not None
    order = snapshot.ranking.order
    heading = _build_text_expression(".st-key-side h3")
    lasso_seconds = []
    search_seconds = []
    for index in order[:: len(order) // _REPEAT_COUNT][:_REPEAT_COUNT]:
        outline = get_bounding_outline(tab.get_map_positions(embedding.points[[index]]), 15)
        lasso_seconds.append(_measure_latency(tab, heading, partial(tab.drag_lasso, outline)))
        tab.get_node_names()
        _clear_selection(tab)
        search = partial(tab.fill_field, "Search", project.dataset.accounts[index])
        search_seconds.append(_measure_latency(tab, heading, search))
        _clear_selection(tab)
    return {"lasso": median(lasso_seconds), "search": median(search_seconds)}


def _measure_labeling(tab: Tab, project: Project) -> dict[str, float]:
    """Time each change until the count of labels in the status bar changes."""
    summary = _build_text_expression(".st-key-summary")
    rounds = []
    for account_id in project.dataset.accounts[:_REPEAT_COUNT]:
        tab.fill_field("Search", account_id)
        tab.expect_text("1 account selected")
        changes: dict[str, Callable[[], object]] = {
            "save a group": partial(tab.click_button, "Save as suspicious"),
            "undo": partial(tab.click_button, "Undo"),
            "a label from another process": partial(
                project.labelling.give_verdicts, {account_id: "unsure"}
            ),
        }
        rounds.append({name: _measure_latency(tab, summary, act) for name, act in changes.items()})
    return pd.DataFrame(rounds).median().to_dict()


def _measure_colleague(tab: Tab, colleague_tab: Tab, project: Project) -> dict[str, float]:
    """Time a verdict from another tab until `tab` counts it, and until its queue shows it."""
    colleague_tab.open("cases")
    colleague_tab.expect_text(project.name)
    colleague_tab.wait_for_idle()

    def send_verdict(account_id: str) -> None:
        colleague_tab.page.evaluate(
            "async (args) => (await wedgeBundle.promise).outbox.send('give_verdicts', args)",
            {"verdict": "cleared", "accounts": [{"id": account_id, "rank": 1}]},
        )

    tab.go_to_page("Queue")
    tab.page.locator(".wg-line").first.click()
    expressions = {
        "a colleague's label, in the counts": _build_text_expression(".st-key-summary"),
        "a colleague's label, in the queue": (
            "document.querySelectorAll('.wg-line .wg-badge.cleared').length"
        ),
    }
    listed_ids = tab.page.locator(".wg-line .name b").all_text_contents()
    seconds = {}
    for name, expression in expressions.items():
        senders = [partial(send_verdict, listed_ids.pop()) for _ in range(_REPEAT_COUNT)]
        seconds[name] = median(_measure_latency(tab, expression, send) for send in senders)
    colleague_tab.context.close()
    return seconds


def _measure_account_page(tab: Tab, project: Project) -> dict[str, float]:
    tab.go_to_page("Account")
    order = project.desk().ranking.order
    title = _build_text_expression(".wg-card .title")
    nodes = "document.querySelector('.wg-network').wedgeView.data.nodes"
    card_seconds = []
    expansion_seconds = []
    for account_id in project.dataset.accounts[order[20 : 20 + _REPEAT_COUNT]]:
        search = partial(tab.fill_field, "Search", account_id)
        card_seconds.append(_measure_latency(tab, title, search))
        tab.page.wait_for_timeout(600)
        node_name = tab.page.evaluate(
            f"{nodes}.reduce((a, b) => b.hiddenCount > a.hiddenCount ? b : a).name"
        )
        expand = partial(tab.page.mouse.dblclick, *tab.get_node_position(node_name))
        expansion_seconds.append(_measure_latency(tab, f"{nodes}.length", expand))
    return {"card": median(card_seconds), "expand": median(expansion_seconds)}


def _measure_queue(tab: Tab, project: Project) -> dict[str, float]:
    """Verdicts come a second apart, with automatic retraining on, as it is by default."""
    run_name = f"{_build_text_expression('.st-key-progress')}.match(/Run \\d+/)?.[0]"
    retrain = partial(tab.click_button, "Retrain")
    retrain_seconds = [_measure_latency(tab, run_name, retrain, 4000) for _ in range(3)]
    project.set_auto_retrain(True)
    tab.go_to_page("Queue")
    tab.page.locator(".wg-line").first.click()
    tab.expect_text(re.compile(r"Run \d+"))

    def measure_verdicts(expression: str) -> float:
        press_key = partial(tab.page.keyboard.press, "f")
        return median(
            _measure_latency(tab, expression, press_key, 1000) for _ in range(_REPEAT_COUNT)
        )

    saved_count = "document.querySelectorAll('.wg-line .wg-badge.fraud').length"
    return {
        "verdict, until saved": measure_verdicts(saved_count),
        "verdict, until the next card": measure_verdicts(_build_text_expression(".wg-card .title")),
        "first retrain": retrain_seconds[0],
        "later retrain": median(retrain_seconds[1:]),
    }


def _measure_downloads(tab: Tab) -> dict[str, float]:
    _wait_for_jobs(tab)
    tab.click_button("Export")
    seconds = {}
    for name in ("queue-csv", "scores-csv", "queue-html"):
        button = tab.page.locator(f".st-key-download-{name} button")
        button.wait_for()
        start_time = time.perf_counter()
        tab.download_file(button)
        seconds[f"download {name}"] = time.perf_counter() - start_time
    return seconds
