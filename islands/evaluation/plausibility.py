"""Whether a prefix's labels look as good as those on which the thresholds were measured. They hold for no worse ones.

Each segment has a surprise, in nats: that of its action after the one before, and that of its duration. The
surprises beyond the usual add up along the prefix, and ordinary segments wear the sum down again (Page's CUSUM).
"""

from dataclasses import dataclass, replace

import numpy as np

from islands.arrays import Array, Runs
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix, observe
from islands.models.base import Shape
from islands.models.durations import UsualDurations

TOO_SHORT = 4.5  # spreads; true labels have the odd tiny segment, so a shorter one is no more surprising than this
ALLOWED = 0.99  # this share of the held-out videos stays below the limit,
MARGIN = 3  # by so many nats


def pairs_in(runs: Runs, classes: int) -> Array:
    """A number for each action together with the one before. The first comes after a start token."""
    return np.append(classes, runs.actions[:-1]) * classes + runs.actions


@dataclass(frozen=True)
class Plausibility:
    """Saved models hold these fields by name."""

    pairs: Array  # those of `pairs_in` that occur in training, rising
    counts: Array  # how often
    durations: Array  # (2, C) the mean and the spread of each class's log duration
    bounds: Array  # (2,) the surprise that a segment is allowed, and the limit for their sum

    def surprises(self, runs: Runs) -> Array:
        """(M,) for each segment. The last may still be going on, so it cannot be too short."""
        mean, spread = self.durations[:, runs.actions]
        z = ((np.log(runs.lengths) - mean) / spread).clip(min=-TOO_SHORT)
        z[-1] = max(z[-1], 0)
        if not len(self.pairs):
            return z**2 / 2
        classes = self.durations.shape[1]
        pairs, before = pairs_in(runs, classes), np.bincount(self.pairs // classes, self.counts, classes + 1)
        place = self.pairs.searchsorted(pairs).clip(max=len(self.pairs) - 1)
        seen = self.counts[place] * (self.pairs[place] == pairs)
        return z**2 / 2 - np.log((seen + 1 / classes) / (before[pairs // classes] + 1))

    def allows(self, prefix: Prefix) -> bool:
        allowance, limit = self.bounds
        return bool(worst_stretch(self.surprises(prefix.runs) - allowance) <= limit)


def worst_stretch(excess: Array) -> float:
    """The largest sum over any consecutive segments."""
    sums = np.append(0, excess.cumsum())
    return float((sums - np.minimum.accumulate(sums)).max())


def _tables(data: Dataset) -> Plausibility:
    runs, classes = [video.runs for video in data], len(data.classes)
    pairs, counts = np.unique(np.concatenate([pairs_in(each, classes) for each in runs]), return_counts=True)
    actions, lengths = np.concatenate([each.actions for each in runs]), np.concatenate([each.lengths for each in runs])
    return Plausibility(pairs, counts, np.stack(UsualDurations.of(actions, lengths, classes)), np.array([0, np.inf]))


def plausibility_of(data: Dataset, input: str) -> Plausibility:
    """Tables from all the true labels, with bounds from how surprising a third of the people's input is to the rest."""
    held_out = []
    for train, test in data.by_person(3):
        tables = _tables(train)
        held_out += [tables.surprises(whole.runs) for video in test for whole in observe(video, [video.length], input)]
    allowance = np.quantile(np.concatenate(held_out), 0.9)
    limit = np.quantile([worst_stretch(each - allowance) for each in held_out], ALLOWED) + MARGIN
    return replace(_tables(data), bounds=np.array([allowance, limit]))


def rough_plausibility(shape: Shape) -> Plausibility:
    """For a model that knows only how long a typical action is. That is enough to notice flicker."""
    durations = np.tile([[np.log(shape.action_length)], [1.0]], shape.classes)
    return Plausibility(np.empty(0, dtype=int), np.empty(0, dtype=int), durations, np.array([1.5, 12]))
