"""Sampled futures, and what can be read off them. Times are frames after the cut.

Shapes: S futures of one video, K segments in each, G times, C classes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from islands.arrays import Array, Runs

NO_ACTION = -1  # the class number for "the video has ended"
ENDED_VOTE = 1e-4  # so that there is an answer even where every future has ended


class Votes(NamedTuple):
    probabilities: Array  # (G, C) given that the video is still going
    ongoing: Array  # (G,) the probability that it is


class Futures(NamedTuple):
    """Each row starts with the action at the cut. One that ends early repeats its last action, for no time."""

    actions: Array  # (S, K)
    ends: Array  # (S, K) rising

    @classmethod
    def joined(cls, parts: Sequence[Futures]) -> Futures:
        segments = max(part.ends.shape[1] for part in parts)
        filled = [[np.pad(x, [(0, 0), (0, segments - x.shape[1])], "edge") for x in part] for part in parts]
        return cls(*map(np.concatenate, zip(*filled, strict=True)))

    def in_frames(self, rate: float = 1) -> Futures:
        """With whole frames, each of `rate` present ones. A frame belongs to the segment that holds its middle."""
        return Futures(self.actions, np.ceil(self.ends / rate - 0.5).clip(min=0))

    def ending_at(self, end: float) -> Futures:
        """For a video whose end is known: each future is cut short there, or its last action goes on until then."""
        ends = np.where(self.ends >= self.ends[:, -1:], end, self.ends.clip(max=end))
        last = (ends >= end).argmax(1)[:, None]
        return Futures(np.take_along_axis(self.actions, np.minimum(np.arange(ends.shape[1]), last), 1), ends)

    @property
    def remaining(self) -> Array:
        """(S,) the time until the video ends."""
        return self.ends[:, -1]

    def next_actions(self) -> Array:
        """(S,) the action that follows the one at the cut, or `NO_ACTION`."""
        following = self.actions[:, min(1, self.actions.shape[1] - 1)]
        return np.where(following == self.actions[:, 0], NO_ACTION, following)

    def next_starts(self, classes: int) -> Array:
        """(S, C) when each action next starts, or infinity if it never does."""
        future, k = np.nonzero(self.actions[:, 1:] != self.actions[:, :-1])
        starts = np.full((len(self.ends), classes), np.inf)
        np.minimum.at(starts, (future, self.actions[future, k + 1]), self.ends[future, k])
        return starts

    def labels_at(self, times: Array) -> Array:
        """(S, G) each future's action at these times, or `NO_ACTION` after its end."""
        actions = np.column_stack([self.actions, np.full(len(self.actions), NO_ACTION)])
        covered = np.diff(times.searchsorted(self.ends), prepend=0, append=len(times))  # (S, K + 1) times in each
        return np.repeat(actions.ravel(), covered.ravel()).reshape(len(actions), -1)

    def timelines(self, horizon: int) -> list[Runs]:
        """Each future's labels up to the horizon."""
        rows = zip(self.actions, self.ends.clip(max=horizon), strict=True)
        return [Runs.merged([*actions, NO_ACTION], [*ends, horizon]) for actions, ends in rows]

    def votes(self, times: Array, classes: int) -> Votes:
        """At each of the rising `times`, the futures that still go on vote for their action."""
        labels = self.labels_at(times)
        going = labels != NO_ACTION
        cell = np.arange(len(times)) * classes + np.where(going, labels, self.actions[:, -1:])
        weights = np.where(going, 1, ENDED_VOTE)
        votes = np.bincount(cell.ravel(), weights.ravel(), len(times) * classes).reshape(len(times), classes)
        return Votes((votes / votes.sum(1, keepdims=True)).astype(np.float32), going.mean(0))
