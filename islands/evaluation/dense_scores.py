"""MoC and frame accuracy in the protocol's eight cells, as bootstrap draws in percent."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from islands.arrays import Array
from islands.errors import DataError
from islands.evaluation.bootstrap import Resampler
from islands.evaluation.predictions import Predictions, hits
from islands.evaluation.priors import TrainingPriors, decide
from islands.evaluation.protocol import CELLS
from islands.metrics import frame_accuracy, moc


class CellScores(NamedTuple):
    observed: float
    predicted: float
    rule: str
    draws: dict[str, Array]  # by metric


def pooled(right: Array, total: Array, people: list[str]) -> dict[str, Array]:
    """Pool the (videos, C) frames of one fold, and only then take each class's recall."""
    if not total.any():
        raise DataError("the test videos are too short: a scored window holds no frame")
    draw = Resampler(people)
    right, total = draw.sum(right), draw.sum(total)
    return {"MoC": 100 * moc(right, total), "frame accuracy": 100 * frame_accuracy(right, total)}


def cell_scores(predictions: Predictions, priors: TrainingPriors, rules: Sequence[str]) -> Iterator[CellScores]:
    """Each cell's scores under each rule."""
    for observed, predicted in CELLS:
        part = predictions.where(np.isclose(predictions.observed, observed))
        counts, shares = part.counts(predicted), part.shares(priors, predicted)
        for rule in rules:
            right = hits(decide(part.probabilities, rule, shares), counts)
            yield CellScores(observed, predicted, rule, pooled(right, counts.sum(1), part.people))
