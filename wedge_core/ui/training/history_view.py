"""List the runs, compare one with the current ranking, and restore it."""

import pandas as pd
import streamlit as st

from wedge_core.embeddings.config import ENCODER_DISPLAY_NAMES
from wedge_core.formatting import format_count
from wedge_core.models.config import TrainingConfig
from wedge_core.review.statistics import compare_rankings
from wedge_core.review.tables import build_run_table
from wedge_core.ui.actions import render_action_button
from wedge_core.ui.page import PageContext
from wedge_core.ui.tables import render_table
from wedge_core.workspace.snapshot import ProjectSnapshot


def render_history_view(context: PageContext) -> None:
    snapshot = context.snapshot
    runs = snapshot.list_runs()
    if not runs:
        st.caption("Every run will be kept here, to compare with another or to go back to.")
        return
    table = build_run_table(runs, snapshot.list_versions())
    settings = [format_training_config(run.config) for run in runs]
    table.insert(list(table).index("model") + 1, "settings", settings)
    if any(run.held_out_columns for run in runs):
        table["held out"] = [", ".join(run.held_out_columns) for run in runs]
    render_table(table, 200)

    current_number = snapshot.run.number if snapshot.run else None
    current_name = f"run {current_number}" if current_number else "the unsupervised ranking"
    other_numbers = [run.number for run in runs if run.directory and run.number != current_number]
    if not other_numbers:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        other_number = st.selectbox(
            f"Compare {current_name} with", other_numbers, format_func="run {}".format
        )
        top_k = st.number_input(
            "In the top", 1, value=50, step=10, key="history-top-k", persist_state="session"
        )
        render_action_button(
            context,
            f"Go back to run {other_number}",
            lambda project: project.runs.restore_run(other_number),
            key=f"restore-run-{other_number}",
            help="Its ranking becomes the current one. Your labels stay as they are.",
        )
    _render_comparison(snapshot, current_name, other_number, top_k)


def format_training_config(config: TrainingConfig) -> str:
    """Describe `config` in the words of the training form, without the model's name."""
    parts = []
    if config.model == "paper":
        parts += [format_count(config.epochs, "step"), ENCODER_DISPLAY_NAMES[config.encoder]]
        if config.batch != TrainingConfig.batch:
            parts.append(f"batch {config.batch}")
        if not config.attention:
            parts.append("no attention")
        if not config.contrastive:
            parts.append("no contrastive loss")
    return ", ".join([*parts, f"seed {config.seed}"])


def _render_comparison(
    snapshot: ProjectSnapshot, current_name: str, other_number: int, top_k: int
) -> None:
    other_ranking = snapshot.get_earlier_ranking(other_number)
    if other_ranking is None:
        return
    changes = compare_rankings(other_ranking, snapshot.ranking, top_k)
    for column, verb, indices in zip(st.columns(2), ("entered", "left"), changes, strict=True):
        table = pd.DataFrame(
            {
                "id": snapshot.dataset.accounts[indices],
                f"run {other_number}": other_ranking.ranks[indices],
                current_name: snapshot.ranking.ranks[indices],
            }
        )
        with column:
            st.markdown(f"**{len(indices):,} {verb}** the top {top_k:,}")
            render_table(table, 260)
