import threading

import pytest

from tests.support.projects import add_prepared_project
from wedge_core.data.labels import Group


@pytest.fixture
def ids(project):
    return tuple(project.dataset.accounts)


@pytest.fixture
def labeled_project(prepared_project):
    """A prepared project with one suspicious group, no run, and automatic retraining off."""
    prepared_project.labelling.add_groups(
        [Group("a", tuple(prepared_project.dataset.accounts[:8]))]
    )
    return prepared_project


@pytest.fixture
def team(fake_ranker, workspace):
    """The projects of the analysts ana, bo and cy, on each database."""
    add_prepared_project(workspace)
    for name in ("ana", "bo", "cy"):
        workspace.admin.set_role(name, "analyst")
    return [workspace.for_user(name).open("small") for name in ("ana", "bo", "cy")]


class TrainingBarrier:
    """Blocks every fit until `release` is set. A blocked fit can be cancelled."""

    def __init__(self):
        self.started = threading.Event()
        self.release = threading.Event()

    def __call__(self, labels, config, on_step):
        on_step(0.5, [[1.0, 2.0]])
        self.started.set()
        while not self.release.wait(0.01):
            on_step(0.5, [[1.0, 2.0]])


@pytest.fixture
def barrier(fake_ranker):
    fake_ranker.on_fit = TrainingBarrier()
    yield fake_ranker.on_fit
    fake_ranker.on_fit.release.set()
