"""Is a selector trained long enough? Its score on the people who choose its stopping point."""

import pandas as pd

from islands.data.dataset import Dataset
from islands.data.hierarchy import memberships_of
from islands.evaluation.intervals import Jackknife
from islands.evaluation.jobs import Job
from islands.evaluation.predictions import Predictions
from islands.evaluation.selection import Choices, train_selector, weighted_accuracy
from islands.models.spec import ModelSpec
from islands.reproduce.experiments.granularity import split
from islands.reproduce.experiments.uncertainty import held_out_job
from islands.reproduce.lab import Lab, Measurement

BETA = 0.5


def measure(unseen: Predictions, hierarchy: dict[str, str], temporal: bool, effort: float) -> pd.DataFrame:
    sides, groups = split(unseen), memberships_of(unseen.videos[0].classes, hierarchy)
    training, validation = (Choices.of(side, groups) for side in sides)
    _, selector = train_selector(training, validation, temporal, 1 / BETA, [BETA], effort)[BETA]
    people, right = Jackknife(sides.validation.people), validation.right(selector.answers_fine(validation))
    fine, coarse, total = (people.sum(frames) for frames in (*right, validation.counts.sum(1)))
    accuracy = weighted_accuracy(fine, coarse, total, BETA)
    return pd.DataFrame({"metric": ["weighted accuracy"], "estimate": [people.estimate(100 * accuracy)]})


def compare(lab: Lab, data: Dataset, predictor: ModelSpec, effort: float) -> pd.DataFrame:
    unseen = held_out_job(lab, predictor, data.folds[0].train, "true")
    return lab.collect(
        Measurement(
            Job(measure, unseen, data.hierarchy, temporal, lab.scaled(effort)),
            {"method": name, "input": "true", "fold": 0},
        )
        for name, temporal in (("TCN", True), ("MLP", False))
    )
