"""Helpers for the tests of verdicts, the queue and teamwork."""


def get_top_ids(project, count=30):
    """Return the ids of the first `count` accounts in the project's current ranking."""
    snapshot = project.desk()
    return snapshot.dataset.accounts[snapshot.ranking.order[:count]].tolist()


def open_as_analyst(workspace, project, user_name):
    """Make `user_name` an analyst, and return their handle on `project`."""
    workspace.admin.set_role(user_name, "analyst")
    return workspace.for_user(user_name).open(project.id)
