"""The menu of pages, and the functions that switch between them."""

from collections.abc import Mapping
from typing import NoReturn

import streamlit as st

from wedge_core.filesystem import APP_DIRECTORY
from wedge_core.ui.context import PageContext

_PAGE_ICONS = {
    "data": "database",
    "map": "lasso_select",
    "groups": "hub",
    "queue": "checklist",
    "cases": "folder",
    "account": "person_search",
    "team": "diversity_3",
    "training": "monitoring",
    "embeddings": "scatter_plot",
    "admin": "shield_person",
}
_SUBMENU_PAGES = ("embeddings", "admin")


def render_menu() -> st.Page:
    """Render the top menu, and return the page that the browser asked for."""
    sections = {
        "": [get_page(name) for name in _PAGE_ICONS if name not in _SUBMENU_PAGES],
        "More": [get_page(name) for name in _SUBMENU_PAGES],
    }
    return st.navigation(sections, position="top")


def switch_page(name: str, query: Mapping[str, str] | None = None) -> NoReturn:
    """End the script or the callback, and open the page `name` with the query string `query`."""
    st.switch_page(get_page(name), query_params=query)


def open_account_page(
    context: PageContext, account_id: str, run_number: int | None = None
) -> NoReturn:
    """With `run_number`, the card shows that run's rank and reasons, not the current run's."""
    query = {"dataset": str(context.snapshot.dataset_id), "id": account_id}
    if run_number is not None:
        query["run"] = str(run_number)
    switch_page("account", query)


def open_case_page(context: PageContext, case_key: str) -> NoReturn:
    switch_page("cases", {"dataset": str(context.snapshot.dataset_id), "case": case_key})


def render_page_button(name: str, label: str) -> None:
    """Render the button that leads from a page with nothing to show to the page `name`."""
    st.button(
        label,
        key=f"next-step-{name}",
        icon=":material/arrow_forward:",
        type="primary",
        on_click=switch_page,
        args=(name,),
    )


def get_page(name: str) -> st.Page:
    return st.Page(
        APP_DIRECTORY / "pages" / f"{name}.py",
        title=name.capitalize(),
        icon=f":material/{_PAGE_ICONS[name]}:",
        url_path=name,
        default=name == "data",
    )
