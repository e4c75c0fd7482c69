"""The mean of the direct network and the rollouts."""

from collections.abc import Sequence

import torch

from islands.arrays import Array
from islands.data.prefix import Prefix
from islands.models.base import Predictor, Shape
from islands.models.format1.rollouts import Rollouts
from islands.models.ours.direct import Direct
from islands.models.ours.evidence import Evidence, summarise
from islands.training import tensors


class Blend(Predictor):
    """share: the rollouts' weight. plan: the plan's weight in the direct network. The others shaped its training."""

    def __init__(
        self, shape: Shape, share: float = 0.5, plan: float = 0.6, corrupt: float = 0.3, cross_fit: bool = False
    ) -> None:
        super().__init__(shape)
        self.share, self.plan = share, plan
        self.rollouts, self.direct = Rollouts(shape), Direct(shape, roles=5)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        unit = self.shape.action_length
        seen = Evidence.of(tensors(summarise(prefixes, unit, history=64)), self.shape.classes)
        direct = self.direct.probabilities(seen, torch.as_tensor(times / unit).float(), self.plan).numpy()
        return self.share * self.rollouts.predict(prefixes, times) + (1 - self.share) * direct
