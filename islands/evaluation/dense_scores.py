"""MoC and frame accuracy in the protocol's eight cells, in percent."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.protocol import CELLS, MAX_HORIZON
from islands.errors import DataError
from islands.evaluation.intervals import Estimate, Jackknife
from islands.evaluation.predictions import hits, predict_dataset
from islands.evaluation.priors import TrainingPriors, decide
from islands.metrics import frame_accuracy, moc
from islands.models.base import Predictor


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


def cell_scores(
    predictor: Predictor,
    priors: TrainingPriors,
    test: Dataset,
    input: str,
    rules: Sequence[str],
    with_length: bool = True,
    rate: float = 1,
) -> Iterator[CellScores]:
    """Each cell's scores under each rule. Where it can, the longest forecast serves the shorter windows too."""
    forecast = cache(partial(predict_dataset, predictor, test, input, guess=None if with_length else priors, rate=rate))
    each_window = any(part.depends_on_horizon for part in predictor.parts())
    for observed, predicted in CELLS:
        predictions = forecast(predicted=predicted if each_window else MAX_HORIZON)
        cell = predictions.where(np.isclose(predictions.observed, observed))
        counts, shares = cell.counts(predicted), cell.shares(priors, predicted)
        for rule in rules:
            right = hits(decide(cell.probabilities, rule, shares), counts)
            yield CellScores(observed, predicted, rule, pooled(right, counts.sum(1), cell.people))
