"""The graph of which action follows which."""

from collections.abc import Mapping
from textwrap import wrap

import numpy as np
from matplotlib.figure import Figure

from islands.data.dataset import Dataset
from islands.plots.colours import action_colours, ink_on
from islands.plots.diagrams import arrow
from islands.plots.style import styled


def draw_transitions(data: Dataset, places: Mapping[str, tuple[float, float]], rarest: float = 0.15) -> Figure:
    """The actions at these (column, row) places, with an arrow to each that follows at least that often."""
    counts = np.zeros((len(data.classes), len(data.classes)))
    for video in data:
        np.add.at(counts, (video.runs.actions[:-1], video.runs.actions[1:]), 1)
    chances = counts / counts.sum(1, keepdims=True).clip(min=1)
    (columns, rows), boxes = np.max(list(places.values()), axis=0), []
    with styled(10, 0.62 * rows + 0.8) as figure:
        ax = figure.subplots()
        ax.set(xlim=(-0.45, columns + 0.45), ylim=(rows + 0.5, -0.5))
        ax.axis("off")
        for name, colour in zip(data.classes, action_colours(data.classes, data.hierarchy), strict=True):
            look = {"boxstyle": "round,pad=0.35", "fc": colour, "lw": 0}
            text = "\n".join(wrap(name.replace("_", "_ "), 16)).replace("_ ", "_")
            boxes.append(
                ax.text(*places[name], text, ha="center", va="center", size=8, color=ink_on(colour), bbox=look)
            )
        for before, after in np.argwhere(chances >= rarest):
            arrow(ax, boxes[before], boxes[after], width=4 * chances[before, after], bend=0.12)
    return figure
