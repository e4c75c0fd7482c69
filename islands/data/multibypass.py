"""MultiBypass140: the steps of gastric bypass operations at two hospitals, in a JSON file per operation."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from islands.arrays import Runs
from islands.data.dataset import Dataset, Video, spans_of
from islands.data.sheet import shipped_hierarchies
from islands.data.text import files_in, read_text
from islands.errors import DataError

FPS = 1
FOLDS = 5  # our own; each has every fifth operation of each hospital
HOSPITALS = ("bern", "strasbourg")
LABELS = "labels/{}/labels_by70"


def read_operation(path: Path, classes: tuple[str, ...]) -> Video:
    """The steps, from the first one on. Surgeons are not named, so each operation counts as a person."""
    try:
        steps = sorted(json.loads(read_text(path))["steps"], key=lambda step: step["start"])
        actions = [classes.index(step["label_name"]) for step in steps]
        milliseconds = np.array([step["end"] for step in steps]) - steps[0]["start"]
        runs = Runs.merged(actions, np.rint(milliseconds * FPS / 1000).astype(int))
    except (ValueError, LookupError, TypeError) as error:
        raise DataError(f"{path}: cut off, or not one of MultiBypass140's label files ({error!r})") from None
    id = path.name.removesuffix(".mp4.json")
    return Video(id, id, int(runs.ends[-1]), classes, spans_of(runs))


def read_multibypass(folder: Path) -> Dataset:
    hierarchy = shipped_hierarchies()["multibypass140"]
    classes = tuple(hierarchy)
    videos: dict[str, Video] = {}
    for hospital in HOSPITALS:
        if not (paths := files_in(folder / LABELS.format(hospital), ".json")):
            raise DataError(f"{folder / LABELS.format(hospital)}: no label files")
        videos |= {video.id: video for video in (read_operation(path, classes) for path in paths.values())}
    data = Dataset("multibypass140", classes, dict(sorted(videos.items())), hierarchy, FPS)
    return replace(data, folds=data.by_person(FOLDS))
