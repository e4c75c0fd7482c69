"""95% intervals over people and seeds: the jackknife, with Student's t.

A score is computed with everybody, and again without each person in turn. The spread of those
replicates gives its standard error. Two models that were scored on the same people have replicates that
pair up, so a difference gets its interval in the same way. Unlike the bootstrap, this keeps its level
with a handful of people, and it notices when a class of MoC hangs on one person.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from islands.arrays import Array

MIN_PEOPLE = 5  # for an interval; with fewer it would not keep its level
MAX_GROUPS = 400  # with more people than this, they are left out in groups


class Estimate(NamedTuple):
    """A score with its jackknife replicates."""

    people: tuple[str, ...]
    replicates: Array  # (1 + people,) with everybody, then without each; NaN where that leaves nothing to score

    @property
    def value(self) -> float:
        return float(self.replicates[0])

    def among(self, people: tuple[str, ...]) -> Array:
        """The replicates for a larger group. Leaving out somebody who was never in changes nothing."""
        if people == self.people:
            return self.replicates
        place = {name: i for i, name in enumerate(self.people, 1)}
        return self.replicates[[0, *(place.get(name, 0) for name in people)]]


class Interval(NamedTuple):
    value: float
    low: float  # NaN where too few people support one
    high: float


class Jackknife:
    """Sums over rows that each belong to a person: of all rows, then without each person's."""

    def __init__(self, people: Sequence[str] | Array) -> None:
        if len(set(people)) > MAX_GROUPS:
            people = [f"group {zlib.crc32(name.encode()) % MAX_GROUPS}" for name in people]
        names, self.person = np.unique(people, return_inverse=True)
        self.people = tuple(names.tolist())

    @property
    def weights(self) -> Array:
        """(1 + people, people) of 0 and 1: who counts in each replicate."""
        return 1 - np.eye(1 + len(self.people))[:, 1:]

    def by_person(self, values: Array) -> Array:
        """(rows, ...) to (people, ...)."""
        sums = np.zeros((len(self.people), *values.shape[1:]))
        np.add.at(sums, self.person, values)
        return sums

    def sum(self, values: Array) -> Array:
        """(rows, ...) to (1 + people, ...)."""
        sums = self.by_person(values)
        total = sums.sum(0, keepdims=True)
        return np.concatenate([total, total - sums])

    def estimate(self, replicates: Array) -> Estimate:
        return Estimate(self.people, replicates)


def aligned(estimates: Sequence[Estimate]) -> tuple[tuple[str, ...], Array]:
    """Everybody in any of the estimates, and all the replicates as (estimates, 1 + people)."""
    people = tuple(sorted(set().union(*(estimate.people for estimate in estimates))))
    return people, np.stack([estimate.among(people) for estimate in estimates])


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """The unweighted mean over cells, folds or seeds. A fold of one person drops out along with that person."""
    people, replicates = aligned(estimates)
    return Estimate(people, np.ma.masked_invalid(replicates).mean(0).filled(np.nan))


def difference(one: Estimate, other: Estimate) -> Estimate:
    people, (first, second) = aligned([one, other])
    return Estimate(people, first - second)


def standard_error(replicates: Array) -> Array:
    """Over people, from (1 + people, ...) replicates."""
    return np.sqrt((len(replicates) - 2) * replicates[1:].var(0))


def interval(estimate: Estimate, *by_seed: Sequence[float]) -> Interval:
    """The score and its 95% interval.

    Each of `by_seed` holds the scores, seed by seed, of a model whose mean went into the estimate. The
    doubt about that mean is added, with Welch and Satterthwaite's degrees of freedom.
    """
    from scipy.special import stdtrit

    value, people = estimate.value, len(estimate.people)
    if people < MIN_PEOPLE or not np.isfinite(estimate.replicates).all():
        return Interval(value, np.nan, np.nan)
    sources = [(float(standard_error(estimate.replicates)) ** 2, people - 1)]  # variance, degrees of freedom
    sources += [(np.var(scores, ddof=1) / len(scores), len(scores) - 1) for scores in by_seed if len(scores) > 1]
    variances, freedoms = np.array(sources).T
    if variances.sum() < 1e-18:  # everybody agrees, which says nothing of how far others might differ
        return Interval(value, np.nan, np.nan)
    margin = stdtrit(variances.sum() ** 2 / (variances**2 / freedoms).sum(), 0.975) * np.sqrt(variances.sum())
    return Interval(value, value - margin, value + margin)
