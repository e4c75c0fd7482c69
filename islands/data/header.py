"""Finding a sheet's header among its title lines, and our columns among its own."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from islands.data.grids import Grid
from islands.data.options import Columns
from islands.data.times import looks_like_time
from islands.errors import DataError, unknown

HEADER_WITHIN = 30  # rows
TIME_COLUMNS = ("start", "end", "cut")
SUFFIX = "(time|timestamp|frame)?(s|sec|secs|seconds|ms)?"
OTHER_NAMES = {  # in lower case, with only their letters
    "video": "video(id|name)|(recording|observation)id",
    "start": f"(start|begin){SUFFIX}|frame|time(stamp)?(s|ms)?",
    "end": f"(end|stop){SUFFIX}",
    "label": "action|activity|behaviou?r|gesture|phase",
    "person": "(person|subject|subj|participant|actor|performer|surgeon|operator|worker|user)(id|name|no|number)?",
    "split": "subset|fold|partition",
}


class Wanted(NamedTuple):
    """The columns to look for: all those of one layout, and any of the optional ones."""

    layouts: Sequence[Sequence[str]]
    optional: Sequence[str]
    columns: Columns  # what the user said
    can_choose: bool = True  # whether `columns=` applies to this file


class Header(NamedTuple):
    grid: Grid
    rows_above: int  # before the first row of data
    names: list[str]  # empty if the file has no header
    positions: dict[str, int]


def tidy(cell: str) -> str:
    return " ".join(cell.split())


@lru_cache(maxsize=4096)
def is_name_for(ours: str, theirs: str) -> bool:
    letters = re.sub(r"[\W_]", "", theirs.casefold())
    return re.fullmatch(f"{ours}|{OTHER_NAMES.get(ours, ours)}", letters) is not None


def find_header(grid: Grid, wanted: Wanted) -> Header | None:
    top = list(islice(grid.records(), HEADER_WITHIN))
    given = {name: theirs for name, theirs in wanted.columns.items() if theirs is not None and theirs is not False}
    positions = {name: int(theirs) for name, theirs in given.items() if not isinstance(theirs, str)}
    if len(positions) == len(given) and any(set(layout) <= set(positions) for layout in wanted.layouts):
        header = _by_position(grid, [cells for _, cells in top], positions)
        return header and _with_named(header, wanted.optional if header.names else [], wanted)
    for above, (_, cells) in enumerate(top, 1):
        if len(cells) < 2:  # a title, or a line that was cut at the wrong separator
            continue
        names = [tidy(cell) for cell in cells]
        for layout in wanted.layouts:
            if all(_matches(name, names, wanted.columns) for name in layout):
                return _with_named(Header(grid, above, names, {}), [*layout, *wanted.optional, *given], wanted)
    return None


def _with_named(header: Header, ours: Sequence[str], wanted: Wanted) -> Header:
    """The header with the positions of those of our columns that it names."""
    line, _ = next(islice(header.grid.records(), max(header.rows_above - 1, 0), None))
    found = {name: _position(name, header.names, wanted, f"{header.grid.where} {line}") for name in ours}
    return header._replace(positions=header.positions | {name: at for name, at in found.items() if at is not None})


def _by_position(grid: Grid, top: list[Sequence[str]], positions: dict[str, int]) -> Header | None:
    """The data starts at the first row with a time. Titles and a header may stand above it."""
    times = [positions[name] for name in TIME_COLUMNS if name in positions]
    first = 1 if grid.has_names else 0  # a DataFrame's column names may be 0, 1, 2
    timed = [[at < len(cells) and looks_like_time(cells[at]) for at in times] for cells in top[first:]]
    if not any(
        all(row) and len(cells) > max(positions.values()) for row, cells in zip(timed, top[first:], strict=True)
    ):
        return None
    above = first + [any(row) for row in timed].index(True)
    names = [tidy(cell) for cell in top[above - 1]] if above else []
    return Header(grid, above, names if len(names) >= len(top[above]) else [], positions)


def _matches(name: str, names: list[str], columns: Columns) -> list[int]:
    """The positions that could hold one of our columns. Its own name comes before its other names."""
    theirs = columns.get(name, name)
    if theirs is None or theirs is False:
        return []
    if not isinstance(theirs, str):
        return [int(theirs)] if theirs < len(names) else []
    exact = [at for at, cell in enumerate(names) if cell.casefold() == tidy(theirs).casefold()]
    if exact or name in columns:
        return exact
    taken = {at for other in columns for at in _matches(other, names, columns)}
    return [at for at, cell in enumerate(names) if at not in taken and is_name_for(name, cell)]


def _position(name: str, names: list[str], wanted: Wanted, place: str) -> int | None:
    found = _matches(name, names, wanted.columns)
    theirs = wanted.columns.get(name)
    if not found and theirs is not None and theirs is not False:
        raise DataError(f"{place}: in columns=, {unknown('column', theirs, names)}")
    if len(found) > 1:
        first, second = names[found[0]], names[found[1]]
        if first.casefold() == second.casefold():
            raise DataError(f"{place}: {len(found)} columns are named {first.casefold()!r}; rename all but one")
        advice = f"choose, like columns={{{name!r}: {first!r}}}" if wanted.can_choose else f"name one {name!r}"
        raise DataError(f"{place}: both {first!r} and {second!r} could be the {name}; {advice}")
    return found[0] if found else None


def only_header(source: str, grids: Sequence[Grid], wanted: Wanted) -> Header:
    """The header under the separator that gives one, or on the one worksheet that has one."""
    found = []
    for grid in grids:
        if header := find_header(grid, wanted):
            if grid.separator:
                return header
            found.append(header)
    if len(found) > 1:
        first, second = (header.grid.name for header in found[:2])
        advice = f"choose one, like sheet={first!r}, or join them" if wanted.can_choose else "keep one"
        raise DataError(f"{source}: the sheets {first!r} and {second!r} both have the columns; {advice}")
    if found:
        return found[0]
    needed = ", ".join(str(wanted.columns.get(name, name)) for name in wanted.layouts[0])
    if grids[0].separator:
        needed += " between commas, semicolons or tabs"
    advice = (
        "If yours have other names, pass them like columns={'label': 'Action'}; without a header, pass their "
        "positions from 0, like columns={'start': 0, 'end': 1, 'label': 2}"
    )
    raise DataError(f"{source}: found no columns {needed}. {advice if wanted.can_choose else 'Add that header line'}")
