"""Import the numerical libraries and compile the kernels before the first real run."""

import numpy as np
import pandas as pd

from wedge_core.analysis.study import Study
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.loading import DataSource
from wedge_core.executors import BlockExecutor, ProgressCallback, ignore_progress

_ACCOUNT_COUNT = 30
_EVENT_COUNT = 200


def warm_up_kernels(progress: ProgressCallback = ignore_progress) -> None:
    """Run the detectors and one training on a small generated dataset with every column type."""
    rng = np.random.default_rng(0)
    sources, targets, amounts = rng.integers(1, _ACCOUNT_COUNT, (3, _EVENT_COUNT))
    events = pd.DataFrame(
        {
            "from": sources,
            "to": targets,
            "amount": amounts,
            "time": np.arange(_EVENT_COUNT),
            "device": targets,
            "note": [f"A note that is long enough to be compared, number {n}" for n in amounts],
        }
    )
    accounts = pd.DataFrame({"id": range(_ACCOUNT_COUNT), "age": range(_ACCOUNT_COUNT)})
    executor = BlockExecutor.from_environment("")  # local threads, even if a cluster is configured
    dataset = DataSource(events, accounts).load_dataset(ColumnSchema(), executor)
    study = Study(dataset, executor=executor)
    study.suggest(progress)
    study.train([sources[:5]], progress=progress, device="cpu")
