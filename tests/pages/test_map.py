import numpy as np
import pytest

from tests.support.map_page import (
    get_map_message,
    get_selected_indices,
    send_gestures,
    set_map_state,
)
from tests.support.pages import (
    click_button,
    find_button,
    get_page_name,
    get_page_text,
    get_tab_state,
    go_to_page,
)
from tests.support.projects import add_prepared_project
from wedge_core.data.labels import Group
from wedge_core.data.samples import SAMPLES
from wedge_core.evidence import palette
from wedge_core.review.suggestions import list_open_suggestions
from wedge_core.ui.tab_state import select_dataset

LEFT_HALF = [[-1, -1], [0.5, -1], [0.5, 2], [-1, 2]]


@pytest.fixture
def ids(app_project):
    return app_project.dataset.accounts


@pytest.fixture
def app(app_project, open_page):
    return open_page("map")


@pytest.fixture
def edit_app(app_project, open_page, ids):
    """The Map page after "Change members" on the group "Ring" of accounts 1 and 2."""
    app_project.labelling.add_groups([Group("Ring", tuple(ids[[1, 2]]))])
    app = open_page("groups")
    return click_button(app, "Change members")


def search_for(app, text):
    app.text_input("search").set_value(text).run()


def list_groups(project):
    return project.desk().groups


def list_show_buttons(app):
    return [button for button in app.button if button.label == "Show"]


@pytest.mark.parametrize(
    ("button", "label"), [("Save as suspicious", "suspicious"), ("Save as looks fine", "fine")]
)
def test_lasso_is_saved_as_a_group(app, app_project, ids, button, label):
    send_gestures(app, {"polygon": LEFT_HALF})
    click_button(app, button)
    (group,) = list_groups(app_project)
    assert set(group.members) == set(ids[app_project.desk().get_embedding().points[:, 0] < 0.5])
    assert group.label == label
    assert "Look here first" in get_page_text(app)


def test_name_and_note_that_arrive_with_the_click_are_saved(app, app_project):
    send_gestures(app, {"accountIndex": 7})
    serial = get_tab_state(app).selection.serial
    app.text_input(f"name-{serial}").set_value("Mules")
    app.text_input(f"note-{serial}").set_value("Seen twice")
    click_button(app, "Save as suspicious")
    (group,) = list_groups(app_project)
    assert (group.name, group.note) == ("Mules", "Seen twice")


def test_gestures_of_one_batch_apply_in_order(app):
    send_gestures(
        app,
        {"accountIndex": 1},
        {"accountIndex": 2, "mode": "add"},
        {"accountIndex": 3, "mode": "add"},
        {"accountIndex": 2, "mode": "remove"},
    )
    assert get_selected_indices(app) == [1, 3]
    assert get_map_message(app)["lastGestureId"] == 4


def test_repeated_gesture_is_ignored(app):
    send_gestures(app, {"accountIndex": 1})
    click_button(app, "Clear")
    send_gestures(app, {"accountIndex": 1, "id": 1})
    assert get_selected_indices(app) == []


def test_gesture_on_a_replaced_map_is_ignored(app):
    send_gestures(app, {"accountIndex": 1, "mapId": "earlier"})
    assert get_selected_indices(app) == []


def test_points_are_sent_once_and_again_on_request(app):
    assert {"x", "colorIndices", "accountIds"} <= set(get_map_message(app))
    send_gestures(app, {"accountIndex": 1})
    assert not {"x", "colorIndices", "accountIds"} & set(get_map_message(app))
    set_map_state(app, resend=0.5)
    assert {"x", "colorIndices", "accountIds"} <= set(get_map_message(app))


def test_recoloring_sends_colors_without_positions(app, app_project):
    feature = app_project.study.get_features().interpretable_features[0]
    app.selectbox("map-color").set_value(f"feature:{feature.id}").run()
    message = get_map_message(app)
    assert "x" not in message
    assert message["hoverTitle"] == feature.name
    np.testing.assert_allclose(
        message["hoverValues"], app_project.study.feature_statistics.get_raw_values(feature)
    )


def test_group_colors_follow_a_new_group(app, app_project, ids):
    app.selectbox("map-color").set_value("group").run()
    app_project.labelling.add_groups([Group("Staff", tuple(ids[[4, 5]]), "fine")])
    message = get_map_message(app.run())
    assert np.flatnonzero(message["colorIndices"]).tolist() == [4, 5]
    assert message["legendEntries"] == [[0, "in no group"], [2, "Staff (looks fine)"]]


def test_groups_beyond_the_palette_share_a_color(app, app_project, ids):
    count = len(palette.CATEGORY_COLORS) + 2
    app_project.labelling.add_groups([Group(f"g{index}", (ids[index],)) for index in range(count)])
    message = get_map_message(app.selectbox("map-color").set_value("group").run())
    assert message["colorIndices"][:3].tolist() == [1, 1, count - 1]
    assert [1, "older groups"] in message["legendEntries"]


def test_verdict_colors_follow_a_new_verdict(app, app_project, ids):
    app.selectbox("map-color").set_value("verdict").run()
    app_project.labelling.give_verdicts({ids[4]: "fraud"})
    message = get_map_message(app.run())
    assert np.flatnonzero(message["colorIndices"]).tolist() == [4]
    assert message["colors"][message["colorIndices"][4]] == palette.VERDICT_COLORS["fraud"]


def test_search_ignores_letter_case(app, ids):
    search_for(app, ids[3].upper())
    assert get_selected_indices(app) == [3]
    assert "1 account selected" in get_page_text(app)


def test_failed_search_keeps_the_selection(app, ids):
    search_for(app, ids[3])
    search_for(app, "no such id")
    assert "No account's id holds 'no such id'" in get_page_text(app)
    assert get_selected_indices(app) == [3]


@pytest.mark.parametrize("action", ["empty search", "gesture"])
def test_search_error_stays_until_the_next_lookup_or_selection(app, action):
    search_for(app, "no such id")
    assert "No account's id holds" in get_page_text(app.run())
    if action == "gesture":
        send_gestures(app, {"accountIndex": 1})
    else:
        search_for(app, "")
    assert "No account's id holds" not in get_page_text(app)


def test_pasted_ids_are_selected(app, ids):
    app.text_area("pasted-ids").set_value(f"{ids[900]}, {ids[3]}\n{ids[500]}")
    click_button(app, "Select these accounts")
    assert get_selected_indices(app) == [3, 500, 900]


def test_neighborhood_is_selected(app, ids):
    app.text_input("center-account").set_value(ids[3])
    click_button(app, "Select its neighbourhood")
    assert "12 accounts selected" in get_page_text(app)
    assert 3 in get_selected_indices(app)


@pytest.mark.slow
def test_accounts_of_an_item_are_selected(app_workspace, open_page):
    dataset = SAMPLES["marketplace"](1000).build_dataset()
    add_prepared_project(app_workspace, dataset, "shop")
    app = open_page("map")
    assert "By item or by link" in [tab.label for tab in app.tabs]
    app.text_input("shared-value").set_value(dataset.items[0])
    click_button(app, "Select who has it")
    assert set(get_selected_indices(app)) == set(dataset.events.query("target == 0")["source"])


def test_uploaded_groups_are_saved(app, app_project, ids):
    content = f"group,id\nfrom a file,{ids[5]}\n".encode()
    app.file_uploader("group-upload").upload("groups.csv", content)
    click_button(app, "Save these groups")
    assert list_groups(app_project) == [Group("from a file", (ids[5],))]


def test_saved_suggestion_keeps_its_members_and_evidence(app, app_project, ids):
    finding = list_open_suggestions(app_project.desk())[0].finding
    list_show_buttons(app)[0].click().run()
    click_button(app, "Save as suspicious")
    (group,) = list_groups(app_project)
    assert set(group.members) == set(ids[finding.members])
    assert group.note == finding.evidence
    assert finding.evidence not in get_page_text(app)


def test_dismissed_suggestion_leaves_the_list(app, app_project):
    first, second, *_ = list_open_suggestions(app_project.desk())
    list_show_buttons(app)[1].click().run()
    click_button(app, "Dismiss")
    assert first.finding.evidence in get_page_text(app)
    assert second.finding.evidence not in get_page_text(app)
    assert list_groups(app_project) == []


@pytest.mark.parametrize("detour", ["show and back", "another page"])
def test_pattern_filter_survives(app, app_project, detour):
    detector = list_open_suggestions(app_project.desk())[-1].detector
    app.pills("pattern-filter").set_value(detector).run()
    if detour == "show and back":
        list_show_buttons(app)[0].click().run()
        click_button(app, "Back")
    else:
        go_to_page(go_to_page(app, "groups"), "map")
    assert {button.key.startswith(f"show-{detector}-") for button in list_show_buttons(app)} == {
        True
    }


def test_color_option_survives_another_page(app):
    app.selectbox("map-color").set_value("verdict").run()
    go_to_page(go_to_page(app, "groups"), "map")
    assert app.selectbox("map-color").value == "verdict"


def test_selection_does_not_follow_into_another_dataset(app, app_workspace, app_project, ids):
    search_for(app, ids[3])
    other = add_prepared_project(
        app_workspace, SAMPLES["marketplace"](1000).build_dataset(), "shop"
    )
    select_dataset(get_tab_state(app), other.id)
    assert "Look here first" in get_page_text(app.run())
    assert get_selected_indices(app) == []


def test_viewer_can_select_but_not_save(app_project, open_page):
    app = open_page("map", role="viewer")
    list_show_buttons(app)[0].click().run()
    assert "accounts selected" in get_page_text(app)
    assert "Save as suspicious" not in [button.label for button in app.button]
    assert find_button(app, "Dismiss").disabled


def test_click_replaces_the_members_of_an_edited_group(edit_app, app_project, ids):
    assert "You are changing the members of “Ring”" in get_page_text(edit_app)
    send_gestures(edit_app, {"accountIndex": 7})
    click_button(edit_app, "Save changes")
    assert list_groups(app_project) == [Group("Ring", (ids[7],))]
    assert get_page_name(edit_app) == "groups"


@pytest.mark.parametrize("lookup", ["search", "paste", "neighborhood"])
def test_lookup_adds_to_an_edited_group(edit_app, app_project, ids, lookup):
    if lookup == "search":
        search_for(edit_app, ids[7])
    elif lookup == "paste":
        edit_app.text_area("pasted-ids").set_value(ids[7])
        click_button(edit_app, "Select these accounts")
    else:
        edit_app.text_input("center-account").set_value(ids[7])
        click_button(edit_app, "Select its neighbourhood")
    click_button(edit_app, "Save changes")
    (group,) = list_groups(app_project)
    assert group.name == "Ring"
    assert set(group.members) >= set(ids[[1, 2, 7]])


def test_ambiguous_search_adds_nothing_to_an_edited_group(edit_app, ids):
    search_for(edit_app, ids[7][0])
    assert "Several ids hold" in get_page_text(edit_app)
    assert get_selected_indices(edit_app) == [1, 2]


def test_empty_lasso_keeps_the_edit(edit_app):
    send_gestures(edit_app, {"polygon": [[2, 2], [3, 2], [3, 3]]})
    assert "That would leave “Ring” with no members" in get_page_text(edit_app)
    assert get_selected_indices(edit_app) == [1, 2]


def test_conflicting_edit_is_saved_at_the_second_click(edit_app, app_project, ids):
    send_gestures(edit_app, {"accountIndex": 7})
    annotations = app_project.desk().annotations
    (key,) = annotations.groups
    app_project.labelling.edit_group(key, Group("Ring", (ids[1],)), annotations.revision)
    click_button(edit_app, "Save changes")
    assert get_tab_state(edit_app).errors
    assert list_groups(app_project)[0].members == (ids[1],)
    click_button(edit_app, "Save changes")
    assert list_groups(app_project)[0].members == (ids[7],)


def test_edit_of_a_deleted_group_can_be_saved_as_a_new_one(edit_app, app_project, ids):
    annotations = app_project.desk().annotations
    app_project.labelling.delete_group(next(iter(annotations.groups)), annotations.revision)
    click_button(edit_app, "Save changes")
    click_button(edit_app, "Save as suspicious")
    assert list_groups(app_project) == [Group("Ring", tuple(ids[[1, 2]]))]
