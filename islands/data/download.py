"""Fetching the public benchmarks. The live addresses have not been tried; see docs/data.md."""

import hashlib
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tqdm import tqdm

from islands.data import multibypass
from islands.data.benchmarks import names_in
from islands.data.lea import FOLDS
from islands.data.load import load_dataset
from islands.data.web import Client
from islands.errors import DataError


class Part(NamedTuple):
    """A file to save as `target`; or a zip archive whose folder `inside` becomes the folder `target`."""

    url: str
    target: str
    inside: str | None = None


class Source(NamedTuple):
    name: str
    terms: str
    parts: list[Part]
    sha256: str  # of `content_hash`: GitHub's archives are not the same bytes each time, but their content is


LABELS = "https://github.com/olga-zats/GTDA/archive/4744918dbd48096875e4e7d75e962397ade9f1b5.zip"
DECODED = "https://github.com/giulio93/anticipating-activities/archive/32f707914417db2d0f8ef79036784d8c98c19ff0.zip"
LEA = "https://raw.githubusercontent.com/bityangke/AP_TCN/655684133f9059b4a980ffc88d4fec6ae8735b87"
MPII = "https://raw.githubusercontent.com/AndongDeng/BEAR/278ad6ff62f6e78fe9145d658bd500e2493056e4"
CHARADES = "https://ai2-public-datasets.s3-us-west-2.amazonaws.com/charades/Charades.zip"
BYPASS = "https://raw.githubusercontent.com/CAMMA-public/MultiBypass140/d3ace464d04ec3f4661f2f992276554e9a5b5af6"
OPERATIONS = [
    f"{multibypass.LABELS.format(hospital)}/{hospital[0].upper()}BP{n:02}.mp4.json"
    for hospital in multibypass.HOSPITALS
    for n in range(1, 71)
]
SPLITS = [f"Split_{n}" for n in range(1, FOLDS + 1)]
MATS = [f"rgb-{person:02}-{take}.avi.mat" for person in range(1, 28) if person not in (8, 12) for take in (1, 2)]

SOURCES = [  # the small ones first, so that they arrive before a server's limit is reached
    Source(
        "mpii",
        "Rohrbach, Amin, Andriluka and Schiele, CVPR 2012. No licence was found; do not redistribute.",
        [Part(f"{MPII}/datasets/MPII-Cooking/detectionGroundtruth-1-0.csv", "detectionGroundtruth-1-0.csv")],
        "b7d594c63e30452fd911590dabbd0c5a1cc4c039be8f961eef07b93759e89c91",
    ),
    Source(
        "charades",
        "Sigurdsson et al., ECCV 2016. Non-commercial research and evaluation only; no redistribution in any form.",
        [Part(CHARADES, ".", "")],
        "5a0e2e3c9ce37bd8cc7e46bb862144fcd47bce2c602580235ba564794c0014d4",
    ),
    Source(
        "50salads",
        "Stein and McKenna, UbiComp 2013. CC BY-NC-SA 4.0: no commercial use.",
        [
            Part(LABELS, ".", "datasets/50salads"),
            Part(DECODED, "decoded", "Breakfast/Epic-paradigma II/data_salad/decoded"),
        ],
        "b0ebecc1967b8d2c847f5fbc502d3f15f6ea02108b3c41569930a9d5dece16eb",
    ),
    Source(
        "breakfast",
        "Kuehne, Arslan and Serre, CVPR 2014. CC BY 4.0.",
        [Part(LABELS, ".", "datasets/breakfast"), Part(DECODED, "decoded", "Breakfast/Epic-paradigma II/data/decoded")],
        "2fc5537b31f8972a99331efa4d646d5e2da6d041e4eff6aac93a9a19fd2e8ebb",
    ),
    Source(
        "multibypass140",
        "Lavanchy et al., IJCARS 2024. CC BY-NC-SA 4.0: non-commercial research.",
        [Part(f"{BYPASS}/{path}", path) for path in OPERATIONS],
        "9a74d8beb4b094599e9136f94898b8edd055833d9172c4500f705c861d9f5055",
    ),
    Source(
        "50salads_lea",
        "Lea, Flynn, Vidal, Reiter and Hager, CVPR 2017. As 50Salads: CC BY-NC-SA 4.0.",
        [
            Part(f"{LEA}/splits/50Salads/{s}/{side}.txt", f"splits/{s}/{side}.txt")
            for s in SPLITS
            for side in ("train", "test")
        ]
        + [
            Part(f"{LEA}/features/50Salads/SpatialCNN_mid/{s}/{mat}", f"features/{s}/{mat}")
            for s in SPLITS
            for mat in MATS
        ],
        "6ed607eaa8533a75ba1efe20c3935dfefef31ab98ae5d787f34e55b923baa7b0",
    ),
]


def content_hash(folder: Path) -> str:
    """A hash of every label, feature and fold that is read from a data set's folder."""
    names: Iterable[str | Path] = [folder, *(name for name in names_in(folder.name) if name != folder.name)]
    digests = [side.digest for name in names for fold in load_dataset(name, root=folder.parent).folds for side in fold]
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()


def unpack(archive: Path, inside: str, target: Path) -> None:
    """Copy one folder out of an archive that has a single top folder."""
    with zipfile.ZipFile(archive) as zipped:
        for member in zipped.infolist():
            path = PurePosixPath(*PurePosixPath(member.filename).parts[1:])
            if not member.is_dir() and path.parts and path.is_relative_to(inside) and ".." not in path.parts:
                (target / path.relative_to(inside)).parent.mkdir(parents=True, exist_ok=True)
                (target / path.relative_to(inside)).write_bytes(zipped.read(member))


def fetch(source: Source, root: Path, client: Client) -> None:
    """Build the data set aside, check it, and only then move it into place. Finished files survive an interruption."""
    files = []
    client.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=client.folder) as scratch:
        folder = Path(scratch) / source.name
        try:
            for url, target, inside in tqdm(source.parts, source.name, leave=False):
                files.append(client.get(url))
                if inside is None:
                    (folder / target).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(files[-1], folder / target)
                else:
                    unpack(files[-1], inside, folder / target)
            if content_hash(folder) != source.sha256:
                raise DataError("its content does not have the expected hash")
        except (DataError, zipfile.BadZipFile) as error:
            for file in files:
                file.unlink(missing_ok=True)
            raise DataError(f"what came from {source.parts[0].url} was discarded: {error}") from None
        folder.rename(root / source.name)


def download(root: Path, sources: Iterable[Source] = SOURCES) -> None:
    """Fetch each data set that `root` lacks. One that fails does not stop the others; the error then names it."""
    client, failures = Client(root / ".downloads"), []
    with client.session:
        for source in sources:
            there = (root / source.name).exists()
            print(f"{source.name}{' (already there)' if there else ''}: {source.terms}", flush=True)
            try:
                if not there:
                    fetch(source, root, client)
            except (DataError, OSError) as error:
                failures.append(f"{source.name} did not arrive: {error}")
    if failures:
        raise DataError("\n".join([*failures, "Run the same command later; it keeps the files that did arrive."]))
    shutil.rmtree(client.folder, ignore_errors=True)
