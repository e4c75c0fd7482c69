"""Sequence forecasts on folds: Ng & Fernando's Tables I to IV."""

from collections.abc import Mapping, Sequence

import pandas as pd

from islands.data.dataset import Dataset
from islands.evaluation.jobs import Job
from islands.evaluation.sequence_scores import sequence_scores
from islands.models.base import Predictor
from islands.models.spec import ModelSpec
from islands.reproduce.lab import Lab, Measurement, available


def measure(predictor: Predictor | None, test: Dataset, input: str) -> pd.DataFrame:
    return pd.DataFrame(sequence_scores(predictor, test, input).items(), columns=["metric", "estimate"])


def compare(
    lab: Lab,
    data: Dataset,
    models: Mapping[str, ModelSpec | None],
    inputs: Sequence[str],
    seeds: int = 1,
    validation: int = 0,
    effort: float = 1,
) -> pd.DataFrame:
    """Train and score each model on each fold. None stands for perfect forecasts."""
    return lab.collect(
        Measurement(
            Job(measure, model and lab.training(model, train, input, seed, effort), test, input),
            {"method": name, "input": input, "fold": number, "seed": seed},
        )
        for input in available(data, inputs)
        for name, model in models.items()
        for number, (train, test) in enumerate(lab.folds(data, validation))
        for seed in lab.seeds(seeds)
    )
