"""The scores of both papers, each between 0 and 1 unless it says otherwise."""

import warnings
from collections.abc import Sequence

import numpy as np

from islands.arrays import Array

FLOOR = 1e-4  # every model's probabilities are mixed with this much of the uniform distribution


def ratio(part: Array, whole: Array) -> Array:
    """`part / whole`, and NaN where there is no whole."""
    return part / np.where(whole > 0, whole, np.nan)


def moc(right: Array, total: Array) -> Array:
    """Mean over classes: the mean recall of the classes that occur. Frames per true class: (..., C)."""
    occurs = total > 0
    return ratio((right / np.where(occurs, total, 1)).sum(-1), occurs.sum(-1))


def frame_accuracy(right: Array, total: Array) -> Array:
    return ratio(right.sum(-1), total.sum(-1))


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
    return ratio(np.nansum(precisions, 0), np.isfinite(precisions).sum(0))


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


def calibration_error(confidence: Array, right: Array, total: Array) -> Array:
    """The mean gap between confidence and accuracy. Each is a sum over a bin's frames: (..., bins)."""
    return ratio(np.abs(confidence - right).sum(-1), total.sum(-1))
