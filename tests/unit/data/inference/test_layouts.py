"""One ledger in many layouts: each gives the same events, or a question with the right answer."""

import numpy as np
import pytest

from tests.support.ledger_layouts import generate_ledger, write_layout
from wedge_core.data.loading import DataSource
from wedge_core.data.schema_file import build_schema
from wedge_core.data.summary import get_event_table
from wedge_core.errors import AmbiguousInputError

LEDGER = generate_ledger()
EXPECTED_EVENTS = LEDGER.assign(
    time=LEDGER["time"].dt.strftime("%Y-%m-%dT%H:%M:%SZ")
).values.tolist()


def generate_readings(source, options):
    """Yield the events under every sequence of answers, without a question if there is none."""
    try:
        dataset = source.load_dataset(build_schema(**options))
    except AmbiguousInputError as error:
        for choice in error.choices:
            yield from generate_readings(source, options | choice.options)
    else:
        yield get_event_table(dataset).reindex(columns=list(LEDGER)).values.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
def test_layout_gives_the_same_events_or_a_question(seed):
    upload, columns = write_layout(LEDGER, np.random.default_rng(seed))
    assert EXPECTED_EVENTS in generate_readings(DataSource(upload), {}), columns
