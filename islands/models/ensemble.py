"""The mean of several models of one kind."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import nn

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.futures import Futures
from islands.models.base import Predictor, Shape
from islands.models.dice import Dice


class Ensemble(Predictor):
    """With `holds_out`, member i has not seen the test side of `data.by_person(members)[i]`.

    Without it, each member learns from everybody, and they differ only in their random numbers.
    """

    needs_frame_labels = False  # its members speak for themselves

    def __init__(self, shape: Shape, members: Sequence[Predictor], holds_out: bool) -> None:
        super().__init__(shape)
        self.members: Any = nn.ModuleList(members)
        self.holds_out = holds_out
        self.forecasts_frames = members[0].forecasts_frames
        self.draws_futures, self.samples = members[0].draws_futures, members[0].samples

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        count = len(self.members)
        split = self.holds_out and len(data.people) >= count
        parts = [fold.train for fold in data.by_person(count)] if split else [data] * count
        for member, part in zip(self.members, parts, strict=True):
            member.learn(part, input, effort)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return np.mean([member.predict(prefixes, times) for member in self.members], axis=0)

    def draw_futures(self, prefixes: Sequence[Prefix], until: Array, dice: Dice) -> list[Futures]:
        """The members take turns."""
        drawn = [member.draw_futures(prefixes, until, dice) for member in self.members]
        future = np.arange(dice.futures)
        rows = future % len(self.members) * dice.futures + future
        joined = (Futures.joined(each) for each in zip(*drawn, strict=True))
        return [Futures(actions[rows], ends[rows]) for actions, ends in joined]

    def with_votes(self, prefixes: Sequence[Prefix], times: Array, votes: Array) -> Array:
        return np.mean([member.with_votes(prefixes, times, votes) for member in self.members], axis=0)
