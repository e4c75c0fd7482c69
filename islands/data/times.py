"""Times as people write them: frames, seconds, clock times and date-times."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from islands.data.options import Options
from islands.data.rows import refuse
from islands.errors import MAX_FRAMES, DataError

HUGE = 1e18  # beyond every limit, and not infinite
NUMBER = r"(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][+-]?\d{1,2})?"
CLOCK = re.compile(rf"(-?)(?:(?:(\d{{1,9}}):)?(\d{{1,9}}):)?({NUMBER})")
DATE = r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d[\d:.,Z+-]*"
TIME = rf"{DATE}|-?(?:\d+:){{0,2}}{NUMBER}"
GROUPED = r"[1-9]\d{0,2}[.,]\d{3}"  # 1,200 or 1.200: a decimal, or thousands?
UNIT_IN_NAME = {  # the first that fits counts, since ELAN's "ss.msec" are seconds
    "seconds": r"ss\.ms|[ (\[_]s[)\]]?$|(?<![a-z])sec(ond)?s?(?![a-z])",
    "milliseconds": r"(?<![a-z])(ms|msecs?|millis[a-z]*)(?![a-z])",
    "frames": r"frame",
}


class Scale(NamedTuple):
    """What the numbers in a table's time columns mean."""

    unit: str
    frames_per_unit: float
    whole: bool  # no time has a fraction
    clock: bool
    dated: bool

    def frames(self, values: pd.Series) -> pd.Series:
        """The nearest frame, with halves rounded up."""
        return np.floor(values * self.frames_per_unit + 0.5 + 1e-6)


def looks_like_time(text: str) -> bool:
    return re.fullmatch(TIME, text.strip(' "')) is not None


def unit_in_name(column: str) -> str | None:
    """The unit that a column's name tells, as in `Start (s)` or `start_frame`."""
    return next((unit for unit, pattern in UNIT_IN_NAME.items() if re.search(pattern, column.casefold())), None)


def parse_time(text: str) -> tuple[float, str]:
    """A time's value, and its kind: "number", "clock", "date", "zoned date", or "" if it is none."""
    if text.isdecimal():
        return min(float(text), HUGE), "number"
    if match := CLOCK.fullmatch(text):
        sign, hours, minutes, rest = match.groups()
        seconds = min(float(rest.replace(",", ".")), HUGE)
        if minutes is None or seconds < 60:
            value = 3600 * int(hours or 0) + 60 * int(minutes or 0) + seconds
            return -value if sign else value, "number" if minutes is None else "clock"
    elif re.fullmatch(DATE, text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text.replace("/", "-"))
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), "zoned date" if moment.tzinfo else "date"
    return np.nan, ""


def read_times(
    table: pd.DataFrame, columns: list[str], told: str | None, options: Options
) -> tuple[pd.DataFrame, Scale]:
    """The columns as numbers, and the one scale that they share. `told` is the unit that the file tells."""
    codes, distinct = pd.factorize(table[columns].to_numpy().ravel())  # each spelling is parsed once
    codes = codes.reshape(len(table), len(columns))
    times = pd.DataFrame(map(parse_time, distinct), columns=["value", "kind"])
    text = pd.Series(distinct, dtype=object)

    def check(wrong: pd.Series, cause: str) -> None:
        if wrong.any():
            cells = wrong.to_numpy()[codes]
            column = columns[np.argwhere(cells)[0, 1]]
            refuse(table, pd.Series(cells.any(axis=1), table.index), cause, column)

    forms = "frames, seconds, a clock time like 01:02:03.5 or a date-time like 2024-01-31 14:00:00"
    check(times["kind"] == "", f"a time must be {forms}")
    dated = times["kind"].str.endswith("date")
    if dated.any():
        other = (times["kind"] != times["kind"][dated].iloc[0]) & (times["value"] >= 0)
        check(other, "write all times alike: with a date or without, and with a time zone or without")
    plain = times["kind"] == "number"
    whole = times["value"] % 1 == 0
    unit = options.unit or (told if plain.all() else "seconds")

    grouped = text.str.fullmatch(GROUPED)
    if unit in ("frames", "milliseconds") or (unit is None and text[~grouped].str.fullmatch(r"-?\d{1,3}").all()):
        check(grouped, "is this a decimal or thousands? Remove thousands marks, or pass unit='seconds'")
    first = f"{table['where'].iloc[0]} {table['line'].iloc[0]}"
    if unit is None and whole.all() and options.fps is not None:
        raise DataError(f"{first}: whole-number times could be either; pass unit='frames' or unit='seconds'")
    unit = unit or ("frames" if whole.all() else "seconds")
    if unit != "seconds":
        check(~plain, f"not a number of {unit}; for clock times pass unit='seconds'")
    if unit == "frames":
        check(~whole, "not a frame number; for seconds pass unit='seconds' and the frame rate, like fps=30")
        rate = 1.0
    elif options.fps is None:
        raise DataError(f"{first}: times in {unit} need the frame rate; pass it, like fps=30")
    else:
        rate = options.fps / (1000 if unit == "milliseconds" else 1)
    scale = Scale(unit, rate, bool(whole.all()), bool((times["kind"] == "clock").any()), bool(dated.any()))
    return pd.DataFrame(times["value"].to_numpy()[codes], table.index, columns), scale


def to_frames(table: pd.DataFrame, times: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """The table with frame numbers in its time columns."""
    frames = {}
    for column in times:
        frames[column] = scale.frames(times[column])
        refuse(table, frames[column] < 0, "a time cannot be negative", column)
        cause = f"above the limit of {MAX_FRAMES:,} frames; if these are not {scale.unit}, pass unit="
        refuse(table, frames[column] > MAX_FRAMES, cause, column)
    return table.assign(**{column: values.astype(int) for column, values in frames.items()})
