import gc
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.stores import create_version, run_until_killed

OLD_VERSION = create_version(1, ["a", "b"])
NEW_VERSION = create_version(2, ["a", "b", "c"])
VERSIONS = [OLD_VERSION, NEW_VERSION]


@pytest.fixture
def old_cache(file_store):
    directory = file_store.get_cache_directory(OLD_VERSION)
    directory.mkdir(parents=True)
    return directory


def test_garbage_collection_keeps_only_the_latest_cache(file_store, old_cache):
    new_cache = file_store.get_cache_directory(NEW_VERSION)
    new_cache.mkdir()
    file_store.collect_garbage(VERSIONS, [])
    assert list(old_cache.parent.iterdir()) == [new_cache]


@pytest.mark.parametrize(
    ("grace_seconds", "expected"), [(3600, {"a", "used", "unused"}), (0, {"a", "used"})]
)
def test_unreferenced_directory_is_removed_after_the_grace_period(
    file_store, grace_seconds, expected
):
    for path in ("parts/a", "runs/used", "runs/unused"):
        (file_store.directory / path).mkdir(parents=True)
    file_store.collect_garbage(VERSIONS, ["runs/used"], grace_seconds)
    assert {path.name for path in file_store.directory.glob("[!.]*/*")} == expected


def test_cache_is_kept_until_its_last_lease_is_released(file_store, old_cache):
    for lease in [file_store.acquire_lease(OLD_VERSION) for _ in range(2)]:
        file_store.collect_garbage(VERSIONS, [], grace_seconds=0)
        assert old_cache.is_dir()
        lease.release()
    file_store.collect_garbage(VERSIONS, [])
    assert not old_cache.exists()


def test_lease_can_be_released_by_another_thread(file_store, old_cache):
    lease = file_store.acquire_lease(OLD_VERSION)
    with ThreadPoolExecutor(1) as executor:
        executor.submit(lease.release).result()
    file_store.collect_garbage(VERSIONS, [])
    assert not old_cache.exists()


def test_lease_ends_when_it_is_garbage_collected(file_store, old_cache):
    file_store.acquire_lease(OLD_VERSION)
    gc.collect(0)
    file_store.collect_garbage(VERSIONS, [])
    assert not old_cache.exists()


def test_lease_on_another_version_does_not_protect_the_cache(file_store, old_cache):
    with file_store.acquire_lease(NEW_VERSION):
        file_store.collect_garbage(VERSIONS, [])
    assert not old_cache.exists()


@pytest.mark.slow
def test_lease_of_another_process_ends_when_it_is_killed(file_store, old_cache):
    script = f"""
from pathlib import Path
from tests.support.stores import create_version
from wedge_core.store.file_store import DatasetFileStore
file_store = DatasetFileStore(Path({str(file_store.directory)!r}))
lease = file_store.acquire_lease(create_version(1, {OLD_VERSION.parts}))
"""
    with run_until_killed(script):
        file_store.collect_garbage(VERSIONS, [])
        assert old_cache.is_dir()
    file_store.collect_garbage(VERSIONS, [])
    assert not old_cache.exists()
    assert list(file_store.directory.rglob("*.lease")) == []


@pytest.mark.parametrize(("erasure_version", "is_kept"), [(1, True), (2, False)])
def test_erasure_ignores_only_leases_from_before_it(
    file_store, old_cache, erasure_version, is_kept
):
    with file_store.acquire_lease(OLD_VERSION):
        file_store.purge_erased_files(VERSIONS, [], erasure_version)
    assert old_cache.exists() == is_kept
