"""From the table of segments, or of weak annotations, to videos."""

import numpy as np
import pandas as pd

from islands.data.checks import classes_of
from islands.data.counting import gaps_before
from islands.data.dataset import Annotation, Video
from islands.data.label_sheet import WEAK
from islands.data.options import Options
from islands.data.rows import lookup, refuse, refuse_missing
from islands.data.times import read_times, to_frames


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """Each segment once, and of overlapping ones the winner last."""
    rows = table.drop_duplicates(["video", "start", "end", "label"])
    return rows.sort_values(["video", "start", "end", "label"], ascending=[True, True, False, True])


def lengths_of(table: pd.DataFrame) -> pd.Series:
    """By video. It ends with its last segment, unless its length is given."""
    return table.groupby("video")[["end", "length"] if "length" in table else ["end"]].max().max(axis=1)


def has_gaps(table: pd.DataFrame) -> bool:
    by_video = table.groupby("video")
    at_the_edges = (by_video["start"].min() > 0) | (by_video["end"].max() < lengths_of(table))
    return bool(at_the_edges.any() or (gaps_before(table) > 0).any())


def timed_videos(table: pd.DataFrame, classes: tuple[str, ...]) -> dict[str, Video]:
    """The videos by id, each as its own person."""
    rows, lengths = in_order(table), lengths_of(table).to_dict()
    spans = np.column_stack([rows["start"], rows["end"], pd.Index(classes).get_indexer(rows["label"])])
    positions = rows.groupby("video").indices
    return {id: Video(id, id, int(lengths[id]), classes, spans[positions[id]]) for id in sorted(positions)}


def weak_videos(
    table: pd.DataFrame, told: str | None, mapping: tuple[str, ...] | None, source: str, options: Options
) -> dict[str, Video]:
    """The videos of rows that give a cut, and the actions before and after it."""
    refuse_missing(table, "video", *WEAK)
    table = to_frames(table, *read_times(table, ["cut", "length"], told, options))
    refuse(table, ~table["cut"].between(1, table["length"] - 1), "the cut must lie inside the video", "cut")
    lengths = lookup(table, "video", "length")
    before, after = (table[side].str.split(r"\s*\|\s*", regex=True) for side in ("before", "after"))
    actions = table.assign(label=before + after).explode("label", ignore_index=True)
    refuse(actions, actions["label"] == "", "an action between two | is missing")
    classes = classes_of(actions, mapping, False, source)
    numbers = {name: i for i, name in enumerate(classes)}
    notes: dict[str, list[Annotation]] = {}
    for id, cut, *sides in sorted(
        zip(table["video"], table["cut"], before, after, strict=True), key=lambda row: row[1]
    ):
        seen, coming = (np.array([numbers[name] for name in side]) for side in sides)
        notes.setdefault(id, []).append(Annotation(int(cut), seen, coming))
    no_spans = np.empty((0, 3), dtype=int)
    return {id: Video(id, id, int(lengths[id]), classes, no_spans, weak=tuple(notes[id])) for id in sorted(notes)}
