"""A notebook's tables and figures: saving this run's, showing the benchmarks', and checking the kitchen's."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from islands.data.exports import write_csv, write_latex
from islands.data.folder import BENCHMARKS
from islands.files import atomically
from islands.plots.style import STYLE, mark_simulated
from islands.reproduce.lab import Lab, read_results, stored

REFERENCES = Path(__file__).with_name("references.csv")
# A saved table's row names; the other columns hold its numbers.
NAMES = {
    "dataset",
    "input",
    "method",
    "predictor",
    "hierarchy",
    "request",
    "level",
    "rule",
    "metric",
    "people",
    "beta",
    "scaling",
    "claim",
    "source",
    "cell",
}


def source(*things: Any) -> Markdown:
    """The real source of functions or methods, for display."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(thing)).rstrip() for thing in things)
    return Markdown(f"```python\n{code}\n```")


def show(table: pd.DataFrame) -> None:
    """Display a whole table. Labels stay text: pandas escapes them, and MathJax is told to keep out."""
    with pd.option_context(
        "display.max_rows",
        None,
        "display.max_columns",
        None,
        "display.max_colwidth",
        None,
        "display.html.use_mathjax",
        False,
    ):
        display(table)


def key_numbers(results: pd.DataFrame) -> pd.Series:
    """A few numbers that stand for an experiment: each method's mean on each metric."""
    plain = results[(results["minus"] == "") & ~results["metric"].str.match("bin |length|NLL ahead|precision")]
    return plain.groupby(["method", "metric"], sort=False)["value"].mean()


@dataclass
class Report:
    lab: Lab

    def save(self, name: str, made: pd.DataFrame | Figure, simulated: bool | None = None) -> None:
        """Write a table as CSV and LaTeX, or a figure as PNG and PDF, and show it."""
        path, staging = self.lab.folder / name, self.lab.staging
        if isinstance(made, pd.DataFrame):
            made = made.rename(index=BENCHMARKS, columns=BENCHMARKS)
            for write, suffix in ((write_csv, "csv"), (write_latex, "tex")):
                write(made.reset_index(), path.with_name(f"{name}.{suffix}"), staging)
            return show(made)
        if self.lab.data is None if simulated is None else simulated:
            mark_simulated(made)
        for suffix, metadata in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
            with atomically(path.with_name(f"{name}.{suffix}"), staging) as partial, mpl.rc_context(STYLE):  # type: ignore[arg-type]
                made.savefig(partial, metadata=metadata)
        return display(made)

    def draw(
        self, name: str, experiment: str, make: Callable[[pd.DataFrame], pd.DataFrame | Figure], **only: Any
    ) -> None:
        """Make a table or figure from an experiment's stored results, if this run's folder has any.

        `only` keeps the rows with these values; the data set "own" is any that is not a benchmark.
        """
        results = stored(self.lab.folder, experiment)
        for column, wanted in only.items() if len(results) else ():
            own = ~results[column].isin(BENCHMARKS)
            results = results[own if wanted == "own" else results[column].isin(np.atleast_1d(wanted))]
        if len(results):
            self.save(name, make(results))

    def conclude(self, name: str, table: pd.DataFrame) -> None:
        """Show a table of the benchmarks' results. Only a run that makes those results saves it."""
        if self.lab.reproduces:
            return self.save(name, table)
        return show(table.rename(index=BENCHMARKS))

    def benchmark(self, *names: str) -> None:
        """Show tables and figures as they were made from the real data."""
        for name in names:
            path = self.lab.benchmarks / f"{name}.csv"
            if not path.exists():
                display(Image(path.with_suffix(".png").read_bytes(), width=860))
                continue
            table = pd.read_csv(path, dtype=str, keep_default_na=False).map(lambda cell: cell.removeprefix("'"))
            show(table.set_index([column for column in table if column in NAMES]))

    def check(self) -> None:
        """In the default run, compare what this notebook has stored with the committed references."""
        if self.lab.data is not None or self.lab.quick or not self.lab.checked:
            return
        references = pd.read_csv(REFERENCES, index_col=[0, 1, 2])
        for experiment in self.lab.made:
            expected = references.loc[experiment]
            found = key_numbers(read_results(self.lab.folder / "results" / f"{experiment}.kitchen.csv"))
            wrong = expected.assign(found=found)[
                ~((found.reindex(expected.index) - expected["value"]).abs() <= expected["tolerance"])
            ]
            assert wrong.empty, f"{experiment} has moved away from its references:\n{wrong}"
            print(f"{experiment}: {len(expected)} numbers agree with their references")
