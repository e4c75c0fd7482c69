"""How good a model's probabilities are: Scarafoni et al.'s Table 2, at 20% observed and 50% predicted."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.evaluation.grids import RESOLUTION
from islands.evaluation.intervals import Jackknife
from islands.evaluation.jobs import Job
from islands.evaluation.predictions import Predictions, held_out, predict_dataset
from islands.metrics import (
    CONFIDENCE_BINS,
    brier,
    by_confidence,
    calibration_error,
    floored,
    negative_log_likelihood,
    own_choice,
    ratio,
    tempered,
)
from islands.models.base import Predictor
from islands.models.spec import ModelSpec
from islands.reproduce.lab import Lab, Measurement

TEMPERATURES = np.geomspace(0.25, 8, 26)


def held_out_job(lab: Lab, model: ModelSpec, train: Dataset, input: str) -> Job:
    """Forecasts for the training people, each by a copy of the model that has not seen them."""
    return Job(held_out, lab.training(model.for_calibration(), train, input), train, input)


def best_temperature(predictions: Predictions) -> float:
    probabilities, counts = floored(predictions.probabilities), predictions.counts()
    return float(min(TEMPERATURES, key=lambda t: negative_log_likelihood(tempered(probabilities, t), counts).sum()))


def position_error(probabilities: Array, counts: Array, people: Jackknife) -> Array:
    """Eq. 10: the squared gap to the data set's class distribution at each place in a video."""
    usual = counts / counts.sum(-1, keepdims=True).clip(min=1)
    usual = usual.sum(0) / usual.sum((0, 2)).clip(min=1e-9)[:, None]
    return ratio(people.sum(np.square(probabilities - usual).mean((1, 2))), people.sum(np.ones(len(counts))))


def measure(predictor: Predictor, temperature: float | None, test: Dataset, input: str) -> pd.DataFrame:
    predictions = predict_dataset(predictor, test, input, [0.2], even=True)
    p, counts, people = predictions.probabilities, predictions.counts(), Jackknife(predictions.people)
    frames = counts.sum(-1)
    rows: list[tuple[Any, ...]] = []
    total = people.sum(frames.sum(1))
    total[total == 0] = np.nan  # a fold of one person, without that person
    scaled = {"temperature": tempered(floored(p), temperature)} if temperature else {}
    for scaling, q in ({"none": p} | scaled).items():
        confidence, right = own_choice(q, counts)
        binned = [
            people.sum(by_confidence(confidence, x, CONFIDENCE_BINS)) for x in (confidence * frames, right, frames)
        ]
        scores = {
            "NLL": people.sum(negative_log_likelihood(q, counts).sum(1)) / total,
            "NLL of own choice": people.sum((-np.log(confidence.clip(max=1)) * frames).sum(1)) / total,
            "Eq. 10": position_error(q, counts, people),
            "Brier": people.sum(brier(q, counts).sum(1)) / total,
            "calibration error": calibration_error(*binned),
        }
        rows += [(scaling, metric, "", replicates) for metric, replicates in scores.items()]
        if scaling == "none":  # what the reliability diagram and the NLL over time are drawn from
            for metric, sums in zip(("bin confidence", "bin right", "bin frames"), binned, strict=True):
                rows += [(scaling, metric, str(i), 100 * sums[:, i] / total) for i in range(CONFIDENCE_BINS)]
            over_time = ratio(people.sum(negative_log_likelihood(q, counts)), people.sum(frames))
            rows += [
                (scaling, "NLL ahead", f"{100 * (g + 0.5) / RESOLUTION:g}", over_time[:, g])
                for g in range(0, q.shape[1], 4)
            ]
    rows = [(*names, people.estimate(replicates)) for *names, replicates in rows]
    return pd.DataFrame(rows, columns=["scaling", "metric", "at", "estimate"])


def compare(
    lab: Lab, data: Dataset, models: Mapping[str, ModelSpec], seeds: int = 1, scale: bool = True
) -> pd.DataFrame:
    """On true labels. With `scale`, also after a temperature that is fitted on held-out training people."""
    wanted = []
    for name, model in models.items():
        for number, (train, test) in enumerate(lab.folds(data)):
            temperature = Job(best_temperature, held_out_job(lab, model, train, "true")) if scale else None
            for seed in lab.seeds(seeds):
                job = Job(measure, lab.training(model, train, "true", seed), temperature, test, "true")
                wanted.append(Measurement(job, {"method": name, "input": "true", "fold": number, "seed": seed}))
    return lab.collect(wanted)
