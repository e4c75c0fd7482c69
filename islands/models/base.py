"""What every model is: a module that learns from a data set and forecasts for a batch of prefixes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.hierarchy import grouping
from islands.data.prefix import Prefix


@dataclass(frozen=True)
class Shape:
    """The sizes that a model is built for."""

    classes: int
    groups: tuple[int, ...]  # each class's coarse label; empty without a hierarchy
    dims: int  # of a feature vector; 0 for label input
    length: float  # frames in a typical video
    actions: float  # in an average video
    longest: int  # the most actions in a video

    @classmethod
    def of(cls, data: Dataset, input: str) -> Shape:
        source = next(iter(data)).source
        counts = [len(v.weak[0].before) + len(v.weak[0].after) if v.weak else len(v.spans) for v in data]
        return cls(
            classes=len(data.classes),
            groups=grouping(data.classes, data.hierarchy)[1],
            dims=source.dims if source and input == "features" else 0,
            length=float(np.median([video.length for video in data])),
            actions=float(np.mean(counts)),
            longest=max(counts),
        )

    @property
    def max_decode_steps(self) -> int:
        """The most actions in a sequence forecast. Greedy decoding of long sequences may never end."""
        return min(self.longest, max(round(self.actions), 24))

    def hidden(self, paper: int) -> int:
        """A hidden width: the paper's for features as wide as its own, and 64 for labels and narrow features."""
        return paper if self.dims >= 1024 else 64

    def memberships(self) -> Tensor:
        """(classes, coarse labels) of 0 and 1. Without a hierarchy all classes are one group."""
        return nn.functional.one_hot(torch.tensor(self.groups or [0] * self.classes)).float()


class Sequences(NamedTuple):
    """Forecasts of the remaining actions, for N prefixes."""

    actions: list[Array]
    first: Array  # (N, C) the next action's probabilities
    total: Array  # (N, C) probabilities summed over the steps


class Predictor(nn.Module):
    """A dense model has `predict`, a sequence model has `predict_sequences`, and some have both."""

    reads_features = False  # if not, a recogniser turns features into labels for it

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        """Fit to the data. `effort` scales the number of updates."""

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        """Class probabilities (N, G, C) at `times` (N, G), which are rising frames after each cut."""
        raise NotImplementedError

    def predict_sequences(self, prefixes: Sequence[Prefix]) -> Sequences:
        raise NotImplementedError


def segments_to_frames(probabilities: Tensor, ends: Tensor, times: Array | Tensor) -> Tensor:
    """Give each time its segment's distribution. The last segment goes on for ever.

    probabilities: (N, M, C); ends: (N, M) rising; times: (N, G). Returns (N, G, C).
    """
    segment = torch.searchsorted(ends[:, :-1].double().contiguous(), torch.as_tensor(times).double(), right=True)
    return probabilities[torch.arange(len(ends))[:, None], segment]


def interpolate(steps: Tensor, prefixes: Sequence[Prefix], times: Array) -> Array:
    """Read (N, Z, C) distributions, for Z equal steps of the rest of the video, at `times`."""
    last = steps.shape[1] - 1
    place = (times / np.array([[p.remaining] for p in prefixes]) * (last + 1) - 0.5).clip(0, last)
    low, rows, values = place.astype(int), np.arange(len(steps))[:, None], steps.numpy()
    part = (place - low)[..., None].astype(np.float32)
    return (1 - part) * values[rows, low] + part * values[rows, np.minimum(low + 1, last)]


def progress(prefixes: Sequence[Prefix], shape: Shape) -> Array:
    """(N, 2): the observed share and the log length of each video, both centred."""
    return np.array([[4 * p.frames / p.length - 1, np.log(p.length / shape.length)] for p in prefixes], "f")
