"""How a file counts: whether an end is part of its action, and where time starts."""

import pandas as pd

from islands.data.options import Options
from islands.data.rows import Form, refuse
from islands.data.times import Scale

HOUR = 3600  # seconds
USUAL_FPS = 30  # to judge how long a wait is, where the frame rate is not known


def counts_in_ones(scale: Scale) -> bool:
    """Whether the smallest step of the times is one frame or one second."""
    return scale.whole and scale.unit != "milliseconds"


def gaps_before(table: pd.DataFrame) -> pd.Series:
    """From the end of all earlier actions of the video to each start. NaN for a video's first action."""
    ordered = table.sort_values(["video", "start"])
    covered = ordered.groupby("video")["end"].cummax().groupby(ordered["video"]).shift()
    return ordered["start"] - covered


def ends_are_inclusive(table: pd.DataFrame, times: pd.DataFrame, scale: Scale, form: Form, options: Options) -> bool:
    """Neighbours tell: with exclusive ends they share a number, and with inclusive ends they are one apart."""
    if options.ends:
        return options.ends == "inclusive"
    steps = times if counts_in_ones(scale) else times.apply(scale.frames)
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


def origin_of(
    table: pd.DataFrame, times: pd.DataFrame, scale: Scale, form: Form, inclusive: bool, options: Options
) -> tuple[pd.Series | int, str]:
    """What to take from the times so that frame 0 is the start of each video, and the words for it."""
    first = times["start"].groupby(table["video"]).transform("min")
    if scale.clock:
        steps = times["start"].sort_values().groupby(table["video"]).diff()
        cause = "12 hours or more after the last start. If the video runs past midnight, write the times with dates"
        refuse(table, steps >= 12 * HOUR, cause, "start")
    if scale.dated and options.origin == "zero":
        refuse(table, times["start"] == first, "date-times have no zero; pass origin='first'", "start")
    if scale.dated or options.origin == "first":
        return first, "each video's first label"
    if options.origin is None and "length" not in times:
        _refuse_late_starts(table, times, first, scale, options.fps or USUAL_FPS)
    base = _first_frame(first, form, inclusive, "end" in times, options) if scale.unit == "frames" else 0
    refuse(table, times["start"] < base, "frames are numbered from 0 here; pass first_frame=0", "start")
    return base, str(base)


def _refuse_late_starts(table: pd.DataFrame, times: pd.DataFrame, first: pd.Series, scale: Scale, fps: float) -> None:
    """Times of day, taken as times in the video, would put hours of background before the first label."""
    last = times.max(axis=1).groupby(table["video"]).transform("max")
    wait = first * scale.frames_per_unit / fps  # seconds
    too_late = wait >= HOUR
    if scale.clock:  # 14:00 to 14:20 would be read as minutes and seconds
        too_late |= (wait >= HOUR / 12) & (first > 10 * (last - first)).all()
    cause = (
        "a long stretch of background would come before this first label. For times of day, written as hh:mm:ss, "
        "pass origin='first', which counts from each video's first label; if the wait is real, pass origin='zero'"
    )
    refuse(table, too_late & (times["start"] == first), cause, "start")


def _first_frame(first: pd.Series, form: Form, inclusive: bool, has_ends: bool, options: Options) -> int:
    """The number that the files give to a video's first frame. `first` holds each video's first start."""
    if options.first_frame is not None:
        return int(options.first_frame)
    if not has_ends:
        return int((first == 1).all())
    if form is Form.TABLE:
        return int(inclusive and first.min() == 1)
    return int(inclusive and first.min() >= 1)
