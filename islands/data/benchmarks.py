"""The table of benchmarks: where each lies, how it is read, and how large it is known to be."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from islands.data import charades, lea, mpii, multibypass
from islands.data.dataset import Dataset
from islands.data.layout import read_layout
from islands.data.options import Options


class Size(NamedTuple):
    """How many frames or actions one file or folder of a benchmark holds."""

    file: str
    expected: int
    unit: str
    count: Callable[[Dataset], int]


class Benchmark(NamedTuple):
    title: str
    folder: str
    fps: float
    read: Callable[[Path, str, Options], Dataset]  # from its folder, its name and the options
    sizes: tuple[Size, ...] = ()
    marker: str | None = None  # a file by which it is known in a folder of any name
    own_features: bool = False  # its reader attaches the features, which are not `.npy` files
    has_every_fold: Callable[[Path], bool] = Path.is_dir
    recogniser_accuracy: float | None = None  # quoted from Abu Farha, Richard and Gall (2018), over both cuts


def frames(data: Dataset) -> int:
    return sum(video.length for video in data)


def actions(data: Dataset) -> int:
    return sum(len(video.spans) for video in data)


def lea_features(title: str, matrix: str) -> Benchmark:
    """Lea's files hold two kinds of features, each in a matrix of its own."""
    return Benchmark(
        title,
        "50salads_lea",
        lea.FPS,
        lambda folder, name, options: lea.read_lea(folder, name, matrix),
        own_features=True,
        has_every_fold=lea.has_every_fold,
    )


TABLE = {
    "breakfast": Benchmark(
        "Breakfast",
        "breakfast",
        15,
        partial(read_layout, complete=True),
        sizes=(Size("groundTruth", 3_590_899, "frames", frames),),
        recogniser_accuracy=0.40,
    ),
    "50salads": Benchmark(
        "50Salads",
        "50salads",
        30,
        partial(read_layout, complete=True),
        sizes=(Size("groundTruth", 577_595, "frames", frames),),
        recogniser_accuracy=0.67,
    ),
    "charades": Benchmark(
        "Charades",
        "charades",
        charades.FPS,
        lambda folder, name, options: charades.read_charades(folder),
        sizes=(
            Size("Charades_v1_train.csv", 49_809, "actions", lambda data: actions(data.folds[0].train)),
            Size("Charades_v1_test.csv", 16_691, "actions", lambda data: actions(data.folds[0].test)),
        ),
        marker="Charades_v1_classes.txt",
    ),
    "mpii": Benchmark(
        "MPII Cooking",
        "mpii",
        mpii.FPS,
        lambda folder, name, options: mpii.read_mpii(folder),
        sizes=(Size(mpii.FILE, 3_748, "actions", actions),),
        marker=mpii.FILE,
    ),
    "multibypass140": Benchmark(
        "MultiBypass140",
        "multibypass140",
        multibypass.FPS,
        lambda folder, name, options: multibypass.read_multibypass(folder),
        sizes=(Size("labels", 770_738, "frames", frames),),
    ),
    "50salads_lea": lea_features("50Salads, Lea's CNN", "A"),
    "50salads_accelerometers": lea_features("50Salads, accelerometers", "S"),
}


def benchmark_at(path: Path, name: str) -> Benchmark | None:
    """The benchmark of this name, or the one whose marker file lies in this folder."""
    marked = (each for each in TABLE.values() if each.marker and (path / each.marker).exists())
    return TABLE.get(name) or next(marked, None)


def names_in(folder: str) -> list[str]:
    """The benchmarks that are read from a folder of this name."""
    return [name for name, benchmark in TABLE.items() if benchmark.folder == folder]
