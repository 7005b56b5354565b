"""Run the pipeline's stages block by block, reporting progress and skipping completed blocks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from wedge_core.executors import BlockExecutor, ProgressCallback


class StageRunner:
    """Submits block tasks to `executor`, and keeps their completion markers in `directory`."""

    def __init__(
        self, directory: Path, executor: BlockExecutor, progress: ProgressCallback
    ) -> None:
        self.directory = directory
        self._executor = executor
        self._progress = progress
        self._title = ""
        self._start_fraction = 0.0
        self._end_fraction = 0.0
        self._reported_fraction = 0.0

    @contextmanager
    def start_stage(self, title: str, end_fraction: float) -> Iterator[None]:
        """Report progress under `title`. The job is `end_fraction` complete after the block."""
        self._title = title
        self._end_fraction = end_fraction
        self._report_progress(0)
        yield
        self._start_fraction = end_fraction

    def collect_results[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Apply `function` to all `items`. The results are not checkpointed."""
        return self._executor.map(function, items, lambda _: self._report_progress(0))

    def run_tasks[Item](
        self, name: str, function: Callable[[Item], None], items: Iterable[Item]
    ) -> None:
        """Apply `function` to the `items` that no earlier attempt completed under `name`."""
        tasks = [
            (self.directory / f"{name}-{index}.done", item) for index, item in enumerate(items)
        ]
        pending_tasks = [(marker, item) for marker, item in tasks if not marker.exists()]
        self._executor.map(partial(_run_task, function), pending_tasks, self._report_progress)

    def _report_progress(self, stage_fraction: float) -> None:
        # A stage may make several passes over the blocks, and progress must not decrease.
        stage_width = self._end_fraction - self._start_fraction
        fraction = self._start_fraction + stage_fraction * stage_width
        self._reported_fraction = max(self._reported_fraction, fraction)
        self._progress(self._title, self._reported_fraction)


def _run_task[Item](function: Callable[[Item], None], task: tuple[Path, Item]) -> None:
    marker, item = task
    function(item)
    marker.touch()
