"""What a lesson shows: real source, and the stored results on the benchmarks."""

import inspect
import json
import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
from IPython.display import Image, Markdown, display

from islands.data.benchmarks import TABLE
from islands.data.dataset import Dataset
from islands.data.load import load_dataset
from islands.evaluation.results import pick
from islands.files import COMMITTED
from islands.plots.explorer import Explorer

# A saved table's row names; the other columns hold its numbers.
ROW_NAMES = {"dataset", "input", "method", "predictor", "hierarchy", "request", "level", "rule", "metric", "people"}
ROW_NAMES |= {"beta", "scaling", "claim", "source", "cell", "durations", "label", "kind"}


def source(*things: Any) -> Markdown:
    """The real source of functions or methods, for display."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(thing)).rstrip() for thing in things)
    return Markdown(f"```python\n{code}\n```")


def show(table: pd.DataFrame) -> None:
    """Display a whole table. Labels stay text: pandas escapes them, and MathJax is told to keep out."""
    whole = {f"display.max_{part}": None for part in ("rows", "columns", "colwidth")}
    options = whole | {"display.html.use_mathjax": False}
    with pd.option_context(*(part for option in options.items() for part in option)):
        display(table)


def stored_table(name: str, columns: Sequence[str] | None = None, **rows: str | list[str]) -> pd.DataFrame:
    """A table of `figures/` as text, or only these columns of the rows that have these names."""
    table = pd.read_csv(COMMITTED / f"{name}.csv", dtype=str, keep_default_na=False)
    table = pick(table.map(lambda cell: cell.removeprefix("'")), **rows)
    table = table.set_index([column for column in table if column in ROW_NAMES])
    return table if columns is None else table[list(columns)]


def spread_across(column: pd.Series, levels: list[str]) -> pd.DataFrame:
    """One column of a stored table, with these row names moved to the top. Names keep their order."""
    names = column.index.to_frame(index=False)
    down, across = (
        pd.MultiIndex.from_frame(part.drop_duplicates()) for part in (names.drop(columns=levels), names[levels])
    )
    cells = dict(zip(names[[*down.names, *levels]].itertuples(index=False, name=None), column, strict=True))
    table = pd.DataFrame([[cells.get((*row, *top), "") for top in across] for row in down], down, across)
    return table.rename_axis(columns=[None] * len(levels))


def held_out(name: str) -> Dataset:
    """A few real videos that the shipped model of this name has not seen."""
    return load_dataset(COMMITTED / f"held_out_{name}.csv", fps=TABLE[name].fps, unit="frames")


def stored_explorer(name: str) -> Explorer:
    return Explorer(json.loads((COMMITTED / f"{name}.json").read_text(encoding="utf-8")))


def show_stored(*names: str) -> None:
    """Display these tables and figures of `figures/`, whole."""
    for name in names:
        if (path := COMMITTED / f"{name}.png").exists():
            display(Image(path.read_bytes(), width=860))
        else:
            show(stored_table(name))
