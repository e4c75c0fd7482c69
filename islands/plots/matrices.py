"""Heat maps."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from islands.arrays import Array
from islands.data.summary import shortened
from islands.plots.style import styled


def heat(ax: Axes, table: pd.DataFrame, numbers: str | None, shades: pd.DataFrame | None = None, **style: Any) -> None:
    """numbers: the format in which the cells show their values, if they do. shades: other values to colour them by."""
    sns.heatmap(
        table if shades is None else shades,
        ax=ax,
        cmap="Blues",
        annot=table if numbers else False,
        fmt=numbers or "",
        cbar=not numbers,
        annot_kws={"fontsize": 8},
        **style,
    )
    ax.tick_params(length=0)
    ax.tick_params(axis="y", rotation=0)


def matrix(values: Array, rows: Sequence[str], columns: Sequence[str], down: str, across: str, what: str) -> Figure:
    """A heat map of one matrix of `what`, with its numbers if it is small."""
    rows, columns = ([shortened(str(name)) for name in names] for names in (rows, columns))
    small = len(columns) <= 12
    room = 0.15 * max(0, *(len(name) - 25 for name in [*rows, *columns]))  # inches, for long names
    with styled(min(2.6 + 0.55 * len(columns), 9) + room, 1.6 + 0.3 * len(rows) + room) as figure:
        ax = figure.subplots()
        heat(ax, pd.DataFrame(values, list(rows), list(columns)), ".2f" if small else None, vmin=0, yticklabels=True)
        ax.set(title=what, xlabel=across, ylabel=down)
        if small and max(map(len, map(str, columns))) > 7:
            ax.set_xticklabels(columns, rotation=30, ha="right")
    return figure
