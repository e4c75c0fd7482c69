"""Dense forecasts on folds: Ng & Fernando's Tables V and VI, and Scarafoni et al.'s Table 1."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from islands.data.dataset import Dataset
from islands.data.prefix import INPUTS
from islands.evaluation.dense_scores import Scoring
from islands.evaluation.folds import model_jobs, on_folds
from islands.evaluation.priors import RULES, Rule
from islands.models.spec import ModelSpec
from islands.reproduce.lab import Lab, available


def compare(
    lab: Lab,
    data: Dataset,
    models: Mapping[str, ModelSpec],
    inputs: Sequence[str] = INPUTS,
    seeds: int = 1,
    validation: int = 0,
    effort: float = 1,
    rules: tuple[Rule, ...] = RULES,
    **scoring: Any,
) -> pd.DataFrame:
    """Train and score each model on each fold, with each of these inputs that the data has. `Scoring` has the rest."""
    wanted = []
    for input in available(data, inputs):
        for name, model in models.items():
            jobs = model_jobs(model, Scoring(input, rules=rules, **scoring), lab.scaled(effort), lab.device)
            wanted += on_folds(jobs, lab.folds(data, validation), lab.seeds(seeds), method=name, input=input)
    return lab.collect(wanted)


def validation_folds(data: Dataset) -> int:
    """Two quarters of a large data set's training people are enough; a small one needs all four."""
    return 2 if len(data) > 500 else 4
