"""Scarafoni et al. 3.2 and 4.6: a recurrent predictor, and three ways to make it unsure."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.losses import coarse_loss, dirichlet_loss, sampled_logit_loss
from islands.models.base import Shape
from islands.models.segment_network import NextSegment, SegmentNetwork
from islands.models.settings import Samples, Weight, Width
from islands.training import Batch, train


class Duration(NamedTuple):
    """A Gaussian on the cube root of a duration."""

    mean: Tensor  # (B,)
    spread: Tensor  # (B,)


class GaussianLogits(NamedTuple):
    mean: Tensor  # (B, C)
    variance: Tensor  # (B, C)


def common_noise(rows: int, rollouts: int, columns: int, step: int) -> Tensor:
    """Gaussian noise that is the same for every prefix, so a forecast does not depend on its batch."""
    noise = torch.randn(rollouts, columns, generator=torch.Generator().manual_seed(step))
    return noise.repeat(rows // rollouts, 1)


class Recurrent(SegmentNetwork):
    """The plain predictor: an ensemble's member or, with `sampling`, the test-time dropout model.

    durations: whether a forecast takes each one's mean, or draws it. rollouts: how many it averages, if it draws.
    """

    forecast_settings = ("sampling", "durations", "rollouts")
    groups: Tensor

    def __init__(
        self,
        shape: Shape,
        width: Width = 64,
        sampling: bool = False,
        durations: Literal["mean", "sampled"] = "mean",
        rollouts: Samples = 16,
    ) -> None:
        super().__init__(shape, width, dropout=0.2)
        self.draws_at_random, self.durations = sampling, durations
        self.rollouts = rollouts if sampling or durations == "sampled" else 1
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
        videos = max(round(160 / examples["segment_count"].mean()), 2)  # in a batch of about 160 segments
        train(self, examples, self.loss, updates=self.updates(data, effort), batch_size=videos)

    def draw_logits(self, hidden: Tensor, noise: Tensor) -> Tensor:
        return self.mean(hidden)

    def propose(self, hidden: Tensor, step: int) -> NextSegment:
        """Eq. 4: draw what this model draws, and go on from that."""
        noise = common_noise(len(hidden), self.rollouts, 1 + self.shape.classes, step)
        root, spread = self.remainder(hidden)
        if self.durations == "sampled":
            root = root + spread * noise[:, 0]
        return NextSegment.likeliest(root.clamp(min=0.1) ** 3, self.draw_logits(hidden, noise[:, 1:]))

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return self.roll_out(prefixes, times, self.rollouts)


class Bayesian(Recurrent):
    """Gaussian logits (Eq. 3), sampled and fed back, so that doubt grows along the forecast (Eq. 4).

    The paper cites two losses for such logits. `sampled` weighs Kendall & Gal's, `dirichlet` Gast & Roth's.
    """

    calibrated_by_default = True
    loss_weights = ("sampled", "dirichlet")

    def __init__(
        self,
        shape: Shape,
        width: Width = 64,
        sampled: Weight = 1,
        dirichlet: Weight = 0.02,
        durations: Literal["mean", "sampled"] = "sampled",
        rollouts: Samples = 16,
    ) -> None:
        super().__init__(shape, width, durations=durations)
        self.sampled, self.dirichlet, self.rollouts = sampled, dirichlet, rollouts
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

    def draw_logits(self, hidden: Tensor, noise: Tensor) -> Tensor:
        """noise: (B, C) standard Gaussian numbers."""
        mean, variance = self.logits(hidden)
        return mean + variance.sqrt() * noise
