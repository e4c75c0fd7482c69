"""A sheet of labels: which columns it needs, and what it may leave unsaid."""

import re
from itertools import islice

from islands.data.header import HEADER_WITHIN, TIME_COLUMNS, Header, Wanted
from islands.data.options import Options
from islands.data.rows import Rows
from islands.data.sheet import read_rows
from islands.data.times import looks_like_time, parse_time, unit_in_name
from islands.errors import DataError

WEAK = ("cut", "length", "before", "after")


def label_columns(options: Options) -> Wanted:
    layouts = [("start", "end", "label"), WEAK, ("start", "label")]
    return Wanted(layouts, ("video", "person", "coarse", "split"), options.columns)


def is_weak(rows: Rows) -> bool:
    return set(WEAK) <= set(rows.cells)


def read_labels(header: Header, video: str, alone: bool, options: Options) -> Rows:
    """A sheet of labels. Without a video column it is all one `video`. `alone`: it is the data set's only file."""
    rows = read_rows(header)
    place = f"{rows.where} {rows.lines[0]}"
    if "video" not in rows.cells:
        if "video" not in options.columns and (column := _video_column(header, rows, alone)) is not None:
            raise DataError(
                f"{place}: no column is named video. Name yours, like columns={{'video': {column!r}}}; "
                "if all rows are of one video, pass columns={'video': False}"
            )
        rows.cells["video"] = [video] * len(rows.lines)
    if "end" not in rows.cells and not is_weak(rows):
        _refuse_unread_ends(header, place, options)
    rows.unit = _told_unit(header, rows)
    return rows


def _unread_columns(header: Header) -> dict[int, str | int]:
    """By position, what to call each column that is not ours. Under a header, those without a name do not count."""
    if header.names:
        columns: dict[int, str | int] = {at: name for at, name in enumerate(header.names) if name}
    else:
        _, cells = next(islice(header.grid.records(), header.rows_above, None))
        columns = {at: at for at in range(len(cells))}
    return {at: name for at, name in columns.items() if at not in header.positions.values()}


def _video_column(header: Header, rows: Rows, alone: bool) -> str | int | None:
    """A column that may name the videos: one that changes only where the times start again."""
    unread = _unread_columns(header)
    if unread and "start" in rows.cells:
        starts = [parse_time(start)[0] for start in rows.cells["start"]]
        restarts = {i for i in range(1, len(starts)) if starts[i] <= starts[i - 1]}
        lines = set(rows.lines)
        records = [cells for line, cells in header.grid.records() if line in lines] if restarts else []
        for at, name in unread.items():
            values = ["".join(cells[at : at + 1]) for cells in records]
            changes = {i for i in range(1, len(values)) if values[i] != values[i - 1]}
            if changes and changes <= restarts:
                return name
    return next(iter(unread.values()), None) if alone and header.names else None


def _refuse_unread_ends(header: Header, place: str, options: Options) -> None:
    """A sheet is taken for a log of starts only if no other column can hold the ends."""
    unread = _unread_columns(header)
    for _, cells in islice(header.grid.records(), header.rows_above, header.rows_above + HEADER_WITHIN):
        for at, cell in enumerate(cells):
            if at in unread and cell.strip().casefold() == "stop":
                raise DataError(
                    f"{place}: starts and stops stand in rows of their own. Export a row per action; "
                    "BORIS calls that aggregated events"
                )
            if at in unread and looks_like_time(cell) and "end" not in options.columns:
                raise DataError(
                    f"{place}: no column is named end. If {unread[at]!r} holds ends, pass "
                    f"columns={{'end': {unread[at]!r}}}; if it holds durations, add a column of ends; "
                    "if each action lasts until the next one starts, pass columns={'end': False}"
                )


def _told_unit(header: Header, rows: Rows) -> str | None:
    """The unit in the names of the time columns. A typed number with a fraction is seconds, and never thousands."""
    times = [name for name in TIME_COLUMNS if name in rows.cells]
    names = [name for at, name in enumerate(header.names) if at in map(header.positions.get, times)]
    units = {unit for name in names if (unit := unit_in_name(name))}
    if len(units) > 1:
        raise DataError(
            f"{rows.where} {rows.lines[0]}: {names[0]!r} and {names[1]!r} are in different units; "
            "choose two alike with columns="
        )
    if units:
        return units.pop()
    typed = header.grid.separator is None
    if typed and any(re.fullmatch(r"\d+\.(\d{1,2}|\d\d[1-9]|\d{4,})", c) for name in times for c in rows.cells[name]):
        return "seconds"
    return None
