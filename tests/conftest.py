import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import settings

import islands
from islands.data.kitchen import simulate
from islands.models.catalogue import MODELS

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)  # on a busy machine, more threads only wait for each other

DENSE = [name for name, spec in MODELS.items() if spec.kind.forecasts_frames]
SEQUENCE = ["seq2seq", "next_action", "trigram"]
BRIEF = 0.02  # effort, where a test needs a model but not a good one


def small_kitchen():
    return simulate(people=9, videos_each=2)


@cache
def fitted(model, input="true"):
    return islands.fit(small_kitchen().folds[0].train, model, input=input, effort=BRIEF, device="cpu")


@pytest.fixture
def kitchen():
    return small_kitchen()


@pytest.fixture(scope="session")
def good_model():
    return islands.fit(simulate().folds[0].train, effort=0.5, device="cpu")


def real(name):
    """A benchmark from ISLANDS_DATA, or skip."""
    root = os.environ.get("ISLANDS_DATA")
    if not root or not (Path(root) / name).exists():
        pytest.skip(f"{name} is not in ISLANDS_DATA")
    return _load(name)


_load = cache(islands.load_dataset)


def write_folder(folder, videos, features=None):
    """An MS-TCN folder from {id: labels}, with a mapping and one split that tests the last video."""
    for part in ("groundTruth", "splits"):
        (folder / part).mkdir(parents=True)
    for id, labels in videos.items():
        (folder / "groundTruth" / f"{id}.txt").write_text("\n".join(labels) + "\n", encoding="utf-8")
    classes = sorted({label for labels in videos.values() for label in labels})
    (folder / "mapping.txt").write_text("".join(f"{i} {c}\n" for i, c in enumerate(classes)), encoding="utf-8")
    for part, ids in (("train", list(videos)[:-1]), ("test", list(videos)[-1:])):
        (folder / "splits" / f"{part}.split1.bundle").write_text("".join(f"{id}.txt\n" for id in ids))
    if features is not None:
        (folder / "features").mkdir()
        for id, rows in features.items():
            np.save(folder / "features" / f"{id}.npy", rows)
    return folder


def write_sheet(path, data, times=1, rename=lambda label: label):
    """A data set as a CSV of segments, at `times` its frame rate."""
    rows = [
        f'{video.id},{s.start * times},{s.end * times},"{rename(s.label)}",{video.person},{data.hierarchy[s.label]}'
        for video in data
        for s in video.segments
    ]
    path.write_text("\n".join(["video,start,end,label,person,coarse", *rows]) + "\n", encoding="utf-8")
    return path
