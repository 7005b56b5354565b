"""`wedge suggest` and `wedge map`."""

from pathlib import Path
from typing import Any

import click

from wedge_core.cli import inputs, options, output
from wedge_core.cli.options import PATH
from wedge_core.embeddings.config import (
    DETECTOR_DISPLAY_NAMES,
    ENCODER_DISPLAY_NAMES,
    LOSS_DISPLAY_NAMES,
)

_MAX_PRINTED_GROUPS = 20


@click.command("suggest")
@options.events_argument
@options.loading_options
@click.option(
    "--out",
    "output_path",
    type=PATH,
    help="Write group,id,detector,evidence, which `wedge rank --groups` reads.",
)
def suggest_groups(output_path: Path | None, **load_options: Any) -> None:
    """Suggest groups in EVENTS that are worth a look, strongest first."""
    from wedge_core.data.writers import write_table

    output.check_output_paths([output_path], inputs.list_input_paths(load_options))
    with output.show_progress() as progress:
        members = inputs.load_study(load_options, progress).suggest(progress)
    groups = members.drop(columns="id").drop_duplicates("group")
    if output_path:
        write_table(members, output_path)
    elif len(groups):
        output.print_table(groups.head(_MAX_PRINTED_GROUPS))
    output.print_message(
        f"Groups that stand out from chance: {len(groups)}. None is a label until you say so."
    )


@click.command("map")
@options.events_argument
@options.loading_options
@click.option(
    "--loss", type=click.Choice(list(LOSS_DISPLAY_NAMES)), default="gal", show_default=True
)
@click.option(
    "--encoder", type=click.Choice(list(ENCODER_DISPLAY_NAMES)), default="fast", show_default=True
)
@click.option(
    "--detector",
    type=click.Choice(list(DETECTOR_DISPLAY_NAMES)),
    default="all",
    show_default=True,
    help="Whose findings are GAL's pseudo-labels.",
)
@options.groups_option
@click.option("--out", "output_path", type=PATH, required=True, help="Write id,x,y.")
@click.option(
    "--embeddings",
    "embeddings_path",
    type=PATH,
    help="Also write the embedding itself; name it .parquet.",
)
@options.seed_option
@options.device_option
def write_map(
    loss: str,
    encoder: str,
    detector: str,
    groups_path: Path | None,
    output_path: Path,
    embeddings_path: Path | None,
    seed: int,
    device: str,
    **load_options: Any,
) -> None:
    """Lay out the accounts in EVENTS in two dimensions."""
    from wedge_core.data.writers import write_table

    output.check_output_paths(
        [output_path, embeddings_path], [*inputs.list_input_paths(load_options), groups_path]
    )
    with output.show_progress() as progress:
        table = inputs.load_study(load_options, progress).map(
            groups_path or (),
            loss=loss,
            encoder=encoder,
            detector=detector,
            seed=seed,
            device=device,
            progress=progress,
        )
    write_table(table[["id", "x", "y"]], output_path)
    if embeddings_path:
        write_table(table, embeddings_path)
