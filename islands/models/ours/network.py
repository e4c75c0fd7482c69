"""The network of our forecaster: it reads a prefix once, and then gives one segment after another.

Shapes: B prefixes, R rows (each a segment of some future), D hidden width, C classes.
Times are in typical action lengths.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.models.base import Shape
from islands.models.durations import KINDS, Durations
from islands.models.ours.evidence import CURRENT, ROLES, SPENT, Evidence, clock, soft_log

DROPOUT = 0.25
NO_TIME = 1e-6  # for which a new segment has lasted
FADING = 32  # segments after the cut, over which the prefix's details lose their say


class Past(NamedTuple):
    """What is made of a recogniser's labels. True ones need no reading: they set the first `State` directly."""

    context: Tensor  # (B, D)
    current: Tensor  # (B, C) logits of the action that really goes on at the cut


class State(NamedTuple):
    """A future up to the start of a segment."""

    owner: Tensor  # (R,) the number of its prefix
    step: Tensor  # (R,) 0 for the segment at the cut
    last: Tensor  # (R,) the action before, or C
    before: Tensor  # (R,) the one before that
    done: Tensor  # (R, C)
    now: Tensor  # (R,)
    slowness: Tensor  # (R,) the sum of log(duration / usual duration) over the timed segments so far
    timed: Tensor  # (R,) their number

    @property
    def pace(self) -> Tensor:
        """How slow this person seems to be. A few segments say little."""
        return self.slowness / (self.timed + 2)


class FutureNetwork(nn.Module):
    usual: Tensor  # (C, 2) the mean and the spread of each class's log duration

    def __init__(self, shape: Shape, width: int) -> None:
        super().__init__()
        self.shape, self.half_frame = shape, 0.5 / shape.action_length
        self.by_role, self.by_cut = nn.Linear(ROLES * shape.classes, width), nn.Linear(7, width)
        self.read = nn.Linear(width, width + shape.classes + ROLES)
        self.last, self.before, self.chosen = (nn.Embedding(shape.classes + 1, width) for _ in range(3))
        self.done, self.by_clock = nn.Linear(shape.classes, width), nn.Linear(9, width)
        self.mix, self.action = nn.Linear(width, width), nn.Linear(width, shape.classes + 1)
        self.repeat = nn.Parameter(torch.zeros(shape.classes))
        self.under_way = nn.Linear(3, width, bias=False)
        self.timing, self.duration = nn.Linear(width, width), nn.Linear(width, 4 * KINDS)
        self.habit = nn.Embedding(shape.classes, 4 * KINDS)
        for table in (self.last, self.before, self.chosen):
            nn.init.normal_(table.weight, std=0.1)
        nn.init.zeros_(self.habit.weight)
        start = torch.zeros(4, KINDS)  # rows: the logits, middles, slopes and scales of the kinds of duration
        start[0, -1], start[1, :-1] = 1 - math.log(shape.actions), torch.linspace(-0.7, 0.7, KINDS - 1)
        self.duration.bias.data = start.flatten()
        self.register_buffer("usual", torch.ones(shape.classes, 2))

    def activate(self, x: Tensor) -> Tensor:
        return F.dropout(F.silu(x), DROPOUT, True) if self.training else F.silu(x)

    def encode(self, seen: Evidence) -> Past:
        numbers = [soft_log(seen.elapsed), seen.noisy, *clock(seen.cut, seen.length, self.shape.actions)]
        hidden = self.by_role(F.dropout(seen.roles, 0.05, self.training).flatten(1))
        hidden = self.activate(hidden + self.by_cut(torch.stack(numbers, 1)))
        context, logits, trust = self.read(hidden).split([hidden.shape[1], self.shape.classes, ROLES], 1)
        logits = logits + 3 * (trust[:, None] @ seen.roles)[:, 0]  # "what is shown is true" holds for all classes alike
        noisy = seen.noisy[:, None]
        return Past(context * noisy, torch.where(noisy, logits, 1e4 * seen.roles[:, CURRENT]))

    def hidden(self, seen: Evidence, past: Past, state: State) -> Tensor:
        """(R, D) all that decides the next segment."""
        numbers = [state.step == 0, seen.noisy[state.owner], 2 * state.pace, state.timed.log1p()]
        numbers += clock(state.now, seen.length[state.owner], self.shape.actions)
        hidden = past.context[state.owner] * torch.exp(-state.step / FADING)[:, None]
        hidden = hidden + self.last(state.last) + self.before(state.before)
        hidden = hidden + self.done(F.dropout(state.done, 0.1, self.training))
        hidden = hidden + self.by_clock(torch.stack(numbers, 1))
        return hidden + self.mix(self.activate(hidden))

    def action_logits(self, hidden: Tensor, state: State) -> Tensor:
        """(R, C) for the segments after the first. Having been done changes the odds, and no action follows itself."""
        logits = self.action(self.activate(hidden))
        logits = logits[:, :-1] + state.done * (logits[:, -1:] + 3 * self.repeat)
        return logits.scatter(1, state.last[:, None].clamp(max=self.shape.classes - 1), -1e4)

    def hints(self, seen: Evidence, state: State, action: Tensor) -> Tensor:
        """(R, D) for the segment at the cut: whether its action was the one shown, and for how long."""
        shown, spent = (seen.roles[state.owner, role, action] for role in (CURRENT, SPENT))
        numbers = torch.stack([shown, shown * soft_log(seen.elapsed[state.owner]), spent], 1)
        return self.under_way(numbers * ((state.step == 0) & seen.noisy[state.owner])[:, None])

    def durations(self, hidden: Tensor, seen: Evidence, state: State, action: Tensor) -> Durations:
        """Each class starts from its usual duration, at this person's pace."""
        hidden = F.silu(self.timing(self.activate(hidden + self.chosen(action))))
        logits, shift, slope, scale = (self.duration(hidden) + 3 * self.habit(action)).split(KINDS, 1)
        left = (seen.length[state.owner] - state.now).clamp(min=1e-4)
        room = (left / (1 + left / self.shape.actions)).log().nan_to_num(0)[:, None]  # 0 if the length is not known
        mean, spread = self.usual[action].split(1, 1)
        middle = mean + 0.6 * state.pace[:, None] + spread * (shift + 0.3 * slope * room)
        return Durations(logits, middle, spread * (0.5 * F.softplus(scale) + 0.3), left)

    def slowness(self, action: Tensor, duration: Tensor) -> Tensor:
        return (duration.log() - self.usual[action, 0]).clamp(-2, 2)
