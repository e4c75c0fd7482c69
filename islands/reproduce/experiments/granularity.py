"""Selectors on folds: Scarafoni et al.'s Fig. 3 to 6.

A selector learns from a ensemble's forecasts for the training people that each member has not seen.
A quarter of those people choose its stopping point and its γ. Test people are only ever scored.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.hierarchy import memberships_of
from islands.data.protocol import MAX_HORIZON, OBSERVED
from islands.evaluation.intervals import Estimate, Jackknife, mean_of
from islands.evaluation.jobs import Job
from islands.evaluation.predictions import Predictions, predict_dataset
from islands.evaluation.priors import TrainingPriors, priors_of
from islands.evaluation.selection import (
    Choices,
    Right,
    Selector,
    closed_form,
    oracle,
    train_selector,
    weighted_accuracy,
)
from islands.metrics import moc, ratio
from islands.models.base import Predictor
from islands.models.spec import ModelSpec
from islands.reproduce.experiments.uncertainty import held_out_job
from islands.reproduce.lab import Lab, Measurement, available

BETAS = [0.25, 0.5, 1, 2]
GAMMAS = [-0.9, -0.7, -0.4, 0, 0.5, 1, 2, 4]  # the paper's 1/β, and ours below 0, which favour coarse answers

Selectors = dict[float, dict[float, tuple[float, Selector]]]  # by γ, then β: validation accuracy and selector


class People(NamedTuple):
    training: Predictions
    validation: Predictions


def split(unseen: Predictions) -> People:
    validating = np.isin(unseen.people, sorted(set(unseen.people))[::4])
    return People(unseen.where(~validating), unseen.where(validating))


def fit_selectors(unseen: Predictions, hierarchy: dict[str, str], temporal: bool, effort: float) -> Selectors:
    groups = memberships_of(unseen.videos[0].classes, hierarchy)
    training, validation = (Choices.of(predictions, groups) for predictions in split(unseen))
    return {gamma: train_selector(training, validation, temporal, gamma, BETAS, effort) for gamma in GAMMAS}


def _scores(
    predictions: Predictions, choices: Choices, right: Right, beta: float, fine: Array | None
) -> dict[str, Estimate]:
    """Each score is the mean of the two 50% cells."""
    cells = []
    for share in OBSERVED:
        rows = np.isclose(predictions.observed, share)
        people, counts = Jackknife(np.array(predictions.people)[rows]), choices.counts[rows]
        fine_right, coarse_right, total = (people.sum(x) for x in (right.fine[rows], right.coarse[rows], counts.sum(1)))
        cell = {
            "weighted accuracy": weighted_accuracy(fine_right, coarse_right, total, beta),
            "fine accuracy": moc(fine_right, total),
            "coarse accuracy": moc(coarse_right, total),
        }
        if fine is not None:
            cell["coarse frames"] = ratio(people.sum((counts.sum(-1) * ~fine[rows]).sum(1)), total.sum(1))
        cells.append({metric: people.estimate(100 * replicates) for metric, replicates in cell.items()})
    return {metric: mean_of([cell[metric] for cell in cells]) for metric in cells[0]}


def _answers(
    predictions: Predictions, choices: Choices, priors: TrainingPriors, learned: Mapping[str, Selectors], sweep: bool
) -> Iterator[tuple[str, float, Choices, Array]]:
    """Each selector's name, β, the labels that it chooses among, and where it answers fine."""
    never = np.zeros(choices.fine.shape, dtype=bool)
    group = choices.memberships.argmax(1)
    last = np.array(
        [
            v.runs.at(np.array([int(a * v.length) - 1]))[0]
            for v, a in zip(predictions.videos, predictions.observed, strict=True)
        ]
    )
    commonest = (priors.shares(min(OBSERVED), max(OBSERVED) + MAX_HORIZON) @ choices.memberships).argmax()
    for beta in BETAS:
        yield "always fine", beta, choices, ~never
        yield "always coarse", beta, choices, never
        yield "constant coarse", beta, choices._replace(coarse=never + commonest), never
        yield "repeat true coarse", beta, choices._replace(coarse=never + group[last][:, None]), never
        by_cut = [closed_form(choices, beta, priors.shares(a, a + MAX_HORIZON)) for a in OBSERVED]
        yield "closed form", beta, choices, np.where(np.isclose(predictions.observed, OBSERVED[0])[:, None], *by_cut)
        for kind, selectors in learned.items():
            tuned = max(GAMMAS, key=lambda gamma: selectors[gamma][beta][0])
            named = {f"{kind}, γ = 1/β": 1 / beta, f"{kind}, γ tuned": tuned}
            for name, gamma in (named | ({f"γ = {g:g}": g for g in GAMMAS} if sweep and kind == "TCN" else {})).items():
                yield name, beta, choices, selectors[gamma][beta][1].answers_fine(choices)


def measure(
    predictor: Predictor,
    unseen: Predictions,
    priors: TrainingPriors,
    test: Dataset,
    input: str,
    hierarchy: dict[str, str],
    *fitted: Selectors,
) -> pd.DataFrame:
    """Every selector on the test people, and on the validation people, with the sweep of γ."""
    groups, learned, rows = memberships_of(test.classes, hierarchy), dict(zip(("TCN", "MLP"), fitted, strict=False)), []
    for people, predictions in (
        ("test", predict_dataset(predictor, test, input)),
        ("validation", split(unseen).validation),
    ):
        choices = Choices.of(predictions, groups)
        scored = [
            (name, beta, _scores(predictions, choices, among.right(fine), beta, fine))
            for name, beta, among, fine in _answers(predictions, choices, priors, learned, sweep=people == "validation")
        ]
        scored += [("oracle", beta, _scores(predictions, choices, oracle(choices, beta), beta, None)) for beta in BETAS]
        rows += [
            (name, people, f"{beta:g}", metric, d)
            for name, beta, scores in scored
            for metric, d in scores.items()
            if metric in ("weighted accuracy", "coarse frames") or name.startswith("γ")
        ]
    return pd.DataFrame(rows, columns=["method", "people", "beta", "metric", "estimate"])


def selectors_job(
    lab: Lab, model: ModelSpec, train: Dataset, input: str, hierarchy: dict[str, str], temporal: bool = True
) -> Job:
    return Job(fit_selectors, held_out_job(lab, model, train, input), hierarchy, temporal, lab.effort)


def compare(
    lab: Lab,
    data: Dataset,
    predictors: Mapping[str, ModelSpec],
    hierarchy: dict[str, str],
    with_mlp: Sequence[str] = (),
    inputs: Sequence[str] = ("true", "recognised"),
) -> pd.DataFrame:
    wanted = []
    for input in available(data, inputs):
        for name, model in predictors.items():
            for number, (train, test) in enumerate(lab.folds(data)):
                kinds = [True, False] if name in with_mlp else [True]
                needs = lab.training(model, train, input), held_out_job(lab, model, train, input), Job(priors_of, train)
                selectors = [selectors_job(lab, model, train, input, hierarchy, temporal) for temporal in kinds]
                job = Job(measure, *needs, test, input, hierarchy, *selectors)
                wanted.append(Measurement(job, {"predictor": name, "input": input, "fold": number}))
    return lab.collect(wanted)
