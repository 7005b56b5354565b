"""Notify subscribers of commits and job progress, without querying the database."""

import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

ChangeSource = Literal["database", "jobs"]
type Subscriber = Callable[[ChangeSource], object]

_SIGNAL_CHECK_INTERVAL_SECONDS = 0.05


class ChangeNotifier:
    """Publishes changes to this process at once, and commits to other processes through a file.

    Every process that uses a workspace shares its directory, so one signal file serves SQLite and
    PostgreSQL alike. Each commit overwrites it with a random token.
    """

    def __init__(self, signal_file: Path) -> None:
        self._signal_file = signal_file
        self._subscribers: dict[object, Subscriber] = {}
        self._last_token = b""
        self._stop_watching = threading.Event()
        self._lock = threading.Lock()

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        """Call `subscriber`, from any thread, on each change. Return a function that ends this."""
        handle = object()
        with self._lock:
            if not self._subscribers:
                self._last_token = self._read_token()
                self._stop_watching = threading.Event()
                threading.Thread(
                    target=self._watch_signal_file, args=(self._stop_watching,), daemon=True
                ).start()
            self._subscribers[handle] = subscriber

        def unsubscribe() -> None:
            with self._lock:
                self._subscribers.pop(handle, None)
                if not self._subscribers:
                    self._stop_watching.set()

        return unsubscribe

    def publish_commit(self) -> None:
        # The commit is durable already: a full disk must not turn it into an error.
        with self._lock, suppress(OSError):
            self._last_token = uuid.uuid4().bytes
            self._signal_file.touch(mode=0o600)
            self._signal_file.write_bytes(self._last_token)
        self._notify_subscribers("database")

    def publish_job_change(self) -> None:
        self._notify_subscribers("jobs")

    def _notify_subscribers(self, source: ChangeSource) -> None:
        with self._lock:
            subscribers = list(self._subscribers.values())
        for subscriber in subscribers:
            subscriber(source)

    def _watch_signal_file(self, stop_watching: threading.Event) -> None:
        while not stop_watching.wait(_SIGNAL_CHECK_INTERVAL_SECONDS):
            with self._lock:
                previous_token = self._last_token
                self._last_token = self._read_token()
                has_changed = self._last_token != previous_token
            if has_changed:
                self._notify_subscribers("database")

    def _read_token(self) -> bytes:
        with suppress(OSError):
            return self._signal_file.read_bytes()
        return b""
