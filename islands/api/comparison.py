"""What `compare` returns: the numbers, and their forms for a notebook, a paper and a figure."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islands.data.exports import grouped_tabular, tex, write_text
from islands.errors import DataError, unknown
from islands.evaluation.published import ALL_CELLS, grouped, marked_as_quoted
from islands.evaluation.results import pick, pivot_results
from islands.files import user_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROWS = ["input", "method"]
METRICS = ["frame accuracy", "Mean MoC", "Top-1 MoC", "edit", "F1@10", "F1@25", "F1@50", "NLL", "calibration error"]
LOWER_IS_BETTER = ("NLL", "calibration error")


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Scores over all folds of a data set. They are in percent, apart from NLL, which is in nats per frame."""

    dataset: str
    results: pd.DataFrame  # a row per method, cell and metric; a difference names the first entry under `minus`
    notes: list[str]  # what a reader must know before trusting the numbers
    quoted: pd.DataFrame | None = None  # published cells, and where each was reported

    @property
    def _first(self) -> str:
        return self.results["method"].iloc[0]

    def _moc_rows(self) -> pd.DataFrame:
        ours = pick(self.results, metric="MoC")
        return ours if self.quoted is None else pd.concat([ours, marked_as_quoted(self.quoted)])

    def to_frame(self) -> pd.DataFrame:
        """A row of numbers per method: MoC by cell, its mean and its difference from the first, and the other means."""
        moc, means = self._moc_rows(), pick(self.results, cell="mean")
        table = moc.pivot(index=ROWS, columns="cell", values="value")[ALL_CELLS].rename_axis(columns=None)
        table = table.reindex(pd.MultiIndex.from_frame(moc[ROWS].drop_duplicates()))
        gaps = pick(self.results, minus=self._first, metric="MoC", cell="mean")
        for name, rows in (("MoC", pick(moc, cell="mean")), ("difference", gaps)):
            for column, part in ((name, "value"), (f"{name} low", "low"), (f"{name} high", "high")):
                table[column] = rows.set_index(ROWS)[part]
        for metric in METRICS:
            if len(rows := pick(means, metric=metric)):
                table[metric] = rows.set_index(ROWS)["value"]
        return grouped(table)

    def _tables(self) -> dict[str, pd.DataFrame]:
        """Tables of text that each fit a page, by title."""
        moc, means = self._moc_rows(), pick(self.results, cell="mean")
        cells = pivot_results(moc, ROWS, "cell")[[*ALL_CELLS, "mean"]]
        summary = pivot_results(pick(means, metric="MoC"), ROWS, "metric", "{value:.1f} ({low:.1f}–{high:.1f})")
        if len(gaps := pick(self.results, minus=self._first, metric="MoC", cell="mean")):
            text = pivot_results(gaps, ROWS, "metric", "{value:+.1f} ({low:+.1f}, {high:+.1f})")["MoC"]
            summary["difference"] = text.str.removesuffix(" (+nan, +nan)").str.replace("-", "−")
        summary["frame accuracy"] = pivot_results(means, ROWS, "metric")["frame accuracy"]
        summary["seeds"] = pivot_results(means, ROWS, "metric", "{seeds}")["MoC"]
        others = pivot_results(means, ROWS, "metric")
        if "NLL" in others:
            others["NLL"] = pivot_results(means, ROWS, "metric", "{value:.2f}")["NLL"]
        folds = means["folds"].max()
        tables = {
            f"{self.dataset}: the mean of eight cells and {folds} fold{'s' * int(folds > 1)}": summary,
            "MoC by percent observed / percent predicted": cells,
            "Other scores, as the mean of eight cells": others[[name for name in METRICS[1:] if name in others]],
        }
        return {title: grouped(table.fillna("")) for title, table in tables.items()}

    def _footnotes(self) -> list[str]:
        lines = ["Brackets hold 95% intervals over people and seeds."]
        if (self.results["minus"] != "").any():
            lines.append(f"A difference is the row's MoC less that of {self._first}, paired by person.")
        if "Top-1 MoC" in set(self.results["metric"]):
            lines.append("For sampled futures, MoC is Mean MoC. Top-1 picks each video's best draw with hindsight.")
        if self.quoted is not None:
            sources = "; ".join(self.quoted["reported_in"].unique())
            lines.append(f"Quoted rows were not run here, and compare only within one input. Sources: {sources}.")
        return [*self.notes, *lines]

    def __repr__(self) -> str:
        tables = [f"{title}\n{table.to_string()}\n" for title, table in self._tables().items()]
        return "\n".join([*tables, *self._footnotes()])

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            parts = [f"<p><b>{escape(title)}</b></p>{table.to_html()}" for title, table in self._tables().items()]
        notes = "<br>".join(map(escape, self._footnotes()))
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}<p>{notes}</p></div>'

    def to_latex(self, path: str | Path | None = None) -> str:
        """The tables and their notes, for a document that loads booktabs. With a path, they are written there too."""
        parts = []
        for title, table in self._tables().items():
            body = grouped_tabular(
                {f"Input: {input}": rows.droplevel("input") for input, rows in table.groupby("input", sort=False)}
            )
            parts.append(
                f"\\noindent\\textbf{{{tex(title)}}}\\par\\nobreak\\smallskip\\noindent\n{body}\\par\\medskip\n"
            )
        notes = tex(" ".join(self._footnotes()))
        text = f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\n{''.join(parts)}\\noindent {notes}\\par}}\n"
        if path is not None:
            write_text(text, user_path(path))
        return text

    def plot(self, metric: str = "MoC") -> Figure:
        """Each entry's difference from the first: the mean with its 95% interval, and the eight cells."""
        from islands.plots.differences import Difference, draw_differences

        if not isinstance(metric, str) or metric not in set(self.results["metric"]):
            raise DataError(unknown("metric", metric, self.results["metric"].unique()))
        gaps = pick(self.results, minus=self._first, metric=metric)
        if gaps.empty:
            raise DataError(f"a plot of differences needs {metric} for the first entry and for another one")
        rows = []
        for (input, method), part in gaps.groupby(ROWS, sort=False):
            mean, cells = part[part["cell"] == "mean"].iloc[0], part[part["cell"] != "mean"]
            rows.append(Difference(method, input, mean["value"], mean["low"], mean["high"], np.array(cells["value"])))
        unit = "nats" if metric == "NLL" else "points"
        label = f"Difference in {metric} ({unit}; {'lower' if metric in LOWER_IS_BETTER else 'higher'} is better)"
        return draw_differences(rows, self._first, self.results["input"].iloc[0], label, self.notes)
