"""Islands on test people: the precision that a request really gets, and how much it covers."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from islands.data.dataset import Dataset
from islands.data.hierarchy import memberships_of
from islands.evaluation.calibration import COARSE, FINE, LEVELS, calls, held_out_by_situation, levels, thresholds
from islands.evaluation.intervals import Estimate, Jackknife, aligned, interval
from islands.evaluation.jobs import Job
from islands.evaluation.predictions import predict_dataset
from islands.evaluation.priors import priors_of
from islands.metrics import ratio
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
) -> dict[tuple[str, float, str], list[Estimate]]:
    """By hierarchy, request and level: the right frames, the called frames and all frames."""
    _, unseen = next(held_out_by_situation(ensemble, train, input, priors_of(train)))  # the protocol's cuts are early
    predictions = predict_dataset(predictor, test, input)
    p, counts, people, sums = predictions.probabilities, predictions.counts(), Jackknife(predictions.people), {}
    frames = counts.sum(-1)
    for name, hierarchy in hierarchies.items():
        groups = memberships_of(test.classes, hierarchy)
        table, right = thresholds(unseen, groups), {FINE: calls(p, counts).right}
        if hierarchy:
            right[COARSE] = calls(p @ groups, counts @ groups).right
        for request in REQUESTS:
            called = levels(p, p @ groups, table, request)
            for level, hit in right.items():
                tally = np.stack([hit * (called == level), frames * (called == level), frames], -1).sum(1)
                sums[name, request, LEVELS[level]] = [people.estimate(frames) for frames in people.sum(tally).T]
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
            people, tallies = aligned([tally for fold in by_fold for tally in fold[hierarchy, request, level]])
            right, called, total = tallies.reshape(len(by_fold), 3, -1).sum(0)
            for metric, part, whole in (("precision", right, called), ("coverage", called, total)):
                counted = whole[1:] < whole[0]  # somebody without a call says nothing of the precision
                replicates = 100 * ratio(part, whole)[np.append(True, counted)]
                measured = np.clip(interval(Estimate(tuple(compress(people, counted)), replicates)), 0, 100)
                rows.append((name, input, hierarchy, f"{request:g}", level, metric, *measured))
    names = ["method", "input", "hierarchy", "request", "level", "metric", "value", "low", "high"]
    return pd.DataFrame(rows, columns=names).assign(minus="", seed_sd=np.nan, folds=len(folds), seeds=1)
