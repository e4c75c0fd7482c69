"""Charades: overlapping actions in seconds. Sequence models only."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from islands.data.dataset import Dataset, Fold, Video
from islands.data.rows import refuse_missing
from islands.data.sheet import read_sheet
from islands.data.text import read_lines
from islands.errors import DataError

FPS = 24
ACTION = re.compile(r"c(\d{3}) (\d+\.?\d*) (\d+\.?\d*)")


def read_part(path: Path, classes: tuple[str, ...]) -> dict[str, Video]:
    table = read_sheet(path, ("id", "subject", "length", "actions"))
    refuse_missing(table, "id", "subject", "length")
    videos = {}
    for _, line, id, person, length, actions in table.itertuples(index=False):
        try:
            frames = round(float(length) * FPS)
            rows = np.array([ACTION.findall(a)[0] for a in actions.split(";") if a], float).reshape(-1, 3)
        except ValueError, IndexError:
            raise DataError(f"{path}, line {line}: expected a length and 'cNNN start end;...'") from None
        if (rows[:, 0] >= len(classes)).any():
            raise DataError(f"{path}, line {line}: an action that Charades_v1_classes.txt does not list")
        rows = rows[np.argsort(rows[:, 1], kind="stable")]
        start = np.minimum(np.round(rows[:, 1] * FPS), frames)
        end = np.clip(np.round(rows[:, 2] * FPS), start, frames)  # some end too late, or before they start
        videos[id] = Video(id, person, frames, classes, np.column_stack([start, end, rows[:, 0]]).astype(int))
    return videos


def read_charades(folder: Path) -> Dataset:
    classes = tuple(line.partition(" ")[2] for _, line in read_lines(folder / "Charades_v1_classes.txt"))
    train, test = (read_part(folder / f"Charades_v1_{part}.csv", classes) for part in ("train", "test"))
    data = Dataset("charades", classes, train | test, fps=FPS)
    return replace(data, folds=(Fold(data.subset(train), data.subset(test)),))
