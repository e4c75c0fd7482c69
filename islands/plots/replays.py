"""The picture of a forecast that changes as its video runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from islands.arrays import Array, Runs
from islands.data.summary import shortened
from islands.plots.colours import action_colours
from islands.plots.style import BLUE, GREY, styled
from islands.plots.timelines import LONGEST_TITLE, WIDTH, bar, rows_of


class Moment(NamedTuple):
    """The forecast at one cut. Its times are frames after that cut."""

    cut: int
    edges: Array  # (G + 1,)
    labels: Array  # (G,) the likeliest
    confidence: Array  # (G,) that the video still goes on, with that label
    remaining: Array  # (3,) the 10%, 50% and 90% quantiles


def draw_replay(
    title: str,
    classes: Sequence[str],
    hierarchy: dict[str, str],
    truth: Runs,
    moments: Sequence[Moment],
    fps: float | None,
) -> Figure:
    """What happened; under it a row for each cut's forecast, paler where it is less sure; and the time left."""
    colours, length = action_colours(classes, hierarchy), truth.ends[-1]
    scale, unit = (1, "frames") if not fps else (60 * fps, "min") if length > 600 * fps else (fps, "s")
    cuts = np.array([moment.cut for moment in moments]) / scale
    with styled(WIDTH, 6.4) as figure:
        top, middle, bottom = figure.subplots(3, sharex=True, height_ratios=[0.75, 6, 3])
        names = [classes[action] for action in truth.actions]
        bar(top, 0, np.append(0, truth.ends) / scale, colours[truth.actions], names, 1.15 * length / scale)
        rows_of(top, ["what\nhappened"])
        top.set_title(shortened(title, LONGEST_TITLE))
        for row, (cut, edges, labels, confidence, _) in enumerate(moments):
            shades = 1 - (1 - colours[labels]) * confidence[:, None]
            middle.pcolormesh((cut + edges) / scale, [row - 0.45, row + 0.45], shades[None].clip(0, 1))
        middle.plot(cuts, range(len(cuts)), "|", color="black", markersize=8)
        middle.set(ylim=(len(cuts) - 0.5, -0.5), yticks=[], ylabel="later and later cuts ←")
        middle.set_title("The likeliest action, seen from each cut. Paler is less sure.", fontsize=9)
        low, median, high = np.array([moment.remaining for moment in moments]).T / scale
        bottom.fill_between(cuts, low, high, color=BLUE, alpha=0.2, linewidth=0, label="10-90% range")
        bottom.plot(cuts, median, color=BLUE, label="forecast median")
        bottom.plot([0, length / scale], [length / scale, 0], color="black", linestyle="--", linewidth=1, label="truth")
        bottom.set(
            xlim=(0, 1.15 * length / scale), ylim=(0, None), xlabel=f"time ({unit})", ylabel=f"time left ({unit})"
        )
        bottom.legend(loc="upper right")
        middle.axvline(length / scale, color=GREY, linewidth=0.8)
    return figure
