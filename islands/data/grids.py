"""CSV files, workbooks and DataFrames, all as numbered rows of text."""

import csv
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
import pandas as pd

from islands.data.text import composed
from islands.errors import DataError, unknown

SEPARATORS = "\t;|,"  # the comma last, since it may be a decimal mark
Record = tuple[object, Sequence[str]]  # a row's number and its cells


class Grid(NamedTuple):
    name: str
    where: str  # what stands before a row's number in a message
    records: Callable[[], Iterator[Record]]
    separator: str | None = None  # of a text file; the cells of the others have types
    has_names: bool = False  # the first row is known to name the columns


def text_grids(path: Path, text: str) -> list[Grid]:
    """The file as each separator would cut it. Its header tells which is right."""
    return [Grid(str(path), f"{path}, line", partial(_records, path, text, mark), mark) for mark in SEPARATORS]


def _records(path: Path, text: str, separator: str) -> Iterator[Record]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1  # where the next row starts; a quoted cell may hold line breaks
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{path}, line {line}: {error}; close the quote that opens here, or shorten the cell") from None


def workbook_grids(path: Path, sheet: str | None) -> list[Grid]:
    """The visible worksheets of an `.xlsx` file, or the one named. Formulas give their saved values."""
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and drop-down lists, which we skip
            pages = load_workbook(file, read_only=True, data_only=True).worksheets
            chosen = [page for page in pages if (page.title == sheet if sheet else page.sheet_state == "visible")]
            cells = {page.title: _cells_of(page) for page in chosen}
    except (OSError, BadZipFile, ZlibError, ParseError, KeyError, ValueError) as error:
        raise DataError(f"{path}: not a workbook that can be read ({error}); save it again as .xlsx") from None
    if not cells:
        raise DataError(f"{path}: {unknown('sheet', sheet, [page.title for page in pages])}")
    return [
        Grid(title, f"{path}, sheet {title!r}, row", partial(enumerate, rows, 1))  # type: ignore[arg-type]
        for title, rows in cells.items()
    ]


def _cells_of(page: Any) -> list[list[str]]:
    page.reset_dimensions()  # some programs save a wrong size, and rows beyond it would be lost
    return [[_as_shown(cell) for cell in row] for row in page.iter_rows()]


def _as_shown(cell: Any) -> str:
    if cell.data_type == "e":  # like #REF!
        return ""
    text = as_text(cell.value)
    if isinstance(cell.value, time | timedelta) and "s" not in cell.number_format.lower():
        return text.rpartition(":")[0]  # Excel stores a typed 4:30 as hours; it is read as in a CSV
    return text


def frame_grid(frame: pd.DataFrame) -> Grid:
    """The column names, then each row under its index. A named index counts as columns, after the others."""
    columns = [frame.iloc[:, i] for i in range(frame.shape[1])]
    columns += [frame.index.get_level_values(name) for name in frame.index.names if name and name not in frame]
    header = [str(column.name) for column in columns]
    rows = zip(*([as_text(value) for value in column] for column in columns), strict=True)
    records = [("of names", header), *zip(frame.index, rows, strict=False)]
    return Grid("the DataFrame", "the DataFrame, row", partial(iter, records), has_names=True)  # type: ignore[arg-type]


def as_text(value: object) -> str:
    """A typed value as a CSV would hold it."""
    if isinstance(value, str):
        return composed(value)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value, trim="-")
    if isinstance(value, datetime | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 6), 60)
        return f"{'-' if value < timedelta(0) else ''}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return str(value)
