"""A causal recogniser's labels of whole videos: each frame was labelled without a look at the later ones."""

from dataclasses import replace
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
from islands.data.rows import Report
from islands.data.segments import to_segments
from islands.data.videos import timed_videos
from islands.errors import DataError

MISFIT = 0.05  # of a video's length, or 3 frames: a recogniser with a stride may stop a little early or late


def read_recognised(source: Path | pd.DataFrame, data: Dataset, options: Options) -> dict[str, Runs]:
    """Each video's recognised labels, from a file, a folder or a DataFrame in any form that true labels may have."""
    if isinstance(source, pd.DataFrame):
        grid, name = frame_grid(source), "the DataFrame of recognised labels"
        files = [read_labels(only_header(name, [grid], label_columns(options)), "video", True, options)]
    elif source.exists():
        files, name = read_files(label_files(source, options), options, Report()), str(source)
    else:
        raise DataError(f"{source}: no such file or folder of recognised labels")
    if any(map(is_weak, files)) or not data.has_frame_labels:
        raise DataError(f"{name}: recognised labels, and the true ones beside them, need a label for every frame")
    table = to_segments(files, options, Report())
    refuse_unknown_labels(table, data.classes, "the true labels")
    read = timed_videos(table, data.classes)
    if missing := [id for id in data.videos if id not in read]:
        raise DataError(f"{name}: video {missing[0]!r} has no recognised labels; add them, under that very name")
    return {video.id: fitted_to(video, read[video.id], name) for video in data}


def fitted_to(video: Video, recognised: Video, name: str) -> Runs:
    """The recognised labels, as long as the video. A gap is background; without that class, the last label holds."""
    runs, short = recognised.runs, video.length - recognised.length
    ends_idle = BACKGROUND in video.classes and video.labels[-1] == BACKGROUND
    if abs(short) > max(MISFIT * video.length, 3) and not (ends_idle and short > 0):
        raise DataError(
            f"{name}: video {video.id!r} has {recognised.length:,} recognised frames and {video.length:,} true ones. "
            "Give labels of the whole video, in the same unit and at the same frame rate"
        )
    if ends_idle and short > 3:
        runs = Runs.merged(np.append(runs.actions, video.classes.index(BACKGROUND)), np.append(runs.ends, video.length))
    named = runs.actions < len(video.classes)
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
