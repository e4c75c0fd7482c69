"""From a model's class and settings to a trained model, alone or as a ensemble."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import nn

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.models.base import Predictor, Shape
from islands.models.recogniser import Recognising
from islands.training import seeded

WIDE = 512  # features from which on a model is worth all the cores


@dataclass(frozen=True)
class ModelSpec:
    """A model's class and settings. With several `members`, each holds out its share of the people."""

    kind: type[Predictor]
    settings: dict[str, Any] = field(default_factory=dict)
    members: int = 1

    def but(self, **settings: Any) -> ModelSpec:
        members = settings.pop("members", self.members)
        return replace(self, settings=self.settings | settings, members=members)

    def build(self, shape: Shape) -> Predictor:
        if self.members > 1:
            return Ensemble(shape, [self.but(members=1).build(shape) for _ in range(self.members)])
        if shape.dims and not self.kind.reads_features:
            return Recognising(shape, self.kind(replace(shape, dims=0), **self.settings))
        return self.kind(shape, **self.settings)


class Ensemble(Predictor):
    """The mean of several models. Member i has not seen the test side of `data.by_person(members)[i]`."""

    def __init__(self, shape: Shape, members: Sequence[Predictor]) -> None:
        super().__init__(shape)
        self.members: Any = nn.ModuleList(members)

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        enough = len(data.people) >= len(self.members)
        parts = [fold.train for fold in data.by_person(len(self.members))] if enough else [data] * len(self.members)
        for member, part in zip(self.members, parts, strict=True):
            member.learn(part, input, effort)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return np.mean([member.predict(prefixes, times) for member in self.members], axis=0)


def trained(
    recipe: ModelSpec, data: Dataset, input: str = "true", seed: int = 0, effort: float = 1, device: str = "cpu"
) -> Predictor:
    """Train on `device`. The model comes back on the CPU, where forecasts are made."""
    shape = Shape.of(data, input)
    with seeded(seed, torch.get_num_threads() if shape.dims >= WIDE else 1):
        predictor = recipe.build(shape).to(device)
        predictor.learn(data, input, effort)
    return predictor.cpu().eval().requires_grad_(False)
