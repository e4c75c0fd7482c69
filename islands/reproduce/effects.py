"""Each effect that Ng & Fernando print, beside the one that we measure."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from islands.data.folder import BENCHMARKS
from islands.evaluation.published import published_moc
from islands.evaluation.results import pick
from islands.files import PACKAGE
from islands.plots.style import BLUE, GREY, ORANGE, styled
from islands.reproduce.charts import one_legend
from islands.reproduce.claims import CLAIMS
from islands.reproduce.lab import stored

TABLES = {"sequences": ["I", "III"], "losses": ["II"], "context": ["IV"]}  # of the paper, by experiment
DENSE_ROWS = {"RNN": "RNN", "Ng & Fernando, supervised": "Supervised", "Ng & Fernando, weak": "Weak"}


def printed(experiment: str) -> dict[tuple[str, str, str], float]:
    """The published numbers by data set, method and metric. Dense rows are those on Fisher vectors."""
    if experiment == "dense":
        rows = pick(published_moc(), cell="mean", input=["Fisher vectors", "recognised"], method=list(DENSE_ROWS))
        rows = rows.assign(method=rows["method"].map(DENSE_ROWS), metric="MoC")
    else:
        rows = pick(pd.read_csv(PACKAGE / "reproduce" / "published_tables.csv"), table=TABLES.get(experiment, []))
    return rows.set_index(["dataset", "method", "metric"])["value"].to_dict()


def effects(folder: Path) -> pd.DataFrame:
    """A row for each difference behind a claim that the paper has numbers for, unless ours cannot tell."""
    rows = []
    for claim in CLAIMS:
        numbers, mute = printed(claim.experiment), dict(claim.uninformative)
        if not numbers:
            continue
        where = claim.where | ({"input": "recognised"} if claim.experiment == "dense" else {})
        ours = pick(stored(folder, claim.experiment), method=claim.methods, minus=claim.others, **where)
        for row in ours.itertuples():
            sides = [numbers.get((row.dataset, method, row.metric)) for method in (row.method, row.minus)]
            if sides[0] is not None and sides[1] is not None and row.dataset not in mute:
                name = f"{row.method} − {row.minus}: {row.metric}, {BENCHMARKS[row.dataset]}"
                rows.append((name, sides[0] - sides[1], row.value, row.low, row.high))
    return pd.DataFrame(rows, columns=["difference", "published", "value", "low", "high"])


def forest(table: pd.DataFrame) -> Figure:
    with styled(9, 0.235 * len(table) + 1) as figure:
        ax, y = figure.subplots(), range(len(table))
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.plot(table["published"], y, "D", color=ORANGE, markersize=5, label="published (quoted)")
        ax.hlines(y, table["low"], table["high"], color=BLUE, linewidth=1.3)
        ax.plot(table["value"], y, "o", color=BLUE, markersize=4, label="ours, with its 95% interval")
        ax.set_xscale("symlog", linthresh=2)
        ticks = [-10, -5, -2, -1, 0, 1, 2, 5, 10]
        ax.set_xticks(ticks, map(str, ticks))
        ax.set(yticks=y, yticklabels=table["difference"], ylim=(len(table) - 0.5, -0.5))
        ax.set_xlabel("difference in points (the axis is squeezed beyond ±2)")
        ax.grid(axis="y", color="#eeeeee")
        one_legend(figure)
    return figure
