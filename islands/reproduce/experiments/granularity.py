"""Selectors on folds: Scarafoni et al.'s Fig. 3 to 6.

A selector learns from an ensemble's forecasts for the training people that each member has not seen.
A quarter of those people choose its stopping point and its γ. Test people are only ever scored.
Each seed has a predictor and selectors of its own. The forecasts that the selectors learn from are shared.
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
INVERSES = [1 / beta for beta in BETAS]
GAMMAS = [-0.9, -0.5, 0, 0.5, 1, 2, 4]  # those below 0 are ours, and favour coarse answers
# Does the best γ grow with 1/β? Then the first of these beats the second, at both ends of β's range.
TREND = {"high γ for low β": {0.25: 2, 2: 0}, "high γ for high β": {0.25: 0, 2: 2}}

Selectors = dict[float, dict[float, tuple[float, Selector]]]  # by γ, then β: validation accuracy and selector


class People(NamedTuple):
    training: Predictions
    validation: Predictions


class Answer(NamedTuple):
    method: str
    beta: float
    among: Choices  # the labels that it chooses among
    fine: Array  # (N, G) where it answers fine


def split(unseen: Predictions) -> People:
    validating = np.isin(unseen.people, sorted(set(unseen.people))[::4])
    return People(unseen.where(~validating), unseen.where(validating))


def fit_selectors(
    unseen: Predictions, hierarchy: dict[str, str], temporal: bool, gammas: list[float], effort: float, seed: int
) -> Selectors:
    groups = memberships_of(unseen.videos[0].classes, hierarchy)
    training, validation = (Choices.of(predictions, groups) for predictions in split(unseen))
    return {gamma: train_selector(training, validation, temporal, gamma, BETAS, effort, seed) for gamma in gammas}


def _scores(
    predictions: Predictions, frames: Array, right: Right, beta: float, coarse_frames: Array | None
) -> dict[str, Estimate]:
    """Each score is the mean of the two 50% cells. frames: (N, C) of each true class; coarse_frames: (N,)."""
    cells = []
    for share in OBSERVED:
        rows = np.isclose(predictions.observed, share)
        people = Jackknife(np.array(predictions.people)[rows])
        fine_right, coarse_right, total = (people.sum(x[rows]) for x in (right.fine, right.coarse, frames))
        cell = {
            "weighted accuracy": weighted_accuracy(fine_right, coarse_right, total, beta),
            "fine accuracy": moc(fine_right, total),
            "coarse accuracy": moc(coarse_right, total),
        }
        if coarse_frames is not None:
            cell["coarse frames"] = ratio(people.sum(coarse_frames[rows]), total.sum(1))
        cells.append({metric: people.estimate(100 * replicates) for metric, replicates in cell.items()})
    return {metric: mean_of([cell[metric] for cell in cells]) for metric in cells[0]}


def untrained_answers(predictions: Predictions, choices: Choices, priors: TrainingPriors) -> Iterator[Answer]:
    never, group = np.zeros(choices.fine.shape, dtype=bool), choices.memberships.argmax(1)
    cuts = zip(predictions.videos, predictions.observed, strict=True)
    last = np.array([video.runs.at(np.array(int(share * video.length) - 1)) for video, share in cuts])
    commonest = (priors.shares(min(OBSERVED), max(OBSERVED) + MAX_HORIZON) @ choices.memberships).argmax()
    first_cut = np.isclose(predictions.observed, OBSERVED[0])[:, None]
    for beta in BETAS:
        yield Answer("always fine", beta, choices, ~never)
        yield Answer("always coarse", beta, choices, never)
        yield Answer("constant coarse", beta, choices._replace(coarse=never + commonest), never)
        yield Answer("repeat true coarse", beta, choices._replace(coarse=never + group[last][:, None]), never)
        by_cut = [closed_form(choices, beta, priors.shares(a, a + MAX_HORIZON)) for a in OBSERVED]
        yield Answer("closed form", beta, choices, np.where(first_cut, *by_cut))


def named_gammas(kind: str, selectors: Selectors, beta: float, people: str) -> dict[str, float]:
    """The γ behind each of a selector's rows. Only a full sweep has more than the paper's."""
    named = {f"{kind}, γ = 1/β": 1 / beta}
    if list(selectors) != GAMMAS:
        return named
    if people == "validation":
        return {f"γ = {gamma:g}": gamma for gamma in GAMMAS}
    named[f"{kind}, γ tuned"] = max(GAMMAS, key=lambda gamma: selectors[gamma][beta][0])
    named |= {name: by_beta[beta] for name, by_beta in TREND.items() if beta in by_beta}
    return named | {f"γ = {gamma}": gamma for gamma in (0, 4)}


def measure(
    predictor: Predictor,
    unseen: Predictions,
    priors: TrainingPriors,
    test: Dataset,
    input: str,
    hierarchy: dict[str, str],
    *fitted: Selectors,
) -> pd.DataFrame:
    """Every selector on the test people; and the sweep of γ, if there is one, on the validation people."""
    groups, rows = memberships_of(test.classes, hierarchy), []
    sides = {"test": predict_dataset(predictor, test, input, even=True)}
    sides |= {"validation": split(unseen).validation} if list(fitted[0]) == GAMMAS else {}
    for people, predictions in sides.items():
        choices = Choices.of(predictions, groups)
        answers = list(untrained_answers(predictions, choices, priors)) if people == "test" else []
        for kind, selectors in zip(("TCN", "MLP") if people == "test" else ("TCN",), fitted, strict=False):
            answers += [
                Answer(name, beta, choices, selectors[gamma][beta][1].answers_fine(choices))
                for beta in BETAS
                for name, gamma in named_gammas(kind, selectors, beta, people).items()
            ]
        by_class, by_step = choices.counts.sum(1), choices.counts.sum(2)
        scored = [
            (name, beta, _scores(predictions, by_class, among.right(fine), beta, (by_step * ~fine).sum(1)))
            for name, beta, among, fine in answers
        ]
        if people == "test":
            scored += [("oracle", b, _scores(predictions, by_class, oracle(choices, b), b, None)) for b in BETAS]
        rows += [
            (name, people, f"{beta:g}", metric, estimate)
            for name, beta, scores in scored
            for metric, estimate in scores.items()
            if metric in ("weighted accuracy", "coarse frames") or people == "validation"
        ]
    return pd.DataFrame(rows, columns=["method", "people", "beta", "metric", "estimate"])


def selectors_job(
    lab: Lab,
    model: ModelSpec,
    train: Dataset,
    input: str,
    hierarchy: dict[str, str],
    temporal: bool = True,
    gammas: list[float] = GAMMAS,
    seed: int | None = None,
) -> Job:
    seed = lab.first_seed if seed is None else seed
    return Job(fit_selectors, held_out_job(lab, model, train, input), hierarchy, temporal, gammas, lab.effort, seed)


def compare(
    lab: Lab,
    data: Dataset,
    predictors: Mapping[str, ModelSpec],
    hierarchy: dict[str, str],
    in_depth: Sequence[str] = (),
    inputs: Sequence[str] = ("true", "recognised"),
    seeds: int = 1,
) -> pd.DataFrame:
    """Each predictor gets the paper's selector. Those named in `in_depth` get the MLP and the sweep of γ too."""
    wanted = []
    for input in available(data, inputs):
        for name, model in predictors.items():
            kinds = [(True, GAMMAS), (False, INVERSES)] if name in in_depth else [(True, INVERSES)]
            for number, (train, test) in enumerate(lab.folds(data)):
                for seed in lab.seeds(seeds):
                    needs = lab.training(model, train, input, seed), held_out_job(lab, model, train, input)
                    selectors = [selectors_job(lab, model, train, input, hierarchy, *kind, seed) for kind in kinds]
                    job = Job(measure, *needs, Job(priors_of, train), test, input, hierarchy, *selectors)
                    wanted.append(Measurement(job, {"predictor": name, "input": input, "fold": number, "seed": seed}))
    return lab.collect(wanted)
