"""An experiment's tables and figures: saving and showing them, and checking the kitchen's numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from islands.data.exports import write_csv, write_latex
from islands.data.folder import BENCHMARKS
from islands.files import atomically
from islands.plots.explorer import Explorer
from islands.plots.style import STYLE, mark_simulated
from islands.reproduce.lab import Lab, read_results, stored
from islands.reproduce.references import REFERENCES, faults
from islands.reproduce.showing import show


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

    def offer(self, name: str, explorer: Explorer) -> None:
        """Write an explorer's Vega-Lite specification, which a lesson shows."""
        with atomically(self.lab.folder / f"{name}.json", self.lab.staging) as partial:
            partial.write_text(explorer.to_json(), encoding="utf-8")

    def keep(self, name: str, table: pd.DataFrame) -> None:
        """Write a table that a lesson reads, without showing it."""
        write_csv(table.reset_index(), self.lab.folder / f"{name}.csv", self.lab.staging)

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

    def conclude(self, name: str, made: pd.DataFrame | Figure) -> None:
        """Show a table or figure of the benchmarks' results. Only a run that makes those results saves it."""
        if self.lab.reproduces:
            self.save(name, made)
        elif isinstance(made, pd.DataFrame):
            show(made.rename(index=BENCHMARKS))
        else:
            display(made)

    def check(self) -> None:
        """In the default run, compare what this notebook has stored with the committed references."""
        if self.lab.data is not None or self.lab.quick or not self.lab.checked:
            return
        references = pd.read_csv(REFERENCES, index_col=[0, 1, 2])
        for experiment in self.lab.made:
            expected = references.loc[experiment]
            wrong = faults(read_results(self.lab.folder / "results" / f"{experiment}.kitchen.csv"), expected)
            assert not wrong, "\n".join([f"{experiment} has moved away from its references:", *wrong])
            print(f"{experiment}: {len(expected)} numbers agree with their references")
