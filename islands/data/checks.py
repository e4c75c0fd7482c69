"""The checks that the one table of segments must pass, whatever form it came from."""

from collections.abc import Collection

import pandas as pd

from islands.data.dataset import BACKGROUND
from islands.data.rows import refuse, refuse_near_twins
from islands.errors import MAX_CLASSES, unknown, within

ENOUGH_ROWS = 30  # below this, a small sample may well have no class twice


def classes_of(table: pd.DataFrame, mapping: tuple[str, ...] | None, has_gaps: bool, source: str) -> tuple[str, ...]:
    """The classes that the mapping lists, or else the table's labels by name. Gaps add the class `background`."""
    gaps = [BACKGROUND] if has_gaps else []
    if mapping:
        refuse_unknown_labels(table, mapping, "mapping.txt")
        return tuple(dict.fromkeys([*mapping, *gaps]))
    labels = set(table["label"])
    within(len(labels | set(gaps)), MAX_CLASSES, f"{source}: classes")
    refuse_near_twins(table, "label")
    if has_gaps:
        twins = [label for label in labels if label != BACKGROUND and label.casefold() == BACKGROUND]
        cause = f"the gaps between actions become {BACKGROUND!r}, which would be a second class; spell this alike"
        refuse(table, table["label"].isin(twins), cause, "label")
    if len(table) >= ENOUGH_ROWS and len(labels) > 0.9 * len(table):
        cause = (
            f"nearly every row is a new class ({len(labels):,} in {len(table):,} rows), so nothing could be learnt. "
            "Choose the column of the classes, like columns={'label': 'verb'}, or give like actions one name"
        )
        refuse(table, ~table["label"].duplicated(keep=False), cause, "label")
    return tuple(sorted({*labels, *gaps}))


def refuse_unknown_labels(table: pd.DataFrame, classes: Collection[str], listed_in: str) -> None:
    stray = ~table["label"].isin(classes)
    if stray.any():
        label = table["label"][stray].iloc[0]
        cause = f"{unknown('label', label, classes)}. Correct it, or add it to {listed_in}"
        refuse(table, table["label"] == label, cause)


def refuse_stray_files(table: pd.DataFrame, from_lines: Collection[str], mapping: tuple[str, ...] | None) -> None:
    """A README or a list of classes reads as a video in which each line is another action of one frame.

    `from_lines` has the videos that were read from files of lines.
    """
    one_frame = (table["end"] - table["start"] == 1) & ~table.duplicated(["video", "label"], keep=False)
    suspect = one_frame.groupby(table["video"]).transform("mean").ge(0.8) & table["video"].isin(from_lines)
    if mapping:  # a label that it lacks has a clearer message of its own
        suspect &= table["label"].isin(mapping).groupby(table["video"]).transform("all")
    if not suspect.any():
        return
    others = table[~suspect]
    unlike_others = len(others) > 0 and (others["end"] - others["start"]).median() > 2
    unshared = (~table["label"].duplicated(keep=False)).groupby(table["video"]).transform("mean").ge(0.8)
    long = table.groupby("video")["end"].transform("size") >= ENOUGH_ROWS
    cause = (
        "nearly every line is a new class of one frame, so this is not a video's labels. Move the file out of the "
        "folder; or write it as a label per frame, as 'start end label' or as 'frame label'"
    )
    refuse(table, suspect & (unlike_others | ((unshared | long) & (not mapping))), cause, "label")
