"""How long an action lasts: a mixture of log-logistic durations, and the chance that the video ends with it.

Shapes: R rows, each a segment; M kinds of duration, of which the last is "this action is the video's last".
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from islands.arrays import Array

KINDS = 4
MIN_SPREAD = 0.05


class UsualDurations(NamedTuple):
    """Each class's log duration."""

    mean: Array  # (C,)
    spread: Array  # (C,)

    @classmethod
    def of(cls, actions: Array, lengths: Array, classes: int) -> UsualDurations:
        """From all the training segments. A rare class leans on the others, as if it had two segments more."""
        logs, counts = np.log(lengths), np.bincount(actions, minlength=classes)
        mean = (np.bincount(actions, logs, classes) + 0.1 * logs.mean()) / (counts + 0.1)
        squares = np.square(logs - mean[actions])
        pooled = (squares.sum() + logs.var()) / (len(logs) - np.count_nonzero(counts) + 1)
        variance = (np.bincount(actions, squares, classes) + 2 * pooled) / (counts + 2)
        return cls(mean, np.sqrt(variance).clip(min=MIN_SPREAD))


def unbounded(duration: Tensor, left: Tensor) -> Tensor:
    """log(duration), stretched so that it reaches infinity as the duration fills the time `left`."""
    return duration.log() - torch.log1p(-(duration / left).clamp(max=1 - 1e-6))


def bounded(y: Tensor, left: Tensor) -> Tensor:
    """The inverse of `unbounded`."""
    return 1 / (torch.exp(-y) + 1 / left)


class Drawn(NamedTuple):
    duration: Tensor  # (R,)
    is_last: Tensor  # (R,)


class Durations(NamedTuple):
    """Each kind is logistic in `unbounded(duration)`. Where the time left is known, the last action takes all of it."""

    logits: Tensor  # (R, M)
    middle: Tensor  # (R, M)
    scale: Tensor  # (R, M)
    left: Tensor  # (R,) infinite if the video's length is not known

    def standardised(self, duration: Tensor) -> Tensor:
        return (unbounded(duration, self.left)[:, None] - self.middle) / self.scale

    def takes_the_rest(self) -> Tensor:
        """(R, M) the kinds whose duration is not in doubt."""
        return F.pad(self.left.isfinite()[:, None], (KINDS - 1, 0))

    def log_survival(self, elapsed: Tensor) -> Tensor:
        """(R, M) the log probability that each kind lasts longer than `elapsed`."""
        return F.logsigmoid(-self.standardised(elapsed)).masked_fill(self.takes_the_rest(), 0)

    def log_likelihood(self, duration: Tensor, is_last: Tensor, elapsed: Tensor) -> Tensor:
        """(R,) of these durations, for actions that are known to have lasted `elapsed` already."""
        z = self.standardised(duration)
        density = (2 * F.logsigmoid(z) - z - self.scale.log()).masked_fill(self.takes_the_rest(), 0)
        joint = self.logits + density
        found = torch.where(is_last, joint[:, -1], joint[:, :-1].logsumexp(1))
        return found - (self.logits + self.log_survival(elapsed)).logsumexp(1)

    def draw(self, which: Tensor, how_long: Tensor, elapsed: Tensor | None = None) -> Drawn:
        """From two numbers between 0 and 1 for each row. With `elapsed`, from the tail beyond it."""
        logits, survival = self.logits, how_long.log()[:, None].expand_as(self.logits)
        if elapsed is not None:
            so_far = self.log_survival(elapsed)
            logits, survival = logits + so_far, survival + so_far
        kind = choose(logits, which)[:, None]
        survival = survival.gather(1, kind)  # its log
        z = torch.log1p(-survival.exp()) - survival
        duration = bounded((self.middle.gather(1, kind) + self.scale.gather(1, kind) * z)[:, 0], self.left)
        is_last = kind[:, 0] == KINDS - 1
        return Drawn(torch.where(is_last & self.left.isfinite(), self.left, duration), is_last)


def choose(logits: Tensor, number: Tensor) -> Tensor:
    """(R,) the column of `logits` (R, columns) on which each `number` between 0 and 1 falls."""
    cumulative = (logits - logits.amax(1, keepdim=True)).exp().cumsum(1)
    return torch.searchsorted(cumulative, number[:, None] * cumulative[:, -1:])[:, 0]
