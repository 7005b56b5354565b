"""Python imports this at startup in a server whose `PYTHONPATH` includes this directory.

The server still runs the real command and app.py, but with the fake ranker, short embeddings and
no warm-up, so it imports torch only if it has to compute an embedding.
"""

import gc
import sys
import time

_STEP_INTERVAL_SECONDS = 0.1


def report_paper_steps(_labels, config, on_step):
    """Let a run of the paper's model report its losses for `config.epochs` steps."""
    if config.model == "paper":
        for step in range(1, config.epochs + 1):
            on_step(step / config.epochs, [[1 / step, 1 / step]] * step)
            time.sleep(_STEP_INTERVAL_SECONDS)


if "streamlit" in sys.orig_argv:  # not in `wedge app`, which replaces itself with Streamlit
    gc.set_threshold(50_000)  # the value that the `wedge` command uses
    import pytest

    from tests.support.fake_ranker import FakeTrainer
    from tests.support.short_training import shorten_embeddings
    from tests.support.tab_reset import add_tab_reset
    from wedge_core.ui import application

    monkeypatch = pytest.MonkeyPatch()
    FakeTrainer(on_fit=report_paper_steps).install(monkeypatch)
    shorten_embeddings(monkeypatch)
    monkeypatch.setattr("wedge_core.ui.server.state.warm_up_kernels", lambda progress: None)
    application.render_menu = add_tab_reset(application.render_menu)
