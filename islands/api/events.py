"""The questions about events, each a reading of a forecast's sampled futures."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islands.arrays import Array
from islands.data.text import composed
from islands.errors import MAX_CELLS, DataError, frame_count, unknown, within
from islands.evaluation.forecasting import Asked
from islands.evaluation.live import RANGE, quantiles
from islands.futures import NO_ACTION, Futures
from islands.models.dice import Dice
from islands.models.settings import SAMPLES, SEED, check
from islands.scenarios import covering

Duration = int | timedelta | np.timedelta64


def in_frames(duration: Any, fps: float | None, name: str) -> int:
    """A number of frames, given as such or as a time."""
    if isinstance(duration, timedelta | np.timedelta64):
        if fps is None:
            raise DataError(f"{name} is a time, which needs the frame rate; pass fps= to load_dataset, or give frames")
        frames = pd.Timedelta(duration).total_seconds() * fps
        duration = max(round(frames), 1) if frames > 0 else frames
    return frame_count(duration, name)


@dataclass(frozen=True, repr=False, eq=False)
class Events:
    """The part of a `Forecast` that looks to the end of the video, whatever the horizon."""

    asked: Asked
    horizon: int
    classes: tuple[str, ...]
    fps: float | None

    def _draw(self, until: float = np.inf, dice: Dice | None = None) -> Futures:
        if not self.asked.predictor.draws_futures:
            raise DataError(
                "this model forecasts a label for each frame, and no whole futures, so it cannot say what comes next, "
                "when, or for how long. Fit model='islands' with this version"
            )
        return next(self.asked.futures(until, dice))

    @cached_property
    def _futures(self) -> Futures:
        return self._draw()

    @cached_property
    def _starts(self) -> Array:
        return self._futures.next_starts(len(self.classes))  # (S, C)

    @property
    def _remaining(self) -> Array:
        (prefix,) = self.asked.prefixes
        return self._futures.remaining if self.asked.guess else np.array([prefix.length - prefix.frames], dtype=float)

    def _starts_of(self, label: str) -> Array:
        name = composed(str(label)).strip()
        if name not in self.classes:
            raise DataError(unknown("label", label, self.classes))
        return self._starts[:, self.classes.index(name)]

    def _quantiles(self, times: Array) -> pd.DataFrame:
        frames = quantiles(times, RANGE)
        seconds = {"seconds": frames / self.fps} if self.fps else {}
        return pd.DataFrame({"frames": frames} | seconds, pd.Index(RANGE, name="quantile"))

    @property
    def ongoing(self) -> pd.Series:
        """For each future frame, the probability that the video is still going."""
        ends = np.sort(self._remaining)
        ended = ends.searchsorted(np.arange(self.horizon), side="right")
        return pd.Series(1 - ended / len(ends), name="ongoing").rename_axis("frame")

    def next_action(self) -> pd.Series:
        """Each class's probability of following the current action. The rest is that of the video ending first.

        >>> forecast.next_action().idxmax()
        'pour_milk'
        """
        following = self._futures.next_actions()
        counts = np.bincount(following[following != NO_ACTION], minlength=len(self.classes))
        return pd.Series(counts / len(following), pd.Index(self.classes, name="label"), name="probability")

    def remaining(self) -> pd.DataFrame:
        """The time until the video ends: its 10%, 50% and 90% quantiles, in frames and, if known, in seconds.

        >>> forecast.remaining().index.tolist()
        [0.1, 0.5, 0.9]
        """
        return self._quantiles(self._remaining)

    def time_until(self, label: str) -> pd.DataFrame:
        """The same for the next start of this action. It is infinite in futures in which that never comes."""
        return self._quantiles(self._starts_of(label))

    def starts_within(self, label: str, frames: Duration) -> float:
        """The probability that this action starts anew on one of the next so many frames.

        >>> forecast.starts_within("pour_milk", 600) > 0.5
        True
        """
        return float(np.mean(self._starts_of(label) < in_frames(frames, self.fps, "frames")))

    def sample(self, count: int = 25, seed: int = 0) -> Array:
        """(count, horizon) label names of independent futures, with None after the video's end.

        >>> forecast.sample(5).shape
        (5, 600)
        """
        check("count", count, SAMPLES)
        check("seed", seed, SEED)
        within(count * self.horizon, MAX_CELLS // 4, "count × horizon")
        labels = self._draw(self.horizon, Dice(int(count), int(seed))).labels_at(np.arange(self.horizon) + 0.5)
        return np.array([*self.classes, None], dtype=object)[labels]

    def scenarios(self, count: int = 3) -> pd.DataFrame:
        """Up to `count` distinct futures that cover the sampled ones, with a row per action up to the horizon.

        A scenario's `weight` is the share of futures that it is nearest to. Its rows stop where the video ends.
        """
        check("count", count, SAMPLES)
        chosen = covering(self._futures, self.horizon, count)
        rows = [
            (number, weight, int(start), int(end), None if action == NO_ACTION else self.classes[action])
            for number, (runs, weight) in enumerate(
                zip(chosen.futures.timelines(self.horizon), chosen.weights, strict=True), 1
            )
            for action, start, end in zip(runs.actions, runs.starts, runs.ends, strict=True)
            if action != NO_ACTION or not start  # a video that ends at the cut gets one row, without a label
        ]
        return pd.DataFrame(rows, columns=["scenario", "weight", "start", "end", "label"])
