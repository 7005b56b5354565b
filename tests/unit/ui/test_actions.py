from types import SimpleNamespace

import pytest

from wedge_core.errors import WedgeError
from wedge_core.ui import actions
from wedge_core.ui.tab_state import TabState


@pytest.fixture
def tab(monkeypatch):
    tab = TabState(server=None, session_id="session")
    monkeypatch.setattr(actions, "get_tab_state", lambda: tab)
    return tab


@pytest.fixture
def widget_values(monkeypatch, tab):
    values = {"button": True}
    monkeypatch.setattr(actions, "read_session_state", values.copy)
    return values


def create_key_recorder(keys, error=None):
    """Return an action callback that appends its idempotency key to `keys`."""

    def record_key(key):
        keys.append(key)
        if error:
            raise error

    context = SimpleNamespace(project=SimpleNamespace(with_idempotency_key=str))
    return actions.create_action_callback(context, record_key)


def test_repeated_click_before_the_next_render_is_ignored(widget_values):
    keys = []
    callback = create_key_recorder(keys)
    callback()
    callback()
    assert len(keys) == 1


def test_different_event_before_the_next_render_has_a_new_key(widget_values):
    keys = []
    callback = create_key_recorder(keys)
    callback()
    widget_values["component"] = {"lasso": 2}
    callback()
    assert len(set(keys)) == 2


def test_repetition_after_a_failure_has_the_same_key_and_one_error(widget_values, tab):
    keys = []
    callback = create_key_recorder(keys, WedgeError("The disk is full."))
    callback()
    callback()
    assert keys == [keys[0]] * 2
    assert list(tab.errors.values()) == ["The disk is full."]


@pytest.mark.parametrize(("finished_render_count", "expected"), [(0, True), (1, False)])
def test_inline_click_survives_only_an_aborted_run(
    monkeypatch, tab, finished_render_count, expected
):
    callbacks = []
    monkeypatch.setattr(actions.st, "button", lambda _, on_click, **__: callbacks.append(on_click))
    actions.render_inline_button("Load")
    callbacks[0]()
    tab.render_id += finished_render_count
    assert [actions.render_inline_button("Load") for _ in range(2)] == [expected, False]
