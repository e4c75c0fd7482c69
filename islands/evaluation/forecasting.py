"""The one path from prefixes to forecasts. `Model`, `score`, calibration and the experiments all take it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from islands.arrays import Array
from islands.data.prefix import Prefix
from islands.evaluation.grids import RESOLUTION, Grid, even_grid, graded_grid
from islands.evaluation.priors import TrainingPriors
from islands.futures import Futures
from islands.models.base import Predictor, Sequences
from islands.models.dice import Dice
from islands.spare_cores import in_threads
from islands.training import with_threads

CELLS = 1_000_000  # futures × classes in a batch


class GridForecast(NamedTuple):
    """One forecast of G steps."""

    probabilities: Array  # (G, C) given that the video is still going
    ongoing: Array  # (G,) the probability that it is
    edges: Array  # (G + 1,) each step's first frame after the cut, then the horizon
    futures: Futures | None = None  # if the model draws any


class Batch(NamedTuple):
    probabilities: Array  # (N, G, C)
    ongoing: Array  # (N, G)
    futures: Sequence[Futures | None]


def batches(predictor: Predictor, count: int, size: int) -> Iterator[slice]:
    """A model that draws at random gets its prefixes one by one, so that no forecast depends on its neighbours."""
    if any(part.draws_at_random for part in predictor.parts()):
        size = 1
    elif predictor.draws_futures:
        size = int(np.clip(CELLS / predictor.samples / predictor.shape.classes, 1, 4096 / predictor.samples + 1))
    return (slice(first, first + size) for first in range(0, count, size))


@dataclass(frozen=True)
class Asked:
    """A model, and the prefixes for which it is asked to forecast. Answers count in the prefixes' frames.

    guess: if given, the prefixes' lengths are withheld. A model that needs one gets a guess from these priors.
    rate: training frames for each frame of the prefixes.
    """

    predictor: Predictor
    prefixes: Sequence[Prefix]
    guess: TrainingPriors | None = None
    rate: float = 1

    @cached_property
    def shown(self) -> list[Prefix]:
        """What the model sees."""
        shown = [prefix.rescaled(self.rate) for prefix in self.prefixes]
        return [self.guess.guess_length(prefix) for prefix in shown] if self.guess else shown

    def grids(self, horizons: Sequence[int], even: bool = False) -> list[Grid]:
        """A step is 1% of the video, or half an action if that is less. With `even`, all steps are alike."""
        shape, steps = self.predictor.shape, [prefix.length / RESOLUTION / self.rate for prefix in self.shown]
        if even or shape.even_grid:
            return [even_grid(step / 2 if self.guess else step, h) for step, h in zip(steps, horizons, strict=True)]
        half_action = shape.action_length / 2 / self.rate
        return [graded_grid(min(step, half_action), h) for step, h in zip(steps, horizons, strict=True)]

    def _draw(self, rows: slice, until: Array, dice: Dice | None = None) -> list[Futures]:
        with with_threads(1), torch.inference_mode():
            drawn = self.predictor.draw_futures(self.shown[rows], until, dice or Dice(self.predictor.samples))
        drawn = [futures.in_frames(self.rate) for futures in drawn]
        if self.guess:
            return drawn
        return [futures.ending_at(p.length - p.frames) for futures, p in zip(drawn, self.prefixes[rows], strict=True)]

    def futures(self, until: Sequence[float] | float = np.inf, dice: Dice | None = None) -> Iterator[Futures]:
        """Each prefix's futures, at least `until` so many frames after its cut. By default, those behind `frames`."""
        times = np.broadcast_to(until, len(self.shown)) * self.rate
        for rows in batches(self.predictor, len(times), 0):
            yield from self._draw(rows, times[rows], dice)

    def _voted(self, rows: slice, times: Array, to_the_end: bool) -> Batch:
        futures = self._draw(rows, np.inf + times[:, -1] if to_the_end else (times[:, -1] + 1) * self.rate)
        counted = [each.votes(t, self.predictor.shape.classes) for each, t in zip(futures, times, strict=True)]
        votes, ongoing = map(np.stack, zip(*counted, strict=True))
        with with_threads(1), torch.inference_mode():
            return Batch(self.predictor.with_votes(self.shown[rows], times * self.rate, votes), ongoing, futures)

    def _predicted(self, rows: slice, times: Array) -> Batch:
        """A model without futures knows no end. Its videos are taken to go on as the training videos did."""
        with with_threads(1), torch.inference_mode():
            probabilities = self.predictor.predict(self.shown[rows], times * self.rate)
        ongoing = np.ones_like(times)
        for row, prefix in enumerate(self.shown[rows]):
            if self.guess:
                ongoing[row] = self.guess.still_going(prefix.frames, times[row] * self.rate)
        return Batch(probabilities, ongoing, [None] * len(times))

    def frames(self, horizons: Sequence[int], even: bool = False, to_the_end: bool = False) -> Iterator[GridForecast]:
        """Forecast so many frames after each prefix, at the middle of each step of a grid.

        to_the_end: the futures that come with each forecast do not stop at its horizon.
        """
        grids = self.grids(horizons, even)

        def forecast(rows: slice) -> Batch:
            places = np.arange(max(len(grid.times) for grid in grids[rows]))
            times = np.stack([grid.times.take(places, mode="clip") for grid in grids[rows]])  # (N, G)
            return (
                self._voted(rows, times, to_the_end) if self.predictor.draws_futures else self._predicted(rows, times)
            )

        parts = list(batches(self.predictor, len(grids), 64))
        each = in_threads if self.predictor.draws_futures else map
        for rows, made in zip(parts, each(forecast, parts), strict=True):
            for grid, probabilities, ongoing, futures in zip(grids[rows], *made, strict=True):
                steps = len(grid.times)
                ongoing = ongoing[:steps] if self.guess else np.ones(steps)
                yield GridForecast(probabilities[:steps].astype(np.float32), ongoing, grid.edges, futures)


def forecast_sequences(predictor: Predictor, prefixes: Sequence[Prefix]) -> Sequences:
    """The actions that remain after each prefix."""
    with with_threads(1), torch.inference_mode():
        parts = [predictor.predict_sequences(prefixes[rows]) for rows in batches(predictor, len(prefixes), 512)]
    actions, first, total = zip(*parts, strict=True)
    return Sequences([each for part in actions for each in part], np.concatenate(first), np.concatenate(total))
