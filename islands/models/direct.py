"""Ours, first half: a network that reads a summary of the past and answers questions about the future."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array, Runs, pad
from islands.data.dataset import Dataset, Video
from islands.data.prefix import Prefix, at_random_cuts
from islands.losses import cross_entropy
from islands.models.base import Predictor, Shape, segments_to_frames
from islands.training import Batch, draw_seed, tensors, train

QUERIES = 10  # future times asked of each training prefix in a batch
HISTORY = 64  # runs in a summary
ROLES = 5
PLANNED = 16  # segments in a plan, at most


class Facts(NamedTuple):
    """What is known of B prefixes besides their labels, each as (B, 1)."""

    frames: Tensor
    length: Tensor  # of the video
    known: Tensor  # 0 if that length is only a guess
    noisy: Tensor  # 1 for a recogniser's labels


class Answers(NamedTuple):
    at_times: Tensor  # (B, G, C) logits at the times that were asked for
    in_order: Tensor  # (B, K, C) logits of the coming segments
    log_shares: Tensor  # (B, K + 1) their shares of the time left, then that of all later ones


class Plan(NamedTuple):
    actions: Tensor  # (B, K) the coming segments' classes, or -1
    shares: Tensor  # (B, K + 1)


def soft_log(ratio: Tensor) -> Tensor:
    """A logarithm that stays finite at 0."""
    return (ratio + 0.02).log()


def true_plan(actions: Tensor, ends: Tensor, cut: Tensor, segments: int) -> Plan:
    """The segments that really come. actions, ends: (B, M); cut: (B, 1). Times are shares of the video."""
    coming = torch.searchsorted(ends, cut, right=True) + torch.arange(segments, device=cut.device)  # (B, K)
    coming = coming.clamp(max=ends.shape[1] - 1)
    shares = ends.gather(1, coming).clamp(max=1).diff(prepend=cut, append=torch.ones_like(cut)) / (1 - cut)
    return Plan(actions.gather(1, coming).masked_fill(shares[:, :-1] == 0, -1), shares)


def summarise(prefixes: Sequence[Prefix]) -> dict[str, Array]:
    """The observed runs, latest first, with the prefix's own numbers."""
    return {
        "actions": pad([np.append(p.runs.actions[: -HISTORY - 1 : -1], -1) for p in prefixes]),
        "lengths": pad([np.append(p.runs.lengths[: -HISTORY - 1 : -1], 0.0) for p in prefixes], 0),
        "numbers": np.array([[p.frames, p.length, p.known, p.noisy] for p in prefixes], dtype=float),
    }


def corrupted(prefix: Prefix, video: Video, other: Video, rng: np.random.Generator) -> Prefix:
    """The prefix as a poor recogniser might report it: early or late, with wrong labels, or wholly wrong.

    Wrong labels are what `other` shows at the same share of its length. The rates are round numbers,
    not fitted to any recogniser.
    """
    source = other if rng.random() < 0.3 else video
    upto = min(prefix.frames / video.length * rng.lognormal(0, 0.2), 1) * source.length
    runs = source.runs.before(upto)
    mistaken = other.runs.at((runs.ends - runs.lengths / 2) * other.length / source.length)
    actions = np.where(rng.random(len(mistaken)) < 0.15, mistaken, runs.actions)
    ends = (runs.lengths * rng.lognormal(0, 0.3, len(actions))).cumsum()
    return prefix._replace(runs=Runs.merged(actions, ends * prefix.frames / ends[-1]), noisy=True)


class Direct(Predictor):
    """Answers "what happens at this time?" and, as a plan, "what is the k-th segment, and how long is it?".

    plan: the plan's weight in a forecast. corrupt: the share of training prefixes with false labels.
    cross_fit: half of those are a real recogniser's.
    """

    def __init__(
        self, shape: Shape, width: int = 96, plan: float = 0.6, corrupt: float = 0.3, cross_fit: bool = False
    ) -> None:
        super().__init__(shape)
        self.plan, self.corrupt, self.needs_recognised_labels = plan, corrupt, cross_fit
        self.by_role = nn.Linear(ROLES * shape.classes, width)
        self.by_number = nn.Linear(7, width)
        self.past = nn.Sequential(nn.SiLU(), nn.Dropout(0.3), nn.Linear(width, 2 * width))
        self.when = nn.Linear(7, width)
        self.which = nn.Parameter(torch.randn(min(shape.longest, PLANNED) + 1, width))  # the last is "all the rest"
        self.mix = nn.Linear(width, width)
        self.out = nn.Linear(width, shape.classes + ROLES + 1)

    def roles(self, actions: Tensor, lengths: Tensor) -> Tensor:
        """(B, ROLES, C): whether a class is the current action, the one before or done; for how long; how lately."""
        unit = self.shape.action_length
        one_hot = F.one_hot(actions + 1, self.shape.classes + 1)[..., 1:].float()  # (B, M, C)
        spent = (one_hot * lengths[..., None]).sum(1)  # (B, C)
        since = lengths.cumsum(1) - lengths  # (B, M)
        recency = (one_hot * torch.exp(-since / (2 * unit))[..., None]).amax(1)  # (B, C)
        return torch.stack([one_hot[:, 0], one_hot[:, 1], (spent > 0).float(), (spent / unit).log1p(), recency], 1)

    def describe_cut(self, facts: Facts, elapsed: Tensor) -> Tensor:
        """(B, 7) numbers that say where the cut lies. elapsed: (B, 1) frames of the current action."""
        (frames, length, known, noisy), unit = facts, self.shape.action_length
        always = [soft_log(elapsed / unit), soft_log(frames / unit), known, noisy]
        by_length = [2 * soft_log(length / self.shape.length), 4 * frames / length, soft_log(elapsed / length) / 2]
        return torch.cat(always + [known * x for x in by_length], 1)

    def describe_times(self, facts: Facts, elapsed: Tensor, times: Tensor) -> Tensor:
        """(B, G, 7) numbers that say where each of the `times` (B, G) lies."""
        (frames, length, known, _), unit = facts, self.shape.action_length
        place = ((frames + times) / length).clamp(max=1)
        always = [soft_log(times / unit), soft_log((times + elapsed) / unit), soft_log((times + frames) / unit)]
        by_length = [soft_log(times / length), 4 * (times / length).clamp(max=1), 4 * place - 2, soft_log(1 - place)]
        return torch.stack(always + [known * x for x in by_length], -1)

    def forward(self, batch: Batch, times: Tensor) -> Answers:
        """The past sets a shift and a gain for each question. times: (B, G) frames after the cut."""
        facts, elapsed = Facts(*batch["numbers"].split(1, 1)), batch["lengths"][:, :1]
        roles = self.roles(batch["actions"], batch["lengths"])
        hidden = self.by_role(roles.flatten(1)) + self.by_number(self.describe_cut(facts, elapsed))  # (B, D)
        shift, gain = self.past(hidden)[:, None].chunk(2, -1)  # (B, 1, D) each
        when, which = self.when(self.describe_times(facts, elapsed, times)), self.which.expand(len(times), -1, -1)
        x = F.silu(shift + (1 + gain) * torch.cat([when, which], 1))  # (B, G + K + 1, D)
        logits, by_role, lasts = self.out(x + F.silu(self.mix(x))).split([self.shape.classes, ROLES, 1], -1)
        logits = logits + by_role @ roles  # "more of the current action", "nothing twice": the same for all classes
        asked = times.shape[1]
        return Answers(logits[:, :asked], logits[:, asked:-1], lasts[:, asked:, 0].log_softmax(1))

    def loss(self, batch: Batch) -> Tensor:
        frames, length, _, noisy = batch["numbers"].split(1, 1)
        size, device = len(frames), frames.device
        quantiles = (torch.arange(QUERIES, device=device) + torch.rand(size, QUERIES, device=device)) / QUERIES
        times = quantiles**2 * (length - frames)  # (B, QUERIES); the near future changes fastest
        ends, future = batch["ends"][batch["video"]], batch["future"][batch["video"]]  # (B, M)
        target = future.gather(1, torch.searchsorted(ends, (frames + times) / length))
        known = (torch.rand(size, 1, device=device) < 0.8).float()
        pace = torch.exp(0.1 * torch.randn(size, 1, device=device))  # the same video, faster or slower
        steps = int(batch["run_count"].max())
        seen = {
            "actions": batch["actions"][:, :steps],
            "lengths": batch["lengths"][:, :steps] * pace,
            "numbers": torch.cat([frames * pace, length * pace, known, noisy], 1),
        }
        answers = self(seen, times * pace)
        plan = true_plan(future, ends, (frames / length).clamp(max=0.999), answers.in_order.shape[1])
        return (
            cross_entropy(answers.at_times, target)
            + cross_entropy(answers.in_order, plan.actions)
            - (plan.shares * answers.log_shares).sum(1).mean()
        )

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        rng, everyone = np.random.default_rng(draw_seed()), list(data)
        prefixes, videos = at_random_cuts(data, "true", min(200 * len(data), 24_000), draw_seed())
        for i in np.flatnonzero(rng.random(len(prefixes)) < self.corrupt):
            video = videos[i]
            if self.needs_recognised_labels and rng.random() < 0.5:
                runs = list(video.recognised.values())[rng.integers(len(video.recognised))]
                cut = runs.ends[-1] * min(rng.uniform(0.6, 1.4), 1)
                prefixes[i] = Prefix(cut, video.length, runs.before(cut), noisy=True)
            else:
                prefixes[i] = corrupted(prefixes[i], video, everyone[rng.integers(len(data))], rng)
        number, examples = {video.id: i for i, video in enumerate(data)}, summarise(prefixes)
        examples["video"] = np.array([number[video.id] for video in videos])
        examples["run_count"] = (examples["actions"] >= 0).sum(1) + 1
        truth = {
            "ends": pad([np.append(v.runs.ends[:-1] / v.length, 2) for v in data], 2),
            "future": pad([v.runs.actions for v in data]),
        }
        shared = {name: x.to(self.out.weight.device) for name, x in tensors(truth).items()}
        updates = effort * 250 * len(data) ** 0.19
        train(self, examples, lambda batch: self.loss(batch | shared), updates=updates, batch_size=96, weight_decay=0.1)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        at_times, in_order, log_shares = self(tensors(summarise(prefixes)), torch.as_tensor(times).float())
        remaining, known = np.array([[p.remaining, p.known] for p in prefixes], dtype=float).T[..., None]
        planned = segments_to_frames(
            F.pad(in_order.softmax(-1), (0, 0, 0, 1)), log_shares.exp().cumsum(1), times / remaining
        )
        # The plan shares out the time left, so it is silent without the video's length, and past its last segment.
        planned = self.plan * planned * torch.as_tensor(known[..., None]).float()
        return (planned + (1 - planned.sum(-1, keepdim=True)).clamp(min=0) * at_times.softmax(-1)).numpy()
