"""Summary plots of tidy results."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from islands.data.folder import BENCHMARKS
from islands.evaluation.results import pick
from islands.plots.colours import method_colour
from islands.plots.style import GREY, HUES, styled

MARKERS = "osD^vPX*"


def title(value: object) -> str:
    return BENCHMARKS.get(str(value), str(value))


def panels(
    figure: Figure, results: pd.DataFrame, rows: Sequence[str], columns: Sequence[str], **share: Any
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """A titled panel for each combination of these columns' values."""
    down, across = (
        results.groupby(list(by), sort=False).ngroup() if by else pd.Series(0, results.index) for by in (rows, columns)
    )
    axes = figure.subplots(down.max() + 1, across.max() + 1, squeeze=False, **share)
    for (i, j), ax in np.ndenumerate(axes):
        part = results[(down == i) & (across == j)]
        ax.set_visible(not part.empty)
        if not part.empty:
            named = [
                f"{part[by].iloc[0]} input" if by == "input" else title(part[by].iloc[0]) for by in [*rows, *columns]
            ]
            ax.set_title((" · " if axes.shape[1] < 4 else "\n").join(named), fontsize=9)
            yield ax, part


def count(results: pd.DataFrame, by: Sequence[str]) -> int:
    return len(results[list(by)].drop_duplicates()) if by else 1


def one_legend(figure: Figure) -> None:
    entries = {name: handle for ax in figure.axes for handle, name in zip(*ax.get_legend_handles_labels(), strict=True)}
    inches = max(1.63, 0.7 + 0.075 * float(np.mean([len(name) for name in entries] or [0])))  # for one entry
    fitting = int(figure.get_figwidth() / inches)
    figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=min(fitting, 5))


def dots(
    results: pd.DataFrame, label: str, rows: Sequence[str] = (), columns: Sequence[str] = (), hue: str | None = None
) -> Figure:
    """Each method's value with its 95% interval. Differences get a line at zero."""
    methods, hues = list(results["method"].unique()), list(results[hue].unique()) if hue else [None]
    height = count(results, rows) * (0.17 * len(methods) * (0.6 + 0.4 * len(hues)) + 0.85) + 0.5
    with styled(min(2.6 + 2.4 * count(results, columns), 10.5), height) as figure:
        for ax, part in panels(figure, results, rows, columns, sharey=True):
            for k, name in enumerate(hues):
                shown = part[part[hue] == name] if hue else part
                y = shown["method"].map(methods.index).to_numpy(float) + 0.6 / len(hues) * (k - (len(hues) - 1) / 2)
                ax.hlines(y, shown["low"], shown["high"], color=HUES[k], linewidth=1.2)
                ax.plot(shown["value"], y, MARKERS[k], color=HUES[k], markersize=4, label=name)
            if (part["minus"] != "").any():
                ax.axvline(0, color=GREY, linewidth=0.8)
            ax.set(yticks=range(len(methods)), yticklabels=methods, ylim=(len(methods) - 0.5, -0.5), xlabel=label)
            ax.grid(axis="x", color="#eeeeee")
        if hue:
            one_legend(figure)
    return figure


def lines(
    table: pd.DataFrame,
    x: str,
    y: str,
    hue: str,
    rows: Sequence[str] = (),
    columns: Sequence[str] = (),
    diagonal: bool = False,
    markers: bool = True,
) -> Figure:
    """`y` against `x`, whose column names label the axes, with a line for each `hue`."""
    hues = list(table[hue].unique())
    with styled(min(3.6 + 2.3 * count(table, columns), 10.5), 2.5 * count(table, rows) + 0.6) as figure:
        for ax, part in panels(figure, table, rows, columns):
            for name, line in part.groupby(hue, sort=False):
                k = hues.index(name) % len(MARKERS)
                ax.plot(
                    line[x],
                    line[y],
                    color=method_colour(str(name)),
                    marker=MARKERS[k] if markers else "",
                    markersize=3.5,
                    linewidth=1.3,
                    label=name,
                )
            if diagonal:
                ax.axline((part[x].min(),) * 2, slope=1, color=GREY, linewidth=0.8, linestyle=":")
            ax.set(xlabel=x, ylabel=y)
        one_legend(figure)
    return figure


def curves(results: pd.DataFrame, label: str) -> Figure:
    """Learning curves: each network's validation score against the length of its training."""
    x = "updates (1 = the usual)"
    table = results.assign(**{x: results["method"].astype(float), label: results["value"]})
    figure = lines(table, x, label, "network", [], ["dataset", "input"])
    for ax in figure.axes:
        ax.set_xscale("log")
        ax.set_xticks(table[x].unique(), results["method"].unique())
        ax.minorticks_off()
        ax.axvline(1, color=GREY, linewidth=0.8, linestyle=":")
    return figure


def reliability(results: pd.DataFrame) -> Figure:
    """Accuracy against confidence, for the bins that hold at least half a percent of the frames."""
    bins = pick(results, metric=["bin confidence", "bin right", "bin frames"])
    sums = bins.pivot_table("value", ["dataset", "input", "method", "at"], "metric", sort=False)
    sums = sums[sums["bin frames"] >= 0.5]
    means = {
        "confidence": sums["bin confidence"] / sums["bin frames"],
        "accuracy": sums["bin right"] / sums["bin frames"],
    }
    table = pd.DataFrame(means).reset_index().sort_values("confidence", kind="stable")
    order = bins[["dataset", "method"]].drop_duplicates()
    return lines(order.merge(table), "confidence", "accuracy", "method", [], ["dataset", "input"], diagonal=True)
