"""One of our own models before the scorer."""

from collections.abc import Iterator

import pandas as pd

from islands.data.dataset import Dataset
from islands.data.protocol import MAX_HORIZON, PREDICTED
from islands.evaluation.dense_scores import Answer, Distributions, Scorer, Scoring
from islands.evaluation.predictions import predict_dataset
from islands.evaluation.priors import TrainingPriors
from islands.models.base import Predictor


def model_answers(
    predictor: Predictor, priors: TrainingPriors, test: Dataset, scoring: Scoring, rate: float
) -> Iterator[Answer]:
    """Where it can, the longest forecast serves the shorter windows too."""
    each_window = any(part.depends_on_horizon for part in predictor.parts())
    served = {share: (share,) for share in PREDICTED} if each_window else {MAX_HORIZON: PREDICTED}
    guess = None if scoring.with_length else priors
    for horizon, windows in served.items():
        made = predict_dataset(predictor, test, scoring.input, guess=guess, rate=rate, predicted=horizon)
        for i, video in enumerate(made.videos):
            forecast = Distributions(made.probabilities[i], made.edges[i])
            yield from (Answer(video, (float(made.observed[i]), share), forecast) for share in windows)


def score_predictor(
    predictor: Predictor, priors: TrainingPriors, test: Dataset, scoring: Scoring, rate: float = 1
) -> pd.DataFrame:
    """The scorer's table for these test videos. rate: training frames for each of their frames."""
    return Scorer(test.classes, scoring, priors).table(model_answers(predictor, priors, test, scoring, rate))
