"""`Model`: names and checks around a trained predictor."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from islands.api import storage
from islands.api.forecast import Forecast
from islands.api.observed import from_clip, from_features, from_labels
from islands.arrays import Runs
from islands.data.dataset import BACKGROUND
from islands.data.prefix import INPUTS, Prefix
from islands.data.protocol import MAX_HORIZON
from islands.errors import MAX_CELLS, DataError, frame_count, positive, within
from islands.evaluation.calibration import LEVELS, MEASURES, precision_row, situation
from islands.evaluation.forecasting import forecast_frames, forecast_sequences
from islands.files import user_path


class Model(storage.ModelContents):
    """What `islands.fit` and `islands.load_model` return."""

    def __repr__(self) -> str:
        return f"Model({self.name!r}: {len(self.classes)} classes, {self.input} input, fps={self.fps})"

    def accepts(self, input: str | None) -> str:
        """The kind of input meant. A label model takes true or recognised labels."""
        input = input or self.input
        if input not in INPUTS or (input == "features") != (self.input == "features"):
            raise DataError(f"this model was fitted for input={self.input!r}, and cannot take input={input!r}")
        return input

    def rate(self, fps: float | None) -> float:
        """Training frames for each frame at `fps`."""
        if fps is None:
            return 1
        positive(fps, "fps")
        if self.fps is None:
            raise DataError("fps= needs the training data's frame rate; pass fps= to load_dataset too")
        return self.fps / fps

    def _prefix(self, observed: Any, input: str, stride: float | None, fps: float | None = None) -> Prefix:
        if input != "features":
            if stride is not None:
                raise DataError("stride= is for rows of features; this model reads one label name per frame")
            return from_labels(observed, self.classes, noisy=input == "recognised")
        source = self.features._replace(stride=self.features.stride / self.rate(fps))
        if isinstance(observed, str | PathLike):
            return from_clip(user_path(observed), source, fps or self.fps)
        if stride is not None:
            positive(stride, "stride")
        return from_features(observed, self.predictor.shape.dims, source, stride)

    def _checked_horizon(self, horizon: Any, cut: int, length: int | None) -> int:
        horizon = frame_count(horizon, "horizon")
        within(horizon * len(self.classes), MAX_CELLS, "horizon × classes")
        if length is not None and cut + horizon > length:
            raise DataError(f"{cut} observed frames and a horizon of {horizon} exceed the length, {length}")
        return horizon

    def forecast(
        self,
        observed: Any,
        horizon: int,
        length: int | None = None,
        fps: float | None = None,
        input: str | None = None,
        stride: float | None = None,
    ) -> Forecast:
        """Forecast `horizon` frames after `observed`: a label name per frame, (rows, dims) features, or a video file.

        length: frames in the whole video, if known. fps: the frame rate, if not that of the training data.
        input: "true" or "recognised", if the labels are not the kind that the model was fitted for.
        stride: frames in each row of features, if they are not a row per frame.
        """
        if not self.predictor.forecasts_frames:
            raise DataError(f"{self.name} forecasts actions without times; use forecast_sequence")
        input, rate = self.accepts(input), self.rate(fps)
        prefix = self._prefix(observed, input, stride, fps)
        cut, length = int(prefix.frames), None if length is None else frame_count(length, "length")
        horizon = self._checked_horizon(horizon, cut, length)
        if length is None:
            made = forecast_frames(self.predictor, [prefix], [horizon], self.priors, rate)
        else:
            made = forecast_frames(self.predictor, [prefix._replace(length=length)], [horizon], rate=rate)
        return Forecast(
            steps=made.probabilities[0, np.diff(made.edges[0]) > 0],
            edges=np.unique(made.edges[0]),
            classes=self.classes,
            hierarchy=self.hierarchy,
            input=input,
            observed=Runs(np.array([-1]), np.array([cut])) if input == "features" else prefix.runs,
            shares=self.priors.shares_after(cut, horizon, length),
            thresholds=self.thresholds.get(situation(input, cut, length)),
            reach=MAX_HORIZON * (length or self.priors.lengths[-1] / rate),
            fps=fps or self.fps,
        )

    def forecast_sequence(self, observed: Any, stride: float | None = None) -> list[str]:
        """The remaining actions in order, without times."""
        if not self.predictor.forecasts_sequences:
            raise DataError(f"{self.name} forecasts frames; use forecast, or fit model='seq2seq'")
        prefix = self._prefix(observed, "features" if self.input == "features" else "true", stride)
        acting = np.array([self.classes[action] != BACKGROUND for action in prefix.runs.actions], dtype=bool)
        if acting.any() and not self.background_is_action:  # gaps are skipped, here as in training
            prefix = prefix._replace(runs=Runs(prefix.runs.actions[acting], prefix.runs.ends[acting]))
        return [self.classes[action] for action in forecast_sequences(self.predictor, [prefix]).actions[0]]

    def calibration(self, precision: float = 0.9) -> pd.DataFrame:
        """What was measured on held-out people at this request: precision, its interval, and coverage."""
        row = precision_row(precision)
        rows = [
            (name, level, *measures)
            for name, table in sorted(self.thresholds.items())
            if row < len(table)
            for level, measures in zip(LEVELS, table[row], strict=False)
        ]
        return pd.DataFrame(rows, columns=["situation", "level", *MEASURES])

    def save(self, path: str | Path) -> None:
        """One safetensors file, which `islands.load_model` opens."""
        storage.write(self, user_path(path))


def load_model(source: str | Path) -> Model:
    """Open a saved model, or one that ships with the package: "breakfast" or "50salads"."""
    shipped = {path.stem: path for path in storage.SHIPPED.glob("*.safetensors")}
    path = user_path(source)
    if not path.is_file():
        if source not in shipped:
            raise DataError(f"{source}: no such file. The shipped models are {', '.join(sorted(shipped))}")
        path = shipped[str(source)]
    return Model(**vars(storage.read(path)))
