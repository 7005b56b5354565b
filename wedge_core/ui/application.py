"""The entry function of every script run: the menu, the open page and the change listener."""

import streamlit as st

from wedge_core.filesystem import APP_DIRECTORY
from wedge_core.ui.authentication import identify_user, is_sign_in_required
from wedge_core.ui.components import mount_bundle, mount_component
from wedge_core.ui.navigation import render_menu
from wedge_core.ui.server.routes import get_api_path
from wedge_core.ui.server.state import ServerState
from wedge_core.ui.tab_state import TabState, initialize_tab_state


def render_app(server: ServerState) -> None:
    asset_directory = APP_DIRECTORY / "assets"
    st.set_page_config("Wedge", str(asset_directory / "icon.svg"), layout="wide")
    st.logo(str(asset_directory / "logo.svg"), size="large")
    page = render_menu()
    tab = initialize_tab_state(server)
    hidden_container = st.container(key="hidden")
    with hidden_container:
        mount_bundle()
    try:
        page.run()
    except Exception:  # Streamlit displays it. Reruns and page switches are not `Exception`s.
        with hidden_container:
            _finish_render(tab)
        raise
    with hidden_container:
        _finish_render(tab)
    while tab.toasts:
        st.toast(tab.toasts[0])
        del tab.toasts[0]


def _finish_render(tab: TabState) -> None:
    """Mount the listener last, so that a browser that has its data has the whole render."""
    claims = identify_user(tab)
    subscription = tab.subscription
    data: dict[str, object] = {"renderId": tab.render_id + 1, "apiPath": get_api_path()}
    if claims and subscription:
        data |= {
            "tabId": tab.id,
            "token": tab.server.signer.create_token(claims),
            "userName": claims.user_name or "",
            "datasetId": subscription.dataset_id,
            "topics": subscription.topics,
            "status": subscription.status,
            "downloads": {key: file.file_name for key, file in tab.downloads.copy().items()},
        }
    mount_component("connection", key="connection", data=data, on_refresh_change=lambda: None)
    tab.render_id += 1
    tab.pending_widget_values.clear()
    if is_sign_in_required():
        mount_component("return_url", key="return-url", data={"isSignedIn": claims is not None})
