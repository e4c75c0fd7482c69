"""Scarafoni et al. 3.2 and 4.6: a recurrent predictor, and three ways to make it unsure."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.losses import coarse_loss, dirichlet_loss, sampled_logit_loss
from islands.models.base import Shape
from islands.models.segment_network import NextSegment, SegmentNetwork
from islands.models.settings import Weight, Width
from islands.training import Batch, train

ROLLOUTS = 16


class Duration(NamedTuple):
    """A Gaussian on the cube root of a duration."""

    mean: Tensor  # (B,)
    spread: Tensor  # (B,)


class GaussianLogits(NamedTuple):
    mean: Tensor  # (B, C)
    variance: Tensor  # (B, C)


def common_noise(rows: int, columns: int, step: int) -> Tensor:
    """Gaussian noise that is the same for every prefix, so a forecast does not depend on its batch."""
    noise = torch.randn(ROLLOUTS, columns, generator=torch.Generator().manual_seed(step))
    return noise.repeat(rows // ROLLOUTS, 1)


class Recurrent(SegmentNetwork):
    """The plain predictor: an ensemble's member or, with `sampling`, the test-time dropout model."""

    forecast_settings = ("sampling",)
    groups: Tensor

    def __init__(self, shape: Shape, width: Width = 64, sampling: bool = False) -> None:
        super().__init__(shape, width, dropout=0.2)
        self.draws_at_random = sampling
        self.mean = nn.Linear(128, shape.classes)
        self.rest = nn.Linear(128, 2)  # mean and spread of the cube root of the segment's remainder
        self.register_buffer("groups", shape.memberships(), persistent=False)

    def action_loss(self, hidden: Tensor, action: Tensor) -> Tensor:
        logits = self.mean(hidden)
        return F.cross_entropy(logits, action) + coarse_loss(logits, action, self.groups)

    def remainder(self, hidden: Tensor) -> Duration:
        mean, spread = self.rest(hidden).T
        return Duration(mean + 0.7, F.softplus(spread - 1) + 0.02)

    def loss(self, batch: Batch) -> Tensor:
        hidden, rest, action, _ = self.cut_each_segment(batch)
        mean, spread = self.remainder(hidden)
        duration = ((rest ** (1 / 3) - mean) / spread).square() / 2 + spread.log()
        return self.action_loss(hidden, action) + duration.mean()

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        examples = self.transcripts(data)
        counts = examples["segment_count"]
        size, updates = max(round(160 / counts.mean()), 2), effort * 170 * counts.sum() ** 0.18
        train(self, examples, self.loss, updates=updates, batch_size=size)

    def propose(self, hidden: Tensor, step: int) -> NextSegment:
        logits, rest = self.mean(hidden), self.remainder(hidden).mean.clamp(min=0.1) ** 3
        return NextSegment.likeliest(rest, logits)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return self.roll_out(prefixes, times, ROLLOUTS if self.draws_at_random else 1)


class Bayesian(Recurrent):
    """Gaussian logits (Eq. 3), sampled and fed back, so that doubt grows along the forecast (Eq. 4).

    The paper cites two losses for such logits. `sampled` weighs Kendall & Gal's, `dirichlet` Gast & Roth's.
    """

    calibrated_by_default = True
    loss_weights = ("sampled", "dirichlet")

    def __init__(self, shape: Shape, width: Width = 64, sampled: Weight = 1, dirichlet: Weight = 0.02) -> None:
        super().__init__(shape, width)
        self.sampled, self.dirichlet = sampled, dirichlet
        self.spread = nn.Linear(128, shape.classes)
        self.scale = nn.Parameter(torch.tensor([-3.0, -1.0]))

    def logits(self, hidden: Tensor) -> GaussianLogits:
        """Eq. 3: each class's mean and variance."""
        return GaussianLogits(self.mean(hidden), F.softplus(self.spread(hidden)) + 1e-4)

    def action_loss(self, hidden: Tensor, action: Tensor) -> Tensor:
        mean, variance = self.logits(hidden)
        scale, alone = F.softplus(self.scale), torch.eye(self.shape.classes, device=mean.device)
        fine = dirichlet_loss(mean, variance, scale, action, alone)
        coarse = dirichlet_loss(mean, variance, scale, self.groups.argmax(1)[action], self.groups)
        noise = torch.randn(4, *mean.shape, device=mean.device)
        sampled = sampled_logit_loss(mean, variance, action, noise).mean() + coarse_loss(mean, action, self.groups)
        return self.dirichlet * (fine + coarse).mean() + self.sampled * sampled

    def propose(self, hidden: Tensor, step: int) -> NextSegment:
        """Eq. 4: draw logits and a duration, and go on from that draw."""
        noise = common_noise(len(hidden), self.shape.classes + 1, step)
        mean, variance = self.logits(hidden)
        logits = mean + variance.sqrt() * noise[:, 1:]
        middle, spread = self.remainder(hidden)
        rest = (middle + spread * noise[:, 0]).clamp(min=0.1) ** 3
        return NextSegment.likeliest(rest, logits)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return self.roll_out(prefixes, times, ROLLOUTS)
