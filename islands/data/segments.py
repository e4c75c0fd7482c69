"""From rows of text to segments: frames from 0, with exclusive ends."""

from collections.abc import Sequence

import pandas as pd

from islands.data.counting import counts_in_ones, ends_are_inclusive, origin_of
from islands.data.logs import with_ends
from islands.data.options import Options
from islands.data.rows import Form, Report, Rows, as_table, lookup, refuse, refuse_missing, refuse_near_twins
from islands.data.times import read_times, to_frames

TIMES: tuple[str, ...] = ("start", "end", "length")


def to_segments(files: Sequence[Rows], options: Options, report: Report) -> pd.DataFrame:
    """One table for all files. Files of one form are judged together, since a short one may not show its habits."""
    alike: dict[tuple[Form, str | None, tuple[str, ...]], list[Rows]] = {}
    for rows in files:
        columns = tuple(name for name in TIMES if name in rows.cells)
        alike.setdefault((rows.form, rows.unit, columns), []).append(rows)
    tables = []
    for (form, unit, columns), group in alike.items():
        tables.append(_segments(as_table(group), form, unit, list(columns), options, report))
    blanks = {name: 0 if name == "length" else "" for table in tables for name in table}
    filled = [table.assign(**{name: blanks[name] for name in blanks if name not in table}) for table in tables]
    return pd.concat(filled, ignore_index=True)


def _segments(
    table: pd.DataFrame, form: Form, told: str | None, columns: list[str], options: Options, report: Report
) -> pd.DataFrame:
    if form is Form.LABELS:
        return table.astype({"start": int, "end": int})
    refuse_missing(table, "video", *columns)
    refuse_near_twins(table, "video")  # before a misspelt video's only row is left out
    times, scale = read_times(table, columns, told, options)
    skipped = (times.drop(columns="length", errors="ignore") < 0).all(axis=1)
    table = report.without(table, skipped, "a skipped step, with negative times")
    times = times[~skipped].copy()
    refuse(table, times["start"] < 0, "a time cannot be negative", "start")
    inclusive = False
    if "end" in times:
        refuse(table, times["end"] < times["start"], "the end must come after the start", "start", "end")
        inclusive = ends_are_inclusive(table, times, scale, form, options)
        if inclusive:
            times["end"] += 1 if counts_in_ones(scale) else 1 / scale.frames_per_unit
    offset, origin = origin_of(table, times, scale, form, inclusive, options)
    moved = [column for column in times if column != "length" or scale.dated]
    times[moved] = times[moved].sub(offset, axis=0).round(6)
    frames = to_frames(table, times, scale)
    if "end" in times:
        refuse_missing(table, "label")
        frames = _without_instants(frames, times, report)
        ends = "ends inclusive" if inclusive else "ends exclusive"
    else:
        frames, ends = with_ends(frames, report), "each until the next start"
    report.times.append(f"{'date-times' if scale.dated else scale.unit} from {origin}, {ends}")
    if "length" not in frames:
        return frames
    frames = report.without(frames, frames["start"] >= frames["length"], "after the end of its video")
    lookup(frames, "video", "length", "give the length of the whole video in each row")
    return frames.assign(end=frames[["end", "length"]].min(axis=1))


def _without_instants(frames: pd.DataFrame, times: pd.DataFrame, report: Report) -> pd.DataFrame:
    lasting = times["end"] > times["start"]
    too_short = lasting & (frames["end"] == frames["start"])
    if 2 * too_short.sum() > lasting.sum():
        refuse(frames, too_short, "most actions are shorter than a frame; pass a higher fps=, or another unit=")
    frames = report.without(frames, ~lasting, "a point event", "an end must come after the start")
    return report.without(frames, too_short[lasting], "shorter than a frame")
