"""A CSV file as spreadsheets save it, read as text with its line numbers."""

import csv
import io
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from islands.data.text import read_text
from islands.errors import DataError

HEADER_WITHIN = 30  # lines


def read_sheet(
    path: Path,
    *layouts: Sequence[str],
    optional: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """The columns of the first layout that a header line has, and any optional ones, indexed by line.

    `columns` maps our column names to the file's. Title lines and empty rows are passed over.
    """
    text = read_text(path)
    ours = {name for layout in [*layouts, optional] for name in layout}
    given = {name: theirs.strip().casefold() for name, theirs in (columns or {}).items()}
    if stray := set(given) - ours:
        raise DataError(f"{path}: columns= takes {sorted(ours)} as keys, not {min(stray)!r}")
    theirs = {name: given.get(name, name) for name in ours}
    for above, line in enumerate(islice(io.StringIO(text), HEADER_WITHIN)):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = [cell.strip().casefold() for cell in cells]
            for layout in layouts:
                if all(theirs[name] in header for name in layout):
                    extra = [name for name in optional if name in given or theirs[name] in header]
                    wanted = {name: theirs[name] for name in [*layout, *extra]}
                    return _rows(path, text, separator, above, header, wanted, layout)
    raise DataError(
        f"{path}: no header line with the columns {', '.join(theirs[name] for name in layouts[0])}. "
        "If yours have other names, pass them like columns={'label': 'Action'}"
    )


def _rows(
    path: Path,
    text: str,
    separator: str,
    above: int,
    header: list[str],
    wanted: dict[str, str],
    required: Sequence[str],
) -> pd.DataFrame:
    for name in wanted.values():
        if header.count(name) != 1:
            raise DataError(f"{path}, line {above + 1}: {header.count(name)} columns are named {name!r}")
    body = text.split("\n", above)[-1]
    widest = max(line.count(separator) for line in body.split("\n")) + 1  # so that pandas drops no surplus cell
    try:
        table = pd.read_csv(
            io.StringIO(body),
            sep=separator,
            header=None,
            names=range(widest),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise DataError(f"{path}: {str(error).strip()} (counted from the header line)") from None
    table = table.apply(lambda column: column.str.replace(r"\s+", " ", regex=True).str.strip())
    table.index += above + 1
    top = table.iloc[0]
    table = table[(table != "").any(axis=1) & (table != top).any(axis=1)]  # neither empty nor the header again
    nameless = list(range(max(i for i, name in enumerate(header) if name) + 1, widest))
    refuse(path, (table[nameless] != "").any(axis=1), "a cell has no column name; is a separator unquoted?")
    table = pd.DataFrame({ours: table[header.index(name)] for ours, name in wanted.items()})
    if table.empty:
        raise DataError(f"{path}: no rows below the header")
    for name in required:
        refuse(path, table[name] == "", f"the {name} is missing")
    return table


def refuse(path: Path, wrong: pd.Series, cause: str, values: pd.Series | None = None) -> None:
    """Raise for the first line that is marked wrong."""
    if wrong.any():
        line = wrong.idxmax()
        found = "" if values is None else f" (found {values[line]!r})"
        raise DataError(f"{path}, line {line}: {cause}{found}")


def refuse_near_twins(path: Path, names: pd.Series) -> None:
    """`Stir` beside `stir` is more often a slip than a second class or person, and only the author knows."""
    first = names.groupby(names.str.casefold()).transform("first")
    refuse(path, names != first, f"an earlier line has this {names.name} in other letter case", names)


def lookup(path: Path, table: pd.DataFrame, key: str, value: str) -> dict[str, str]:
    """One value for each key, from the rows that give one."""
    given = table[table[value] != ""]
    first = given.groupby(key)[value].transform("first")
    refuse(path, given[value] != first, f"this {key} has another {value} on an earlier line", given[value])
    return dict(zip(given[key], given[value], strict=True))


def read_pairs(path: Path, key: str, value: str) -> dict[str, str]:
    """A sheet that gives one value for each key."""
    return lookup(path, read_sheet(path, (key, value)), key, value)
