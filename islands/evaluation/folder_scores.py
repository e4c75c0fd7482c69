"""A folder of result files before the scorer."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from islands.data.dataset import Dataset
from islands.data.exports import ResultReader, cell_folder, result_files
from islands.data.protocol import CELLS, MAX_HORIZON, window
from islands.errors import DataError
from islands.evaluation.dense_scores import Answer, Cell, Scorer, Scoring, Timelines


def fold_folder(folder: Path, number: int) -> Path:
    """Where the results of a fold lie. Folds count from 0 here, and from 1 on disk."""
    return folder / f"split{number + 1}"


def folder_for(folder: Path, cell: Cell) -> Path:
    """A cell's own folder, or else the longest forecast's, which covers the shorter windows too."""
    own, longest = cell_folder(folder, *cell), cell_folder(folder, cell[0], MAX_HORIZON)
    if not own.is_dir() and not longest.is_dir():
        raise DataError(f"{longest}: these results are missing")
    return own if own.is_dir() else longest


def sample_folders(folder: Path) -> list[Path]:
    """`sample1/`, `sample2/` and so on, in the order of their numbers."""
    found = [path for path in folder.glob("sample*") if re.fullmatch(r"sample\d+", path.name) and path.is_dir()]
    return sorted(found, key=lambda path: int(path.name.removeprefix("sample")))


def folder_answers(folder: Path, test: Dataset) -> Iterator[Answer]:
    sources = {cell: folder_for(folder, cell) for cell in CELLS}
    samples = {source: sample_folders(source) for source in sources.values()}
    if len(counts := {len(found) for found in samples.values()}) > 1:
        raise DataError(f"{folder}: one cell has {min(counts)} sample folders, and another has {max(counts)}")
    files = {part: result_files(part) for source in samples for part in samples[source] or [source]}
    for video in test:
        reader = ResultReader(test.classes)
        for cell, source in sources.items():
            start, end = window(video.length, *cell)
            if 0 < start < end:  # as for a model, there must be something to observe
                draws = []
                for part in samples[source] or [source]:
                    if video.id not in files[part]:
                        raise DataError(f"{part}: no result file for video {video.id!r}")
                    draws.append(reader.read(files[part][video.id], start, end))
                yield Answer(video, cell, Timelines(draws, sampled=bool(samples[source])))


def score_folder(folder: Path, test: Dataset, scoring: Scoring) -> pd.DataFrame:
    """The scorer's table for one fold's result files."""
    return Scorer(test.classes, scoring).table(folder_answers(folder, test))
