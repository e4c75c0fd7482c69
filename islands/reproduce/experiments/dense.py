"""Dense forecasts on folds: Ng & Fernando's Tables V and VI, and Scarafoni et al.'s Table 1."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from islands.data.dataset import Dataset
from islands.data.lea import SENSORS
from islands.evaluation.dense_scores import cell_name, cell_scores
from islands.evaluation.jobs import Job
from islands.evaluation.protocol import TrainingPriors, balanced, predict_dataset
from islands.models.base import Predictor
from islands.models.spec import ModelSpec
from islands.reproduce.lab import Lab, Measurement

AT_FORECAST_TIME = ("alignment", "share", "plan")  # settings that do not change the training, so rows can share one


def training(lab: Lab, model: ModelSpec, train: Dataset, input: str, seed: int | None = None, effort: float = 1) -> Job:
    later = {name: value for name, value in model.settings.items() if name in AT_FORECAST_TIME}
    shared = ModelSpec(model.kind, {k: v for k, v in model.settings.items() if k not in later}, model.members)
    job = lab.training(shared, train, input, seed, effort)
    return Job(adjusted, job, later) if later else job


def adjusted(predictor: Predictor, settings: dict[str, Any]) -> Predictor:
    for module in predictor.modules():
        vars(module).update({name: value for name, value in settings.items() if name in vars(module)})
    return predictor


def measure(predictor: Predictor, priors: TrainingPriors, test: Dataset, input: str, with_length: bool) -> pd.DataFrame:
    """Both metrics under both rules, in each cell and as the mean of the eight."""
    predictions = predict_dataset(predictor, test, input, guess=None if with_length else priors)
    # Without the length, the balanced rule does not know the window either, and takes the whole video's shares.
    rules = {
        "likeliest": lambda p, a, b: p.argmax(-1),
        "balanced": lambda p, a, b: balanced(p, priors.shares(a, a + b) if with_length else priors.shares(0, 1)),
    }
    rows = [
        (rule, cell_name(a, b), metric, draws)
        for a, b, by_rule in cell_scores(predictions, *rules.values())
        for rule, scores in zip(rules, by_rule, strict=True)
        for metric, draws in scores.items()
    ]
    means = [
        (rule, "mean", metric, np.mean([row[3] for row in rows if (row[0], row[2]) == (rule, metric)], 0))
        for rule, _, metric, _ in rows[:4]
    ]
    return pd.DataFrame(rows + means, columns=["rule", "cell", "metric", "draws"])


def priors_of(train: Dataset) -> TrainingPriors:
    return TrainingPriors.of(train)


def inputs(data: Dataset, wanted: Sequence[str] | None = None) -> list[str]:
    """What a data set is scored on. Lea's files are there for their features alone."""
    has = ["features"] if data.name in SENSORS else data.inputs
    if wanted is None:  # the kitchen's features would double the default run's time
        wanted = ["true", "recognised"] if data.name == "kitchen" else has
    return [kind for kind in has if kind in wanted]


def runs(
    lab: Lab,
    data: Dataset,
    models: Mapping[str, ModelSpec],
    only: Sequence[str] | None = None,
    seeds: int = 1,
    validation: int = 0,
    effort: float = 1,
    with_length: bool = True,
) -> Iterator[Measurement]:
    for input in inputs(data, only):
        for name, model in models.items():
            for number, (train, test) in enumerate(lab.folds(data, validation)):
                for seed in lab.seeds(seeds):
                    trained = training(lab, model, train, input, seed, effort)
                    job = Job(measure, trained, Job(priors_of, train), test, input, with_length)
                    yield Measurement(job, test, {"method": name, "input": input, "fold": number, "seed": seed})


def compare(lab: Lab, data: Dataset, models: Mapping[str, ModelSpec], **options: Any) -> pd.DataFrame:
    """Train and score each model on each fold and input. `options` are those of `runs`."""
    return lab.collect(runs(lab, data, models, **options))


def validation_folds(data: Dataset) -> int:
    """Two quarters of a large data set's training people are enough; a small one needs all four."""
    return 2 if len(data) > 500 else 4
