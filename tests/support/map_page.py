"""Stand in for assets/components/map.js in an `AppTest`."""

import json

import numpy as np

from tests.support.pages import get_component_data, get_tab_state


def get_map_message(app):
    """Decode the header and the arrays that the last render sent to the map."""
    data = get_component_data(app, "map")
    offset = 4 + int.from_bytes(data[:4], "little")
    message = json.loads(data[4:offset])
    for name, dtype, length in message.pop("arrays"):
        message[name] = np.frombuffer(data, dtype, length, offset)
        offset += message[name].nbytes
    return message


def set_map_state(app, **state):
    """Rerun `app` with the component's state values set to `state`."""
    app.session_state["map"] = state
    app.run()
    assert not app.exception


def send_gestures(app, *gestures):
    """Send `gestures`. Each defaults to a new id, the present map and the mode "replace"."""
    message = get_map_message(app)
    defaults = {"mapId": message["mapId"], "mode": "replace"}
    numbered = enumerate(gestures, start=message["lastGestureId"] + 1)
    set_map_state(app, gestures=[defaults | {"id": id} | gesture for id, gesture in numbered])


def get_selected_indices(app):
    return get_tab_state(app).selection.account_indices.tolist()
