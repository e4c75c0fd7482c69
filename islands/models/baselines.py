"""Dense baselines: repeat-last, most-frequent, and grammar and nearest neighbour after Abu Farha et al. (2018)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from islands.arrays import Array, Runs, pad
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.models.base import Predictor, Shape


def certain(futures: Sequence[Runs], times: Array, classes: int) -> Array:
    """One-hot probabilities for one timeline per prefix."""
    labels = np.stack([future.at(t) for future, t in zip(futures, times, strict=True)])
    return (labels[..., None] == np.arange(classes)).astype(np.float32)


def mean_lengths(data: Dataset) -> Tensor:
    """Each class's mean duration in frames."""
    start, end, action = np.concatenate([video.spans for video in data]).T
    frames, count = (np.bincount(action, weights, len(data.classes)) for weights in (end - start, None))
    return torch.as_tensor(frames / count.clip(min=1))


def played_out(prefix: Prefix, following: Array, durations: Array) -> Runs:
    """The current action until it has had its mean duration, then each following one for its own."""
    actions = np.append(prefix.runs.actions[-1], following)
    lengths = durations[actions]
    lengths[0] = max(lengths[0] - prefix.runs.lengths[-1], 0)
    return Runs(actions, lengths.cumsum())


class RepeatLast(Predictor):
    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return certain([p.runs.after(p.frames) for p in prefixes], times, self.shape.classes)


class MostFrequent(Predictor):
    """Gives every frame the classes' shares of the training frames, so its label is the most frequent class."""

    shares: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.register_buffer("shares", torch.zeros(shape.classes))

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        frames = np.sum([np.bincount(v.runs.actions, v.runs.lengths, self.shape.classes) for v in data], axis=0)
        self.shares = torch.as_tensor(frames / frames.sum(), dtype=torch.float32)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return np.tile(self.shares.numpy(), (*times.shape, 1))


class MemoryBaseline(Predictor):
    """A model that keeps its training videos."""

    actions: Tensor
    ends: Tensor
    durations: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        for name in ("actions", "ends", "durations"):
            self.register_buffer(name, torch.empty(0))

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        self.actions = torch.as_tensor(pad([video.runs.actions for video in data]))
        self.ends = torch.as_tensor(pad([video.runs.ends / video.length for video in data], 2))
        self.durations = mean_lengths(data)


class Grammar(MemoryBaseline):
    """Continues with a training transcript that fits the observed actions, at mean durations.

    Transcripts that begin with the observed actions come first; failing that, those that share the
    longest stretch ending in the current action. One of them is drawn, by the observed actions.
    """

    def future(self, prefix: Prefix) -> Runs:
        known, seen = self.actions.numpy(), prefix.runs.actions[-self.actions.shape[1] :]
        matched = np.zeros(known.shape)  # the longest end of `seen` that ends at each place
        for action in seen:
            matched = (np.pad(matched, ((0, 0), (1, 0)))[:, :-1] + 1) * (known == action)
        matched[:, len(seen) - 1] += matched[:, len(seen) - 1] == len(seen)
        row, place = np.random.default_rng(seen).choice(np.argwhere(matched == matched.max()))
        following = known[row, place + 1 :]
        return played_out(prefix, following[following >= 0], self.durations.numpy())

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return certain([self.future(p) for p in prefixes], times, self.shape.classes)


class NearestNeighbour(MemoryBaseline):
    """Takes the future of the training video that agrees most on the observed share of its frames."""

    GRID = (np.arange(400) + 0.5) / 400

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        grid = torch.as_tensor(self.GRID).repeat(len(self.ends), 1)
        labels = self.actions.gather(1, torch.searchsorted(self.ends, grid)).numpy().astype(np.int16)
        futures = []
        for p in prefixes:
            seen = p.runs.at(self.GRID[: max(round(p.frames / p.length * len(self.GRID)), 1)] * p.length)
            nearest = (labels[:, : len(seen)] == seen.astype(np.int16)).sum(1).argmax()
            real = self.actions[nearest] >= 0
            runs = Runs(self.actions[nearest, real].numpy(), self.ends[nearest, real].numpy())
            futures.append(runs.stretched(p.length).after(p.frames))
        return certain(futures, times, self.shape.classes)
