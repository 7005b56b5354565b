"""Plot the benchmarks' curves as small multiples."""

import math
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure


def save_line_panels(tables: dict[str, pd.DataFrame], y_label: str, output_file: Path) -> None:
    """Plot a panel for each of `tables`, by title, with a line for each of its columns."""
    column_count = min(4, len(tables))
    row_count = math.ceil(len(tables) / column_count)
    figure = Figure(figsize=(3.1 * column_count, 2.7 * row_count + 0.4), layout="constrained")
    for position, (title, table) in enumerate(tables.items(), 1):
        axes = figure.add_subplot(row_count, column_count, position)
        is_categorical = not pd.api.types.is_numeric_dtype(table.index)
        for name, values in table.items():
            axes.plot(table.index, values, "o" if is_categorical else "-", label=name)
        axes.set(title=title, xlabel=table.index.name, ylabel=y_label)
        axes.tick_params("x", labelrotation=20 if is_categorical else 0)
        axes.spines[["top", "right"]].set_visible(False)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=4, frameon=False)
    output_file.parent.mkdir(parents=True, exist_ok=True)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(output_file, metadata={"Date": None})
