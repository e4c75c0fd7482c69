"""Ours, second half: a semi-Markov model of what comes next and for how long, sampled many times."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.models.base import Predictor, Shape
from islands.training import Batch, train

MAX_STEPS = 64


class RolloutState(NamedTuple):
    """A video up to the start of a segment, one per row. Times are in typical action lengths."""

    last: Tensor  # the action before, or C
    before: Tensor  # the one before that
    done: Tensor  # (rows, C)
    now: Tensor
    length: Tensor  # of the video
    known: Tensor  # 0 if that length is only a guess


@cache
def strata(samples: int) -> Tensor:
    """(MAX_STEPS, 2, samples) evenly spread draws in shuffled order.

    They add little noise, and being the same for every prefix, none that depends on the batch.
    """
    shuffled = torch.rand(MAX_STEPS, 2, samples, generator=torch.Generator().manual_seed(0)).argsort(-1)
    return (shuffled + 0.5) / samples


class Rollouts(Predictor):
    """The next action depends on the last two, the set already done and the clock. Durations are log-normal."""

    def __init__(self, shape: Shape, width: int = 64, samples: int = 128) -> None:
        super().__init__(shape)
        self.samples, self.unit = samples, shape.length / shape.actions
        self.last, self.before, self.chosen = (nn.Embedding(shape.classes + 1, width) for _ in range(3))
        self.done, self.clock = nn.Linear(shape.classes, width), nn.Linear(5, width)
        self.dropout = nn.Dropout(0.2)
        self.next = nn.Linear(width, shape.classes + 1)
        self.repeat = nn.Parameter(torch.zeros(shape.classes))
        self.duration = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 3))
        self.usual = nn.Embedding(shape.classes, 3)
        for table in (self.last, self.before, self.chosen, self.usual):
            nn.init.normal_(table.weight, std=0.1)

    def state(self, s: RolloutState) -> tuple[Tensor, Tensor]:
        """The hidden state, and the log of the time left."""
        left = s.known * ((s.length - s.now).clamp(min=0) + 0.02).log()
        clock = [(s.now + 0.2).log(), s.known, left]
        clock += [
            s.known * 4 * (s.now / s.length).clamp(max=1),
            s.known * (s.length / self.shape.actions).log(),
        ]
        return self.last(s.last) + self.before(s.before) + self.done(s.done) + self.clock(torch.stack(clock, 1)), left

    def next_logits(self, hidden: Tensor, done: Tensor) -> Tensor:
        logits = self.next(self.dropout(F.silu(hidden)))
        return logits[:, :-1] + done * (logits[:, -1:] + 3 * self.repeat)  # having been done changes the odds

    def log_duration(self, hidden: Tensor, left: Tensor, action: Tensor) -> tuple[Tensor, Tensor]:
        """Mean and spread. The mean may follow the time left: the last action takes all of it."""
        x = self.dropout(F.silu(hidden + self.chosen(action)))
        mean, slope, spread = (self.duration(x) + 3 * self.usual(action)).T
        return mean + slope.sigmoid() * left, F.softplus(spread) + 0.1

    def loss(self, batch: Batch) -> Tensor:
        action, done = batch["action"], batch["done"].float()
        known = (torch.rand(len(done), device=done.device) < 0.8).float()
        pace = torch.exp(0.15 * torch.randn(len(done), device=done.device))  # the same video, faster or slower
        now, length, lasts = batch["times"].T * pace
        hidden, left = self.state(
            RolloutState(batch["last"], batch["before"], F.dropout(done, 0.1), now, length, known)
        )
        mean, spread = self.log_duration(hidden, left, action)
        duration = ((lasts.log() - mean) / spread).square() / 2 + spread.log()
        return F.cross_entropy(self.next_logits(hidden, done), action) + duration.mean()

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        rows, none = [], self.shape.classes
        for video in data:
            actions = np.append([none, none], video.runs.actions)
            done = np.logical_or.accumulate(actions[1:-1, None] == np.arange(none))
            times = np.column_stack([video.runs.starts, np.full(len(done), video.length), video.runs.lengths])
            rows.append((actions[2:], actions[1:-1], actions[:-2], done, times / self.unit))
        columns = map(np.concatenate, zip(*rows, strict=True))
        examples = dict(zip(("action", "last", "before", "done", "times"), columns, strict=True))
        train(self, examples, self.loss, updates=effort * 14 * len(examples["action"]) ** 0.45, size=192)

    def so_far(self, prefixes: Sequence[Prefix]) -> tuple[RolloutState, Tensor, Tensor]:
        """The story up to the current action, that action, and how long it has lasted: a row per sample."""
        none = self.shape.classes
        recent = [np.append([none, none], p.runs.actions[-3:])[-3:] for p in prefixes]
        done = [np.bincount(p.runs.actions[:-1], minlength=none) > 0 for p in prefixes]
        times = [[p.runs.lengths[-1], p.runs.starts[-1], p.length, p.known * self.unit] for p in prefixes]
        actions, flags, numbers = (
            torch.as_tensor(np.array(x)).repeat_interleave(self.samples, 0) for x in (recent, done, times)
        )
        (before, last, action), (elapsed, now, length, known) = actions.T, (numbers / self.unit).float().T
        return RolloutState(last, before, flags.float(), now, length, known), action, elapsed

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        story, action, elapsed = self.so_far(prefixes)
        row = torch.arange(len(action))  # the futures that have not yet reached their last time
        grid = torch.as_tensor((times + [[p.frames] for p in prefixes]) / self.unit).float()
        changes = torch.zeros(len(grid), grid.shape[1] + 1, self.shape.classes)  # votes that start and stop
        first = torch.zeros_like(row)
        for step, draws in enumerate(strata(self.samples)):
            owner, (which, how_long) = row // self.samples, draws[:, row % self.samples]
            hidden, left = self.state(story)
            if step:
                cumulative = self.next_logits(hidden, story.done).softmax(-1).cumsum(-1)
                action = torch.searchsorted(cumulative, which[:, None])[:, 0].clamp(max=self.shape.classes - 1)
            mean, spread = self.log_duration(hidden, left, action)
            if step:
                lasts = torch.exp(mean + spread * torch.special.ndtri(how_long))
            else:  # the current action has lasted `elapsed` already, so draw from the tail beyond that
                z = ((elapsed.log() - mean) / spread).clamp(max=3)
                lasts = elapsed * torch.exp(spread * (-torch.special.ndtri(torch.special.ndtr(-z) * how_long) - z))
            now = story.now + (lasts if step < MAX_STEPS - 1 else torch.inf)
            stop = torch.searchsorted(grid[owner], now[:, None])[:, 0]
            changes.index_put_((owner, first, action), torch.tensor(1.0), accumulate=True)
            changes.index_put_((owner, stop, action), torch.tensor(-1.0), accumulate=True)
            going = (stop < grid.shape[1]).nonzero()[:, 0]
            if not len(going):
                break
            done = story.done.scatter(1, action[:, None], 1.0)
            story = RolloutState(*(x[going] for x in (action, story.last, done, now, story.length, story.known)))
            row, first = row[going], stop[going]
        return (changes.cumsum(1)[:, :-1] / self.samples).numpy()
