"""Files for other programs: CSV, LaTeX and MS-TCN results. Text stays text in each."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np
import pandas as pd

from islands.arrays import Runs
from islands.data.text import composed, read_lines
from islands.errors import DataError, unknown
from islands.files import atomically
from islands.futures import NO_ACTION

RESULT_HEADER = "### Frame level recognition: ###"
RESULT_SUFFIXES = (".txt", ".recog")
MAX_SHORTFALL = 3  # frames that rounding takes from the end of the result files of FUTR and of Abu Farha et al.
FORMULA = re.compile(r"[=+\-@\t\r]")
TEX = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}",
    "β": r"$\beta$", "γ": r"$\gamma$", "±": r"$\pm$", "−": "$-$", "×": r"$\times$", "–": "--",
    "≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\to$", "λ": r"$\lambda$", "Λ": r"$\Lambda$",
}  # fmt: skip
GREEK = re.compile(r"GREEK SMALL LETTER (?!OMICRON)(\w+)|GREEK CAPITAL LETTER (GAMMA|DELTA|THETA|PI|SIGMA|PHI|OMEGA)")
# What pdfLaTeX sets without any package, once a letter's accent is split off.
PLAIN_TEX = re.compile("[ -~ßæÆøØœŒłŁ°·—‘’“”]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")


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


def tex_character(character: str) -> str:
    if character in TEX or character.isspace():
        return TEX.get(character, " ")
    if PLAIN_TEX.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    if greek := GREEK.fullmatch(unicodedata.name(character, "")):
        return f"$\\{greek[1].lower() if greek[1] else greek[2].title()}$"
    # XeLaTeX and LuaLaTeX take any script. pdfLaTeX would stop, so it prints the character's number.
    return rf"\ifdefined\Uchar\symbol{{{ord(character)}}}\else(U+{ord(character):04X})\fi{{}}"


def tex(value: object) -> str:
    return "" if pd.isna(value) else "".join(map(tex_character, composed(str(value))))


def grouped_tabular(groups: Mapping[str, pd.DataFrame]) -> str:
    """One booktabs `tabular` of tables with the same columns, each under its heading. Their indexes name the rows."""

    def line(cells: Iterable[object]) -> str:
        return " & ".join(map(tex, cells)) + r" \\"

    columns = next(iter(groups.values())).columns
    lines = [rf"\begin{{tabular}}{{l{'r' * len(columns)}}}", r"\toprule", line(["", *columns])]
    for heading, table in groups.items():
        lines += [r"\midrule", rf"\multicolumn{{{len(columns) + 1}}}{{l}}{{\itshape {tex(heading)}}} \\"]
        lines += map(line, table.itertuples())
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def write_text(text: str, path: Path, staging: Path | None = None) -> None:
    with atomically(path, staging) as partial:
        partial.write_text(text, encoding="utf-8")


def write_latex(table: pd.DataFrame, path: Path, staging: Path | None = None) -> None:
    """A booktabs `tabular`."""
    write_text(table.rename(columns=tex).map(tex).style.hide().to_latex(hrules=True), path, staging)


def tokens(classes: Sequence[str]) -> dict[str, str]:
    """Result files separate labels by spaces, so a space inside a label is written as an underscore."""
    written = {name: "_".join(name.split()) for name in classes}
    if len(set(written.values())) < len(written):
        raise DataError("two labels differ only in spaces and underscores, which a result file cannot tell apart")
    return written


def write_result(labels: Sequence[str], classes: Sequence[str], path: Path) -> None:
    written = tokens(classes)
    write_text(f"{RESULT_HEADER}\n{' '.join(written.get(n, n) for n in labels)}\n", path)


def cell_folder(folder: Path, observed: float, predicted: float) -> Path:
    return folder / f"obs{observed}-pred{predicted}"


def result_files(folder: Path) -> dict[str, Path]:
    """A folder's result files by video. A video's name may start with a dot, so hidden files count."""
    paths = sorted(folder.iterdir(), key=str)
    by_stem: dict[str, Path] = {}
    for path in paths:
        if path.suffix.lower() in RESULT_SUFFIXES and by_stem.setdefault(composed(path.stem), path) != path:
            raise DataError(f"{folder}: {by_stem[composed(path.stem)].name} and {path.name} are one video's; keep one")
    return {composed(path.name): path for path in paths} | by_stem


@lru_cache(maxsize=4)
def _word_numbers(classes: tuple[str, ...]) -> dict[str, int]:
    """The class number of each word that a result file may hold. `NONE` is FUTR's word for no action."""
    spellings = (tokens(classes).values(), classes)
    return {"NONE": NO_ACTION} | {name: i for names in spellings for i, name in enumerate(names)}


class ResultReader:
    """Reads result files, with their labels on one line or on a line each. It opens each file once."""

    def __init__(self, classes: tuple[str, ...]) -> None:
        self.classes, self.numbers = classes, _word_numbers(classes)
        self.opened: dict[Path, list[str]] = {}

    def words(self, path: Path) -> list[str]:
        if path not in self.opened:
            lines = [line for _, line in read_lines(path) if not self.is_heading(line)]
            self.opened[path] = lines[0].split() if len(lines) == 1 else lines
        return self.opened[path]

    def is_heading(self, line: str) -> bool:
        """A label may start with ### too."""
        if not line.startswith("###") or line in self.numbers:
            return False
        return line == RESULT_HEADER or line.split(maxsplit=1)[0] not in self.numbers

    def read(self, path: Path, start: int, end: int) -> Runs:
        """Frames `start` to `end`, counted from `start`. The last label is held over a few missing frames."""
        words = self.words(path)
        if not words or len(words) < end - MAX_SHORTFALL:
            raise DataError(f"{path}: {len(words)} labels, but the observed and the scored frames need {end}")
        scored = words[start:end]
        scored += words[-1:] * (end - start - len(scored))
        names, lengths = zip(*((name, len(list(equal))) for name, equal in groupby(scored)), strict=True)
        if stray := [name for name in names if name not in self.numbers]:
            raise DataError(f"{path}: {unknown('label', stray[0], self.classes)}")
        return Runs(np.array([self.numbers[name] for name in names]), np.array(list(accumulate(lengths))))
