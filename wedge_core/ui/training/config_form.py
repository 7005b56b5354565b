"""Start one run with a configuration other than the default."""

from functools import partial

import streamlit as st

from wedge_core.embeddings.config import ENCODER_DISPLAY_NAMES
from wedge_core.models.config import ModelName, TrainingConfig
from wedge_core.ui.actions import get_widget_value, render_submit_button
from wedge_core.ui.page import PageContext
from wedge_core.workspace.project import Project

_MODEL_NAMES: dict[ModelName, str] = {"default": "Default", "paper": "The paper's"}
_MODEL_FIELDS: dict[ModelName, tuple[str, ...]] = {
    "default": ("seed",),
    "paper": ("seed", "encoder", "epochs", "attention", "contrastive"),
}


def render_config_form(context: PageContext) -> None:
    """The fields are in a form, so that a value typed without Enter is sent with the click."""
    with st.expander("Train with other settings"):
        model = st.selectbox(
            "Model",
            list(_MODEL_NAMES),
            format_func=_MODEL_NAMES.__getitem__,
            key="config-model",
            help="The paper's model is for comparison: slower, and usually less accurate.",
        )
        with st.form("training-config", border=False, enter_to_submit=False):
            if model == "paper":
                _render_paper_fields()
            st.number_input("Seed", 0, 2**31 - 1, key="config-seed")
            render_submit_button(
                context,
                "Train once with these",
                partial(_start_training, model),
                key=f"train-{model}",
                disabled=not context.snapshot.labels.has_positives,
            )


def _render_paper_fields() -> None:
    left, right = st.columns(2)
    left.selectbox(
        "Encoder",
        ["gcn", "sage", "gat"],
        format_func=ENCODER_DISPLAY_NAMES.__getitem__,
        key="config-encoder",
    )
    right.number_input("Steps", 1, 100_000, TrainingConfig.epochs, 100, key="config-epochs")
    left.checkbox("Attention", True, key="config-attention")
    right.checkbox("Contrastive loss", True, key="config-contrastive")


def _start_training(model: ModelName, project: Project) -> None:
    values = {field: get_widget_value(f"config-{field}") for field in _MODEL_FIELDS[model]}
    project.runs.start_training(TrainingConfig(model=model, **values))
