"""Array types, and run-length coded labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


class Runs(NamedTuple):
    """Per-frame labels, stored as one class and one end per stretch of equal labels."""

    actions: Array  # (M,) class numbers
    ends: Array  # (M,) frames, exclusive

    @classmethod
    def merged(cls, actions: ArrayLike, ends: ArrayLike) -> Runs:
        """Runs without empty stretches or equal neighbours."""
        filled = np.diff(ends, prepend=0) > 0
        actions, ends = np.asarray(actions, dtype=np.int64)[filled], np.asarray(ends)[filled]
        last = np.append(actions[1:] != actions[:-1], True)
        return cls(actions[last], ends[last])

    @classmethod
    def of(cls, per_frame: Array) -> Runs:
        return cls.merged(per_frame, np.arange(1, len(per_frame) + 1))

    @property
    def starts(self) -> Array:
        return np.concatenate(([0], self.ends[:-1]))

    @property
    def lengths(self) -> Array:
        return self.ends - self.starts

    def at(self, times: Array) -> Array:
        """The class at each time. The last action goes on for ever."""
        return self.actions[self.ends[:-1].searchsorted(times, side="right")]

    def before(self, cut: float) -> Runs:
        whole = self.ends[:-1].searchsorted(cut)
        return Runs(self.actions[: whole + 1], np.concatenate((self.ends[:whole], [cut])))

    def after(self, cut: float) -> Runs:
        """What follows the cut, with times counted from it."""
        gone = self.ends[:-1].searchsorted(cut, side="right")
        return Runs(self.actions[gone:], self.ends[gone:] - cut)

    def stretched(self, factor: float) -> Runs:
        return Runs(self.actions, self.ends * factor)

    def counts(self, edges: Array, classes: int) -> Array:
        """Frames of each class between consecutive, rising edges: (len(edges) - 1, classes)."""
        points = np.union1d(edges, self.ends.clip(edges[0], edges[-1]))
        cell = (edges.searchsorted(points[:-1], side="right") - 1) * classes + self.at(points[:-1])
        return np.bincount(cell, np.diff(points), (len(edges) - 1) * classes).reshape(-1, classes)


def pad(rows: Sequence[Array], fill: float = -1) -> Array:
    """Rows of different lengths as one array, filled up on the right."""
    lengths = np.array([len(row) for row in rows])
    values = np.concatenate(rows)
    out = np.full((len(rows), lengths.max(), *values.shape[1:]), fill, dtype=values.dtype)
    out[np.arange(lengths.max()) < lengths[:, None]] = values
    return out
