"""Lea et al.'s 50Salads features: a `.mat` file per fold and video, at 3 fps."""

from functools import partial
from pathlib import Path

from islands.arrays import Array, Runs
from islands.data.dataset import BACKGROUND, Dataset, Features, Fold, Video, spans_of
from islands.data.features import checked
from islands.data.sheet import shipped_hierarchies
from islands.data.splits import person_in, read_split
from islands.data.text import files_in
from islands.errors import DataError

FOLDS = 5
FPS = 3
SENSORS = ("50salads_lea", "50salads_accelerometers")


def read_matrix(path: Path, key: str) -> Array:
    """One of the file's matrices, with a row per frame."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        matrix = loadmat(path, variable_names=[key])[key]
    except (OSError, ValueError, KeyError, IndexError, TypeError, MatReadError) as error:
        raise DataError(f"{path}: cut off, or not one of Lea's files ({error!r})") from None
    return matrix.T if key == "S" else matrix


def read_video(path: Path, key: str, classes: tuple[str, ...]) -> Video:
    labels, rows = read_matrix(path, "Y")[:, 0], read_matrix(path, key)
    if len(rows) != len(labels):
        raise DataError(f"{path}: {len(labels)} labels but {len(rows)} feature rows")
    source = Features(partial(read_matrix, path.resolve(), key), rows.shape[1], checked(rows, path))
    spans, id = spans_of(Runs.of(labels)), path.name.removesuffix(".avi.mat")
    return Video(id, person_in(id), len(labels), classes, spans[spans[:, 2] > 0], source)


def has_every_fold(folder: Path) -> bool:
    return len(list(folder.glob("features/Split_*"))) >= FOLDS


def read_lea(folder: Path, name: str, matrix: str) -> Dataset:
    """The folds that are present, each with its own CNN's features. `matrix` names the features."""
    salads = shipped_hierarchies()["50salads"]
    actions = sorted(set(salads) - {"action_start", "action_end"})
    classes = (BACKGROUND, *actions)
    hierarchy = {label: salads.get(label, BACKGROUND) for label in classes}
    folds: list[Fold] = []
    videos: dict[str, Video] = {}
    for part in sorted((folder / "features").glob("Split_*")):
        paths = {id[4:8]: path for id, path in files_in(part, ".mat").items()}  # rgb-06-1.avi is 06-1
        lists = folder / "splits" / part.name
        sides = []
        for ids in read_split(lists / "train.txt", lists / "test.txt", paths, complete=True):
            read = [read_video(paths[id], matrix, classes) for id in sorted(ids)]
            sides.append(Dataset(name, classes, {video.id: video for video in read}, hierarchy, FPS))
        folds.append(Fold(*sides))
        videos = sides[0].videos | videos | sides[1].videos  # a test video's features are the honest ones
    if not folds:
        raise DataError(f"{folder / 'features'}: no Split_N folders")
    return Dataset(name, classes, dict(sorted(videos.items())), hierarchy, FPS, tuple(folds))
