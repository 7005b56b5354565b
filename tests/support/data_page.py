"""Operate the forms of the Data and Admin pages through AppTest. Each action reruns the app."""

import json

from tests.support.pages import run_app
from wedge_core.workspace.services.jobs import JobService


def disable_preparation(monkeypatch):
    """Keep a new or changed dataset from starting to compute its features and map."""
    monkeypatch.setattr(JobService, "start_preparation", lambda _: None)


def find_selectbox(app, label):
    (selectbox,) = (widget for widget in app.selectbox if widget.label == label)
    return selectbox


def find_text_field(app, label):
    (field,) = (widget for widget in (*app.text_input, *app.text_area) if widget.label == label)
    return field


def find_segmented_control(app, label):
    (control,) = (widget for widget in app.button_group if widget.label == label)
    return control


def select_option(app, label, value):
    find_selectbox(app, label).set_value(value)
    return run_app(app)


def select_columns(app, label, *columns):
    """Choose the columns of a role, with either of its widgets."""
    (widget,) = (widget for widget in (*app.selectbox, *app.multiselect) if widget.label == label)
    widget.set_value(columns)
    return run_app(app)


def list_questions(app):
    """Return the radio buttons of every question, answered or not, in the order of the page."""
    return [radio for radio in app.radio if radio.label == "Your answer"]


def answer_question(app, text, question_index=-1):
    """Select the first choice whose label contains `text`."""
    radio = list_questions(app)[question_index]
    labels = [label.replace("\\", "") for label in radio.options]
    indices = [index for index, label in enumerate(labels) if text in label]
    assert indices, f"No choice with {text!r} among {labels}"
    radio.set_value(indices[0])
    return run_app(app)


def select_segment(app, label, value):
    find_segmented_control(app, label).set_value(value)
    return run_app(app)


def upload_tables(app, key, **tables):
    """Replace the uploads of the source picker `key` with a CSV file for each frame or text."""
    files = [
        (f"{stem}.csv", (table if isinstance(table, str) else table.to_csv(index=False)).encode())
        for stem, table in tables.items()
    ]
    app.file_uploader(key=f"{key}-upload").set_value([(*file, "text/csv") for file in files])
    return run_app(app)


def upload_file(app, label_prefix, file_name, text):
    """Upload `text` with the last uploader whose label starts with `label_prefix`."""
    uploader = [field for field in app.file_uploader if field.label.startswith(label_prefix)][-1]
    file = (file_name, text.encode(), "text/plain")
    uploader.set_value([file] if uploader.accept_multiple_files else file)
    return run_app(app)


def get_column_types(app):
    return dict(_find_editor(app, "use as").value[["other column", "use as"]].to_numpy())


def set_column_type(app, column, column_type):
    _edit_cell(app, column, "use as", column_type)


def set_rate(app, currency, rate):
    _edit_cell(app, currency, "one unit is worth", rate)


def _edit_cell(app, row_name, column, value):
    """Send the widget state that the browser sends, as AppTest cannot edit a data editor."""
    editor = _find_editor(app, column)
    edits = {"edited_rows": {list(editor.value.iloc[:, 0]).index(row_name): {column: value}}}
    states = app._tree.get_widget_states()
    states.widgets.add(
        id=editor.proto.id,
        string_value=json.dumps(edits | {"added_rows": [], "deleted_rows": []}),
    )
    app._run(states)
    assert not app.exception


def _find_editor(app, column):
    """Return the last table with `column`, which is a side table's if the page has one."""
    return [table for table in app.dataframe if column in table.value][-1]
