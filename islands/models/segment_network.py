"""A recurrent network over (action, duration) segments, shared by the RNN and the Bayesian predictor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array, pad
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.errors import DataError
from islands.models.base import Predictor, Shape
from islands.training import Batch

MAX_SEGMENTS = 64  # read in one go

Masks = torch.Generator | None


class NextSegment(NamedTuple):
    """What a network proposes after the segments so far."""

    remainder: Tensor  # (B,) of the current segment
    probabilities: Tensor  # (B, C) of the next action
    action: Tensor  # (B,) the one that the forecast goes on with
    elapsed: Tensor  # (B,) a first stretch of it

    @classmethod
    def likeliest(cls, remainder: Tensor, logits: Tensor, elapsed: Tensor | None = None) -> NextSegment:
        elapsed = torch.zeros_like(remainder) if elapsed is None else elapsed
        return cls(remainder, logits.softmax(-1), logits.argmax(-1), elapsed)


class Stepped(NamedTuple):
    hidden: Tensor  # (B, 128) what the heads read
    state: Tensor  # (B, layers, width)


class CutSegments(NamedTuple):
    """E training examples, each cut inside a segment."""

    hidden: Tensor  # (E, 128) what the heads read
    remainder: Tensor  # (E,) of that segment
    next_action: Tensor  # (E,)
    next_length: Tensor  # (E,)


class SegmentNetwork(Predictor):
    """Durations are shares of the video's length, times the mean number of actions in a video."""

    def __init__(self, shape: Shape, width: int, dropout: float = 0) -> None:
        super().__init__(shape)
        self.dropout = dropout
        self.into = nn.Linear(shape.classes + 1, 128)
        self.layers = nn.ModuleList([nn.GRU(128, width, batch_first=True), nn.GRU(width, width, batch_first=True)])
        self.out = nn.Linear(width, 128)

    def drop(self, x: Tensor, masks: Masks) -> Tensor:
        """Dropout: in training, and in a forecast that brings a generator for its `masks`."""
        if masks is None:
            return F.dropout(x, self.dropout, self.training)
        return x * torch.empty_like(x).bernoulli_(1 - self.dropout, generator=masks) / (1 - self.dropout)

    def embed(self, actions: Tensor, lengths: Tensor, masks: Masks) -> Tensor:
        one_hot = F.one_hot(actions.clamp(min=0), self.shape.classes)
        return self.drop(self.into(torch.cat([one_hot, lengths[..., None]], -1)).relu(), masks)

    def histories(self, actions: Tensor, lengths: Tensor, masks: Masks = None) -> Tensor:
        """Both layers' states before each of the (B, M) segments: (B, M, layers, width)."""
        x, states = self.embed(actions, lengths, masks), []
        for layer in self.layers:
            x = layer(x)[0]
            states.append(F.pad(x, (0, 0, 1, 0))[:, :-1])
        return torch.stack(states, 2)

    def step(self, state: Tensor, action: Tensor, length: Tensor, masks: Masks = None) -> Stepped:
        """Read one more segment. state: (B, layers, width)."""
        x, states = self.embed(action, length, masks)[:, None], []
        for i, layer in enumerate(self.layers):
            x = layer(x, state[None, :, i].contiguous())[0]
            states.append(x)
        return Stepped(self.drop(self.out(self.drop(x[:, 0], masks)).relu(), masks), torch.cat(states, 1))

    def transcripts(self, data: Dataset) -> dict[str, Array]:
        """Each video's segments, in pieces if there are very many."""
        pieces = [
            (
                runs.actions[i : i + MAX_SEGMENTS],
                runs.lengths[i : i + MAX_SEGMENTS] * self.shape.actions / v.length,
            )
            for v in data
            for runs in [v.runs]
            for i in range(0, len(runs.actions) - 1, MAX_SEGMENTS - 1)
        ]
        if not pieces:
            raise DataError(f"{data.name}: no video has two actions, so this model has no change to learn")
        actions, lengths = zip(*pieces, strict=True)
        return {
            "actions": pad(actions),
            "lengths": pad(lengths, 1),
            "segment_count": np.array([len(a) for a in actions]),
        }

    def cut_each_segment(self, batch: Batch) -> CutSegments:
        """One example for each segment that has a successor, cut at random inside it."""
        counts = batch["segment_count"]
        actions, lengths = batch["actions"][:, : int(counts.max())], batch["lengths"][:, : int(counts.max())]
        video, m = (torch.arange(actions.shape[1]) < counts[:, None] - 1).nonzero().to(actions.device).T
        seen = lengths[video, m] * torch.rand(len(m), device=m.device)
        hidden = self.step(self.histories(actions, lengths)[video, m], actions[video, m], seen).hidden
        return CutSegments(hidden, lengths[video, m] - seen, actions[video, m + 1], lengths[video, m + 1])

    def propose(self, hidden: Tensor, step: int) -> NextSegment:
        """The `step`-th change of a forecast. hidden: (B, 128)."""
        raise NotImplementedError

    def roll_out(self, prefixes: Sequence[Prefix], times: Array, samples: int) -> Array:
        """Forecast segment after segment. Each frame takes its segment's distribution, averaged over samples."""
        masks = torch.Generator().manual_seed(0) if self.draws_at_random else None
        scale = np.array([self.shape.actions / p.length for p in prefixes])
        actions = torch.as_tensor(pad([p.runs.actions[-MAX_SEGMENTS:] for p in prefixes]))
        lengths = torch.as_tensor(pad([p.runs.lengths[-MAX_SEGMENTS:] for p in prefixes], 0) * scale[:, None]).float()
        rows, last = torch.arange(len(actions)), (actions >= 0).sum(1) - 1
        state, action, seen, grid = (
            x.repeat_interleave(samples, 0)
            for x in (
                self.histories(actions, lengths, masks)[rows, last],
                actions[rows, last],
                lengths[rows, last],
                torch.as_tensor(times * scale[:, None]).float(),
            )
        )
        # A segment adds its distribution, less that of the one before, from its first step on.
        owner, previous = rows.repeat_interleave(samples), F.one_hot(action, self.shape.classes).float()
        changes = torch.zeros(len(prefixes), times.shape[1] + 1, self.shape.classes)
        changes[:, 0] = previous[::samples] * samples
        now = torch.zeros(len(action))
        for step in range(max(MAX_SEGMENTS, 2 * self.shape.longest)):
            rest, p, following, stretch = self.propose(self.step(state, action, seen, masks).hidden, step)
            state = self.step(state, action, seen + rest, masks).state
            first = torch.searchsorted(grid, (now + rest)[:, None])[:, 0]
            changes.index_put_((owner, first), p - previous, accumulate=True)
            now, action, seen, previous = now + rest + stretch, following, stretch, p
            if (now >= grid[:, -1]).all():
                break
        return (changes.cumsum(1)[:, :-1] / samples).clamp(min=0).numpy()
