"""How far each method lies from one reference method."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from islands.arrays import Array
from islands.data.summary import shortened
from islands.plots.style import BLUE, GREY, styled


class Difference(NamedTuple):
    method: str
    input: str
    value: float
    low: float
    high: float
    cells: Array  # (8,)


def row_name(method: str, input: str) -> str:
    return f"{shortened(method)} (input: {shortened(input)})"


def draw_differences(
    rows: Sequence[Difference], reference: str, reference_input: str, label: str, notes: Sequence[str]
) -> Figure:
    """A row for each method. The notes stand below, so that the figure cannot travel without them."""
    footnote = [line for note in notes for line in textwrap.wrap(note, 125)]
    places = np.arange(len(rows))
    with styled(7.5, 1.4 + 0.42 * len(rows) + 0.14 * len(footnote)) as figure:
        ax = figure.subplots()
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.hlines(places, [row.low for row in rows], [row.high for row in rows], color=BLUE, label="95% interval")
        ax.plot([row.value for row in rows], places, "o", color=BLUE, label="mean of the cells")
        cells = np.array([row.cells for row in rows])  # (rows, 8)
        ax.plot(cells.ravel(), np.repeat(places + 0.25, cells.shape[1]), "|", color=GREY, label="one cell")
        ax.set_yticks(places, [row_name(row.method, row.input) for row in rows])
        ax.set(ylim=(len(rows) - 0.4, -0.5), xlabel=label, title=f"Against {row_name(reference, reference_input)}")
        ax.grid(axis="x", color="#eeeeee")
        figure.legend(loc="outside upper right", ncols=3)
        if footnote:
            figure.supxlabel("\n".join(footnote), x=0.01, ha="left", fontsize=8)
    return figure
