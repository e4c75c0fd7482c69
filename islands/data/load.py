"""`load_dataset`: from a name or a path to a `Dataset`."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from islands.data import charades, kitchen, lea, mpii, mstcn
from islands.data.dataset import BACKGROUND, Dataset, Fold
from islands.data.features import with_features
from islands.data.segments import read_segments
from islands.data.sheet import lookup, read_sheet
from islands.data.splits import read_folds
from islands.data.text import files_in, read_text
from islands.errors import DataError, positive, unknown

HIERARCHIES = Path(__file__).with_name("hierarchies")
RATES = {"breakfast": 15, "50salads": 30}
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
        path = data_folder(root) / ("50salads_lea" if source in lea.SENSORS else source)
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
    data = _read(path, name, options)
    if not isinstance(features, bool):
        folder = Path(features).expanduser()
    elif features and name not in lea.SENSORS and (path / "features").is_dir():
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


def _read(path: Path, name: str, options: dict[str, Any]) -> Dataset:
    if name in lea.SENSORS:
        return lea.read_lea(path, name, _pairs(HIERARCHIES / "50salads.csv", "fine", "coarse"))
    if name == "charades" or (path / "Charades_v1_classes.txt").exists():
        return charades.read_charades(path)
    if name == "mpii" or (path / mpii.FILE).exists():
        return mpii.read_mpii(path)
    sheet = path if path.is_file() else files_in(path, ".csv").get("segments")
    fps, described = options.get("fps"), sheet or path
    if sheet:
        videos, hierarchy = read_segments(sheet, fps, options.get("unit"), options.get("columns"))
    else:
        videos, hierarchy, fps = mstcn.read_videos(path), {}, fps or RATES.get(name)
    classes = next(iter(videos.values())).classes
    if (path / "hierarchy.csv").is_file():
        described = path / "hierarchy.csv"
        hierarchy = _pairs(described, "fine", "coarse")
    elif not hierarchy:
        shipped = (_pairs(file, "fine", "coarse") for file in sorted(HIERARCHIES.glob("*.csv")))
        hierarchy = next((pairs for pairs in shipped if set(pairs) == set(classes)), {})
    if hierarchy:
        hierarchy = {BACKGROUND: BACKGROUND} | hierarchy
        if missing := set(classes) - set(hierarchy):
            raise DataError(f"{described}: label {min(missing)!r} has no coarse label, though others do")
        hierarchy = {label: hierarchy[label] for label in classes}
    if (path / "people.csv").is_file():
        people = _pairs(path / "people.csv", "video", "person")
        if missing := set(videos) - set(people):
            raise DataError(f"{path / 'people.csv'}: video {min(missing)!r} has no person")
        videos = {id: replace(video, person=people[id]) for id, video in videos.items()}
    data = Dataset(path.stem if path.is_file() else name, classes, videos, hierarchy, fps)
    return replace(data, folds=read_folds(path / "splits", data, complete=name in RATES))


def _pairs(path: Path, key: str, value: str) -> dict[str, str]:
    return lookup(path, read_sheet(path, (key, value)), key, value)
