"""Islands on test people: the precision that a request really gets, and how much it covers."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from islands.data.dataset import Dataset
from islands.data.protocol import OBSERVED
from islands.evaluation.calibration import COPY_EFFORT, Calibration, calibrate, spread_over
from islands.evaluation.calls import Cut, cuts_at, prefixes_at
from islands.evaluation.forecasting import Asked
from islands.evaluation.jobs import Job
from islands.evaluation.live import live_islands, summed
from islands.evaluation.priors import TrainingPriors, priors_of
from islands.evaluation.results import pooled_over_folds
from islands.models.base import Predictor
from islands.models.spec import ModelSpec
from islands.reproduce.lab import Lab, Measurement, available

REQUESTS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
PROTOCOL = "20% and 30%"
FIFTHS = [f"{20 * fifth}-{20 * fifth + 20}%" for fifth in range(5)]


def places(test: Dataset, input: str, everywhere: bool) -> Iterator[tuple[str, str, list[Cut]]]:
    """Where the cuts lie, whether the length is told, and the cuts."""
    yield PROTOCOL, "known", cuts_at(test, OBSERVED)
    if everywhere and (input != "recognised" or test.recognised_at_every_cut):
        for fifth, name in enumerate(FIFTHS):
            cuts = spread_over(test, fifth / 5, (fifth + 1) / 5, int(np.clip(4 * len(test), 1, 300)))
            yield from ((name, length, cuts) for length in ("known", "unknown"))


def measure(
    predictor: Predictor, calibration: Calibration, priors: TrainingPriors, test: Dataset, input: str, everywhere: bool
) -> pd.DataFrame:
    rows = []
    for seen, length, cuts in places(test, input, everywhere):
        asked = Asked(predictor, prefixes_at(cuts, input), None if length == "known" else priors)
        for request, tallies in live_islands(asked, cuts, test, input, calibration, REQUESTS).items():
            rows += [
                (seen, length, f"{request:g}", *name.split(), *sums) for name, sums in summed(tallies, cuts).items()
            ]
    return pd.DataFrame(rows, columns=["seen", "length", "request", "level", "metric", "part", "whole"])


def calibration_job(lab: Lab, model: ModelSpec, train: Dataset, input: str, seed: int) -> Job:
    """As `fit` does it."""
    copies = lab.training(
        model.for_calibration(), train, input, seed, 1 if model.for_calibration() == model else COPY_EFFORT
    )
    return Job(calibrate, copies, train, Job(priors_of, train), lab.effort)


def compare(
    lab: Lab,
    data: Dataset,
    models: Mapping[str, ModelSpec],
    inputs: Sequence[str],
    seeds: int = 1,
    everywhere: bool = False,
) -> pd.DataFrame:
    """A scores table. Frames are pooled over the folds, since a fold may have no call at all.

    everywhere: also in each fifth of the video, with and without its length.
    """
    wanted = []
    for input in available(data, inputs):
        for name, model in models.items():
            for number, (train, test) in enumerate(lab.folds(data)):
                for seed in lab.seeds(seeds):
                    needs = lab.training(model, train, input, seed), calibration_job(lab, model, train, input, seed)
                    job = Job(measure, *needs, Job(priors_of, train), test, input, everywhere)
                    wanted.append(Measurement(job, {"method": name, "input": input, "fold": number, "seed": seed}))
    return pooled_over_folds(lab.collect(wanted))
