"""MoC and frame accuracy in the protocol's eight cells, in percent."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from islands.arrays import Array
from islands.errors import DataError
from islands.evaluation.intervals import Estimate, Jackknife
from islands.evaluation.predictions import Predictions, hits
from islands.evaluation.priors import TrainingPriors, decide
from islands.evaluation.protocol import CELLS
from islands.metrics import frame_accuracy, moc


class CellScores(NamedTuple):
    observed: float
    predicted: float
    rule: str
    scores: dict[str, Estimate]  # by metric


def pooled(right: Array, total: Array, who: list[str]) -> dict[str, Estimate]:
    """Pool the (videos, C) frames of one fold, and only then take each class's recall."""
    if not total.any():
        raise DataError("the test videos are too short: a scored window holds no frame")
    people = Jackknife(who)
    right, total = people.sum(right), people.sum(total)
    return {
        "MoC": people.estimate(100 * moc(right, total)),
        "frame accuracy": people.estimate(100 * frame_accuracy(right, total)),
    }


def cell_scores(predictions: Predictions, priors: TrainingPriors, rules: Sequence[str]) -> Iterator[CellScores]:
    """Each cell's scores under each rule."""
    for observed, predicted in CELLS:
        part = predictions.where(np.isclose(predictions.observed, observed))
        counts, shares = part.counts(predicted), part.shares(priors, predicted)
        for rule in rules:
            right = hits(decide(part.probabilities, rule, shares), counts)
            yield CellScores(observed, predicted, rule, pooled(right, counts.sum(1), part.people))
