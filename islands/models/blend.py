"""Our forecaster: the mean of the direct network and the sampled futures."""

from collections.abc import Sequence

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.models.base import Predictor, Shape
from islands.models.direct import Direct
from islands.models.rollouts import Rollouts
from islands.models.settings import Share


class Blend(Predictor):
    """share: the rollouts' weight. The other settings are the direct network's."""

    forecast_settings = ("share", "plan")

    def __init__(
        self, shape: Shape, share: Share = 0.5, plan: Share = 0.6, corrupt: Share = 0.3, cross_fit: bool = False
    ) -> None:
        super().__init__(shape)
        self.share = share
        self.rollouts, self.direct = Rollouts(shape), Direct(shape, plan=plan, corrupt=corrupt, cross_fit=cross_fit)

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        self.rollouts.learn(data, input, effort)
        self.direct.learn(data, input, effort)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        sampled, direct = self.rollouts.predict(prefixes, times), self.direct.predict(prefixes, times)
        return self.share * sampled + (1 - self.share) * direct
