"""Readable tables from tidy results, with the published numbers marked as quoted."""

from collections.abc import Mapping, Sequence

import pandas as pd

from islands.evaluation.published import ALL_CELLS, grouped, marked_as_quoted, published_moc
from islands.evaluation.results import formatted, pick, pivot_results
from islands.files import PACKAGE

INTERVAL = "{value:.1f} ({low:.1f}–{high:.1f})"
ROWS = ["dataset", "input", "method"]


def moc_table(
    results: pd.DataFrame, quoted_from: str | Sequence[str] = (), cells: Sequence[str] = ALL_CELLS
) -> pd.DataFrame:
    """MoC per cell under the likeliest rule, then the means of all eight cells.

    `quoted_from` adds the published rows whose source starts so, or that have one of these names.
    """
    quoted = published_moc()
    wanted = (
        quoted["reported_in"].str.startswith(quoted_from)
        if isinstance(quoted_from, str)
        else quoted["method"].isin(quoted_from)
    )
    return moc_with_quoted(results, quoted[wanted], cells)


def moc_without_length(results: pd.DataFrame, method: str = "Ours, length withheld") -> pd.DataFrame:
    """Our rows for the protocol that withholds the video's length, and the published rows for it."""
    return moc_with_quoted(pick(results, method=method), published_moc(with_length=False), ALL_CELLS)


def moc_with_quoted(results: pd.DataFrame, quoted: pd.DataFrame, cells: Sequence[str]) -> pd.DataFrame:
    """Our rows, and these published ones for the same data sets, grouped by input."""
    ours = pick(results, rule="likeliest")
    quoted = marked_as_quoted(pick(quoted, dataset=list(ours["dataset"].unique())))
    table = pivot_results(
        pick(pd.concat([pick(ours, metric="MoC"), quoted]).assign(minus=""), cell=[*cells, "mean"]), ROWS, "cell"
    )
    means = pick(ours, cell="mean")
    table["95% interval"] = pivot_results(means, ROWS, "metric", "{low:.1f}–{high:.1f}")["MoC"]
    table["frame accuracy"] = pivot_results(means, ROWS, "metric")["frame accuracy"]
    if list(cells) != list(ALL_CELLS):  # or it would read as the mean of the cells beside it
        table = table.rename(columns={"mean": "mean of all eight"})
    return grouped(table.fillna(""))


def by_rule(results: pd.DataFrame) -> pd.DataFrame:
    """Eight-cell means: MoC and frame accuracy under three rules."""
    means = pick(results, cell="mean", rule=["likeliest", "0.5", "balanced"])
    named = means.assign(column=means["rule"].replace("0.5", "rule 0.5") + ": " + means["metric"])
    table = pivot_results(named, ROWS, "column")
    table.update(pivot_results(pick(named, metric="MoC"), ROWS, "column", INTERVAL))
    return grouped(table)


def beside_published(table: str, results: pd.DataFrame, metrics: Sequence[str], digits: int = 1) -> pd.DataFrame:
    """Each of our metrics, with its interval, next to the one printed in the paper's table of that number."""
    quoted = pick(pd.read_csv(PACKAGE / "reproduce" / "published_tables.csv", dtype=str), table=table)
    rows = [name for name in ("dataset", "input", "durations", "method") if name in results]
    ours = pivot_results(pick(results, metric=list(metrics)), rows, "metric", INTERVAL.replace(".1f", f".{digits}f"))
    printed: Mapping[tuple[str, str, str], str] = quoted.set_index(["dataset", "method", "metric"])["value"].to_dict()
    columns = {}
    for metric in metrics:
        columns[metric] = ours[metric]
        columns[f"{metric}, quoted (their input)"] = [
            printed.get((dataset, method, metric), "") for dataset, *_, method in ours.index
        ]
    return pd.DataFrame(columns, ours.index)


def moc_beside_published(results: pd.DataFrame, names: Mapping[str, str], cells: Sequence[str]) -> pd.DataFrame:
    """Our MoC on recognised input, next to the same method's published rows that saw no true labels.

    `names` maps ours to theirs.
    """
    ours = pick(results, method=list(names), input="recognised", metric="MoC", rule="likeliest", cell=list(cells))
    ours = ours.assign(
        ours=[formatted(INTERVAL, row) for row in ours.to_dict("records")], name=ours["method"].map(names)
    )
    theirs = (
        published_moc()
        .query("input != 'true'")
        .rename(columns={"method": "name", "input": "quoted input", "value": "quoted"})
    )
    both = ours.merge(theirs, on=["dataset", "name", "cell"]).round({"quoted": 1})
    return both.set_index([*ROWS, "cell"])[["ours", "quoted", "quoted input"]]
