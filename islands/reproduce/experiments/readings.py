"""A second reading of Scarafoni et al.'s predictor."""

from torch import Tensor

from islands.models.bayesian import Bayesian


class MeanLogits(Bayesian):
    """It trains alike, but forecasts from its logits' means. Eq. 5 speaks of the "predicted mean probabilities"."""

    def draw_logits(self, hidden: Tensor, noise: Tensor) -> Tensor:
        return self.mean(hidden)
