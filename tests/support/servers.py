"""Real servers for tests and benchmarks. Each listens on 127.0.0.1 only."""

import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.waiting import wait_until

PROVIDER_DIRECTORY = Path(__file__).parents[1] / "provider"
POSTGRES_PASSWORD = "s3cret-pw"
_STARTUP_TIMEOUT_SECONDS = 120


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_port_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def run_process(command, port=None, **popen_options):
    """Start `command`, yield the process once it listens on `port`, and terminate it on exit."""
    with subprocess.Popen(list(map(str, command)), **popen_options) as process:

        def is_listening():
            assert process.poll() is None, f"{command[0]} exited with status {process.returncode}"
            return is_port_open(port)

        try:
            if port:
                wait_until(is_listening, f"{command[0]} on port {port}", _STARTUP_TIMEOUT_SECONDS)
            yield process
        finally:
            process.terminate()


def find_postgres_directory():
    """Return the directory that holds `initdb` and `pg_ctl`, or None."""
    candidates = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(path).parent for path in candidates if path), None)


class PostgresServer:
    """Context manager for a PostgreSQL cluster in a temporary directory."""

    def __init__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="wedge-postgres-"))
        self.port = find_free_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        self._database_numbers = itertools.count()

    def __enter__(self):
        (self.directory / "password").write_text(POSTGRES_PASSWORD)
        if self._user:
            shutil.chown(self.directory, self._user)
        self._run_program(
            "initdb", "-U", "wedge", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run_program("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self):
        """Stop without a checkpoint, like a crash."""
        self._run_program("pg_ctl", "stop", "-m", "immediate")

    def create_database(self):
        """Create an empty database and return its URL."""
        import psycopg  # not at module level: the GPU tests must run without it

        server_url = f"postgresql://wedge:{POSTGRES_PASSWORD}@127.0.0.1:{self.port}"
        name = f"test{next(self._database_numbers)}"
        with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
            connection.execute(f"create database {name}")
        return f"{server_url}/{name}"

    def _run_program(self, program, *arguments):
        command = [find_postgres_directory() / program, "-D", "data", *arguments]
        subprocess.run(
            command, cwd=self.directory, user=self._user, check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def run_dask_cluster(memory_limit=0, worker_count=2, log_file=subprocess.DEVNULL):
    """Start a scheduler and `worker_count` worker processes, and yield a connected client."""
    from distributed import Client

    port = find_free_port()
    address = f"tcp://127.0.0.1:{port}"
    dask = [sys.executable, "-m", "dask"]
    # Dask serves a health page on the dashboard address even with --no-dashboard.
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    limits = ["--nworkers", worker_count, "--nthreads", 1, "--memory-limit", memory_limit]
    streams = {"stdout": log_file, "stderr": log_file}
    with (
        run_process([*dask, "scheduler", *loopback, "--port", port], port, **streams),
        run_process([*dask, "worker", address, *loopback, *limits], **streams),
        Client(address, set_as_default=False) as client,
    ):
        client.wait_for_workers(worker_count, timeout=_STARTUP_TIMEOUT_SECONDS)
        yield client
