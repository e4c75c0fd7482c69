"""A sheet as people save it, from its header down."""

from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import pandas as pd

from islands.data.grids import Grid, text_grids, workbook_grids
from islands.data.header import TIME_COLUMNS, Header, Wanted, only_header, tidy
from islands.data.rows import Rows, as_table, lookup, refuse_missing, refuse_near_twins
from islands.data.text import read_text
from islands.data.times import looks_like_time
from islands.errors import DataError

WORKBOOKS = (".xlsx", ".xlsm")


def grids_of(path: Path, encoding: str | None, sheet: str | None = None) -> list[Grid]:
    if path.suffix.lower() in WORKBOOKS:
        return workbook_grids(path, sheet)
    return text_grids(path, read_text(path, encoding))


def read_rows(header: Header) -> Rows:
    """Our columns of every row below the header. Empty rows, and the header again, are passed over."""
    grid, positions = header.grid, header.positions
    width = max((at + 1 for at, name in enumerate(header.names) if name), default=None)
    needed = max(positions.values()) + 1
    clean = cache(tidy)  # equal cells then share one string
    lines, rows = [], []
    for line, cells in islice(grid.records(), header.rows_above, None):
        text = "".join(cells)
        if not text.strip():
            continue
        if grid.separator and "\n" in text:
            _refuse_swallowed_rows(header, line, cells)
        if grid.separator and width and "".join(cells[max(width, needed) :]).strip():
            raise DataError(f"{grid.where} {line}: a cell has no column name; put a cell with a separator in quotes")
        if len(cells) < needed:
            cells = [*cells, *[""] * (needed - len(cells))]
        lines.append(line)
        rows.append(tuple([clean(cells[at]) for at in positions.values()]))
    again = tuple(header.names[at] for at in positions.values() if at < len(header.names))
    kept = [i for i, row in enumerate(rows) if row != again]
    if not kept:
        raise DataError(f"{grid.where.rpartition(',')[0]}: no rows below the header")
    columns = {name: [rows[i][k] for i in kept] for k, name in enumerate(positions)}
    return Rows(grid.where, [lines[i] for i in kept], columns)


def _refuse_swallowed_rows(header: Header, line: object, cells: Sequence[str]) -> None:
    """A cell may hold line breaks, but a quote that is left open takes in the rows below it."""
    times = [header.positions[name] for name in TIME_COLUMNS if name in header.positions]
    for at, cell in enumerate(cells):
        for below in cell.split("\n")[1:]:
            parts = below.split(header.grid.separator)
            has_times = bool(times) and all(t < len(parts) and looks_like_time(parts[t]) for t in times)
            if has_times or (at in header.positions.values() and len(parts) > 1):
                raise DataError(f"{header.grid.where} {line}: a quote opens here and takes in the next rows; close it")


def read_sheet(path: Path, columns: Sequence[str], encoding: str | None = None) -> pd.DataFrame:
    """A sheet that must have these columns."""
    wanted = Wanted([columns], (), {}, can_choose=False)
    return as_table([read_rows(only_header(str(path), grids_of(path, encoding), wanted))])


def read_pairs(path: Path, key: str, value: str, encoding: str | None = None) -> dict[str, str]:
    """A sheet that gives one value for each key."""
    table = read_sheet(path, (key, value), encoding)
    refuse_missing(table, key, value)
    refuse_near_twins(table, value)
    return lookup(table, key, value)


@cache
def shipped_hierarchies() -> dict[str, dict[str, str]]:
    """By benchmark, each label's coarse label."""
    files = sorted(Path(__file__).with_name("hierarchies").glob("*.csv"))
    return {file.stem: read_pairs(file, "fine", "coarse") for file in files}
