"""MPII Cooking: one CSV of actions, with a fold per test subject."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from islands.data.dataset import BACKGROUND, Dataset, Video
from islands.data.text import read_lines
from islands.errors import DataError

FILE = "detectionGroundtruth-1-0.csv"
FPS = 29.4
ROW = re.compile(r"(\d+),([^,]+),(\d+),(\d+),(\d+),(.+)")  # frames from 1, inclusive
TEST_SUBJECTS = ("8", "10", "16", "17", "18", "19", "20")


def read_mpii(folder: Path) -> Dataset:
    path = folder / FILE
    names: dict[int, str] = {}
    rows: dict[tuple[str, str], list[tuple[int, int, int]]] = {}
    for number, line in read_lines(path):
        match = ROW.fullmatch(line)
        if not match or names.setdefault(int(match[5]), match[6]) != match[6]:
            raise DataError(f"{path}, line {number}: expected subject,video,start,end,class,name: {line!r}")
        rows.setdefault((match[2], match[1]), []).append((int(match[3]) - 1, int(match[4]), int(match[5]) - 1))
    absent = set(TEST_SUBJECTS) - {person for _, person in rows}
    if absent or len(names) != max(names):
        raise DataError(f"{path}: subjects or classes are missing; the file is cut off")
    classes = (BACKGROUND, *(names[c] for c in sorted(names)[1:]))
    videos = {}
    for (id, person), listed in sorted(rows.items()):
        spans = np.array(sorted(listed))
        videos[id] = Video(id, person, int(spans[:, 1].max()), classes, spans[spans[:, 2] > 0])
    data = Dataset("mpii", classes, videos, fps=FPS)
    return replace(data, folds=tuple(data.holding_out([person]) for person in TEST_SUBJECTS))
