"""Islands on test people: the precision that a request really gets, and how much it covers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.hierarchy import memberships_of
from islands.evaluation.bootstrap import Resampler, interval
from islands.evaluation.calibration import COARSE, FINE, LEVELS, calls, held_out_by_situation, levels, thresholds
from islands.evaluation.jobs import Job
from islands.evaluation.predictions import predict_dataset
from islands.evaluation.priors import priors_of
from islands.models.base import Predictor
from islands.models.ensemble import Ensemble
from islands.models.spec import ModelSpec
from islands.reproduce.lab import Lab, available

REQUESTS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def measure(
    predictor: Predictor,
    ensemble: Ensemble,
    train: Dataset,
    test: Dataset,
    input: str,
    hierarchies: dict[str, dict[str, str]],
) -> dict[tuple[str, float, str], Array]:
    """By hierarchy, request and level: draws of the right frames, the called frames and all frames."""
    _, unseen = next(held_out_by_situation(ensemble, train, input, priors_of(train)))  # the protocol's cuts are early
    predictions = predict_dataset(predictor, test, input)
    p, counts, draw, sums = predictions.probabilities, predictions.counts(), Resampler(predictions.people), {}
    frames = counts.sum(-1)
    for name, hierarchy in hierarchies.items():
        groups = memberships_of(test.classes, hierarchy)
        table, right = thresholds(unseen, groups), {FINE: calls(p, counts)[1]}
        if hierarchy:
            right[COARSE] = calls(p @ groups, counts @ groups)[1]
        for request in REQUESTS:
            called = levels(p, p @ groups, table, request)
            for level, hit in right.items():
                tally = np.stack([hit * (called == level), frames * (called == level), frames], -1).sum(1)
                sums[name, request, LEVELS[level]] = draw.sum(tally)
    return sums


def compare(
    lab: Lab,
    data: Dataset,
    models: Mapping[str, ModelSpec],
    hierarchies: dict[str, dict[str, str]],
    inputs: Sequence[str],
) -> pd.DataFrame:
    """Tidy results. Frames are pooled over the folds, since a fold may have no call at all."""
    folds, rows = lab.folds(data), []
    jobs = {
        (name, input): [
            Job(
                measure,
                lab.training(model, train, input),
                lab.training(model.for_calibration(), train, input),
                train,
                test,
                input,
                hierarchies,
            )
            for train, test in folds
        ]
        for name, model in models.items()
        for input in available(data, inputs)
    }
    lab.runner.complete([job for each in jobs.values() for job in each])
    for (name, input), each in jobs.items():
        by_fold = lab.runner.run(each)
        for hierarchy, request, level in by_fold[0]:
            right, called, total = np.sum([fold[hierarchy, request, level] for fold in by_fold], 0).T
            for metric, draws in (
                ("precision", right / np.where(called > 0, called, np.nan)),
                ("coverage", called / total),
            ):
                rows.append((name, input, hierarchy, f"{request:g}", level, metric, *interval(100 * draws)))
    names = ["method", "input", "hierarchy", "request", "level", "metric", "value", "low", "high"]
    return pd.DataFrame(rows, columns=names).assign(minus="", seed_sd=np.nan, folds=len(folds), seeds=1)
