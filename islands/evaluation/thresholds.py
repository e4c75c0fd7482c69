"""Thresholds that make fine calls, and coarse calls, right at a chosen rate."""

import numpy as np

from islands.arrays import Array
from islands.errors import DataError, is_number
from islands.evaluation.calls import COARSE, FINE, UNKNOWN, Calls
from islands.evaluation.intervals import MIN_PEOPLE, Jackknife, interval, standard_error
from islands.metrics import ratio

PRECISIONS = np.arange(30, 100) / 100
BINS = 200
CONFIDENCE_MARGIN = 0.3  # no call is made with a confidence this far below the request, however good the average is
TOLERANCE = 0.03  # one standard error below the measured precision may fall this far short of the request
MEASURES = ("threshold", "precision", "low", "high", "coverage")
NO_THRESHOLD = (np.inf, np.nan, np.nan, np.nan, 0)


def precision_row(precision: float) -> int:
    """The row of a table of thresholds that answers this request. Above 0.99 it lies past the table's end."""
    if not is_number(precision) or not 0 < precision <= 1:
        raise DataError(f"precision must be above 0 and at most 1, like 0.9, not {precision!r}")
    return int(PRECISIONS.searchsorted(precision - 1e-9))


def assured(right: Array, called: Array, slack: float = 0) -> Array:
    """(BINS,) the precision to count on, from (1 + people, BINS) frames, with `slack` more wrong ones."""
    measured = right / np.maximum(called + slack, 1e-9)
    return measured[0] - np.maximum(standard_error(measured) - TOLERANCE, 0)


def lowest_thresholds(right: Array, called: Array, people: Jackknife, precisions: Array, slack: float) -> Array:
    """For each precision, the `MEASURES` of the lowest threshold that reaches it, or an infinite one.

    right, called: (parts, people, BINS) frames at each threshold. Each part of the video that has calls must reach
    the precision. So must all together, with `slack` more wrong frames, so that a few lucky calls are not enough.
    """
    supported = np.count_nonzero(called.sum(0), axis=0) >= MIN_PEOPLE  # (BINS,)
    right, called = (np.concatenate([x.sum(1, keepdims=True), x.sum(1, keepdims=True) - x], 1) for x in (right, called))
    by_part = [np.where(c[0] > 0, assured(r, c), 1) for r, c in zip(right, called, strict=True)]
    right, called = right.sum(0), called.sum(0)  # (1 + people, BINS)
    worst = np.min([assured(right, called, slack), *by_part], axis=0) * supported
    rows = np.tile(NO_THRESHOLD, (len(precisions), 1))
    for row, precision in zip(rows, precisions, strict=True):
        reached = (worst >= precision) & (np.arange(BINS) >= max(round((precision - CONFIDENCE_MARGIN) * BINS), 1))
        if reached.any():
            first = reached.argmax()
            measured = interval(people.estimate(ratio(right[:, first], called[:, first])))
            row[:] = first / BINS, *np.clip(measured, 0, 1), called[0, first]
    return rows


def thresholds(calls: Calls, in_each_fifth: bool = False) -> Array:
    """(precisions, 2, measures) for the fine and the coarse level. Coarse calls are made where fine ones are not.

    in_each_fifth: they must hold in each fifth of the video, since a forecast cannot tell in which it is made.
    """
    people, slack = Jackknife(calls.people), float(np.mean([cut.video.length for cut in calls.cuts])) / 10
    parts, part = np.unique(calls.fifths * in_each_fifth, return_inverse=True)
    size = len(parts), len(people.people), BINS
    bins = np.minimum(calls.confidence * BINS, BINS - 1).astype(int)
    cells = (part * size[1] + people.person)[:, None, None] * BINS + bins  # (N, G, 2)

    def find(level: int, steps: Array, precisions: Array) -> Array:
        sums = (
            np.bincount(cells[..., level][steps], frames[steps], np.prod(size)).reshape(size)
            for frames in (calls.right[..., level], calls.frames)
        )
        right, called = (x[..., ::-1].cumsum(-1)[..., ::-1] for x in sums)  # at least so sure
        return lowest_thresholds(right, called, people, precisions, slack)

    fine, coarse = find(FINE, calls.frames > 0, PRECISIONS), np.tile(NO_THRESHOLD, (len(PRECISIONS), 1))
    for threshold in np.unique(fine[:, 0]) if calls.confidence[..., COARSE].any() else ():
        rows, rest = fine[:, 0] == threshold, (calls.frames > 0) & (calls.confidence[..., FINE] < threshold)
        coarse[rows] = find(COARSE, rest, PRECISIONS[rows])
    table = np.stack([fine, coarse], 1)
    table[..., -1] /= max(calls.frames.sum(), 1)
    return table


def levels(confidence: Array, table: Array | None, precision: float) -> Array:
    """Each step's level: fine if sure enough, else coarse if sure enough, else unknown. confidence: (..., 2)."""
    level, row = np.full(confidence.shape[:-1], UNKNOWN), precision_row(precision)
    if table is not None and row < len(PRECISIONS):
        for each in (COARSE, FINE):
            level[confidence[..., each] >= table[row, each, 0]] = each
    return level
