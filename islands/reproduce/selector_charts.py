"""Scarafoni et al.'s result figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from islands.arrays import Array, Runs
from islands.data.dataset import Dataset
from islands.plots.colours import action_colours
from islands.plots.matrices import heat
from islands.plots.style import BLUE, BROWN, GREEN, GREY, ORANGE, PINK, RED, styled
from islands.plots.timelines import SEA, WIDTH, bar, rows_of
from islands.reproduce.charts import count, one_legend, panels

FLOORS: dict[str, tuple[str, Any]] = {
    "always fine": (BLUE, "-"),
    "always coarse": (ORANGE, "-"),
    "constant coarse": (BROWN, ":"),
    "repeat true coarse": (RED, ":"),
    "oracle": ("black", "--"),
}
BARS = {
    "TCN, γ = 1/β": GREEN,
    "TCN, γ tuned": "#7fd1b9",
    "MLP, γ = 1/β": GREY,
    "MLP, γ tuned": "#c4c4c4",
    "closed form": PINK,
}


def selectors(
    results: pd.DataFrame, methods: Sequence[str], rows: Sequence[str], columns: Sequence[str], shares: bool = False
) -> Figure:
    """Fig. 3 and 4: a bar per selector and β, with the floors and the oracle as lines across each group.

    With `shares`, each bar carries its percentage of coarse frames.
    """
    with styled(min(5.2 * count(results, columns), 10.5), 2.5 * count(results, rows) + 0.7) as figure:
        for ax, part in panels(figure, results, rows, columns):
            value = part.pivot_table("value", "beta", ["metric", "method"], sort=False)
            accuracy, x, width = value["weighted accuracy"], np.arange(len(value)), 0.8 / len(methods)
            for k, name in enumerate(methods):
                bars = ax.bar(x - 0.4 + width * (k + 0.5), accuracy[name], width, color=BARS[name], label=name)
                if shares:
                    labels = [f"{share:.0f}" for share in value["coarse frames", name]]
                    ax.bar_label(bars, labels, label_type="center", fontsize=6.5, rotation=90, zorder=5)
            for name, (colour, dashes) in FLOORS.items():
                ax.hlines(accuracy[name], x - 0.46, x + 0.46, colour, dashes, label=name, linewidth=1.2)
            ax.set(xticks=x, xticklabels=[f"β = {beta}" for beta in value.index], ylabel="weighted accuracy (%)")
        one_legend(figure)
    return figure


def gamma_maps(results: pd.DataFrame) -> Figure:
    """Fig. 5: γ against β, a panel per metric."""
    with styled(10, 2.6 * count(results, ["dataset"]) + 0.2) as figure:
        for ax, part in panels(figure, results, ["dataset"], ["metric"]):
            heat(ax, part.pivot_table("value", "method", "beta", sort=False), ".1f")
            ax.set(xlabel="β", ylabel="")
    return figure


def growing_islands(
    data: Dataset, gammas: Sequence[float], examples: Mapping[str, tuple[Runs, Array, Array, Array]]
) -> Figure:
    """Fig. 6. By title: the true future, the steps' edges, where fine is right, and where each γ answers fine."""
    colours, fps = action_colours(data.classes, data.hierarchy), data.fps or 1
    shades = np.vstack([colormaps["Greens"](np.linspace(0.95, 0.25, len(gammas)))[:, :3], SEA])
    with styled(WIDTH, 1.45 * len(examples) + 0.7) as figure:
        axes = figure.subplots(len(examples), squeeze=False)[:, 0]
        for ax, (title, (truth, edges, right, fine)) in zip(axes, examples.items(), strict=True):
            span, names = edges[-1] / fps, [data.classes[action] for action in truth.actions]
            bar(ax, 0, np.append(0, truth.ends) / fps, colours[truth.actions], names, span)
            first = np.where(fine.any(0), fine.argmax(0), -1)
            for y, shade in ((1, np.where(right, 0, -1)), (2, first)):
                runs = Runs.merged(shade, edges[1:])
                bar(ax, y, np.append(0, runs.ends) / fps, shades[runs.actions], [""] * len(runs.ends), span)
            ax.set(title=title, xlim=(0, span))
            rows_of(ax, ["what happened", "best choice", "selector"])
        axes[-1].set_xlabel("time after the cut (s)")
        names = [f"γ ≥ {gamma:g}" for gamma in gammas] + ["coarse"]
        key = [
            Patch(facecolor=shade, edgecolor="#dddddd", label=name) for shade, name in zip(shades, names, strict=True)
        ]
        figure.legend(handles=key, loc="outside upper center", ncols=len(key), fontsize=8, columnspacing=1)
    return figure


def surprise(examples: Mapping[str, tuple[Array, Array, Array]]) -> Figure:
    """Fig. 7. By title: seconds after the cut, the NLL of the model's own choice, and that of the true label."""
    with styled(WIDTH, 2.7) as figure:
        for ax, (title, (seconds, own, true)) in zip(
            figure.subplots(1, len(examples), squeeze=False)[0], examples.items(), strict=True
        ):
            named, tall = "island: its choice has probability over 1/2", ax.get_xaxis_transform()
            ax.fill_between(
                seconds, 0, 1, where=own < np.log(2), transform=tall, color=GREEN, alpha=0.15, lw=0, label=named
            )
            ax.plot(seconds, own, color=BLUE, label="its own choice")
            ax.plot(seconds, true, color=ORANGE, linestyle="--", label="the true label")
            ax.set(title=title, xlabel="time after the cut (s)", ylabel="NLL (nats)", ylim=(0, None))
        one_legend(figure)
    return figure
