"""Fixtures for all tests. GPU hosts run this file without Streamlit or Playwright."""

import ctypes
import gc
import os
import platform
import sys
from contextlib import closing

import pytest
from hypothesis import settings

import wedge_core
from tests.support.fake_ranker import FakeTrainer
from tests.support.projects import add_prepared_project, add_project
from tests.support.samples import LabeledSample
from tests.support.servers import PostgresServer, find_postgres_directory
from tests.support.short_training import shorten_embeddings, shorten_ranker
from tests.support.stores import copy_migrated_database
from wedge_core.data.samples import SAMPLES

# Parameters of `mallopt`, from malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3

# Each takes seconds on first use: it computes features, trains a model or fills a workspace.
EXPENSIVE_FIXTURE_NAMES = frozenset(
    {
        "app_project",
        "labeled_sample",
        "marketplace",
        "original_directory",
        "payments",
        "prepared_project",
        "team",
        "template_directory",
    }
)

# A developer's own database or cluster must not reach the tests.
for variable in [name for name in os.environ if name.startswith("WEDGE_")]:
    if variable != "WEDGE_CHROMIUM":
        del os.environ[variable]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

_embedding_patch = pytest.MonkeyPatch()


def pytest_configure():
    shorten_embeddings(_embedding_patch)
    gc.set_threshold(50_000)  # the value that the `wedge` command uses
    if platform.libc_ver()[0] == "glibc":
        # By default, malloc unmaps freed tensors, and each training step page-faults on them again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)


@pytest.hookimpl(tryfirst=True)  # before `-m` deselects tests
def pytest_collection_modifyitems(items):
    """Mark each test that uses one of `EXPENSIVE_FIXTURE_NAMES` as `slow`."""
    for item in items:
        if not EXPENSIVE_FIXTURE_NAMES.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """Distribute whole files, but give all of tests/browser to one worker, which runs them first.

    They then share one Chromium and one server.
    """
    from xdist.scheduler import LoadFileScheduling

    class BrowserGroupScheduling(LoadFileScheduling):
        def _split_scope(self, nodeid):
            is_browser_test = nodeid.startswith("tests/browser/")
            return "tests/browser" if is_browser_test else super()._split_scope(nodeid)

    return BrowserGroupScheduling(config, log)


@pytest.fixture(scope="session", autouse=True)
def prioritize_browser_worker():
    """Lower the priority of each worker whose first test needs no browser.

    A slowed page receives more pushed changes and polls, so it costs more CPU time in all.
    """
    is_worker = "PYTEST_XDIST_WORKER" in os.environ
    if is_worker and not os.environ["PYTEST_CURRENT_TEST"].startswith("tests/browser/"):
        os.nice(10)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("gpu"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def isolate_default_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("WEDGE_HOME", str(tmp_path / "home"))


@pytest.fixture(autouse=True)
def restore_main_module(monkeypatch):
    """Streamlit's AppTest replaces `__main__`, which spawned processes would then import."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def marketplace():
    return LabeledSample("marketplace")


@pytest.fixture(scope="session")
def payments():
    return LabeledSample("payments")


@pytest.fixture(scope="session", params=list(SAMPLES))
def labeled_sample(request):
    """Each sample in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def fake_ranker(monkeypatch):
    """Replace training and loading of rankers in this process; return the `FakeTrainer`."""
    trainer = FakeTrainer()
    trainer.install(monkeypatch)
    return trainer


@pytest.fixture
def short_ranker(monkeypatch):
    """Train the real default model for a few steps, where it must be real but not accurate."""
    shorten_ranker(monkeypatch)


@pytest.fixture(scope="module")
def module_short_ranker():
    """Like `short_ranker`, for a module whose shared fixtures train."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        shorten_ranker(monkeypatch)
        yield


@pytest.fixture(scope="module")
def full_embeddings():
    """Train embeddings for the product's number of steps. All other tests get a few steps."""
    _embedding_patch.undo()
    yield
    shorten_embeddings(_embedding_patch)


@pytest.fixture(scope="session")
def postgres():
    if not find_postgres_directory():
        pytest.skip("PostgreSQL is not installed")
    with PostgresServer() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.postgres)])
def database_url(request):
    """URL of an empty database of each kind in turn. None selects SQLite."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").create_database()
    return None


@pytest.fixture
def workspace(tmp_path, database_url):
    """An empty workspace in `WEDGE_HOME` on each kind of database, opened as its owner."""
    if database_url is None:
        copy_migrated_database(tmp_path / "home")
    with closing(wedge_core.Workspace(tmp_path / "home", "owner", database_url)) as opened:
        yield opened


@pytest.fixture
def sqlite_workspace(tmp_path):
    """Like `workspace`, for tests whose subject does not depend on the database."""
    copy_migrated_database(tmp_path / "home")
    with closing(wedge_core.Workspace(tmp_path / "home", "owner")) as opened:
        yield opened


@pytest.fixture
def project(fake_ranker, sqlite_workspace):
    """The small payments sample, with the fake ranker and automatic retraining off."""
    return add_project(sqlite_workspace)


@pytest.fixture
def prepared_project(fake_ranker, sqlite_workspace):
    """Like `project`, with features, detections and the default embedding computed."""
    return add_prepared_project(sqlite_workspace)
