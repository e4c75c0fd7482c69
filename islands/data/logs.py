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
        rows, video_ends = _actions(starts[at], labels[at])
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


def _actions(starts: Array, labels: Array) -> tuple[Array, Array]:
    """Which of one video's rows start an action, and where those actions end."""
    repeats = labels[1:] == labels[:-1]
    closed = len(labels) > 1 and labels[-1].casefold() in CLOSING and not repeats[-1]
    step = _sampling_step(starts, repeats)
    ends = np.append(starts[1:], starts[-1] + step if step else UNKNOWN)
    if step and repeats.mean() > 0.5:  # samples that are missing leave a gap
        ends = np.where(ends - starts > 2 * step + 1, starts + step, ends)
    goes_on = repeats & (ends[:-1] == starts[1:]) if step else repeats & (starts[1:] == starts[:-1])
    first, last = np.flatnonzero(np.append(True, ~goes_on)), np.flatnonzero(np.append(~goes_on, True))
    lasting = (ends[last] != starts[first]) | (not step or repeats.mean() <= 0.5)  # samples may come faster than frames
    if closed:
        lasting[-1] = False
    return first[lasting], ends[last][lasting]


def _sampling_step(starts: Array, repeats: Array) -> int:
    """The frames from one sample to the next, or 0 if the rows are not evenly spaced samples."""
    if len(starts) < 2:
        return 0
    steps = np.diff(starts)
    step = max(1, round(np.median(steps)))
    even = abs(steps - step) <= 1  # times in seconds round up or down
    return step if (even & repeats).mean() > 0.5 or ((steps == step).all() and (len(steps) > 1 or step == 1)) else 0
