"""Dense forecasts on folds: Ng & Fernando's Tables V and VI, and Scarafoni et al.'s Table 1."""

from collections.abc import Mapping, Sequence

import pandas as pd

from islands.data.dataset import Dataset
from islands.data.prefix import INPUTS
from islands.data.protocol import cell_name
from islands.evaluation.dense_scores import cell_scores
from islands.evaluation.intervals import mean_of
from islands.evaluation.jobs import Job
from islands.evaluation.priors import RULES, TrainingPriors, priors_of
from islands.models.base import Predictor
from islands.models.spec import ModelSpec
from islands.reproduce.lab import Lab, Measurement, available


def measure(predictor: Predictor, priors: TrainingPriors, test: Dataset, input: str, with_length: bool) -> pd.DataFrame:
    """Both metrics under both rules, in each cell and as the mean of the eight."""
    rows = [
        (cell.rule, cell_name(cell.observed, cell.predicted), metric, estimate)
        for cell in cell_scores(predictor, priors, test, input, RULES, with_length)
        for metric, estimate in cell.scores.items()
    ]
    table = pd.DataFrame(rows, columns=["rule", "cell", "metric", "estimate"])
    cells = table.groupby(["rule", "metric"], sort=False)["estimate"]
    means = [(rule, "mean", metric, mean_of(list(estimate))) for (rule, metric), estimate in cells]
    return pd.DataFrame(rows + means, columns=table.columns)


def compare(
    lab: Lab,
    data: Dataset,
    models: Mapping[str, ModelSpec],
    inputs: Sequence[str] = INPUTS,
    seeds: int = 1,
    validation: int = 0,
    effort: float = 1,
    with_length: bool = True,
) -> pd.DataFrame:
    """Train and score each model on each fold, with each of these inputs that the data set has."""
    wanted = []
    for input in available(data, inputs):
        for name, model in models.items():
            for number, (train, test) in enumerate(lab.folds(data, validation)):
                for seed in lab.seeds(seeds):
                    trained = lab.training(model, train, input, seed, effort)
                    job = Job(measure, trained, Job(priors_of, train), test, input, with_length)
                    wanted.append(Measurement(job, {"method": name, "input": input, "fold": number, "seed": seed}))
    return lab.collect(wanted)


def validation_folds(data: Dataset) -> int:
    """Two quarters of a large data set's training people are enough; a small one needs all four."""
    return 2 if len(data) > 500 else 4
