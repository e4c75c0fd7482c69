"""A semi-Markov model of what comes next and for how long, sampled many times."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array
from islands.data.prefix import Prefix
from islands.models.base import Predictor, Shape

MAX_STEPS = 64


class RolloutState(NamedTuple):
    """A video up to the start of a segment, one per row. Times are in typical action lengths."""

    last: Tensor  # the action before, or C
    before: Tensor  # the one before that
    done: Tensor  # (rows, C)
    now: Tensor
    length: Tensor  # of the video
    known: Tensor  # 0 if that length is only a guess

    def after(self, action: Tensor, ending: Tensor) -> RolloutState:
        """The state once this action has been done, up to the time `ending`."""
        return self._replace(last=action, before=self.last, done=self.done.scatter(1, action[:, None], 1.0), now=ending)


class Context(NamedTuple):
    hidden: Tensor  # (rows, D)
    log_left: Tensor  # (rows,) the log of the time left, or 0 if that is not known


class LogNormal(NamedTuple):
    mean: Tensor  # (rows,)
    spread: Tensor  # (rows,)

    def draw(self, quantile: Tensor) -> Tensor:
        return torch.exp(self.mean + self.spread * torch.special.ndtri(quantile))

    def draw_beyond(self, elapsed: Tensor, quantile: Tensor) -> Tensor:
        """A duration from the tail above `elapsed`, for an action that has lasted that long already."""
        z = ((elapsed.log() - self.mean) / self.spread).clamp(max=3)
        return elapsed * torch.exp(self.spread * (-torch.special.ndtri(torch.special.ndtr(-z) * quantile) - z))


class AtTheCut(NamedTuple):
    state: RolloutState  # up to the current action
    action: Tensor  # (rows,)
    elapsed: Tensor  # (rows,) how long it has lasted


class Segments(NamedTuple):
    """One segment of each future that is still being drawn."""

    future: Tensor  # (rows,) its number: that of its prefix times the samples, plus that of its sample
    action: Tensor  # (rows,)
    start: Tensor  # (rows,)
    end: Tensor  # (rows,)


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
        self.samples, self.unit = samples, shape.action_length
        self.last, self.before, self.chosen = (nn.Embedding(shape.classes + 1, width) for _ in range(3))
        self.done, self.clock = nn.Linear(shape.classes, width), nn.Linear(5, width)
        self.next = nn.Linear(width, shape.classes + 1)
        self.repeat = nn.Parameter(torch.zeros(shape.classes))
        self.duration = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 3))
        self.usual = nn.Embedding(shape.classes, 3)

    def context(self, s: RolloutState) -> Context:
        left = s.known * ((s.length - s.now).clamp(min=0) + 0.02).log()
        clock = [(s.now + 0.2).log(), s.known, left]
        clock += [
            s.known * 4 * (s.now / s.length).clamp(max=1),
            s.known * (s.length / self.shape.actions).log(),
        ]
        hidden = self.last(s.last) + self.before(s.before) + self.done(s.done) + self.clock(torch.stack(clock, 1))
        return Context(hidden, left)

    def next_logits(self, hidden: Tensor, done: Tensor) -> Tensor:
        logits = self.next(F.silu(hidden))
        return logits[:, :-1] + done * (logits[:, -1:] + 3 * self.repeat)  # having been done changes the odds

    def log_duration(self, context: Context, action: Tensor) -> LogNormal:
        """How long the action lasts. The mean may follow the time left: the last action takes all of it."""
        x = F.silu(context.hidden + self.chosen(action))
        mean, slope, spread = (self.duration(x) + 3 * self.usual(action)).T
        return LogNormal(mean + slope.sigmoid() * context.log_left, F.softplus(spread) + 0.1)

    def at_the_cut(self, prefixes: Sequence[Prefix]) -> AtTheCut:
        """Where the futures start from: a row per sample of each prefix."""
        none = self.shape.classes
        recent = [np.append([none, none], p.runs.actions[-3:])[-3:] for p in prefixes]
        done = [np.bincount(p.runs.actions[:-1], minlength=none) > 0 for p in prefixes]
        times = [[p.runs.lengths[-1], p.runs.starts[-1], p.length, p.known * self.unit] for p in prefixes]
        actions, flags, numbers = (
            torch.as_tensor(np.array(x)).repeat_interleave(self.samples, 0) for x in (recent, done, times)
        )
        (before, last, action), (elapsed, now, length, known) = actions.T, (numbers / self.unit).float().T
        return AtTheCut(RolloutState(last, before, flags.float(), now, length, known), action, elapsed)

    def draw_action(self, hidden: Tensor, done: Tensor, quantile: Tensor) -> Tensor:
        cumulative = self.next_logits(hidden, done).softmax(-1).cumsum(-1)  # (rows, C)
        return torch.searchsorted(cumulative, quantile[:, None])[:, 0].clamp(max=self.shape.classes - 1)

    def draw_segments(self, prefixes: Sequence[Prefix], until: Tensor) -> Iterator[Segments]:
        """Each future's current segment, then each one's next, until it has passed its prefix's time `until` (N,)."""
        state, action, elapsed = self.at_the_cut(prefixes)
        future = torch.arange(len(action))
        for step, draws in enumerate(strata(self.samples)):
            which, how_long = draws[:, future % self.samples]
            context = self.context(state)
            if step == 0:
                lasts = self.log_duration(context, action).draw_beyond(elapsed, how_long)
            else:
                action = self.draw_action(context.hidden, state.done, which)
                lasts = self.log_duration(context, action).draw(how_long)
            end = state.now + (lasts if step < MAX_STEPS - 1 else torch.inf)
            yield Segments(future, action, state.now if step else torch.full_like(end, -torch.inf), end)
            going = (end <= until[future // self.samples]).nonzero()[:, 0]
            if not len(going):
                break
            state, future = RolloutState(*(x[going] for x in state.after(action, end))), future[going]

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        """At each time, the futures vote for their action."""
        grid = torch.as_tensor((times + [[p.frames] for p in prefixes]) / self.unit).float()  # (N, G)
        changes = torch.zeros(len(grid), grid.shape[1] + 1, self.shape.classes)  # votes that start and stop
        for segments in self.draw_segments(prefixes, grid[:, -1]):
            owner = segments.future // self.samples
            first, stop = torch.searchsorted(grid[owner], torch.stack([segments.start, segments.end], 1)).T
            changes.index_put_((owner, first, segments.action), torch.tensor(1.0), accumulate=True)
            changes.index_put_((owner, stop, segments.action), torch.tensor(-1.0), accumulate=True)
        return (changes.cumsum(1)[:, :-1] / self.samples).numpy()
