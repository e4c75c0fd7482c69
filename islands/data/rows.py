"""The table that every reader fills, in which each row remembers where it came from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import chain

import numpy as np
import pandas as pd

from islands.errors import DataError


class Form(Enum):
    """How rows were written, which decides how their frames are counted."""

    LABELS = "a label per line"
    RANGES = "lines like '1-30 stir'"
    LINES = "lines of times and a label"
    TABLE = "a table"


@dataclass
class Rows:
    """What one file says, still as text."""

    where: str  # like "labels.csv, line"
    lines: Sequence[object]
    cells: dict[str, list[str]]  # by our name of the column
    form: Form = Form.TABLE
    unit: str | None = None  # if the file tells the unit of its times


@dataclass
class Report:
    """What the readers decided, for the data set's summary."""

    times: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    def without(
        self, table: pd.DataFrame, unwanted: pd.Series, reason: str, advice: str = "check the times"
    ) -> pd.DataFrame:
        """The table without the marked rows, which are counted."""
        if unwanted.all():
            refuse(table, unwanted, f"no row is left, since every one is {reason}; {advice}")
        if unwanted.any():
            self.left_out[reason] += int(unwanted.sum())
        return table[~unwanted]


def as_table(files: Sequence[Rows]) -> pd.DataFrame:
    """The files' rows, with their `where` and `line`. A column that a file lacks is empty there."""
    counts = [len(rows.lines) for rows in files]
    table = {
        "where": np.repeat(np.array([rows.where for rows in files], dtype=object), counts),
        "line": np.fromiter(chain.from_iterable(rows.lines for rows in files), dtype=object),
    }
    for name in dict.fromkeys(name for rows in files for name in rows.cells):
        cells = chain.from_iterable(rows.cells.get(name) or [""] * len(rows.lines) for rows in files)
        table[name] = np.fromiter(cells, dtype=object)
    return pd.DataFrame(table, dtype=object)


def refuse(table: pd.DataFrame, wrong: pd.Series, cause: str, *shown: str) -> None:
    """Raise for the first row that is marked wrong, and show its cells in the columns `shown`."""
    if wrong.any():
        row = table.loc[wrong[wrong].index.min()]
        found = " to ".join(repr(str(row[column])[:80]) for column in shown)
        raise DataError(f"{row['where']} {row['line']}: {cause}" + (f" (found {found})" if found else ""))


def refuse_missing(table: pd.DataFrame, *columns: str) -> None:
    for column in columns:
        refuse(table, table[column] == "", f"the {column} is missing; fill in the cell, or remove the row")


def refuse_near_twins(table: pd.DataFrame, column: str) -> None:
    """`Stir` beside `stir` is more often a slip than a second class or person, and only the author knows."""
    names = table[column].drop_duplicates()
    plain = names.str.normalize("NFKC").str.casefold().str.rstrip(".")
    cause = f"an earlier line has this {column} but for letter case, width or a full stop"
    refuse(table, plain.duplicated(), f"{cause}; spell the two alike, or further apart", column)


def lookup(table: pd.DataFrame, key: str, value: str, advice: str = "correct one of them") -> dict[str, str]:
    """One value for each key, from the rows that give one."""
    if value not in table:
        return {}
    given = table[table[value] != ""].drop_duplicates([key, value])
    refuse(given, given[key].duplicated(), f"this {key} has another {value} on an earlier line; {advice}", value)
    return dict(zip(given[key], given[value], strict=True))
