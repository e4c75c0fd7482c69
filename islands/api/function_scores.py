"""A user's function before the scorer: it learns from a fold's training videos, and forecasts for its test videos."""

import inspect
import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch

from islands.api.model import Model
from islands.api.returned import form_of, understood
from islands.api.scoring import readable_by, refuse_seen, score_model, shown_part
from islands.data.dataset import Dataset, Fold
from islands.data.protocol import MAX_HORIZON, OBSERVED, PREDICTED, window
from islands.errors import DataError
from islands.evaluation.dense_scores import Answer, Scorer, Scoring
from islands.evaluation.leaks import TrainingVideos
from islands.evaluation.parcels import Parcel, unpacked
from islands.evaluation.priors import priors_of
from islands.training import seeded

FIT_INSIDE = "fit it inside the function, on the videos that the function is given"


def blind_horizon(cut: int) -> int:
    """Frames enough for the longest window after any cut of this size. The true horizon would give the length away."""
    longest_video = (cut + 1) / min(OBSERVED)
    return math.ceil(MAX_HORIZON * longest_video) + 1


def function_answers(forecast: Callable[..., Any], test: Dataset, scoring: Scoring) -> Iterator[Answer]:
    """One call for each cut and video. Early cuts come first, so nothing that lies after a cut was shown before."""
    first_form = None
    for observed in sorted(OBSERVED):
        for video in test:
            cut, end = window(video.length, observed, MAX_HORIZON)
            if not cut:
                continue
            horizon, length = (end - cut, video.length) if scoring.with_length else (blind_horizon(cut), None)
            returned = forecast(shown_part(video, observed, scoring.input), horizon, length)
            try:
                made = understood(returned, horizon, test.classes)
                if form_of(made) != (first_form := first_form or form_of(made)):
                    raise DataError(f"it gives {form_of(made)}, and an earlier one gave {first_form}")
            except DataError as error:
                raise DataError(f"the forecast for video {video.id!r} after {observed:.0%}: {error}") from None
            yield from (Answer(video, (observed, predicted), made) for predicted in PREDICTED)


def score_trained(trained: Any, fold: Fold, scoring: Scoring) -> pd.DataFrame:
    """Score what a user's function has returned: its `forecast`, or a model from `islands.fit`."""
    model = getattr(trained, "__self__", trained)  # `model.forecast` stands for its model
    if isinstance(model, Model):
        if not model.predictor.forecasts_frames:
            raise DataError(f"{model.name} forecasts actions without times, so it has no MoC")
        test = readable_by(model, fold.test, model.accepts(scoring.input))
        if model.trained_on != TrainingVideos.of(fold.train):
            refuse_seen(model, test, FIT_INSIDE)
        return score_model(model, test, scoring)
    if not callable(trained):
        raise DataError(f"the function must return forecast(observed, horizon, length), not {type(trained).__name__}")
    scorer = Scorer(fold.test.classes, scoring, priors_of(fold.train))
    return scorer.table(function_answers(trained, fold.test, scoring))


def score_function(name: str, parcel: Parcel, fold: Fold, seed: int, scoring: Scoring) -> pd.DataFrame:
    """The scorer's table for one fold and seed. This runs in a worker."""
    with unpacked(parcel) as function, seeded(seed, torch.get_num_threads()):
        torch.manual_seed(seed)  # on whichever device the function chooses
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002  (the user's code may draw from the global generator)
        options = {"seed": seed} if "seed" in inspect.signature(function).parameters else {}
        try:
            return score_trained(function(fold.train, **options), fold, scoring)
        except DataError as error:
            raise DataError(f"{name}: {error}") from error
