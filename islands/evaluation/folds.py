"""The one way to run folds: a job for each fold and seed, and one table of what they return."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from islands.data.dataset import Dataset, Fold
from islands.data.prefix import training_input
from islands.evaluation.dense_scores import Scoring
from islands.evaluation.jobs import Job, Runner
from islands.evaluation.model_scores import score_predictor
from islands.evaluation.priors import priors_of
from islands.models.spec import ModelSpec, train_predictor, with_settings

JobMaker = Callable[[int, Fold, int], Job]  # from a fold's number, the fold and a seed


class Measurement(NamedTuple):
    """A job that returns a scores table, and the names that its rows get."""

    job: Job
    names: dict[str, Any]


def training_job(spec: ModelSpec, train: Dataset, input: str, seed: int, effort: float, device: str) -> Job:
    """The job that gives a trained model. Those that differ only in how they forecast share one training."""
    job = Job(train_predictor, spec.as_trained(), train, training_input(input, train), seed, effort, device)
    return job if spec == spec.as_trained() else Job(with_settings, job, spec)


def model_jobs(spec: ModelSpec, scoring: Scoring, effort: float, device: str) -> JobMaker:
    """Jobs that train one of our models on a fold, and score it on that fold's test videos."""

    def job(number: int, fold: Fold, seed: int) -> Job:
        trained = training_job(spec, fold.train, scoring.input, seed, effort, device)
        return Job(score_predictor, trained, Job(priors_of, fold.train), fold.test, scoring)

    return job


def on_folds(job: JobMaker, folds: Sequence[Fold], seeds: Sequence[int], **names: Any) -> list[Measurement]:
    return [
        Measurement(job(number, fold, seed), names | {"fold": number, "seed": seed})
        for number, fold in enumerate(folds)
        for seed in seeds
    ]


def collect(runner: Runner, measurements: Iterable[Measurement]) -> pd.DataFrame:
    """Run the jobs, and join their scores tables."""
    wanted = list(measurements)
    tables = [
        table.assign(**{"seed": 0} | each.names)
        for each, table in zip(wanted, runner.run([each.job for each in wanted]), strict=True)
    ]
    return pd.concat(tables, ignore_index=True)
