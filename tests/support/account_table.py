"""Stand in for assets/components/account_table.js in an `AppTest`."""

import json

import pandas as pd
from streamlit.components.v2.bidi_component.main import _make_trigger_id

from tests.support.pages import get_component_data


def get_account_table(app):
    columns = get_component_data(app, "account_table")["columns"]
    return pd.DataFrame({column["name"]: column["values"] for column in columns})


def click_table_action(app, label, account_ids):
    """Send what the browser sends for a click on `label` while `account_ids` are ticked."""
    event = {"event": "action", "value": {"label": label, "ids": list(account_ids)}}
    trigger_id = _make_trigger_id(_get_table_id(app), "events")
    return _send_widget_state(app, id=trigger_id, json_trigger_value=json.dumps([event]))


def report_last_tick(app, account_id):
    state = json.dumps({"last_ticked_id": account_id})
    return _send_widget_state(app, id=_get_table_id(app), json_value=state)


def _get_table_id(app):
    protos = [element.proto for element in app.get("bidi_component")]
    (table,) = (proto for proto in protos if proto.component_name == "wedge_account_table")
    return table.id


def _send_widget_state(app, **state):
    states = app._tree.get_widget_states()
    states.widgets.add(**state)
    app._run(states)
    assert not app.exception
    return app
