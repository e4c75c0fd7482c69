"""A few distinct futures that stand for many sampled ones."""

from typing import NamedTuple

import numpy as np

from islands.arrays import Array
from islands.futures import Futures

PROBES = 50  # times at which two futures are compared
WINDOWS = (10, 20, 30, 50)  # the first so many of them, so that the near future counts most


class Scenarios(NamedTuple):
    futures: Futures  # the heaviest first
    weights: Array  # the share of the sampled futures that each is nearest to


def recalls(labels: Array) -> Array:
    """(S, S): if the column's future came true, the mean recall over its classes that the row's would earn."""
    cells, cell = np.unique(labels * PROBES + np.arange(labels.shape[1]), return_inverse=True)  # a class at a time
    rows = np.arange(len(labels))[:, None]
    shown, worth = np.zeros((2, len(labels), len(cells)), dtype=np.float32)
    _, kind, probes = np.unique(labels * len(labels) + rows, return_inverse=True, return_counts=True)
    shown[rows, cell], worth[rows, cell] = 1, 1 / probes[kind]
    return shown @ (worth / worth.sum(1, keepdims=True)).T


def covering(futures: Futures, horizon: int, count: int) -> Scenarios:
    """Choose up to `count` of the futures, one at a time, so that every future has a chosen one that is like it."""
    labels = futures.labels_at((np.arange(PROBES) + 0.5) / PROBES * horizon)  # (S, PROBES)
    likeness = np.stack([recalls(labels[:, :window]) for window in WINDOWS], 1)  # (S, windows, S)
    covered = np.zeros_like(likeness[0])
    chosen: list[int] = []
    while len(chosen) < count:
        gains = np.maximum(likeness, covered).sum((1, 2)) - covered.sum()
        if gains.max() < 1e-3:  # the others are copies
            break
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[chosen[-1]])
    weights = np.bincount(likeness[chosen].sum(1).argmax(0), minlength=len(chosen)) / len(labels)
    order = np.argsort(-weights, kind="stable")
    rows = np.array(chosen)[order]
    return Scenarios(Futures(futures.actions[rows], futures.ends[rows]), weights[order])
