"""From rows of text to segments: frames from 0, with exclusive ends."""

from collections.abc import Sequence

import pandas as pd

from islands.data.logs import with_ends
from islands.data.options import Options
from islands.data.rows import Form, Report, Rows, as_table, lookup, refuse, refuse_missing, refuse_near_twins
from islands.data.times import Scale, read_times, to_frames

TIMES: tuple[str, ...] = ("start", "end", "length")
HOUR = 3600  # seconds
USUAL_FPS = 30  # to judge how long a wait is, where the frame rate is not known


def to_segments(files: Sequence[Rows], options: Options, report: Report) -> pd.DataFrame:
    """One table for all files. Files of one form are judged together, since a short one may not show its habits."""
    alike: dict[tuple[Form, str | None, tuple[str, ...]], list[Rows]] = {}
    for rows in files:
        columns = tuple(name for name in TIMES if name in rows.cells)
        alike.setdefault((rows.form, rows.unit, columns), []).append(rows)
    tables = []
    for (form, unit, columns), group in alike.items():
        tables.append(_segments(as_table(group), form, unit, list(columns), options, report))
    table = pd.concat(tables, ignore_index=True)
    return table.fillna({name: 0 if name == "length" else "" for name in table})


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
        inclusive = _ends_are_inclusive(table, times, scale, form, options)
        if inclusive:
            times["end"] += 1 if _counts_in_ones(scale) else 1 / scale.frames_per_unit
    offset, origin = _origin(table, times, scale, form, inclusive, options)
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


def _counts_in_ones(scale: Scale) -> bool:
    """Whether the smallest step of the times is one frame or one second."""
    return scale.whole and scale.unit != "milliseconds"


def gaps_before(table: pd.DataFrame) -> pd.Series:
    """From the end of all earlier actions of the video to each start. NaN for a video's first action."""
    ordered = table.sort_values(["video", "start"])
    covered = ordered.groupby("video")["end"].cummax().groupby(ordered["video"]).shift()
    return ordered["start"] - covered


def _ends_are_inclusive(table: pd.DataFrame, times: pd.DataFrame, scale: Scale, form: Form, options: Options) -> bool:
    """Neighbours tell: with exclusive ends they share a number, and with inclusive ends they are one apart."""
    if options.ends:
        return options.ends == "inclusive"
    steps = times if _counts_in_ones(scale) else times.apply(scale.frames)
    gaps = gaps_before(steps.assign(video=table["video"]).drop_duplicates()).dropna()
    touching, one_apart, two_apart = (int((gaps == size).sum()) for size in (0, 1, 2))
    choose = "pass ends='inclusive' if an end is part of its action, or else ends='exclusive'"
    if form is not Form.TABLE and scale.unit == "frames":  # such files are common in both habits
        if touching > 2 * one_apart:
            return False
        if form is Form.LINES and one_apart <= 2 * touching:
            refuse(table, times["start"] >= 0, f"the lines do not show how their ends are meant; {choose}")
        return True
    if one_apart > 2 * (touching + two_apart) and one_apart >= min(5, max(2, len(gaps) / 2)):
        refuse(table, gaps == 1, f"this action, like others, starts one after the last one's end; {choose}", "start")
    return False


def _origin(
    table: pd.DataFrame, times: pd.DataFrame, scale: Scale, form: Form, inclusive: bool, options: Options
) -> tuple[pd.Series | int, str]:
    """What to take from the times so that frame 0 is the start of each video, and the words for it."""
    by_video = times.groupby(table["video"])
    first = by_video["start"].transform("min")
    if scale.clock:
        ordered = times["start"].sort_values()
        cause = "12 hours or more after the last start. If the video runs past midnight, write the times with dates"
        refuse(table, ordered.groupby(table["video"]).diff() >= 12 * HOUR, cause, "start")
    if scale.dated and options.origin == "zero":
        refuse(table, times["start"] == first, "date-times have no zero; pass origin='first'", "start")
    if scale.dated or options.origin == "first":
        return first, "each video's first label"
    if options.origin is None and "length" not in times:
        last = by_video["end" if "end" in times else "start"].transform("max")
        seconds = scale.frames_per_unit / (options.fps or USUAL_FPS)
        wait, labelled = first * seconds, (last - first) * seconds
        too_late = (wait >= HOUR) | ((wait >= HOUR / 6) & (wait > 10 * labelled))
        cause = (
            "a long stretch of background would come before this first label. For times of day pass origin='first', "
            "which counts from each video's first label; if the video does start so much earlier, origin='zero'"
        )
        refuse(table, too_late & (times["start"] == first), cause, "start")
    base = _first_frame(first, form, inclusive, "end" in times, options) if scale.unit == "frames" else 0
    refuse(table, times["start"] < base, "frames are numbered from 0 here; pass first_frame=0", "start")
    return base, str(base)


def _first_frame(first: pd.Series, form: Form, inclusive: bool, has_ends: bool, options: Options) -> int:
    """The number that the files give to a video's first frame. `first` holds each video's first start."""
    if options.first_frame is not None:
        return int(options.first_frame)
    if not has_ends:
        return int((first == 1).all())
    if form is Form.TABLE:
        return int(inclusive and first.min() == 1)
    return int(inclusive and first.min() >= 1)


def _without_instants(frames: pd.DataFrame, times: pd.DataFrame, report: Report) -> pd.DataFrame:
    lasting = times["end"] > times["start"]
    too_short = lasting & (frames["end"] == frames["start"])
    if 2 * too_short.sum() > lasting.sum():
        refuse(frames, too_short, "most actions are shorter than a frame; pass a higher fps=, or another unit=")
    frames = report.without(frames, ~lasting, "a point event", "an end must come after the start")
    return report.without(frames, too_short[lasting], "shorter than a frame")
