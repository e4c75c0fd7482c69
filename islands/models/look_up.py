"""The look-up baseline: what followed in training, when the current action had lasted this long."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.futures import Futures
from islands.models.base import Sampler, Shape
from islands.models.dice import Dice
from islands.models.ours.examples import all_segments

ENOUGH = 3  # segments to answer from


class LookUp(Sampler):
    """Its futures are the rest of the training videos, from each segment of the current action that lasted longer.

    If hardly any did, it takes all segments of that action, from their middles.
    """

    samples = 256
    segments: Tensor  # (4, segments) each one's action, start, end, and the number of its video's last segment

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.register_buffer("segments", torch.empty(0))

    @classmethod
    def of(cls, data: Dataset, shape: Shape) -> LookUp:
        look_up = cls(shape)
        look_up.learn(data, "true", 1)
        return look_up

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        table = all_segments(data)
        self.segments = torch.as_tensor(np.stack([table[name] for name in ("action", "start", "end", "last")])).int()

    def draw_futures(self, prefixes: Sequence[Prefix], until: Array, dice: Dice) -> list[Futures]:
        action, start, end, last = self.segments.numpy()
        futures = []
        for prefix, numbers in zip(prefixes, dice.roll(prefixes, 0)[0].reshape(len(prefixes), -1), strict=True):
            same, elapsed = action == prefix.runs.actions[-1], prefix.runs.lengths[-1]
            longer = same & (end - start > elapsed)
            enough = longer.sum() >= ENOUGH
            found = np.flatnonzero(longer if enough else same if same.any() else ~same)
            chosen = found[(numbers * len(found)).astype(int)]
            now = start[chosen] + elapsed if enough else (start[chosen] + end[chosen]) / 2
            following = np.minimum(chosen[:, None] + np.arange((last[chosen] - chosen).max() + 1), last[chosen, None])
            actions = np.where(following == chosen[:, None], prefix.runs.actions[-1], action[following])
            futures.append(Futures(actions, end[following] - now[:, None].astype(float)))
        return futures
