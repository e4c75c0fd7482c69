"""The random numbers behind sampled futures. They touch no global generator, and no prefix's depend on its batch."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from islands.arrays import Array
from islands.data.prefix import Prefix

THROWS = 3  # for each segment: its action, its kind of duration, and that duration


@lru_cache(maxsize=1024)
def strata(count: int, step: int) -> Array:
    """(THROWS, count): evenly spread numbers, each row in an order of its own. This is a Latin hypercube."""
    middles = (np.arange(count, dtype=np.float32) + 0.5) / count
    return np.random.default_rng(step).permuted(np.tile(middles, (THROWS, 1)), axis=1)


class Dice(NamedTuple):
    """For so many futures. With a seed the draws are independent; without, evenly spread, which adds less noise."""

    futures: int
    seed: int | None = None

    def roll(self, prefixes: Sequence[Prefix], step: int) -> Array:
        """(THROWS, prefixes × futures) numbers between 0 and 1, for the `step`-th segment of each future."""
        if self.seed is None:
            return np.tile(strata(self.futures, step), len(prefixes))
        generators = [np.random.default_rng([self.seed, step, int(prefix.frames)]) for prefix in prefixes]
        numbers = np.hstack([rng.random((self.futures, THROWS), dtype=np.float32).T for rng in generators])
        return numbers.clip(1e-6, 1 - 1e-6)
