"""The scores of both papers, each between 0 and 1 unless it says otherwise."""

import warnings
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from islands.arrays import Array, Runs

FLOOR = 1e-4  # every model's probabilities are mixed with this much of the uniform distribution
CONFIDENCE_BINS = 15  # of the calibration error
OVERLAPS = (0.1, 0.25, 0.5)  # of the segmental F1

Segments = Sequence[tuple[int, int, int]]  # the class, start and exclusive end of each


def ratio(part: Array, whole: Array) -> Array:
    """`part / whole`, and NaN where there is no whole."""
    return part / np.where(whole > 0, whole, np.nan)


def moc(right: Array, total: Array) -> Array:
    """Mean over classes: the mean recall of the classes that occur. Frames per true class: (..., C)."""
    occurs = total > 0
    return ratio((right / np.where(occurs, total, 1)).sum(-1), occurs.sum(-1))


def frame_accuracy(right: Array, total: Array) -> Array:
    return ratio(right.sum(-1), total.sum(-1))


def frames_right(truth: Runs, forecast: Runs, classes: int) -> Array:
    """(C,) the frames of each true class that the forecast has right. Its last label goes on for ever."""
    changes = forecast.ends[:-1]
    edges = np.sort(np.concatenate(([0], truth.ends, changes[changes < truth.ends[-1]])))
    true = truth.at(edges[:-1])
    return np.bincount(true, (edges[1:] - edges[:-1]) * (true == forecast.at(edges[:-1])), classes)


def best_draw(right: Array, total: Array) -> int:
    """Top-1's choice for one video: the draw with the best MoC, and the first in a tie. right: (draws, C)."""
    return int(np.argmax(moc(right, total).round(12))) if total.any() else 0


def segments(runs: Runs, ignored: Collection[int] = ()) -> Segments:
    """The stretches of equal labels, apart from those of the ignored classes and those without a class."""
    ends = runs.ends.tolist()
    stretches = zip(runs.actions.tolist(), [0, *ends], ends, strict=False)
    return [stretch for stretch in stretches if stretch[0] >= 0 and stretch[0] not in ignored]


@lru_cache(maxsize=10_000)
def _edit_distance(one: tuple[int, ...], other: tuple[int, ...]) -> int:
    from nltk.metrics import edit_distance

    return edit_distance(one, other)


def edit_score(truth: Segments, forecast: Segments) -> float:
    """One less the Levenshtein distance between the two orders of actions, as a share of the longer."""
    orders = (tuple(action for action, _, _ in side) for side in (truth, forecast))
    return 1 - _edit_distance(*orders) / max(len(truth), len(forecast), 1)


def segment_matches(truth: Segments, forecast: Segments) -> Array:
    """For each of `OVERLAPS`, how many true segments are found.

    A forecast segment claims the true one of its class with which it has the largest intersection over union,
    and finds it if that reaches the overlap. A true segment is found once at most.
    """
    best = [0.0] * len(truth)  # of the claims on each true segment
    for action, start, end in forecast:
        overlaps = [
            (min(end, true_end) - max(start, true_start)) / (max(end, true_end) - min(start, true_start))
            if true_action == action
            else 0
            for true_action, true_start, true_end in truth
        ]
        if overlaps:
            claimed = overlaps.index(max(overlaps))
            best[claimed] = max(best[claimed], overlaps[claimed])
    return np.array([sum(reached >= needed for reached in best) for needed in OVERLAPS])


def f1(matches: Array, true: Array, forecast: Array) -> Array:
    """The harmonic mean of precision and recall, from counts of segments."""
    return ratio(2 * matches, true + forecast)


def bleu(reference: Sequence[int], forecast: Sequence[int]) -> list[float]:
    """Sentence BLEU-1 and BLEU-2, without smoothing."""
    from nltk.translate.bleu_score import sentence_bleu

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\s*The hypothesis contains 0 counts")  # the score is then 0
        scores = sentence_bleu([list(reference)], list(forecast), weights=[(1,), (0.5, 0.5)])
    return [round(float(score), 12) for score in scores]


def item_accuracy(reference: Sequence[int], forecast: Sequence[int]) -> float:
    """The share of the reference's positions that the forecast has right."""
    return sum(a == b for a, b in zip(reference, forecast, strict=False)) / len(reference)


def mean_average_precision(
    scores: Array, present: Array, person: Array | None = None, weights: Array | None = None
) -> Array:
    """mAP over the classes that occur. scores, present: (N, C).

    Returns one value for each row of `weights` (replicates, people), where `person` (N,) numbers the people.
    """
    person = np.zeros(len(scores), dtype=int) if person is None else person
    weights = np.ones((1, person.max() + 1)) if weights is None else weights
    people, precisions = weights.shape[1], []
    for score, positive in zip(scores.T, present.T.astype(bool), strict=True):
        if positive.any():
            thresholds = np.unique(-score[positive])
            cell, size = thresholds.searchsorted(-score) * people + person, (len(thresholds) + 1) * people
            called, hits = (
                np.bincount(c, minlength=size).reshape(-1, people)[:-1] @ weights.T for c in (cell, cell[positive])
            )
            precisions.append(ratio(np.nansum(hits * ratio(hits.cumsum(0), called.cumsum(0)), 0), hits.sum(0)))
    by_class = np.array(precisions)
    return ratio(np.nansum(by_class, 0), np.isfinite(by_class).sum(0))


def floored(probabilities: Array) -> Array:
    return (1 - FLOOR) * probabilities + FLOOR / probabilities.shape[-1]


def tempered(probabilities: Array, temperature: float) -> Array:
    """Temperature scaling: above 1 it flattens a distribution, below 1 it sharpens it."""
    scaled = (probabilities / probabilities.max(-1, keepdims=True)) ** (1 / temperature)
    return scaled / scaled.sum(-1, keepdims=True)


def negative_log_likelihood(probabilities: Array, counts: Array) -> Array:
    """Nats, summed over the frames of each step. probabilities, counts of true frames: (..., C)."""
    return -(counts * np.log(floored(probabilities))).sum(-1)


def brier(probabilities: Array, counts: Array) -> Array:
    """Squared distance to the one-hot truth, summed over the frames of each step."""
    return counts.sum(-1) * (1 + np.square(probabilities).sum(-1)) - 2 * (counts * probabilities).sum(-1)


class Choice(NamedTuple):
    confidence: Array  # (N, G) the probability of each step's likeliest label
    right: Array  # (N, G) the frames on which that label is right


def own_choice(probabilities: Array, counts: Array) -> Choice:
    return Choice(probabilities.max(-1), np.take_along_axis(counts, probabilities.argmax(-1)[..., None], -1)[..., 0])


def by_confidence(confidence: Array, frames: Array, bins: int) -> Array:
    """(N, bins): each forecast's frames, summed by the confidence of their steps."""
    cell = np.arange(len(frames))[:, None] * bins + np.minimum(confidence.astype(float) * bins, bins - 1).astype(int)
    return np.bincount(cell.ravel(), frames.ravel(), len(frames) * bins).reshape(-1, bins)


def calibration_error(confidence: Array, right: Array, total: Array) -> Array:
    """The mean gap between confidence and accuracy. Each is a sum over a bin's frames: (..., bins)."""
    return ratio(np.abs(confidence - right).sum(-1), total.sum(-1))
