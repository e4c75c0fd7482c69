"""A simulation of the intervals: do they hold the usual score as often as they claim?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islands.data.dataset import Dataset
from islands.data.protocol import CELLS
from islands.evaluation.dense_scores import pooled
from islands.evaluation.intervals import Jackknife, interval, mean_of
from islands.evaluation.predictions import Predictions, hits, predict_dataset
from islands.models.base import Predictor

GROUP_SIZES = (5, 10, 25)
GROUPS = 500  # of each size


def coverage(tests: Sequence[Dataset], *predictors: Predictor) -> pd.DataFrame:
    """How often the interval of a random group of people holds the mean score of such groups, in percent.

    Each predictor forecasts for its own test people. Groups are drawn from all of them with replacement,
    since without it a large group would be the whole population.
    """
    made = Predictions.joined([predict_dataset(*pair, "true") for pair in zip(predictors, tests, strict=True)])
    by_cell = []  # (2, people, C) right frames and true frames
    for observed, predicted in CELLS:
        cell = made.where(np.isclose(made.observed, observed))
        counts, people = cell.counts(predicted), Jackknife(cell.people)
        by_cell.append([people.by_person(x) for x in (hits(cell.probabilities.argmax(-1), counts), counts.sum(1))])
    rng, rows = np.random.default_rng(0), []
    for size in GROUP_SIZES:
        names, intervals = [str(i) for i in range(size)], []
        for chosen in rng.integers(len(by_cell[0][0]), size=(GROUPS, size)):
            cells = [pooled(right[chosen], total[chosen], names)["MoC"] for right, total in by_cell]
            intervals.append([interval(estimate) for estimate in (*cells, mean_of(cells))])
        value, low, high = np.moveaxis(np.array(intervals), -1, 0)  # (groups, cells + 1) each
        held = 100 * ((low <= value.mean(0)) & (value.mean(0) <= high)).mean(0)
        shares = {"mean of the cells": held[-1], "average cell": held[:-1].mean(), "worst cell": held[:-1].min()}
        rows += [(str(size), metric, share) for metric, share in shares.items()]
    table = pd.DataFrame(rows, columns=["people", "metric", "value"])
    return table.assign(input="true", minus="", low=np.nan, high=np.nan, seed_sd=np.nan, folds=len(tests), seeds=1)
