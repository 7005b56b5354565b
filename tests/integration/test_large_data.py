"""The code paths for large data, at a small scale: Parquet chunks, a cluster, hubs, sparse data."""

import os
import shutil
import signal
import sys
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse as sp

import wedge_core
from tests.support.servers import find_free_port, run_dask_cluster
from wedge_core import WedgeError
from wedge_core.data import dataset as dataset_module
from wedge_core.data.parquet_chunks import ChunkedEventStore
from wedge_core.executors import BlockExecutor

pytestmark = pytest.mark.slow


@contextmanager
def limit_peak_memory(max_bytes):
    """Fail if the block's peak of traced allocations reaches `max_bytes`."""
    tracemalloc.start()
    try:
        yield
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < max_bytes


@pytest.fixture
def parquet_directory(marketplace, tmp_path, monkeypatch):
    """The marketplace's events, shuffled into three Parquet files of three chunks each."""
    monkeypatch.setattr(dataset_module, "CHUNK_ROWS", 5000)
    events = marketplace.sample.events.sample(frac=1, random_state=0)
    directory = tmp_path / "events"
    directory.mkdir()
    for index in range(3):
        events[index::3].to_parquet(directory / f"{index}.parquet", row_group_size=2500)
    return directory


@pytest.fixture(scope="module")
def cluster_client():
    with run_dask_cluster() as client:
        yield client


def test_parquet_chunks_give_the_same_dataset(marketplace, parquet_directory):
    dataset = wedge_core.load(parquet_directory, marketplace.sample.accounts).dataset
    assert len(dataset.event_store.list_chunks()) == 9
    assert dataset.fingerprint == marketplace.dataset.fingerprint


def test_parquet_chunks_give_one_import_report(marketplace, parquet_directory):
    for name in ("0.parquet", "2.parquet"):
        events = pd.read_parquet(parquet_directory / name)
        events.iloc[6000, 0] = None
        events.to_parquet(parquet_directory / name, row_group_size=2500)
    shutil.copy(parquet_directory / "1.parquet", parquet_directory / "copy.parquet")
    report = wedge_core.load(parquet_directory).report
    assert report.rows_kept == len(marketplace.sample.events) - 2
    assert report.notes[:2] == [
        "Dropped, because another file is just the same: all of copy.parquet.",
        "Dropped for an empty id: rows 6001 of 0.parquet, 6001 of 2.parquet.",
    ]


@pytest.mark.cluster
def test_cluster_listens_only_on_loopback(cluster_client):
    addresses = {
        connection.laddr.ip
        for process in psutil.Process().children(recursive=True)
        for connection in process.net_connections()
        if connection.status == "LISTEN"
    }
    assert addresses == {"127.0.0.1"}


@pytest.mark.cluster
def test_cluster_ranking_equals_the_local_one_despite_a_killed_worker(
    marketplace, parquet_directory, cluster_client, short_ranker, tmp_path, monkeypatch
):
    groups = marketplace.sample_groups()
    expected = marketplace.study.train(groups).scores()
    monkeypatch.setattr(
        ChunkedEventStore, "read_all", lambda _: pytest.fail("All events were read into memory.")
    )
    cluster_client.wait_for_workers(2, timeout=60)
    process_id = min(cluster_client.run(os.getpid).values())
    killed_process_ids = []

    def kill_worker_once(stage, fraction):
        if (
            stage == "Describing each account's events"
            and fraction > 0.25
            and not killed_process_ids
        ):
            killed_process_ids.append(process_id)
            os.kill(process_id, signal.SIGKILL)

    study = wedge_core.load(
        parquet_directory,
        marketplace.sample.accounts,
        cluster=cluster_client.scheduler.address,
        scratch=tmp_path,
    )
    actual = study.train(groups, progress=kill_worker_once).scores(explained=3)
    assert killed_process_ids
    assert process_id not in cluster_client.run(os.getpid).values()
    has_scored = cluster_client.run(lambda: "wedge_core.models.ensemble.ranker" in sys.modules)
    assert any(has_scored.values())
    pd.testing.assert_frame_equal(actual.drop(columns="reasons"), expected)


@pytest.mark.cluster
def test_task_that_kills_its_workers_is_reported(cluster_client):
    cluster_client.wait_for_workers(2, timeout=60)
    with pytest.raises(WedgeError, match="workers died on the same block"):
        BlockExecutor(cluster_client.scheduler.address).map(os._exit, [1])


@pytest.mark.cluster
def test_invalid_scheduler_address_is_reported(parquet_directory):
    with pytest.raises(WedgeError, match="No Dask scheduler answers"):
        wedge_core.load(parquet_directory, cluster=f"nonsense://127.0.0.1:{find_free_port()}")


def test_item_with_200000_reviewers_needs_linear_memory_and_is_drawn_truncated():
    users = np.char.add("u", np.arange(200_000).astype(str))
    events = pd.DataFrame(
        {"user": [*users, *users[:20]], "item": ["hit"] * len(users) + ["rare"] * 20}
    )
    wedge_core.load(events.tail(50)).train([users[:5]])  # Excludes imports from the measurement.
    with limit_peak_memory(2500 * len(events)):
        result = wedge_core.load(events).train([users[:5]])
        hub = np.array([len(users)])
        network = result.explorer.build_network(result.explorer.expand_nodes(hub, hub))
    assert network.nodes.iloc[0].tolist() == ["hit", True, False, 200_000 - 15]
    assert set(result.scores()["id"][:20]) == set(users[:20])


def test_sparse_attributes_are_not_densified(tmp_path):
    account_count = 20_000
    attribute_count = 10_000
    rng = np.random.default_rng(0)
    words = rng.integers(50, attribute_count, (account_count, 10))
    words[:200] = rng.integers(50, size=(200, 10))  # The bad accounts have their own vocabulary.
    attributes = sp.csr_array(
        (np.ones(words.size), words.ravel(), np.arange(0, words.size + 1, 10)),
        (account_count, attribute_count),
    )
    hub_edges = np.c_[np.arange(account_count), np.full(account_count, account_count - 1)]
    edges = np.r_[hub_edges, rng.integers(account_count, size=(account_count, 2))]
    parts = ("data", "indices", "indptr", "shape")
    arrays = {f"attr_{part}": getattr(attributes, part) for part in parts}
    np.savez(tmp_path / "graph.npz", edges=edges, **arrays)
    # Excludes imports from the measurement.
    wedge_core.rank(pd.DataFrame(edges[-50:], columns=["from", "to"]), [edges[-1]])
    dense_bytes = 4 * account_count * attribute_count
    with limit_peak_memory(dense_bytes / 8):
        study = wedge_core.load(tmp_path / "graph.npz")
        result = study.train([[account, account + 1000] for account in range(20)])
    assert (result.scores(3)["id"][:200].astype(int) < 200).mean() > 0.9
