"""A data set from a folder or a sheet, with the side files that lie in the folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from islands.data import mstcn
from islands.data.dataset import BACKGROUND, Dataset
from islands.data.segments import read_segments
from islands.data.sheet import read_pairs
from islands.data.splits import read_folds
from islands.data.text import HIERARCHIES, files_in
from islands.errors import DataError


def read_layout(path: Path, name: str, options: dict[str, Any], complete: bool = False) -> Dataset:
    """`complete`: each split must list every video, as the benchmarks' do."""
    sheet = path if path.is_file() else files_in(path, ".csv").get("segments")
    fps, described = options.get("fps"), sheet or path
    if sheet:
        videos, hierarchy = read_segments(sheet, fps, options.get("unit"), options.get("columns"))
    else:
        videos, hierarchy, fps = mstcn.read_videos(path), {}, fps or options.get("usual_fps")
    classes = next(iter(videos.values())).classes
    if (path / "hierarchy.csv").is_file():
        described = path / "hierarchy.csv"
        hierarchy = read_pairs(described, "fine", "coarse")
    elif not hierarchy:
        shipped = (read_pairs(file, "fine", "coarse") for file in sorted(HIERARCHIES.glob("*.csv")))
        hierarchy = next((pairs for pairs in shipped if set(pairs) == set(classes)), {})
    if hierarchy:
        hierarchy = {BACKGROUND: BACKGROUND} | hierarchy
        if missing := set(classes) - set(hierarchy):
            raise DataError(f"{described}: label {min(missing)!r} has no coarse label, though others do")
        hierarchy = {label: hierarchy[label] for label in classes}
    if (path / "people.csv").is_file():
        people = read_pairs(path / "people.csv", "video", "person")
        if missing := set(videos) - set(people):
            raise DataError(f"{path / 'people.csv'}: video {min(missing)!r} has no person")
        videos = {id: replace(video, person=people[id]) for id, video in videos.items()}
    data = Dataset(path.stem if path.is_file() else name, classes, videos, hierarchy, fps)
    return replace(data, folds=read_folds(path / "splits", data, complete))
