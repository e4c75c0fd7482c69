"""What every model is: a module that learns from a data set and forecasts for a batch of prefixes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.hierarchy import grouping, membership_matrix
from islands.data.prefix import Prefix, between_actions
from islands.errors import DataError
from islands.futures import Futures
from islands.models.dice import Dice
from islands.training import training_updates


@dataclass(frozen=True)
class Shape:
    """The sizes that a model is built for. Saved models hold these fields by name."""

    classes: int
    groups: tuple[int, ...]  # each class's coarse label; empty without a hierarchy
    dims: int  # of a feature vector; 0 for label input
    length: float  # frames in a typical video
    actions: float  # in an average video
    longest: int  # the most actions in a video
    even_grid: bool = False  # models of format 1 forecast in equal steps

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
    def action_length(self) -> float:
        """Frames in a typical action: the unit in which several models count time."""
        return self.length / self.actions

    @property
    def max_decode_steps(self) -> int:
        """The most actions in a sequence forecast. Greedy decoding of long sequences may never end."""
        return min(self.longest, max(round(self.actions), 24))

    @property
    def most_segments(self) -> int:
        """Where a forecast of segments gives up, if it has neither ended nor reached its horizon."""
        return max(10 * self.longest, 1000)

    def hidden(self, paper: int) -> int:
        """A hidden width: the paper's for features as wide as its own, and 64 for labels and narrow features."""
        return paper if self.dims >= 1024 else 64

    def memberships(self) -> Tensor:
        """(classes, coarse labels) of 0 and 1. Without a hierarchy all classes are one group."""
        return torch.as_tensor(membership_matrix(self.groups or [0] * self.classes, self.classes))


class Sequences(NamedTuple):
    """Forecasts of the remaining actions, for N prefixes."""

    actions: list[Array]
    first: Array  # (N, C) the next action's probabilities
    total: Array  # (N, C) probabilities summed over the steps


class Predictor(nn.Module):
    """A model. Its class says what it can do and what it needs, so that no other code asks for its name."""

    forecasts_frames = True  # it has `predict`
    forecasts_sequences = False  # it has `predict_sequences`
    draws_futures = False  # it has `draw_futures`, and knows that a video ends
    samples = 0  # the futures behind its forecast
    reads_features = False  # if not, a recogniser turns features into labels for it
    needs_frame_labels = True  # to learn from; if not, lists of actions will do
    needs_recognised_labels = False
    calibrated_by_default = False
    depends_on_horizon = False  # its forecast of a frame changes with how far ahead it is asked to look
    draws_at_random = False  # when it forecasts, so that a forecast would depend on the rest of its batch
    forecast_settings: tuple[str, ...] = ()  # settings that change the forecast, and not the training
    calibration_settings: tuple[tuple[str, int], ...] = ()  # cheaper values of those, for held-out forecasts
    training_length = 1.0  # the multiple of `training_updates` at which its learning curve has flattened
    loss_weights: tuple[str, ...] = ()  # settings of which at least one must be above 0
    annotate = staticmethod(between_actions)  # the examples on which its sequences are scored

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape

    def parts(self) -> list[Predictor]:
        """This model, and every model inside it."""
        return [module for module in self.modules() if isinstance(module, Predictor)]

    def check(self, data: Dataset) -> None:
        """Refuse data that some part cannot learn from."""
        if any(part.needs_recognised_labels for part in self.parts()) and "recognised" not in data.inputs:
            raise DataError(f"{data.name} has no recognised input for this model to learn from")
        if any(part.needs_frame_labels for part in self.parts()) and not data.has_frame_labels:
            if any(video.weak for video in data):
                raise DataError(f"{data.name} has weak annotations only; fit model='weak' or a sequence model")
            raise DataError(f"{data.name} has frames without a label; only sequence models can be fitted to it")

    def updates(self, data: Dataset, effort: float) -> float:
        return effort * self.training_length * training_updates(len(data) * self.shape.actions)

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        """Fit to the data. `effort` scales the number of updates."""

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        """Class probabilities (N, G, C) at `times` (N, G), which are rising frames after each cut."""
        raise NotImplementedError

    def predict_sequences(self, prefixes: Sequence[Prefix]) -> Sequences:
        raise NotImplementedError

    def draw_futures(self, prefixes: Sequence[Prefix], until: Array, dice: Dice) -> list[Futures]:
        """Each prefix's futures, up to their end or past its time `until` (N,), whichever comes first."""
        raise NotImplementedError

    def with_votes(self, prefixes: Sequence[Prefix], times: Array, votes: Array) -> Array:
        """What `predict` gives, from the futures' votes (N, G, C) at those times."""
        return votes


class Sampler(Predictor):
    """A model of whole futures."""

    draws_futures = True

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        drawn = self.draw_futures(prefixes, times[:, -1], Dice(self.samples))
        votes = [futures.votes(t, self.shape.classes).probabilities for futures, t in zip(drawn, times, strict=True)]
        return self.with_votes(prefixes, times, np.stack(votes))


class SequencePredictor(Predictor):
    """A model of the remaining actions' order, without times."""

    forecasts_frames = False
    forecasts_sequences = True
    needs_frame_labels = False


def segments_to_frames(probabilities: Tensor, ends: Tensor, times: Array | Tensor) -> Tensor:
    """Give each time its segment's distribution. The last segment goes on for ever.

    probabilities: (N, M, C); ends: (N, M) rising; times: (N, G). Returns (N, G, C).
    """
    segment = torch.searchsorted(ends[:, :-1].double().contiguous(), torch.as_tensor(times).double(), right=True)
    return probabilities[torch.arange(len(ends))[:, None], segment]


def interpolate(steps: Tensor, places: Array, counts: Array | None = None) -> Array:
    """Read (N, Z, C) distributions for equal steps of a span at `places` (N, G), which are shares of that span.

    counts: (N, 1) the steps in each span, if not all Z.
    """
    last = (steps.shape[1] if counts is None else counts) - 1
    place = (places * (last + 1) - 0.5).clip(0, last)
    low, rows, values = place.astype(int), np.arange(len(steps))[:, None], steps.numpy()
    part = (place - low)[..., None].astype(np.float32)
    return (1 - part) * values[rows, low] + part * values[rows, np.minimum(low + 1, last)]


def progress(prefixes: Sequence[Prefix], shape: Shape) -> Array:
    """(N, 2): the observed share and the log length of each video, both centred."""
    return np.array([[4 * p.frames / p.length - 1, np.log(p.length / shape.length)] for p in prefixes], "f")
