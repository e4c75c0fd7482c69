"""The one path from prefixes to forecasts. `Model`, `score`, calibration and the experiments all take it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch

from islands.arrays import Array
from islands.data.prefix import Prefix
from islands.evaluation.priors import TrainingPriors
from islands.models.base import Predictor, Sequences
from islands.training import seeded

RESOLUTION = 100  # grid steps in a video; twice as many in one whose length is a guess
MAX_STEPS = 1000  # of a forecast's grid

Part = TypeVar("Part")


class GridForecasts(NamedTuple):
    """N forecasts of G steps. A step may hold no frame: the grids differ in length, and may be finer than frames."""

    probabilities: Array  # (N, G, C)
    edges: Array  # (N, G + 1) each step's first frame after the cut, then the horizon


def step_edges(step: float, frames: int, steps: int) -> Array:
    """The first frame of each of `steps` steps, then `frames`. A frame is in the step that holds its middle."""
    return np.append(np.ceil(np.arange(steps) * step - 0.5 - 1e-9).clip(0, frames), frames).astype(int)


def in_batches(predictor: Predictor, forecast: Callable[[slice], Part], count: int, batch_size: int) -> list[Part]:
    """Forecast `count` prefixes in batches, so that no forecast depends on its neighbours or on the caller's seed."""
    if any(part.draws_at_random for part in predictor.parts()):
        batch_size = 1
    parts = []
    for first in range(0, count, batch_size):
        with seeded(0), torch.inference_mode():
            parts.append(forecast(slice(first, first + batch_size)))
    return parts


def forecast_frames(
    predictor: Predictor,
    prefixes: Sequence[Prefix],
    horizons: Sequence[int],
    guess: TrainingPriors | None = None,
    rate: float = 1,
) -> GridForecasts:
    """Forecast `horizons` frames after the prefixes, at the middle of each step of a grid.

    With `guess`, the prefixes' lengths are not used: they are guessed from those priors.
    rate: training frames for each frame of the prefixes and the horizons.
    """
    shown = [prefix.rescaled(rate) for prefix in prefixes]
    sizes = np.array([prefix.length / RESOLUTION for prefix in prefixes])  # (N,) frames in a step
    if guess is not None:
        shown = [guess.guess_length(prefix) for prefix in shown]
        sizes = np.array([prefix.length / rate / (2 * RESOLUTION) for prefix in shown])
    sizes = np.maximum(sizes, np.divide(horizons, MAX_STEPS))
    needed = np.ceil(np.subtract(horizons, 0.5) / sizes - 1e-3).clip(min=1).astype(int)  # to reach the last frame
    steps = np.minimum(np.arange(needed.max()), needed[:, None] - 1)  # (N, G); a short grid repeats its last step
    times = (sizes * rate)[:, None] * (steps + 0.5)
    parts = in_batches(predictor, lambda rows: predictor.predict(shown[rows], times[rows]), len(shown), 64)
    edges = [step_edges(size, horizon, needed.max()) for size, horizon in zip(sizes, horizons, strict=True)]
    return GridForecasts(np.concatenate(parts, dtype=np.float32), np.stack(edges))


def forecast_sequences(predictor: Predictor, prefixes: Sequence[Prefix]) -> Sequences:
    """The actions that remain after each prefix."""
    parts = in_batches(predictor, lambda rows: predictor.predict_sequences(prefixes[rows]), len(prefixes), 512)
    actions, first, total = zip(*parts, strict=True)
    return Sequences([each for part in actions for each in part], np.concatenate(first), np.concatenate(total))
