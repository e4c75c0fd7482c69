"""What lies beside the labels: the classes, the people, the hierarchy and a recogniser's labels."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from islands.data.checks import refuse_unknown_labels
from islands.data.dataset import BACKGROUND, Video
from islands.data.label_files import HIERARCHY, PEOPLE, read_files
from islands.data.options import Options
from islands.data.rows import Report, lookup, refuse, refuse_near_twins
from islands.data.segments import to_segments
from islands.data.sheet import read_pairs, shipped_hierarchies
from islands.data.splits import person_in
from islands.data.text import files_in, named, read_lines, visible
from islands.data.videos import timed_videos
from islands.errors import MAX_CLASSES, DataError, within

NOBODY = "No focal subject"  # what BORIS writes for an empty subject


def read_mapping(path: Path, encoding: str) -> tuple[str, ...]:
    """Class names from lines like `3 stir cereals`, in the order of their numbers."""
    names: dict[int, str] = {}
    for number, line in read_lines(path, encoding):
        match = re.fullmatch(r"(\d+)\s+(.+)", line)
        if not match:
            raise DataError(f"{path}, line {number}: expected a number and a label, found {line!r}")
        if int(match[1]) in names or match[2] in names.values():
            raise DataError(f"{path}, line {number}: the number or label in {line!r} is given twice")
        names[int(match[1])] = match[2]
        within(len(names), MAX_CLASSES, f"{path}: classes")
    return tuple(names[key] for key in sorted(names))


def people_of(table: pd.DataFrame, home: Path | None, encoding: str) -> tuple[dict[str, str], bool]:
    """Each video's person, and whether they were declared: by `people.csv`, by a column or by the ids."""
    ids = table["video"].unique()
    if path := named(home, *PEOPLE):
        people = read_pairs(path, "video", "person", encoding)
        if missing := set(ids) - set(people):
            raise DataError(f"{path}: video {min(missing)!r} has no person; add a row for it")
        return people, True
    if "person" in table:
        table = table.assign(person=table["person"].mask(table["person"] == NOBODY, ""))
        refuse_near_twins(table, "person")
        ignore = "to leave that column unread, pass columns={'person': False}"
        if people := lookup(table, "video", "person", f"a video has one person. Give each a video name; {ignore}"):
            refuse(table, ~table["video"].isin(people), f"this video has no person; name one, or, {ignore}", "video")
            return people, True
    people = {id: person_in(id) for id in ids}
    return people, all(person != id for id, person in people.items())


def hierarchy_of(
    table: pd.DataFrame, classes: tuple[str, ...], home: Path | None, source: str, encoding: str
) -> dict[str, str]:
    """From `hierarchy.csv`, from a `coarse` column, or the shipped one that has just these classes."""
    hierarchy: dict[str, str] = {}
    if path := named(home, *HIERARCHY):
        hierarchy, source = read_pairs(path, "fine", "coarse", encoding), str(path)
    elif "coarse" in table and "label" in table:
        refuse_near_twins(table, "coarse")
        hierarchy = lookup(table, "label", "coarse")
    if not hierarchy:
        shipped = shipped_hierarchies().values()
        return next(({label: pairs[label] for label in classes} for pairs in shipped if set(pairs) == set(classes)), {})
    hierarchy = {BACKGROUND: BACKGROUND} | hierarchy
    if missing := set(classes) - set(hierarchy):
        raise DataError(f"{source}: label {min(missing)!r} has no coarse label, though others do; give it one")
    return {label: hierarchy[label] for label in classes}


def with_recognised(videos: dict[str, Video], folder: Path, encoding: str) -> dict[str, Video]:
    """The videos with `splitN/obs-SHARE/<id>.txt`, a recogniser's labels of the observed share."""
    found: dict[float, dict[str, Path]] = {}
    for split in visible(folder):
        for part in visible(split) if split.name.casefold().startswith("split") else []:
            if match := re.fullmatch(r"obs-(0\.\d+)", part.name, re.IGNORECASE):
                found.setdefault(float(match[1]), {}).update(files_in(part, ".txt"))
    classes = next(iter(videos.values())).classes
    for share, paths in sorted(found.items()):
        seen = _read_recognised([paths[id] for id in videos if id in paths], classes, Options(encoding=encoding))
        for id, video in videos.items():
            if id not in seen:
                raise DataError(f"{folder}: no splitN/obs-{share}/{id}.txt")
            if seen[id].length != int(share * video.length):
                raise DataError(
                    f"{paths[id]} has {seen[id].length} labels, which is not {share:.0%} of the "
                    f"{video.length} frames of video {id!r}: one of the two files is cut off"
                )
        videos = {id: replace(v, recognised=v.recognised | {share: seen[id].runs}) for id, v in videos.items()}
    return videos


def _read_recognised(paths: list[Path], classes: tuple[str, ...], options: Options) -> dict[str, Video]:
    if not paths:
        return {}
    table = to_segments(read_files(paths, options, Report()), options, Report())
    refuse_unknown_labels(table, classes, "mapping.txt")
    return timed_videos(table, classes)
