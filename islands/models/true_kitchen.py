"""The simulated kitchen's own distribution, dressed as a model: the best that any forecaster can do there."""

from collections.abc import Sequence

import numpy as np

from islands.arrays import Array
from islands.data.kitchen import true_future
from islands.data.prefix import Prefix
from islands.models.base import Predictor


class TrueKitchen(Predictor):
    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return np.stack([true_future(p.runs, p.length, t) for p, t in zip(prefixes, times, strict=True)])
