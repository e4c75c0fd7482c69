"""A user's data set: labels in any form, with the side files of their folder."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from islands.data import sides
from islands.data.checks import classes_of, refuse_stray_files
from islands.data.dataset import Dataset
from islands.data.grids import frame_grid
from islands.data.header import only_header
from islands.data.label_files import home_of, label_files, read_files
from islands.data.label_sheet import is_weak, label_columns, read_labels
from islands.data.options import Options
from islands.data.rows import Form, Report, Rows, as_table, refuse_near_twins
from islands.data.segments import to_segments
from islands.data.splits import folds_from_column, read_folds
from islands.data.text import named
from islands.data.videos import has_gaps, timed_videos, weak_videos
from islands.errors import DataError


def read_layout(path: Path, name: str, options: Options, complete: bool = False) -> Dataset:
    """From a file or a folder. `complete`: each split must list every video, as the benchmarks' do."""
    report = Report()
    files = read_files(label_files(path, options), options, report)
    return _dataset(files, name, str(path), home_of(path), options, report, complete)


def read_frame(frame: pd.DataFrame, options: Options) -> Dataset:
    grid = frame_grid(frame)
    header = only_header(grid.name, [grid], label_columns(options))
    return _dataset([read_labels(header, "video", True, options)], "table", grid.name, None, options, Report(), False)


def _dataset(
    files: list[Rows], name: str, source: str, home: Path | None, options: Options, report: Report, complete: bool
) -> Dataset:
    listed = named(home, "mapping.txt")
    mapping = sides.read_mapping(listed, options.encoding) if listed else None
    weak = [rows for rows in files if is_weak(rows)]
    if weak and len(weak) < len(files):
        raise DataError(f"{weak[0].where} {weak[0].lines[0]}: weak annotations among timed ones; keep them apart")
    if weak:
        table = as_table(files)
        videos = weak_videos(table, files[0].unit, mapping, source, options)
    else:
        table = to_segments(files, options, report)
        from_lines = {rows.cells["video"][0] for rows in files if rows.form is not Form.TABLE}
        refuse_stray_files(table, from_lines, mapping)
        videos = timed_videos(table, classes_of(table, mapping, has_gaps(table), source))
    refuse_near_twins(table, "video")

    people, declared = sides.people_of(table, home, options.encoding)
    videos = {id: replace(video, person=people[id]) for id, video in videos.items()}
    if decoded := named(home, "decoded"):
        videos = sides.with_recognised(videos, decoded, options.encoding)
    classes = next(iter(videos.values())).classes
    hierarchy = sides.hierarchy_of(table, classes, home, source, options.encoding)
    times = "; ".join(dict.fromkeys(report.times))
    data = Dataset(name, classes, videos, hierarchy, options.fps, (), declared, times, dict(report.left_out))
    if lists := named(home, "splits"):
        return replace(data, folds=read_folds(lists, data, complete, options.encoding))
    return replace(data, folds=folds_from_column(table, data) or data.by_person(5))
