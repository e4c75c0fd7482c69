"""What a lesson shows: real source, and the stored results on the benchmarks."""

import inspect
import textwrap
from typing import Any

import pandas as pd
from IPython.display import Image, Markdown, display

from islands.files import COMMITTED

# A saved table's row names; the other columns hold its numbers.
ROW_NAMES = {"dataset", "input", "method", "predictor", "hierarchy", "request", "level", "rule", "metric", "people"}
ROW_NAMES |= {"beta", "scaling", "claim", "source", "cell"}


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


def show_stored(*names: str) -> None:
    """Display these tables and figures of `figures/`."""
    for name in names:
        if (path := COMMITTED / f"{name}.csv").exists():
            table = pd.read_csv(path, dtype=str, keep_default_na=False).map(lambda cell: cell.removeprefix("'"))
            show(table.set_index([column for column in table if column in ROW_NAMES]))
        else:
            display(Image(path.with_suffix(".png").read_bytes(), width=860))
