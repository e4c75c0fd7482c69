"""A causal recogniser's labels of whole videos: each frame was labelled without a look at the later ones."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from islands.arrays import Runs
from islands.data.checks import refuse_unknown_labels
from islands.data.dataset import BACKGROUND, Dataset, Fold, Video
from islands.data.grids import frame_grid
from islands.data.header import only_header
from islands.data.label_files import label_files, read_files
from islands.data.label_sheet import is_weak, label_columns, read_labels
from islands.data.options import Options
from islands.data.protocol import OBSERVED
from islands.data.rows import Report, Rows
from islands.data.segments import to_segments
from islands.data.videos import timed_videos
from islands.errors import DataError
from islands.files import user_path

MISFIT = 0.05  # of a video's length, or 3 frames: a recogniser with a stride may stop a little early or late
AS_LOADED = Options(ends="exclusive", first_frame=0, origin="zero")
OWN_OPTIONS = "If they need options of their own, pass recognised=load_dataset(...) with those"


def read_recognised(source: object, data: Dataset, options: Options) -> dict[str, Runs]:
    """Each video's recognised labels, from a file, a folder, a DataFrame, or a data set that was loaded from one."""
    if not data.has_frame_labels:
        raise DataError(f"{data.name}: recognised labels need true ones for every frame")
    if isinstance(source, Dataset):
        rows = [(video.id, *segment) for video in source for segment in video.segments]
        source, options = pd.DataFrame(rows, columns=["video", "start_frame", "end_frame", "label"]), AS_LOADED
    if not isinstance(source, str | PathLike | pd.DataFrame):
        raise DataError(f"recognised must be a file, a folder, a DataFrame or a data set, not {type(source).__name__}")
    try:
        read = _videos(source if isinstance(source, pd.DataFrame) else user_path(source), data.classes, options)
    except DataError as error:
        raise DataError(f"recognised labels: {error}. {OWN_OPTIONS}") from None
    if missing := [id for id in data.videos if id not in read]:
        raise DataError(f"video {missing[0]!r} has no recognised labels; add them, under that very name")
    return {video.id: fitted_to(video, read[video.id]) for video in data}


def _rows(source: Path | pd.DataFrame, options: Options) -> list[Rows]:
    if isinstance(source, pd.DataFrame):
        header = only_header("the DataFrame", [frame_grid(source)], label_columns(options))
        return [read_labels(header, "video", True, options)]
    if not source.exists():
        raise DataError(f"{source}: no such file or folder")
    return read_files(label_files(source, options), options, Report())


def _videos(source: Path | pd.DataFrame, classes: tuple[str, ...], options: Options) -> dict[str, Video]:
    """The true labels' `columns` and `unit` hold only where the recogniser's files do not speak for themselves."""
    try:
        files = _rows(source, options)
    except DataError:
        options = replace(options, columns=Options().columns)
        files = _rows(source, options)
    if any(map(is_weak, files)):
        raise DataError("they are lists of actions, and need times")
    table = to_segments(files, replace(options, unit=None) if all(rows.unit for rows in files) else options, Report())
    refuse_unknown_labels(table, classes, "the true labels")
    return timed_videos(table, classes)


def fitted_to(video: Video, recognised: Video) -> Runs:
    """The recognised labels, as long as the video. A gap is background; without that class, the last label holds."""
    runs, short, slack = recognised.runs, video.length - recognised.length, max(MISFIT * video.length, 3)
    idle = video.runs.lengths[-1] if video.classes[video.runs.actions[-1]] == BACKGROUND else 0
    if not -slack <= short <= slack + idle:
        raise DataError(
            f"video {video.id!r} has {recognised.length:,} recognised frames and {video.length:,} true ones. Give "
            "labels of the whole video, at the same frame rate. If nothing was found at its end, add a row for that"
        )
    if idle and short > 3:
        runs = Runs.merged(np.append(runs.actions, video.runs.actions[-1]), np.append(runs.ends, video.length))
    named = runs.actions < len(video.classes)
    if not named[0] and runs.ends[0] > max(slack / 5, 3):  # a label from later on would show the future
        raise DataError(f"video {video.id!r} has no recognised label before frame {runs.ends[0]:,}; add a row from 0")
    held = np.maximum.accumulate(np.where(named, np.arange(len(named)), named.argmax()))
    return Runs.merged(runs.actions[held], runs.ends).before(video.length)


def with_whole_videos(data: Dataset, recognised: dict[str, Runs]) -> Dataset:
    """The data set and its folds, with these recognised labels in place of any that it had."""

    def convert(video: Video) -> Video:
        runs = recognised[video.id]
        at_cuts = {share: runs.before(int(share * video.length)) for share in OBSERVED}
        return replace(video, recognised=at_cuts, recognised_whole=runs)

    folds = tuple(Fold(*(with_whole_videos(side, recognised) for side in fold)) for fold in data.folds)
    return replace(data, videos={video.id: convert(video) for video in data}, folds=folds, recogniser_accuracy=None)
