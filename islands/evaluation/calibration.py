"""Thresholds that make fine calls, and coarse calls, right at a chosen rate on held-out people."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.hierarchy import memberships_of
from islands.data.protocol import OBSERVED
from islands.errors import DataError, is_number
from islands.evaluation.intervals import MIN_PEOPLE, Jackknife, interval, standard_error
from islands.evaluation.predictions import Predictions, predict_dataset
from islands.evaluation.priors import TrainingPriors
from islands.models.ensemble import Ensemble

FINE, COARSE, UNKNOWN = range(3)
LEVELS = ("fine", "coarse", "unknown")
PRECISIONS = np.arange(30, 100) / 100
BINS = 200
CONFIDENCE_MARGIN = 0.2  # no call is made with a confidence this far below the request, however good the average is
MAX_PREFIXES = 1200  # forecast for one situation
EARLY, LATE = (0.1, 0.2, 0.3, 0.4), (0.5, 0.65, 0.8)
MEASURES = ("threshold", "precision", "low", "high", "coverage")
NO_THRESHOLD = (np.inf, np.nan, np.nan, np.nan, 0)


def situation(input: str, cut: float, length: float | None) -> str:
    """Forecasts are calibrated apart by their input, and by what is known of the cut's place.

    Saved models hold their thresholds under these names.
    """
    if length is None:
        return f"{input}, length unknown"
    return f"{input}, {'early' if cut / length < 0.45 else 'late'}"


def precision_row(precision: float) -> int:
    """The row of a table of thresholds that answers this request. Above 0.99 it lies past the table's end."""
    if not is_number(precision) or not 0 < precision <= 1:
        raise DataError(f"precision must be above 0 and at most 1, like 0.9, not {precision!r}")
    return int(PRECISIONS.searchsorted(precision - 1e-9))


def held_out(
    ensemble: Ensemble,
    data: Dataset,
    input: str,
    observed: Sequence[float] = OBSERVED,
    guess: TrainingPriors | None = None,
    limit: int = MAX_PREFIXES,
) -> Predictions:
    """Each member's forecasts for the people it has not seen. In a large data set, videos take turns at the cuts."""
    stride = -(-len(data) * len(observed) // limit)
    return Predictions.joined(
        [
            predict_dataset(member, fold.test.subset(ids), input, [share], guess)
            for member, fold in zip(ensemble.members, data.by_person(len(ensemble.members)), strict=True)
            for turn, share in enumerate(observed)
            if (ids := [v.id for v in fold.test if int(share * v.length)][turn % stride :: stride])
        ]
    )


class Calls(NamedTuple):
    confidence: Array  # (N, G) the probability of each step's likeliest label
    right: Array  # (N, G) the frames on which that label is right


def calls(probabilities: Array, counts: Array) -> Calls:
    return Calls(probabilities.max(-1), np.take_along_axis(counts, probabilities.argmax(-1)[..., None], -1)[..., 0])


def by_confidence(confidence: Array, frames: Array, bins: int) -> Array:
    """(N, bins): each forecast's frames, summed by the confidence of their steps."""
    cell = np.arange(len(frames))[:, None] * bins + np.minimum(confidence.astype(float) * bins, bins - 1).astype(int)
    return np.bincount(cell.ravel(), frames.ravel(), len(frames) * bins).reshape(-1, bins)


def lowest_threshold(
    confidence: Array, right: Array, total: Array, people: Jackknife, precisions: Array, slack: float
) -> Array:
    """For each precision, the `MEASURES` of the lowest threshold that reaches it. Coverage is in frames.

    It must reach it by half a standard error over people, and with `slack` extra wrong frames, so that a
    handful of lucky calls is not enough. Where none does, the threshold is infinite.
    """
    right, total = (by_confidence(confidence, frames, BINS)[:, ::-1].cumsum(1)[:, ::-1] for frames in (right, total))
    supported = np.count_nonzero(people.by_person(total), axis=0) >= MIN_PEOPLE  # (BINS,)
    right, total = people.sum(right), people.sum(total)  # (1 + people, BINS)
    cautious = right / (total + slack)
    assured = np.where(supported, cautious[0] - standard_error(cautious) / 2, 0)
    rows = np.tile(NO_THRESHOLD, (len(precisions), 1))
    for row, precision in zip(rows, precisions, strict=True):
        reached = (assured >= precision) & (np.arange(BINS) >= round((precision - CONFIDENCE_MARGIN) * BINS))
        if reached.any():
            first = reached.argmax()
            measured = interval(people.estimate(right[:, first] / total[:, first]))
            row[:] = first / BINS, *np.clip(measured, 0, 1), total[0, first]
    return rows


def thresholds(predictions: Predictions, memberships: Array) -> Array:
    """(precisions, 2, measures) for the fine and the coarse level. Coarse calls are made where fine ones are not."""
    counts, people = predictions.counts(), Jackknife(predictions.people)
    slack = float(np.mean([video.length for video in predictions.videos])) / 10
    total = counts.sum(-1)
    confidence, right = calls(predictions.probabilities, counts)
    fine = lowest_threshold(confidence, right, total, people, PRECISIONS, slack)
    coarse = np.tile(NO_THRESHOLD, (len(PRECISIONS), 1))
    if memberships.size:
        coarse_confidence, coarse_right = calls(predictions.probabilities @ memberships, counts @ memberships)
        for threshold in np.unique(fine[:, 0]):
            rest, rows = confidence < threshold, fine[:, 0] == threshold
            coarse[rows] = lowest_threshold(
                coarse_confidence, coarse_right * rest, total * rest, people, PRECISIONS[rows], slack
            )
    table = np.stack([fine, coarse], 1)
    table[..., -1] /= max(total.sum(), 1)
    return table


def held_out_by_situation(
    ensemble: Ensemble, data: Dataset, input: str, priors: TrainingPriors
) -> Iterator[tuple[str, Predictions]]:
    """Each situation that the training videos can stand for, and held-out forecasts in it. Early cuts come first."""
    early, late = (sorted(next(iter(data)).recognised), ()) if input == "recognised" else (EARLY, LATE)
    limit = min(MAX_PREFIXES, 300_000 // len(data.classes))
    for cuts, guess in ((early, None), (late, None), ((*early, *late), priors)):
        if cuts:
            name = situation(input, cuts[0], None if guess else 1)
            yield name, held_out(ensemble, data, input, cuts, guess, limit)


def calibrate(ensemble: Ensemble, data: Dataset, priors: TrainingPriors) -> dict[str, Array]:
    """Thresholds by situation, for each input that the ensemble can take."""
    if len(data.people) < max(MIN_PEOPLE, len(ensemble.members)) or max(video.length for video in data) < 10:
        return {}
    inputs = ["features"] if ensemble.shape.dims else [kind for kind in data.inputs if kind != "features"]
    return {
        name: thresholds(unseen, memberships_of(data.classes, data.hierarchy))
        for input in inputs
        for name, unseen in held_out_by_situation(ensemble, data, input, priors)
    }


def levels(fine: Array, coarse: Array, table: Array | None, precision: float) -> Array:
    """Each step's level: fine if sure enough, else coarse if sure enough, else unknown.

    fine: (..., C) and coarse: (..., coarse labels) are probabilities; table is one of `thresholds`.
    """
    level, row = np.full(fine.shape[:-1], UNKNOWN), precision_row(precision)
    if table is not None and row < len(PRECISIONS):
        level[coarse.max(-1, initial=-1) >= table[row, COARSE, 0]] = COARSE
        level[fine.max(-1) >= table[row, FINE, 0]] = FINE
    return level
