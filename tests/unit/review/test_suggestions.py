import numpy as np

from wedge_core.analysis.active_learning import ACTIVE_LEARNING_DETECTOR
from wedge_core.data.labels import Group
from wedge_core.detectors.findings import Finding
from wedge_core.detectors.results import Suggestion
from wedge_core.review.suggestions import list_open_suggestions


def create_group(project, account_indices):
    return Group("", tuple(project.dataset.accounts[account_indices]))


def test_suggestions_are_not_labels(prepared_project):
    snapshot = prepared_project.desk()
    assert list_open_suggestions(snapshot)
    assert not snapshot.labels.has_positives


def test_dismissed_suggestion_is_closed(prepared_project):
    first, *others = list_open_suggestions(prepared_project.desk())
    prepared_project.labelling.dismiss_suggestion(first.get_key(prepared_project.dataset.accounts))
    assert list_open_suggestions(prepared_project.desk()) == others


def test_suggestion_saved_with_fewer_members_is_closed(prepared_project):
    first, *others = list_open_suggestions(prepared_project.desk())
    group = create_group(prepared_project, first.finding.members[:2])
    prepared_project.labelling.add_groups([group], first.get_key(prepared_project.dataset.accounts))
    assert list_open_suggestions(prepared_project.desk()) == others


def test_suggestion_whose_members_are_labeled_is_closed(prepared_project):
    first, *_ = list_open_suggestions(prepared_project.desk())
    prepared_project.labelling.add_groups([create_group(prepared_project, first.finding.members)])
    assert first not in list_open_suggestions(prepared_project.desk())


def test_clusters_to_label_lead_the_list_once_there_is_a_run(prepared_project, monkeypatch):
    first, second, *_ = list_open_suggestions(prepared_project.desk())
    cluster = Suggestion(ACTIVE_LEARNING_DETECTOR, Finding(second.finding.members, 1.0, "Alike."))
    monkeypatch.setattr(
        "wedge_core.review.suggestions.suggest_groups_to_label", lambda *_: [cluster]
    )
    prepared_project.labelling.add_groups([create_group(prepared_project, first.finding.members)])
    assert list_open_suggestions(prepared_project.desk())[0].detector != ACTIVE_LEARNING_DETECTOR

    prepared_project.train()
    leading = list_open_suggestions(prepared_project.desk())[0]
    assert leading.detector == ACTIVE_LEARNING_DETECTOR
    assert leading.finding.evidence.startswith("Alike. ")
    assert "typical is" in leading.finding.evidence


def test_training_does_not_move_the_map(prepared_project):
    points = prepared_project.desk().get_embedding().points.copy()
    prepared_project.labelling.add_groups([create_group(prepared_project, [0, 1, 2])])
    prepared_project.train()
    assert np.array_equal(prepared_project.desk().get_embedding().points, points)
