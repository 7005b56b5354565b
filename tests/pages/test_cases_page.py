import pytest

from tests.support.pages import (
    click_button,
    get_component_data,
    get_download,
    get_page_name,
    get_page_text,
    go_to_page,
    run_app,
)
from tests.support.review import get_top_ids, open_as_analyst
from wedge_core.workspace.annotations import Case


@pytest.fixture
def member_ids(app_project):
    return get_top_ids(app_project, 4)


@pytest.fixture
def case_key(app_project, member_ids):
    return app_project.labelling.save_case(Case("Ring", member_ids))


def get_control(app, label):
    return next(control for control in app.get("button_group") if control.label == label)


def get_case(project, key):
    return project.desk().annotations.cases[key]


def test_empty_page_leads_to_the_queue(open_page, app_project):
    assert get_page_name(click_button(open_page("cases"), "Go to the queue")) == "queue"


def test_status_is_saved(open_page, app_project, case_key):
    app = open_page("cases")
    run_app(get_control(app, "Status").set_value("investigating").root)
    assert get_case(app_project, case_key).status == "investigating"
    assert app.selectbox[0].options == ["Ring · 4 accounts · investigating"]


def test_conflicting_status_shows_the_stored_one(
    open_page, app_workspace, app_project, case_key, member_ids
):
    app = open_page("cases")
    colleague = open_as_analyst(app_workspace, app_project, "ana")
    revision = colleague.desk().revision
    colleague.labelling.save_case(Case("Ring", member_ids, "dismissed"), case_key, revision)
    run_app(get_control(app, "Status").set_value("confirmed").root)
    assert "ana changed this case meanwhile" in get_page_text(app)
    assert get_control(app, "Status").value == "dismissed"


def test_editor_renames_and_adds_members(open_page, app_project, case_key, member_ids):
    added_id = get_top_ids(app_project)[-1]
    app = open_page("cases")
    app.session_state[f"edit-{case_key}"] = True
    run_app(app)
    next(field for field in app.text_input if field.label == "Name").set_value("Renamed")
    app.text_area[0].set_value(added_id)
    click_button(app, "Save changes")
    assert get_case(app_project, case_key) == Case("Renamed", [*member_ids, added_id])


def test_delete_removes_the_case_in_the_url(open_page, app_project, case_key, member_ids):
    newer_key = app_project.labelling.save_case(Case("Newer", member_ids[:1]))
    click_button(open_page("cases", case=case_key), "Delete")
    assert list(app_project.desk().annotations.cases) == [newer_key]


def test_case_and_view_survive_a_page_change(open_page, app_project, case_key, member_ids):
    app_project.labelling.save_case(Case("Newer", member_ids[:1]))
    app = open_page("cases", case=case_key)
    run_app(get_control(app, "View").set_value("Timeline").root)
    go_to_page(go_to_page(app, "team"), "cases")
    assert app.selectbox[0].value == case_key
    assert get_control(app, "View").value == "Timeline"


@pytest.mark.parametrize(
    ("view", "trace_type"), [("Money flow", "sankey"), ("Timeline", "scatter")]
)
def test_views_render_a_chart(open_page, case_key, view, trace_type):
    app = open_page("cases")
    run_app(get_control(app, "View").set_value(view).root)
    assert f'"type":"{trace_type}"' in app.get("plotly_chart")[0].proto.spec


def test_network_marks_the_members(open_page, case_key, member_ids):
    nodes = get_component_data(open_page("cases"), "network")["nodes"]
    assert {node["name"] for node in nodes if node["isSubject"]} == set(member_ids)


def test_note_is_saved_on_the_case(open_page, app_project, case_key):
    app = open_page("cases")
    next(field for field in app.text_input if field.label == "Note").set_value("Asked the bank")
    assert "Asked the bank\nowner," in get_page_text(click_button(app, "Add note"))
    assert len(app_project.desk().annotations.get_notes(f"case:{case_key}")) == 1


def test_claim_and_release(open_page, app_project, case_key):
    app_project.team.open_session("Monday")
    app = click_button(open_page("cases"), "Claim")
    assert app.selectbox[0].options[0].endswith("· yours")
    click_button(app, "Release")
    assert app_project.desk().annotations.claims == {}


def test_lead_assigns_the_case(open_page, app_workspace, app_project, case_key):
    app_workspace.admin.set_role("ana", "analyst")
    app_project.team.open_session("Monday")
    app = open_page("cases")
    app.selectbox(key="assignee").select("ana")
    click_button(app, "Assign to them")
    assert app.selectbox[0].options[0].endswith("· with ana")


def test_report_has_members_status_and_notes(open_page, app_project, member_ids):
    key = app_project.labelling.save_case(Case("Ring", member_ids, "investigating"))
    app_project.labelling.add_note(f"case:{key}", "Asked the bank")
    app = click_button(open_page("cases"), "Report")
    assert "Asked the bank" in get_page_text(app)
    report = get_download(app)[1].decode()
    for text in (*member_ids, "Asked the bank", "investigating", app_project.dataset.fingerprint):
        assert text in report
