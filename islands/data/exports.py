"""Files for other programs: CSV, LaTeX and MS-TCN results. Text stays text in each."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from islands.arrays import Array
from islands.data.text import read_lines
from islands.errors import DataError, unknown
from islands.files import atomically

RESULT_HEADER = "### Frame level recognition: ###"
FORMULA = re.compile(r"[=+\-@\t\r]")
TEX = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}",
    "β": r"$\beta$", "γ": r"$\gamma$", "±": r"$\pm$", "−": "$-$", "×": r"$\times$", "–": "--",
}  # fmt: skip


def inert(value: object) -> object:
    """Spreadsheets run a cell that starts like a formula. An apostrophe makes it text."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def write_csv(table: pd.DataFrame, path: Path, staging: Path | None = None) -> None:
    """Write a table without its index, so that a spreadsheet shows every name as text."""
    table = table.rename(columns=inert)
    for i, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            table.isetitem(i, table.iloc[:, i].map(inert))
    with atomically(path, staging) as partial:
        table.to_csv(partial, index=False, lineterminator="\n")


def tex(value: object) -> str:
    return "" if pd.isna(value) else "".join(TEX.get(c, c) for c in str(value))


def write_latex(table: pd.DataFrame, path: Path, staging: Path | None = None) -> None:
    """A booktabs `tabular`."""
    text = table.rename(columns=tex).map(tex).style.hide().to_latex(hrules=True)
    with atomically(path, staging) as partial:
        partial.write_text(text, encoding="utf-8")


def tokens(classes: Sequence[str]) -> dict[str, str]:
    """Result files separate labels by spaces, so a space inside a label is written as an underscore."""
    written = {name: "_".join(name.split()) for name in classes}
    if len(set(written.values())) < len(written):
        raise DataError("two labels differ only in spaces and underscores, which a result file cannot tell apart")
    return written


def write_result(labels: Sequence[str], classes: Sequence[str], path: Path) -> None:
    written = tokens(classes)
    with atomically(path) as partial:
        partial.write_text(f"{RESULT_HEADER}\n{' '.join(written.get(n, n) for n in labels)}\n", encoding="utf-8")


def read_result(path: Path, classes: Sequence[str], start: int, end: int) -> Array:
    """The class numbers of frames `start` to `end`, from labels on one line or on a line each."""
    lines = [line for _, line in read_lines(path) if not line.startswith("###")]
    words = lines[0].split() if len(lines) == 1 else lines
    if len(words) < end:
        raise DataError(f"{path}: {len(words)} labels, but the observed and the scored frames need {end}")
    numbers = {name: i for names in (tokens(classes).values(), classes) for i, name in enumerate(names)}
    if stray := set(words[start:end]) - set(numbers):
        raise DataError(f"{path}: {unknown('label', min(stray), classes)}")
    return np.array([numbers[word] for word in words[start:end]], dtype=int)
