"""`load_dataset`: from a name, a path or a DataFrame to a `Dataset`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from islands.data import kitchen
from islands.data.benchmarks import TABLE, benchmark_at
from islands.data.dataset import Dataset, Fold
from islands.data.features import with_features
from islands.data.label_files import home_of, name_of, whole_of
from islands.data.layout import read_frame, read_layout
from islands.data.options import Columns, Options, saved_options
from islands.data.recognised import read_recognised, with_whole_videos
from islands.data.text import named
from islands.errors import DataError
from islands.files import user_path


def data_folder(given: str | Path | None = None) -> Path:
    if given is None or (isinstance(given, str) and not given):
        given = os.environ.get("ISLANDS_DATA") or "data"
    return user_path(given)


def load_dataset(
    source: str | Path | pd.DataFrame,
    *,
    fps: float | None = None,
    unit: str | None = None,
    columns: Columns | None = None,
    ends: str | None = None,
    first_frame: int | None = None,
    origin: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    features: str | Path | bool = True,
    stride: float | None = None,
    recognised: str | Path | pd.DataFrame | Dataset | None = None,
    root: str | Path | None = None,
) -> Dataset:
    """Load "kitchen", a name in the data folder `root`, a folder, a file of labels or a DataFrame.

    fps: the frame rate. Times in seconds or clock times need it.
    unit: "frames", "seconds" or "milliseconds", where the files do not tell.
    columns: your own column names or positions, like `{"label": "Action"}` or `{"start": 0}`. False for none.
    ends: "inclusive" if an end is still part of its action, or "exclusive".
    first_frame: 0 or 1, the number that the files give to a video's first frame.
    origin: "first" counts from each video's first label, as times of day need; "zero" takes the times as they are.
    encoding: of the text files, like "cp1252". The default is UTF-8.
    sheet: the worksheet, if several hold labels.
    features: a folder of `<video>.npy`. True takes a data set folder's `features/`; False skips it.
    stride: frames per feature row. Files from `extract_features` tell their own.
    recognised: a causal recogniser's labels of the whole videos, in any form, or as a data set of their own.

    >>> import pandas as pd
    >>> rows = [("monday", 0, 2, "pour"), ("monday", 2, 5, "stir")]
    >>> table = pd.DataFrame(rows, columns=["video", "start", "end", "label"])
    >>> islands.load_dataset(table, fps=10, unit="seconds").videos["monday"].segments
    [Segment(start=0, end=20, label='pour'), Segment(start=20, end=50, label='stir')]
    """
    given = {"fps": fps, "unit": unit, "columns": columns, "ends": ends, "first_frame": first_frame}
    given |= {"origin": origin, "encoding": encoding, "sheet": sheet, "stride": stride}
    options = Options().updated(given)
    if not isinstance(features, bool | str | os.PathLike):
        raise DataError(f"features must be True, False or a folder of .npy files, not {type(features).__name__}")
    folder = None if isinstance(features, bool) else user_path(features)
    if isinstance(source, pd.DataFrame):
        return _with_recognised(
            _with_features(read_frame(source, options), folder, options.stride), recognised, options
        )
    if not isinstance(source, str | os.PathLike) or source == "":
        raise DataError(
            f"expected a data set's name, a path or a DataFrame, not {type(source).__name__} {source!r:.40}"
        )
    if source == "kitchen":
        return _with_recognised(kitchen.simulate(), recognised, options)

    path = whole_of(_find(os.fspath(source), data_folder(root)))
    name = str(source) if source in TABLE else name_of(path)
    options = saved_options(named(home_of(path), "dataset.toml")).updated(given)
    benchmark = benchmark_at(path, name) if path.is_dir() else None
    if benchmark:
        data = benchmark.read(path, name, replace(options, fps=options.fps or benchmark.fps))
        if benchmark.recogniser_accuracy is not None:
            data = _changed(data, recogniser_accuracy=benchmark.recogniser_accuracy)
    else:
        data = read_layout(path, name, options)
    if features is True and not (benchmark and benchmark.own_features):
        folder = named(path, "features")
    return _with_recognised(_with_features(data, folder, options.stride), recognised, options)


def _find(source: str, root: Path) -> Path:
    """A path as it is given, or else in the data folder."""
    in_root = root / (TABLE[source].folder if source in TABLE else source)
    for path in (user_path(source), in_root):
        if os.path.exists(path):  # noqa: PTH110  (Path.exists raises on a name that is too long)
            return path
    raise DataError(
        f"{source}: no such file or folder, here or in {root}. "
        "`islands --download` fetches the benchmarks, and 'kitchen' needs no files"
    )


def _changed(data: Dataset, **changes: Any) -> Dataset:
    """The data set with other fields, in its folds too."""
    data = replace(data, **changes)
    folds = [Fold(data.subset(train.videos), data.subset(test.videos)) for train, test in data.folds]
    return replace(data, folds=tuple(folds))


def _with_recognised(data: Dataset, source: object, options: Options) -> Dataset:
    if source is None:
        return data
    return with_whole_videos(data, read_recognised(source, data, replace(options, fps=data.fps)))


def _with_features(data: Dataset, folder: Path | None, stride: float) -> Dataset:
    return data if folder is None else _changed(data, videos=with_features(data.videos, folder, stride, data.fps))
