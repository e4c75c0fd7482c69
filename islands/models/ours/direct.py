"""The direct network: it reads a summary of the past, and says what happens at a given time, with no sampling.

Shapes: B prefixes, G times, K planned segments, D hidden width, C classes. Times are in typical action lengths.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.losses import cross_entropy
from islands.models.base import Shape, segments_to_frames
from islands.models.ours.evidence import CURRENT, JUST_NOW, PREVIOUS, RECENT, SPENT, Evidence, soft_log
from islands.training import Batch

QUERIES = 8  # future times asked of each training prefix in a batch
NEAR = 8  # every second one lies within so many action lengths
PLANNED = 16  # segments in a plan, at most


class Answers(NamedTuple):
    at_times: Tensor  # (B, G, C) logits at the times that were asked for
    in_order: Tensor  # (B, K, C) logits of the coming segments
    log_shares: Tensor  # (B, K + 1) their shares of the time left, then that of all later ones


class Plan(NamedTuple):
    actions: Tensor  # (B, K) the coming segments' classes, or -1
    shares: Tensor  # (B, K + 1)


def true_plan(segments: Batch, current: Tensor, cut: Tensor, count: int) -> Plan:
    """The segments that really come, from the `current` one (B, 1) on. cut: (B, 1)."""
    last = segments["last"][current]
    coming = torch.minimum(current + torch.arange(count, device=cut.device), last)  # (B, K)
    end = segments["end"][last]
    shares = segments["end"][coming].diff(prepend=cut, append=end).clamp(min=0) / (end - cut).clamp(min=1e-6)
    return Plan(segments["action"][coming].masked_fill(shares[:, :-1] < 1e-6, -1), shares)


class Direct(nn.Module):
    """Answers "what happens at this time?" and, as a plan, "what is the k-th segment, and how long is it?".

    roles: how many of a class's roles it reads. Models of format 1 lack the last.
    """

    def __init__(self, shape: Shape, width: int = 96, roles: int = 6) -> None:
        super().__init__()
        self.shape, self.role_count = shape, roles
        self.by_role = nn.Linear(roles * shape.classes, width)
        self.by_number = nn.Linear(7, width)
        self.past = nn.Sequential(nn.SiLU(), nn.Dropout(0.3), nn.Linear(width, 2 * width))
        self.when = nn.Linear(7, width)
        self.which = nn.Parameter(torch.randn(min(shape.longest, PLANNED) + 1, width))  # the last is "all the rest"
        self.mix = nn.Linear(width, width)
        self.out = nn.Linear(width, shape.classes + roles + 1)

    def roles(self, seen: Evidence) -> Tensor:
        """(B, roles, C): whether a class is the current action, the one before or seen; for how long; how lately."""
        roles = seen.roles[:, [CURRENT, PREVIOUS, SPENT, SPENT, RECENT, JUST_NOW][: self.role_count]]
        roles[:, 2] = roles[:, 2] > 0
        return roles

    def describe_cut(self, seen: Evidence) -> Tensor:
        """(B, 7) numbers that say where the cut lies."""
        _, cut, elapsed, length, noisy = seen
        known = length.isfinite()
        by_length = [2 * soft_log(length / self.shape.actions), 4 * cut / length, soft_log(elapsed / length) / 2]
        always = [soft_log(elapsed), soft_log(cut), known, noisy]
        return torch.stack(always + [torch.where(known, x, 0) for x in by_length], 1)

    def describe_times(self, seen: Evidence, times: Tensor) -> Tensor:
        """(B, G, 7) numbers that say where each of the `times` (B, G) lies."""
        cut, elapsed, length = seen.cut[:, None], seen.elapsed[:, None], seen.length[:, None]
        place, known = ((cut + times) / length).clamp(max=1), length.isfinite()
        always = [soft_log(times), soft_log(times + elapsed), soft_log(times + cut)]
        by_length = [soft_log(times / length), 4 * (times / length).clamp(max=1), 4 * place - 2, soft_log(1 - place)]
        return torch.stack(always + [known * x for x in by_length], -1)

    def forward(self, seen: Evidence, times: Tensor) -> Answers:
        """The past sets a shift and a gain for each question. times: (B, G) after the cut."""
        roles = self.roles(seen)
        hidden = self.by_role(roles.flatten(1)) + self.by_number(self.describe_cut(seen))  # (B, D)
        shift, gain = self.past(hidden)[:, None].chunk(2, -1)  # (B, 1, D) each
        when, which = self.when(self.describe_times(seen, times)), self.which.expand(len(times), -1, -1)
        x = F.silu(shift + (1 + gain) * torch.cat([when, which], 1))  # (B, G + K + 1, D)
        logits, by_role, lasts = self.out(x + F.silu(self.mix(x))).split([self.shape.classes, self.role_count, 1], -1)
        logits = logits + by_role @ roles  # "more of the current action", "nothing twice": the same for all classes
        asked = times.shape[1]
        return Answers(logits[:, :asked], logits[:, asked:-1], lasts[:, asked:, 0].log_softmax(1))

    def loss(self, segments: Batch, seen: Evidence, current: Tensor, stretch: Tensor) -> Tensor:
        """current: (B,) the segment at each cut. stretch: (B,) how much slower than the truth each prefix is played."""
        current, stretch = current[:, None], stretch[:, None]
        cut, last, query = (
            seen.cut[:, None] / stretch,
            segments["last"][current],
            torch.arange(QUERIES).to(current.device),
        )
        left = (segments["end"][last] - cut).clamp(min=0)
        quantiles = (query + torch.rand(len(cut), QUERIES, device=cut.device)) / QUERIES
        times = quantiles**2 * torch.where(
            query % 2 == 0, left.clamp(max=NEAR), left
        )  # the near future changes fastest
        found = torch.searchsorted(segments["place"], segments["offset"][current] + cut + times, right=True)
        answers = self(seen, times * stretch)
        plan = true_plan(segments, current, cut, answers.in_order.shape[1])
        return (
            cross_entropy(answers.at_times, segments["action"][torch.minimum(found, last)])
            + cross_entropy(answers.in_order, plan.actions)
            - (plan.shares * answers.log_shares).sum(1).mean()
        )

    def probabilities(self, seen: Evidence, times: Tensor, plan: float) -> Tensor:
        """(B, G, C), with this weight on the plan."""
        at_times, in_order, log_shares = self(seen, times)
        left = (seen.length - seen.cut).clamp(min=1e-6)[:, None]
        planned = segments_to_frames(
            F.pad(in_order.softmax(-1), (0, 0, 0, 1)), log_shares.exp().cumsum(1), times / left
        )
        # The plan shares out the time left, so it is silent without the video's length, and past its last segment.
        planned = plan * planned * left.isfinite()[..., None]
        return planned + (1 - planned.sum(-1, keepdim=True)).clamp(min=0) * at_times.softmax(-1)
