"""Run a function over blocks of data, on a local thread pool or on a Dask cluster."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor, as_completed, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import psutil

from wedge_core.errors import WedgeError

if TYPE_CHECKING:
    from distributed import Client

# Called with the current stage's title and the completed fraction of the whole job.
type ProgressCallback = Callable[[str, float], object]

# Each thread holds a block in memory, so more threads cost more memory than they save time.
_MAX_THREAD_COUNT = 8
_CONNECT_TIMEOUT_SECONDS = 10
_CGROUP_DIRECTORY = Path("/sys/fs/cgroup")


def ignore_progress(stage: str, fraction: float) -> None:
    """The default `ProgressCallback`."""


@dataclass(frozen=True)
class BlockExecutor:
    """Runs block tasks in parallel.

    Attributes:
        cluster: The address of a Dask scheduler. If empty or None, tasks run on local threads.
        scratch: The parent of temporary directories. Cluster workers must mount it at this path.
    """

    cluster: str | None = None
    scratch: str | Path | None = None

    @classmethod
    def from_environment(
        cls, cluster: str | None = None, scratch: str | Path | None = None
    ) -> Self:
        """Default to `WEDGE_CLUSTER` and `WEDGE_SCRATCH`. `cluster=""` selects local threads."""
        if cluster is None:
            cluster = os.environ.get("WEDGE_CLUSTER")
        return cls(cluster, scratch or os.environ.get("WEDGE_SCRATCH") or None)

    @property
    def thread_count(self) -> int:
        get_affinity = getattr(os, "sched_getaffinity", None)
        core_count = len(get_affinity(0)) if get_affinity else os.cpu_count() or 1
        return min(_MAX_THREAD_COUNT, core_count)

    def map[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        on_task_done: Callable[[float], object] = lambda fraction: None,
    ) -> list[Result]:
        """Apply `function` to each item, and return the results in the order of `items`.

        Args:
            on_task_done: Called with the completed fraction after each task. If it raises, the
                tasks that have not started are cancelled.
        """
        with self._open_executor() as executor:
            futures = [executor.submit(function, item) for item in items]
            try:
                for completed_count, future in enumerate(as_completed(futures), 1):
                    future.result()
                    on_task_done(completed_count / len(futures))
            except BaseException:
                wait([future for future in futures if not future.cancel()])
                raise
            return [future.result() for future in futures]

    def check_shared_directory(self, directory: Path) -> None:
        """Raise `WedgeError` unless every cluster worker can access `directory`."""
        if not self.cluster:
            return
        with _open_client(self.cluster) as client:
            is_accessible = all(client.run(os.path.isdir, str(directory)).values())
        if not is_accessible:
            raise WedgeError(
                f"The cluster's workers cannot access {directory}. Put the data and the scratch "
                "directory (--scratch) on shared storage that they mount at the same path."
            )

    def _open_executor(self) -> AbstractContextManager[Executor]:
        if self.cluster:
            return _open_cluster_executor(self.cluster)
        return ThreadPoolExecutor(self.thread_count)


class ScratchDirectory:
    """A private temporary directory that is removed when this object is garbage-collected."""

    def __init__(self, executor: BlockExecutor) -> None:
        try:
            self.path = Path(tempfile.mkdtemp(prefix="wedge-", dir=executor.scratch)).absolute()
        except OSError as error:
            raise WedgeError(
                f"Cannot create a scratch directory in {executor.scratch}: {error.strerror}. "
                "Specify another directory (--scratch)."
            ) from error
        weakref.finalize(self, _remove_scratch_directory, self.path, os.getpid())
        executor.check_shared_directory(self.path)


def check_resources(
    description: str, memory_bytes: float, disk_bytes: float = 0, directory: Path | None = None
) -> None:
    """Raise `WedgeError` before a job starts if it would run out of memory or disk space.

    Args:
        description: The job, as the subject of the error message: "Preparing 100 events".
        directory: Where the job writes `disk_bytes`. If None, disk space is not checked.
    """
    requirements = [
        (memory_bytes, _get_free_memory(), "memory", "Use a shorter period, or a larger machine.")
    ]
    if directory:
        free_bytes = shutil.disk_usage(directory).free
        remedy = "Free disk space, or choose another directory."
        requirements.append((disk_bytes, free_bytes, f"disk in {directory}", remedy))
    for required, available, resource, remedy in requirements:
        if required > available:
            raise WedgeError(
                f"{description} needs about {required / 2**30:,.1f} GiB of {resource}, and "
                f"{available / 2**30:,.1f} GiB is free. {remedy}"
            )


def _get_free_memory() -> float:
    """Return the available memory in bytes, capped by what is left of the container's limit."""
    available = psutil.virtual_memory().available
    try:
        limit = int((_CGROUP_DIRECTORY / "memory.max").read_text())
        usage = int((_CGROUP_DIRECTORY / "memory.current").read_text())
        lines = (_CGROUP_DIRECTORY / "memory.stat").read_text().splitlines()
        statistics = dict(map(str.split, lines))
    except (OSError, ValueError):  # There is no cgroup v2, or the limit is "max".
        return float(available)
    # The usage includes the page cache, which the kernel reclaims before it enforces the limit.
    page_cache = sum(int(statistics.get(name, 0)) for name in ("active_file", "inactive_file"))
    return float(max(0, min(available, limit - usage + page_cache)))


def _remove_scratch_directory(directory: Path, owner_process_id: int) -> None:
    if os.getpid() == owner_process_id:  # A forked child must not delete its parent's files.
        shutil.rmtree(directory, ignore_errors=True)


@contextmanager
def _open_cluster_executor(address: str) -> Iterator[Executor]:
    with _open_client(address) as client, client.get_executor(pure=False) as executor:
        yield executor


@contextmanager
def _open_client(address: str) -> Iterator["Client"]:
    """Yield the process's Dask client for `address`; convert cluster failures to `WedgeError`."""
    if _connect_to_scheduler(address).status != "running":
        _connect_to_scheduler.cache_clear()
    client = _connect_to_scheduler(address)
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        if not client.nthreads():
            raise WedgeError(
                f"The cluster at {address} has no workers. Start some with `dask worker`."
            )
        yield client
    except KilledWorker as error:
        raise WedgeError(
            "Several workers died on the same block, most likely out of memory. Give each "
            "worker at least 2 GiB per thread, or mute the largest hub (--mute)."
        ) from error
    except Exception as error:
        # Dask cancels all tasks when it loses the connection, and later calls fail in many ways.
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise WedgeError(
            f"The connection to the Dask scheduler at {address} was lost. Restart the cluster, "
            "and try again."
        ) from error


@cache
def _connect_to_scheduler(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError as error:
        raise WedgeError(
            "A cluster needs Dask. Install it with: pip install 'wedge-workbench[cluster]'"
        ) from error
    try:
        return Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WedgeError(
            f"No Dask scheduler answers at {address}. Check the address, such as tcp://host:8786."
        ) from error
