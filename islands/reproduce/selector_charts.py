"""Scarafoni et al.'s result figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from islands.arrays import Array, Runs
from islands.data.dataset import Dataset
from islands.plots.colours import action_colours
from islands.plots.matrices import heat
from islands.plots.style import BLUE, GREEN, GREY, ORANGE, PINK, RED, styled
from islands.plots.timelines import SEA, WIDTH, bar, rows_of, strip, strip_key
from islands.reproduce.charts import count, one_legend, panels
from islands.reproduce.experiments.examples import Selection

FLOORS: dict[str, tuple[str, Any]] = {
    "always fine": (BLUE, "-"),
    "always coarse": (ORANGE, "-"),
    "constant coarse": ("black", ":"),
    "repeat true coarse": (RED, ":"),
    "oracle": ("black", "--"),
}
BARS = {
    "TCN, γ = 1/β": GREEN,
    "TCN, γ tuned": "#7fd1b9",
    "MLP, γ = 1/β": GREY,
    "closed form": PINK,
}


def selectors(
    results: pd.DataFrame, methods: Sequence[str], rows: Sequence[str], columns: Sequence[str], shares: bool = False
) -> Figure:
    """Fig. 3 and 4: a bar per selector and β, with the floors and the oracle as lines across each group.

    With `shares`, each bar carries its percentage of coarse frames. β = 2 is left to the tables: its scores
    reach 190%, and would flatten the rest.
    """
    results = results[results["beta"].astype(float) <= 1]
    with styled(min(5.2 * count(results, columns), 10.5), 2.5 * count(results, rows) + 0.7) as figure:
        for ax, part in panels(figure, results, rows, columns):
            value = part.pivot_table("value", "beta", ["metric", "method"], sort=False)
            accuracy, x, width = value["weighted accuracy"], np.arange(len(value)), 0.8 / len(methods)
            for k, name in enumerate(name for name in methods if name in accuracy):
                bars = ax.bar(x - 0.4 + width * (k + 0.5), accuracy[name], width, color=BARS[name], label=name)
                if shares:
                    labels = [f"{share:.0f}" for share in value["coarse frames", name]]
                    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}  # hides the lines behind it
                    ax.bar_label(bars, labels, label_type="center", fontsize=7, rotation=90, zorder=5, bbox=backing)
            for name, (colour, dashes) in FLOORS.items():
                thick = 2.6 if name == "always fine" else 1.2  # so that it shows under another line
                ax.hlines(accuracy[name], x - 0.46, x + 0.46, colour, dashes, label=name, linewidth=thick)
            ax.set(xticks=x, xticklabels=[f"β = {beta}" for beta in value.index], ylabel="weighted accuracy (%)")
        if shares:
            figure.supxlabel("The number on a bar is the percentage of frames that it answers coarse.", fontsize=9)
        one_legend(figure)
    return figure


def gamma_maps(results: pd.DataFrame) -> Figure:
    """Fig. 5: γ against β, a panel per metric. Each column is shaded on its own, and the best γ from 0 up is boxed."""
    with styled(10, 2.6 * count(results, ["dataset"]) + 0.2) as figure:
        for ax, part in panels(figure, results, ["dataset"], ["metric"]):
            table = part.pivot_table("value", "method", "beta", sort=False)
            table = table.sort_index(key=lambda names: names.str.removeprefix("γ = ").astype(float))
            heat(ax, table, ".1f", shades=(table - table.min()) / (table.max() - table.min() + 1e-9), vmax=2.2)
            if (part["metric"] == "weighted accuracy").all():
                best = table[~table.index.str.contains("-")].idxmax()
                for column, gamma in enumerate(best):
                    ax.add_patch(
                        Rectangle((column, table.index.get_loc(gamma)), 1, 1, fill=False, lw=1.5, clip_on=False)
                    )
            ax.set(xlabel="β", ylabel="")
    return figure


def growing_islands(data: Dataset, gammas: Sequence[float], examples: Mapping[str, Selection]) -> Figure:
    """Fig. 6: what happened, the predictor's labels, and the γ from which on the selector keeps each of them."""
    colours, fps = action_colours(data.classes, data.hierarchy), data.fps or 1
    shades = np.vstack([colormaps["Greens"](np.linspace(0.95, 0.25, len(gammas)))[:, :3], SEA])
    tides = [f"γ ≥ {gamma:g}" for gamma in gammas] + ["coarse"]
    with styled(WIDTH, 1.6 * len(examples) + 0.7) as figure:
        axes = figure.subplots(len(examples), squeeze=False)[:, 0]
        for ax, (title, (truth, edges, labels, fine)) in zip(axes, examples.items(), strict=True):
            span, predicted = edges[-1] / fps, Runs.merged(labels, edges[1:])
            for y, runs in enumerate((truth, predicted)):
                names = [data.classes[action] for action in runs.actions]
                bar(ax, y, np.append(0, runs.ends) / fps, colours[runs.actions], names, span)
            strip(ax, 1, 0, predicted, truth, fps)
            runs = Runs.merged(np.where(fine.any(0), fine.argmax(0), -1), edges[1:])
            bar(ax, 2, np.append(0, runs.ends) / fps, shades[runs.actions], [tides[k] for k in runs.actions], span)
            ax.set(title=title, xlim=(0, span))
            rows_of(ax, ["what happened", "predicted", "answered fine"])
        axes[-1].set_xlabel("time after the cut (s)")
        key = [
            Patch(facecolor=shade, edgecolor="#dddddd", label=name) for shade, name in zip(shades, tides, strict=True)
        ]
        figure.legend(
            handles=[*key, *strip_key()], loc="outside upper center", ncols=len(key) + 2, fontsize=8, columnspacing=1
        )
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
