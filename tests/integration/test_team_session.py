"""The session of tests/browser/test_team.py through the services, on each database."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.projects import add_prepared_project
from tests.support.review import get_top_ids, open_as_analyst
from wedge_core.data.labels import Group
from wedge_core.errors import ConflictError


@pytest.mark.slow
def test_three_users_converge_on_the_same_state(fake_ranker, workspace):
    project = add_prepared_project(workspace)
    ids = tuple(project.dataset.accounts)
    (key,) = project.labelling.add_groups([Group("First", ids[:8])])
    project.set_auto_retrain(True)
    ana, bo, cy = users = [open_as_analyst(workspace, project, n) for n in ("ana", "bo", "cy")]
    session_key = ana.team.open_session("Monday")
    disputed_id, cleared_id, fraud_id = get_top_ids(project, 3)
    bo.team.claim_work([f"account:{disputed_id}", f"account:{cleared_id}"])
    bo.labelling.give_verdicts({disputed_id: "fraud"})

    outdated_revision = cy.desk().revision
    project.labelling.edit_group(key, Group("Renamed", ids[:8]), outdated_revision)
    with pytest.raises(ConflictError):
        cy.labelling.edit_group(key, Group("Cy's name", ids[:8]), outdated_revision)
    cy.labelling.edit_group(key, Group("Cy's name", ids[:8]), cy.desk().revision)
    with ThreadPoolExecutor(3) as executor:
        futures = [
            executor.submit(ana.labelling.add_groups, [Group("Ana's", ids[20:25])]),
            executor.submit(bo.labelling.give_verdicts, {cleared_id: "cleared"}),
            executor.submit(cy.labelling.give_verdicts, {fraud_id: "fraud"}),
        ]
    for future in futures:
        future.result()
    cy.labelling.give_verdicts({disputed_id: "cleared"})
    ana.team.settle_verdict(disputed_id, "fraud")
    ana.team.close_session(session_key)
    project.jobs.wait_for_jobs()

    for user in users:
        snapshot = user.desk()
        assert [group.name for group in snapshot.groups] == ["Cy's name", "Ana's"]
        assert snapshot.verdicts == {disputed_id: "fraud", cleared_id: "cleared", fraud_id: "fraud"}
        assert snapshot.annotations.claims == {}
        assert snapshot.run is not None
        assert not snapshot.is_stale
