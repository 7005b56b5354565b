"""Run the app in Streamlit's AppTest, and inspect what it rendered."""

import json
from pathlib import Path

from streamlit.testing.v1 import AppTest

from wedge_core.filesystem import APP_DIRECTORY
from wedge_core.ui.tab_state import TAB_STATE_KEY

_TIMEOUT_SECONDS = 120
_TEXT_ELEMENT_TYPES = ("text", "markdown", "caption", "title", "header", "subheader", "toast")


def create_app(server_state, page_name):
    """Return an AppTest of the whole app that opens on `page_name`. It has not run yet."""

    def run_script(server_state, pending_page_names):
        import streamlit as st

        from wedge_core.ui.application import render_app
        from wedge_core.ui.navigation import render_menu, switch_page

        st.set_option("client.showErrorDetails", "full")
        # AppTest cannot open a URL path, so its first run switches to the page.
        if pending_page_names:
            render_menu()
            switch_page(pending_page_names.pop(), st.query_params.to_dict())
        render_app(server_state)

    arguments = (server_state, [page_name])
    return AppTest.from_function(run_script, default_timeout=_TIMEOUT_SECONDS, args=arguments)


def sign_in_as(app, name):
    """Give `app` the sign-in of `name`, a verified e-mail address."""
    app.secrets["auth"] = {"client_id": "wedge"}
    app.user = {"is_logged_in": True, "email": name, "email_verified": True, "sub": name}


def run_app(app):
    """Run `app`, and fail if the script raised."""
    app.run()
    assert not app.exception, "\n".join([app.exception[0].message, *app.exception[0].stack_trace])
    return app


def go_to_page(app, name):
    """Open the page `name` in the same tab, as a click in the menu does."""
    app.query_params.clear()
    return run_app(app.switch_page(str(APP_DIRECTORY / "pages" / f"{name}.py")))


def get_page_text(app):
    """Return the text, Markdown, captions and headers, and the status bar's text, one a line."""
    lines = [element.value for kind in _TEXT_ELEMENT_TYPES for element in app.get(kind)]
    if _list_components(app, "status"):
        status = get_component_data(app, "status")["status"]
        lines += [status["summary"], status["runDescription"]]
        if status["isStale"]:
            lines.append("labels have changed since")
    return "\n".join(lines)


def find_button(app, label):
    """Return the first button with exactly this `label`."""
    buttons = [button for button in app.button if button.label == label]
    assert buttons, f"No button {label!r} among {[button.label for button in app.button]}"
    return buttons[0]


def click_button(app, label):
    button = find_button(app, label)
    assert not button.disabled, f"The button {label!r} is disabled"
    button.click()
    return run_app(app)


def get_tab_state(app):
    return app.session_state[TAB_STATE_KEY]


def get_component_data(app, name):
    """Return the `data` of the first component mounted from assets/components/`name`.js."""
    components = _list_components(app, name)
    assert components, f"No component {name!r} is mounted"
    component = components[0]
    data_type = component.WhichOneof("data")
    if data_type == "bytes":
        return component.bytes
    return json.loads(component.mixed.json if data_type == "mixed" else component.json)


def get_download(app):
    """Take the latest exported file from the tab, and return its name and content."""
    tab = get_tab_state(app)
    assert tab.downloads, f"No file was exported; errors: {list(tab.errors.values())}"
    _, download = tab.downloads.popitem()
    return download.file_name, download.content


def get_page_name(app):
    """Return the name of the page that the last run ended on."""
    page = app._registered_pages[app._finished_page_script_hash]
    return Path(page["script_path"]).stem


def _list_components(app, name):
    protos = [element.proto for element in app.get("bidi_component")]
    return [proto for proto in protos if proto.component_name == f"wedge_{name}"]
