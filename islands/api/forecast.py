"""What a dense model returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islands.api.events import Events
from islands.arrays import Array, Runs
from islands.data.exports import write_csv, write_result
from islands.data.hierarchy import grouping, memberships_of
from islands.evaluation.calls import COARSE, FINE, LEVELS, UNKNOWN, Candidates, reaches
from islands.evaluation.forecasting import GridForecast
from islands.evaluation.priors import Rule, decide
from islands.evaluation.thresholds import levels
from islands.files import user_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from islands.plots.timelines import ForecastView


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Events):
    """What follows a cut. Frame 0 is the first one after it."""

    steps: Array  # (G, C) probabilities on a coarse grid, given that the video is still going
    going: Array  # (G,) the probability that it is
    edges: Array  # (G + 1,) each step's first frame, then the horizon
    hierarchy: dict[str, str]
    input: str
    observed: Runs  # class -1 where the input was features
    shares: Array  # (C,) of the training frames in this window, for the rules above 0
    thresholds: Array | None  # None if nothing like this situation was measured

    def __repr__(self) -> str:
        return f"Forecast({self.edges[-1]} frames after {self.observed.ends[-1]}, from {self.input} input)"

    def _table(self, values: Array, names: tuple[str, ...]) -> pd.DataFrame:
        return pd.DataFrame(
            np.repeat(values, np.diff(self.edges), axis=0), columns=list(names), copy=False
        ).rename_axis("frame")

    @cached_property
    def _memberships(self) -> Array:
        return memberships_of(self.classes, self.hierarchy)  # (C, coarse labels)

    @cached_property
    def candidates(self) -> Candidates:
        """For each step, the likeliest fine and coarse label, and the confidence in each."""
        return Candidates.of(GridForecast(self.steps, self.going, self.edges), self._memberships)

    @property
    def probabilities(self) -> pd.DataFrame:
        """A row per future frame, a column per class. Each row sums to 1: it holds if the video is still going."""
        return self._table(self.steps, self.classes)

    @property
    def coarse_probabilities(self) -> pd.DataFrame:
        """A column per coarse label: the sum of its classes. Without a hierarchy there are none."""
        return self._table(self.steps @ self._memberships, grouping(self.classes, self.hierarchy).names)

    def labels(self, rule: Rule = "likeliest") -> list[str]:
        """A name per frame: that with the largest probability / share ** rule, where share is of the training frames.

        "likeliest" is 0, and gets the most frames right. "balanced" is 1, and aims at MoC.

        >>> forecast.labels()[:2]
        ['pour_cereals', 'pour_cereals']
        """
        runs = self.timeline(rule)
        return np.repeat(np.array(self.classes, dtype=object)[runs.actions], runs.lengths).tolist()

    def timeline(self, rule: Rule = "likeliest") -> Runs:
        """The labels as runs of class numbers."""
        return Runs.merged(decide(self.steps, rule, self.shares), self.edges[1:])

    def islands(self, precision: float = 0.9) -> pd.DataFrame:
        """Stretches called fine, coarse or unknown, so that calls of each level are right at this rate.

        The rate was measured on people held out of training, for this kind of input. It is not a
        guarantee. Where it was not measured or not reached, the level is "unknown". A call is right only
        if the video is still going.

        >>> forecast.islands(precision=0.8).loc[0, ["level", "label"]].tolist()
        ['fine', 'pour_cereals']
        """
        coarse_names, (labels, confidence) = grouping(self.classes, self.hierarchy).names, self.candidates
        level = levels(confidence, self.thresholds, precision)
        level[self.edges[:-1] >= reaches(self.asked)[0]] = UNKNOWN
        # One number per call: a class, a coarse label after the classes, or -1.
        called = [level == FINE, level == COARSE]
        call = np.select(called, [labels[:, FINE], len(self.classes) + labels[:, COARSE]], -1)
        mass = np.select(called, list(confidence.T), np.nan) * np.diff(self.edges)
        first = np.flatnonzero(np.diff(call, prepend=-2))
        start, end = self.edges[first], self.edges[np.append(first[1:], len(call))]
        return pd.DataFrame(
            {
                "start": start,
                "end": end,
                "level": np.array(LEVELS)[level[first]],
                "label": pd.Series(np.array([*self.classes, *coarse_names, None])[call[first]], dtype=object),
                "confidence": np.minimum(np.add.reduceat(mass, first) / (end - start), 1),
            }
        )

    def view(self) -> ForecastView:
        """What the pictures draw."""
        from islands.plots.timelines import ForecastView

        return ForecastView(
            self.classes,
            self.hierarchy,
            self.input,
            self.fps,
            self.observed,
            self.edges,
            self.steps,
            self.timeline(),
            self.going,
        )

    def plot(self, precision: float = 0.9, truth: list[str] | Array | None = None) -> Figure:
        """The observed part, the probabilities and the islands; and `truth`, the future's labels, if given."""
        from islands.plots.timelines import draw_forecast

        return draw_forecast(self.view(), self.islands(precision), precision, truth)

    def to_csv(self, path: str | Path, rule: Rule = "likeliest") -> None:
        """A row per frame: its label, then each class's probability."""
        table = self.probabilities.round(5)
        table.insert(0, "label", self.labels(rule), allow_duplicates=True)
        write_csv(table.reset_index(allow_duplicates=True), user_path(path))

    def to_mstcn(self, path: str | Path, rule: Rule = "likeliest") -> None:
        """MS-TCN's result format: the observed frames' labels ("?" for features), then the forecast's."""
        seen = np.repeat(np.array([*self.classes, "?"], dtype=object)[self.observed.actions], self.observed.lengths)
        write_result([*seen, *self.labels(rule)], self.classes, user_path(path))
