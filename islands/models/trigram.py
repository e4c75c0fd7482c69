"""Sequence floors: chance, and a table of what followed the last two actions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from islands.arrays import Array, Runs, pad
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.models.base import SequencePredictor, Sequences, Shape
from islands.models.baselines import certain, mean_lengths, played_out

START = -1


class Random(SequencePredictor):
    """The paper's Random row: random scores at each step, until the end token wins."""

    reads_features = True
    draws_at_random = True

    def predict_sequences(self, prefixes: Sequence[Prefix]) -> Sequences:
        rng, classes = np.random.default_rng([int(p.frames) for p in prefixes]), self.shape.classes
        lengths = rng.geometric(1 / (classes + 1), len(prefixes)).clip(max=self.shape.max_decode_steps)
        scores = [rng.random((steps, classes)) for steps in lengths]
        first, total = np.stack([s[0] for s in scores]), np.stack([s.sum(0) for s in scores])
        return Sequences([s.argmax(1) for s in scores], first, total)


class Trigram(SequencePredictor):
    """Follows the commonest successor of the last two actions, backing off to one action, then none."""

    forecasts_frames = True  # at mean durations
    transcripts: Tensor
    durations: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.register_buffer("transcripts", torch.empty(0))
        self.register_buffer("durations", torch.empty(0))

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        rows = [np.concatenate(video.weak[0][1:]) if video.weak else video.spans[:, 2] for video in data]
        self.transcripts = torch.as_tensor(pad([row for row in rows if len(row)]))
        self.durations = mean_lengths(data)

    def successors(self) -> Callable[[int, int], Array]:
        """A function from two actions to the probabilities of the next one, with the end token last."""
        end = self.shape.classes
        counts: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        for row in self.transcripts.tolist():
            actions = [START, *(a for a in row if a >= 0), end]
            for a, b, c in zip(actions, actions[1:], actions[2:], strict=False):
                for context in ((a, b), (b,), ()):
                    counts[context][c] += 1

        @cache
        def after(a: int, b: int) -> Array:
            p = np.full(end + 1, 1 / (end + 1))
            for context in ((), (b,), (a, b)):  # each order has the one below as a prior worth one count
                for action, count in counts[context].items():
                    p[action] += count
                p /= p.sum()
            return p

        return after

    def predict_sequences(self, prefixes: Sequence[Prefix]) -> Sequences:
        after, end = self.successors(), self.shape.classes

        @cache
        def follow(a: int, b: int) -> tuple[Array, Array, Array]:
            steps: list[Array] = []
            while not steps or (len(steps) < self.shape.max_decode_steps and after(a, b).argmax() != end):
                steps.append(after(a, b)[:end] / after(a, b)[:end].sum())
                a, b = b, int(steps[-1].argmax())
            return np.argmax(steps, 1), steps[0], np.sum(steps, 0)

        followed = [follow(*[START, *p.runs.actions[-2:].tolist()][-2:]) for p in prefixes]
        actions, first, total = zip(*followed, strict=True)
        return Sequences(list(actions), np.stack(first), np.stack(total))

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        following = self.predict_sequences(prefixes).actions
        futures: list[Runs] = [
            played_out(p, actions, self.durations.numpy()) for p, actions in zip(prefixes, following, strict=True)
        ]
        return certain(futures, times, self.shape.classes)
