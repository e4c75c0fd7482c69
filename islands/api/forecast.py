"""What a dense model returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islands.arrays import Array, Runs
from islands.data.exports import write_csv, write_result
from islands.data.hierarchy import grouping, memberships_of
from islands.evaluation.calibration import COARSE, FINE, LEVELS, UNKNOWN, levels
from islands.evaluation.priors import decide
from islands.files import user_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Forecast:
    """Class probabilities for the frames after a cut. Frame 0 is the first one after it."""

    steps: Array  # (G, C) probabilities on a coarse grid
    edges: Array  # (G + 1,) each step's first frame, then the horizon
    classes: tuple[str, ...]
    hierarchy: dict[str, str]
    input: str
    observed: Runs  # class -1 where the input was features
    shares: Array  # (C,) of the training frames in this window, for the balanced rule
    thresholds: Array | None  # None if this situation was not calibrated
    reach: float  # frames; calibration did not look further
    fps: float | None

    def __repr__(self) -> str:
        return f"Forecast({self.edges[-1]} frames after {self.observed.ends[-1]}, from {self.input} input)"

    def _table(self, values: Array, names: tuple[str, ...]) -> pd.DataFrame:
        return pd.DataFrame(
            np.repeat(values, np.diff(self.edges), axis=0), columns=list(names), copy=False
        ).rename_axis("frame")

    @cached_property
    def _coarse_steps(self) -> Array:
        return self.steps @ memberships_of(self.classes, self.hierarchy)  # (G, coarse labels)

    @property
    def probabilities(self) -> pd.DataFrame:
        """A row per future frame, a column per class."""
        return self._table(self.steps, self.classes)

    @property
    def coarse_probabilities(self) -> pd.DataFrame:
        """A column per coarse label: the sum of its classes. Without a hierarchy there are none."""
        return self._table(self._coarse_steps, grouping(self.classes, self.hierarchy).names)

    def labels(self, rule: str = "likeliest") -> list[str]:
        """A name per frame. The "balanced" rule aims at MoC, and costs frame accuracy."""
        runs = self.timeline(rule)
        return np.repeat(np.array(self.classes, dtype=object)[runs.actions], runs.lengths).tolist()

    def timeline(self, rule: str = "likeliest") -> Runs:
        """The labels as runs of class numbers."""
        return Runs.merged(decide(self.steps, rule, self.shares), self.edges[1:])

    def islands(self, precision: float = 0.9) -> pd.DataFrame:
        """Stretches called fine, coarse or unknown, so that calls of each level are right at this rate.

        The rate was measured on people held out of training, for this kind of input. It is not a
        guarantee. Where it was not measured or not reached, the level is "unknown".
        """
        coarse_names = grouping(self.classes, self.hierarchy).names
        level = levels(self.steps, self._coarse_steps, self.thresholds, precision)
        level[self.edges[:-1] >= self.reach] = UNKNOWN
        coarse = self._coarse_steps if coarse_names else self.steps
        # One number per call: a class, a coarse label after the classes, or -1.
        called = [level == FINE, level == COARSE]
        call = np.select(called, [self.steps.argmax(1), len(self.classes) + coarse.argmax(1)], -1)
        mass = np.select(called, [self.steps.max(1), coarse.max(1)], np.nan) * np.diff(self.edges)
        first = np.flatnonzero(np.diff(call, prepend=-2))
        start, end = self.edges[first], self.edges[np.append(first[1:], len(call))]
        return pd.DataFrame(
            {
                "start": start,
                "end": end,
                "level": np.array(LEVELS)[level[first]],
                "label": np.array([*self.classes, *coarse_names, None], dtype=object)[call[first]],
                "confidence": np.minimum(np.add.reduceat(mass, first) / (end - start), 1),
            }
        )

    def plot(self, precision: float = 0.9, truth: list[str] | Array | None = None) -> Figure:
        """The observed part, the probabilities and the islands; and `truth`, the future's labels, if given."""
        from islands.plots.timelines import ForecastView, draw_forecast

        view = ForecastView(
            self.classes, self.hierarchy, self.input, self.fps, self.observed, self.edges, self.steps, self.timeline()
        )
        return draw_forecast(view, self.islands(precision), precision, truth)

    def to_csv(self, path: str | Path, rule: str = "likeliest") -> None:
        """A row per frame: its label, then each class's probability."""
        table = self.probabilities.round(5)
        table.insert(0, "label", self.labels(rule), allow_duplicates=True)
        write_csv(table.reset_index(allow_duplicates=True), user_path(path))

    def to_mstcn(self, path: str | Path, rule: str = "likeliest") -> None:
        """MS-TCN's result format: the observed frames' labels ("?" for features), then the forecast's."""
        seen = np.repeat(np.array([*self.classes, "?"], dtype=object)[self.observed.actions], self.observed.lengths)
        write_result([*seen, *self.labels(rule)], self.classes, user_path(path))
