"""`load_dataset`: from a name or a path to a `Dataset`."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from islands.data import kitchen
from islands.data.benchmarks import TABLE, benchmark_at
from islands.data.dataset import Dataset, Fold
from islands.data.features import with_features
from islands.data.layout import read_layout
from islands.data.text import read_text
from islands.errors import DataError, positive, unknown

OPTIONS = ("fps", "unit", "columns", "stride")


def data_folder(given: str | Path | None = None) -> Path:
    return Path(given or os.environ.get("ISLANDS_DATA") or "data").expanduser()


def load_dataset(
    source: str | Path,
    *,
    fps: float | None = None,
    unit: str | None = None,
    columns: Mapping[str, str] | None = None,
    features: str | Path | bool = True,
    stride: float | None = None,
    root: str | Path | None = None,
) -> Dataset:
    """Load "kitchen", a name in the data folder `root`, or the path of a folder or a CSV.

    fps: the frame rate. A CSV in seconds or clock times needs it.
    unit: "frames" or "seconds", for a CSV whose times could be either.
    columns: a CSV's own column names, like `{"label": "Action"}`.
    features: a folder of `<video>.npy`. True takes a data set folder's `features/`; False skips it.
    stride: frames per feature row.
    """
    if source == "kitchen":
        return kitchen.simulate()
    name = Path(source).expanduser().resolve().name
    path = Path(source).expanduser()
    if not path.exists():
        path = data_folder(root) / (TABLE[str(source)].folder if source in TABLE else source)
    if not path.exists():
        raise DataError(
            f"{source}: no such file or folder, here or in {data_folder(root)}. "
            "`islands --download` fetches the benchmarks, and 'kitchen' needs no files"
        )
    given: dict[str, Any] = {"fps": fps, "unit": unit, "columns": columns, "stride": stride}
    options = _saved_options(path / "dataset.toml") | {k: v for k, v in given.items() if v is not None}
    for key in ("fps", "stride"):
        if key in options:
            positive(options[key], key)
    if benchmark := benchmark_at(path, name):
        data = benchmark.read(path, name, options | {"usual_fps": benchmark.fps})
    else:
        data = read_layout(path, name, options)
    if not isinstance(features, bool):
        folder = Path(features).expanduser()
    elif features and not (benchmark and benchmark.own_features) and (path / "features").is_dir():
        folder = path / "features"
    else:
        return data
    data = replace(data, videos=with_features(data.videos, folder, options.get("stride", 1)))
    folds = [Fold(data.subset(train.videos), data.subset(test.videos)) for train, test in data.folds]
    return replace(data, folds=tuple(folds))


def _saved_options(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        options = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise DataError(f"{path}: {error}") from None
    if stray := set(options) - set(OPTIONS):
        raise DataError(f"{path}: {unknown('option', min(stray), OPTIONS)}")
    return options
