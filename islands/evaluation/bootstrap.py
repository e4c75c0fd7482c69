"""Intervals over people, by the Bayesian bootstrap.

A score is kept as a vector of draws. Draw 0 weighs everybody equally and is the score itself. In every
other draw each person has a random weight that depends on their name alone, so the draws of two models
pair up, and the interval of a difference is the interval of the difference of their draws.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from islands.arrays import Array

DRAWS = 400


def person_weights(people: Sequence[str]) -> Array:
    """(1 + DRAWS, len(people))."""
    columns = [np.random.default_rng(zlib.crc32(name.encode())).exponential(size=DRAWS) for name in people]
    return np.vstack([np.ones(len(people)), np.column_stack(columns)])


class Resampler:
    """Weighted sums over rows that each belong to a person."""

    def __init__(self, people: Sequence[str] | Array) -> None:
        names, self.person = np.unique(people, return_inverse=True)
        self.weights = person_weights(names.tolist())

    def sum(self, values: Array) -> Array:
        """(rows, ...) to (1 + DRAWS, ...)."""
        by_person = np.zeros((self.weights.shape[1], *values.shape[1:]))
        np.add.at(by_person, self.person, values)
        return np.tensordot(self.weights, by_person, 1)


def interval(draws: Array) -> tuple[float, float, float]:
    """The score and its 95% interval."""
    if np.isnan(draws[0]):
        return np.nan, np.nan, np.nan
    low, high = np.nanpercentile(draws[1:], [2.5, 97.5])
    return float(draws[0]), float(low), float(high)
