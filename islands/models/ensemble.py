"""The mean of several models of one kind."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import nn

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.models.base import Predictor, Shape


class Ensemble(Predictor):
    """Member i has not seen the test side of `data.by_person(members)[i]`."""

    needs_frame_labels = False  # its members speak for themselves
    calibrated_by_default = True  # they have held people out already

    def __init__(self, shape: Shape, members: Sequence[Predictor]) -> None:
        super().__init__(shape)
        self.members: Any = nn.ModuleList(members)
        self.forecasts_frames = members[0].forecasts_frames

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        enough = len(data.people) >= len(self.members)
        parts = [fold.train for fold in data.by_person(len(self.members))] if enough else [data] * len(self.members)
        for member, part in zip(self.members, parts, strict=True):
            member.learn(part, input, effort)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return np.mean([member.predict(prefixes, times) for member in self.members], axis=0)
