"""The figures of our forecaster's results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from islands.evaluation.priors import EXPONENTS
from islands.evaluation.results import pick
from islands.plots.colours import method_colour
from islands.plots.style import BLUE, GREEN, GREY, ORANGE, RED, SKY, styled
from islands.plots.timelines import SEA
from islands.reproduce.charts import MARKERS, count, one_legend, panels
from islands.reproduce.experiments.sureness import KINDS


def trade_off(results: pd.DataFrame, curve: str = "Ours") -> Figure:
    """MoC against frames right: one method as a curve over the rule, and each other by its likeliest labels."""
    rivals = [name for name in results["method"].unique() if name != curve]
    with styled(min(4.6 * count(results, ["dataset"]), 9.5), 2.9 * count(results, ["input"]) + 0.8) as figure:
        for ax, part in panels(figure, results, ["input"], ["dataset"]):
            value = part.pivot_table("value", ["method", "rule"], "metric", sort=False)[["frame accuracy", "MoC"]]
            line = value.loc[curve].rename(lambda rule: float(EXPONENTS.get(str(rule), str(rule)))).sort_index()
            ax.plot(*line.T.to_numpy(), "o-", color=method_colour(curve), markersize=3.5, label=f"{curve}, by rule")
            for rule, place in line.iterrows():
                ax.annotate(f"{rule:g}", tuple(place), (3, 3), textcoords="offset points", fontsize=7)
            for k, name in enumerate(rivals):
                if (name, "likeliest") in value.index:
                    marker = MARKERS[k % len(MARKERS)]
                    ax.plot(*value.loc[name, "likeliest"], marker, color=method_colour(name), markersize=6, label=name)
            ax.set(xlabel="frames right (%)", ylabel="MoC (%)")
            ax.margins(0.08)
        one_legend(figure)
    return figure


def sure_by_distance(results: pd.DataFrame) -> Figure:
    """At each distance from the cut, the share of frames of each kind."""
    rows, colours = pick(results, metric="share at a distance"), [BLUE, SKY, RED, GREY, to_hex(tuple(SEA))]
    with styled(min(3.3 * count(rows, ["dataset"]) + 0.5, 10), 2.1 * count(rows, ["predictor"]) + 0.6) as figure:
        for ax, part in panels(figure, rows, ["predictor"], ["dataset", "input"], sharey=True):
            shares = part.pivot_table("value", "at", "method", sort=False)
            ax.stackplot(shares.index.astype(float), shares[list(KINDS)].T, colors=colours, labels=KINDS)
            ax.set(xlabel="time after the cut (% of the video)", ylabel="frames (%)", xmargin=0, ylim=(0, 100))
        one_legend(figure)
    return figure


def precision_by_fifth(results: pd.DataFrame, fifths: Sequence[str], request: float) -> Figure:
    """The precision that a request gets in each fifth of the video, and under it the coverage."""
    rows = pick(results, seen=list(fifths), request=f"{request:g}")
    looks = {
        ("fine", "known"): BLUE,
        ("coarse", "known"): SKY,
        ("fine", "unknown"): GREEN,
        ("coarse", "unknown"): ORANGE,
    }
    with styled(min(3.2 * count(rows, ["dataset", "input"]) + 0.6, 10.5), 5) as figure:
        for ax, part in panels(figure, rows, ["metric"], ["dataset", "input"], sharey="row"):
            for k, ((level, length), colour) in enumerate(looks.items()):
                line = pick(part, level=level, length=length).set_index("seen")["value"].reindex(fifths)
                ax.plot(
                    np.arange(5), line, marker=MARKERS[k], markersize=4, color=colour, label=f"{level}, length {length}"
                )
            if (part["metric"] == "precision").all():
                ax.axhline(100 * request, color="black", linewidth=0.8, linestyle="--")
            ax.set_title(ax.get_title("left").partition(" · ")[2], fontsize=9)
            ax.set_xticks(range(5), [name.removesuffix("%") for name in fifths], fontsize=8)
            ax.set(xlabel="the share seen (%)", ylabel=f"{part['metric'].iloc[0]} (%)")
        one_legend(figure)
    return figure
