"""Rows that have a start and no end: a log of changes, or labels sampled every so many frames."""

import numpy as np
import pandas as pd

from islands.arrays import Array
from islands.data.rows import Report, refuse, refuse_missing

CLOSING = ("", "end", "stop")  # labels of a last row that only marks the end of the video
UNKNOWN = -1


def with_ends(table: pd.DataFrame, report: Report) -> pd.DataFrame:
    """Each row lasts until the next one of its video starts."""
    starts, labels = table["start"].to_numpy(), table["label"].to_numpy()
    kept, ends = [], []
    for at in table.groupby("video").indices.values():
        at = at[np.argsort(starts[at], kind="stable")]
        rows, video_ends = _actions(starts[at], labels[at], "length" in table)
        kept.append(at[rows])
        ends.append(video_ends)
    table = table.iloc[np.concatenate(kept)].assign(end=np.concatenate(ends)).sort_index()
    refuse_missing(table, "label")
    if "length" in table:
        table["end"] = table["end"].mask(table["end"] == UNKNOWN, table["length"])
    table = report.without(
        table, table["end"] == UNKNOWN, "the last of its video, with no row 'end' after it", "add such rows"
    )
    cause = "another action starts on the same frame; remove one, or add a column of ends"
    refuse(table, table["end"] == table["start"], cause, "label")
    return table


def _actions(starts: Array, labels: Array, has_length: bool) -> tuple[Array, Array]:
    """Which of one video's rows start an action, and where those actions end."""
    repeats = labels[1:] == labels[:-1]
    step = _sampling_step(starts, repeats, has_length)
    if step:
        rows, ends = _sampled_actions(starts, repeats, step)
    else:
        is_copy = np.append(False, repeats & (starts[1:] == starts[:-1]))
        rows = np.flatnonzero(~is_copy)
        ends = np.append(starts[rows[1:]], UNKNOWN)
    closes = (rows == len(labels) - 1) & (rows > 0) & (labels[-1].casefold() in CLOSING)
    return rows[~closes], ends[~closes]


def _sampling_step(starts: Array, repeats: Array, has_length: bool) -> int:
    """The frames from one sample to the next, or 0 if the rows are a log of changes."""
    steps = np.diff(starts)
    if not len(steps):
        return 0
    step = max(1, round(np.median(steps)))
    even = abs(steps - step) <= 1  # times in seconds round up or down
    mostly_repeats = (even & repeats).mean() > 0.5
    all_even = (steps == step).all() and (len(steps) > 1 or step == 1) and not has_length
    return step if mostly_repeats or all_even else 0


def _sampled_actions(starts: Array, repeats: Array, step: int) -> tuple[Array, Array]:
    """Equal samples that follow each other are one action. Samples that are missing leave a gap."""
    ends = np.append(starts[1:], starts[-1] + step)
    ends = np.where(ends - starts > 2 * step + 1, starts + step, ends)
    goes_on = repeats & (ends[:-1] == starts[1:])
    first, last = np.flatnonzero(np.append(True, ~goes_on)), np.flatnonzero(np.append(~goes_on, True))
    lasting = ends[last] > starts[first]  # samples may come faster than frames
    return first[lasting], ends[last][lasting]
