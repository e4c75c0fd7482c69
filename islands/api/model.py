"""`fit`, and the `Model` that it returns: names and checks around a predictor."""

from __future__ import annotations

from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from islands.api.forecast import Forecast
from islands.arrays import Array, Runs
from islands.data.dataset import BACKGROUND, Dataset
from islands.data.prefix import INPUTS, Prefix, pool
from islands.data.text import composed
from islands.errors import MAX_CELLS, MAX_FRAMES, DataError, positive, unknown, within
from islands.evaluation.calibration import LEVELS, MEASURES, PRECISIONS, calibrate, situation
from islands.evaluation.protocol import MAX_HORIZON, RESOLUTION, TrainingPriors, on_steps, rescaled, step_edges
from islands.models.base import Predictor
from islands.models.catalogue import model_spec
from islands.models.spec import Ensemble, ModelSpec, trained
from islands.training import seeded

MAX_STEPS = 1000  # of a forecast's grid


def is_dense(made_from: ModelSpec) -> bool:
    return made_from.kind.predict is not Predictor.predict


def whole(value: Any, name: str) -> int:
    positive(value, name)
    if isinstance(value, Real) and value % 1:
        raise DataError(f"{name} must be a whole number of frames, not {value!r}")
    within(value, MAX_FRAMES, name)
    return int(value)


@dataclass(eq=False, repr=False)
class Model:
    name: str
    recipe: ModelSpec
    predictor: Predictor
    classes: tuple[str, ...]
    hierarchy: dict[str, str]
    fps: float | None
    input: str
    priors: TrainingPriors
    thresholds: dict[str, Array] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)  # saved with the model: its data, licence and so on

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

    def _prefix(self, observed: Any, input: str) -> Prefix:
        if isinstance(observed, str | bytes) or not hasattr(observed, "__len__"):
            raise DataError(f"observed must hold one entry per frame, not be a single {type(observed).__name__}")
        frames, dims = len(observed), self.predictor.shape.dims
        within(frames, MAX_FRAMES, "observed frames")
        if frames == 0:
            raise DataError("the observed prefix is empty")
        if dims:
            try:
                rows = np.asarray(observed, dtype=np.float32)
            except (TypeError, ValueError):
                raise DataError(f"this model reads features, as numbers of shape (frames, {dims})") from None
            if rows.shape not in ((frames, dims), (frames, 1, 1, dims)):
                raise DataError(f"this model reads features of shape (frames, {dims}), not {rows.shape}")
            pooled = pool(rows.reshape(frames, dims))
            if not np.isfinite(pooled).all():
                raise DataError("the observed features hold NaN or infinity")
            return Prefix(frames, frames, features=pooled)
        if getattr(observed, "ndim", 1) != 1 or np.ndim(next(iter(observed))):
            raise DataError("this model reads one label name per frame, not features")
        codes, seen = pd.factorize(np.asarray(observed, dtype=object), use_na_sentinel=False)
        numbers, names = (
            {name: i for i, name in enumerate(self.classes)},
            [composed(str(n)).strip() for n in seen],
        )
        for name in names:
            if name not in numbers:
                raise DataError(unknown("observed label", name, numbers))
        return Prefix(
            frames, frames, Runs.of(np.array([numbers[n] for n in names])[codes]), noisy=input == "recognised"
        )

    def forecast(
        self,
        observed: Any,
        horizon: int,
        length: int | None = None,
        fps: float | None = None,
        input: str | None = None,
    ) -> Forecast:
        """Forecast `horizon` frames after `observed`: a label name per frame, or (frames, dims) features.

        length: frames in the whole video, if known. fps: the frame rate, if not that of the training data.
        input: "true" or "recognised", if the labels are not the kind that the model was fitted for.
        """
        if not is_dense(self.recipe):
            raise DataError(f"{self.name} forecasts actions without times; use forecast_sequence")
        input, horizon, rate = self.accepts(input), whole(horizon, "horizon"), self.rate(fps)
        within(horizon * len(self.classes), MAX_CELLS, "horizon × classes")
        seen = self._prefix(observed, input)
        if length is None:
            prefix = self.priors.without_length(rescaled(seen, rate))
            step, reach = prefix.length / rate / (2 * RESOLUTION), MAX_HORIZON * self.priors.lengths[-1] / rate
        else:
            length = whole(length, "length")
            if seen.frames + horizon > length:
                raise DataError(f"{seen.frames} observed frames and a horizon of {horizon} exceed the length, {length}")
            prefix, step, reach = (
                rescaled(seen._replace(length=length), rate),
                length / RESOLUTION,
                MAX_HORIZON * length,
            )
        step = max(step, horizon / MAX_STEPS)
        edges = step_edges(step, horizon, max(round(horizon / step + 0.499 - 0.5 / step), 1))
        with torch.inference_mode():
            steps = on_steps(self.predictor, [prefix], np.array([step * rate]), len(edges) - 1)[0]
        filled = np.diff(edges) > 0
        return Forecast(
            steps=steps[filled] / steps[filled].sum(1, keepdims=True),
            edges=np.unique(edges),
            classes=self.classes,
            hierarchy=self.hierarchy,
            input=input,
            observed=Runs(np.array([-1]), np.array([seen.frames])) if input == "features" else seen.runs,
            shares=self.priors.shares(prefix.frames / prefix.length, (prefix.frames + horizon * rate) / prefix.length),
            thresholds=self.thresholds.get(situation(input, prefix)),
            reach=reach,
            fps=fps or self.fps,
        )

    def forecast_sequence(self, observed: Any) -> list[str]:
        """The remaining actions in order, without times."""
        if self.recipe.kind.predict_sequences is Predictor.predict_sequences:
            raise DataError(f"{self.name} forecasts frames; use forecast, or fit model='seq2seq'")
        prefix = self._prefix(observed, self.input)
        acting = np.array([self.classes[action] != BACKGROUND for action in prefix.runs.actions], dtype=bool)
        if acting.any():  # gaps are not actions, here as in training
            prefix = prefix._replace(runs=Runs(prefix.runs.actions[acting], prefix.runs.ends[acting]))
        with seeded(0):
            return [self.classes[action] for action in self.predictor.predict_sequences([prefix]).actions[0]]

    def calibration(self, precision: float = 0.9) -> pd.DataFrame:
        """What was measured on held-out people at this request: precision, its interval, and coverage."""
        row = PRECISIONS.searchsorted(precision - 1e-9)
        rows = [
            (name, level, *measures)
            for name, table in sorted(self.thresholds.items())
            if row < len(table)
            for level, measures in zip(LEVELS, table[row], strict=False)
        ]
        return pd.DataFrame(rows, columns=["situation", "level", *MEASURES])

    def save(self, path: str | Path) -> None:
        """One safetensors file, which `islands.load_model` opens."""
        from islands.api.storage import save_model

        save_model(self, Path(path))


def pick_device(device: str) -> str:
    """ "auto" is CUDA when there is one."""
    if device not in ("auto", "cpu", "cuda") or (device == "cuda" and not torch.cuda.is_available()):
        raise DataError(f"device {device!r} is not available here; use 'auto', 'cpu' or, with a GPU, 'cuda'")
    return "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"


def check_input(data: Dataset, input: str) -> None:
    if not isinstance(data, Dataset) or not len(data):
        raise DataError("expected a data set with videos, from islands.load_dataset or one of its folds")
    if input not in INPUTS:
        raise DataError(unknown("input", input, INPUTS))
    if input not in data.inputs:
        raise DataError(f"{data.name} has no {input} input; it has {', '.join(data.inputs)}")


def fit(
    data: Dataset,
    model: str = "islands",
    *,
    input: str = "true",
    seed: int = 0,
    device: str = "auto",
    effort: float = 1,
    calibrated: bool | None = None,
    **settings: Any,
) -> Model:
    """Train a model on all the videos of `data`.

    input: what it will be shown: "true" labels, "recognised" labels, or "features".
    effort: scales the number of training updates.
    calibrated: measure thresholds for islands. By default only ensembles and "bayesian" do, since any
        other model must be trained three more times for it.
    settings: the model's own, like `width=128`.
    """
    chosen, device = model_spec(model, **settings), pick_device(device)
    positive(effort, "effort")
    check_input(data, "recognised" if settings.get("cross_fit") else "true" if input == "recognised" else input)
    weakly = any(video.weak for video in data)
    if weakly and is_dense(chosen) and model != "weak" and (model != "trigram" or input == "features"):
        raise DataError(f"{data.name} has weak annotations only; fit model='weak' or a sequence model")
    if (
        is_dense(chosen)
        and model not in ("trigram", "weak")
        and any(v.runs.actions.max() >= len(data.classes) for v in data)
    ):
        raise DataError(f"{data.name} has frames without a label; only sequence models can be fitted to it")
    learns_from = "features" if input == "features" else "true"
    predictor, priors, thresholds = (
        trained(chosen, data, learns_from, seed, effort, device),
        TrainingPriors.of(data),
        {},
    )
    if calibrated is None:
        calibrated = chosen.members > 1 or model == "bayesian"
    if calibrated and is_dense(chosen) and not weakly:
        jury = (
            predictor if chosen.members > 1 else trained(chosen.but(members=3), data, learns_from, seed, effort, device)
        )
        assert isinstance(jury, Ensemble)
        thresholds = calibrate(jury, data, priors)
    return Model(model, chosen, predictor, data.classes, data.hierarchy, data.fps, input, priors, thresholds)
