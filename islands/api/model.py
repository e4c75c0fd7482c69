"""`Model`: names and checks around a trained predictor."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from islands.api import storage
from islands.api.events import Duration, in_frames
from islands.api.forecast import Forecast
from islands.api.observed import from_clip, from_features, from_labels
from islands.arrays import Array, Runs
from islands.data.dataset import BACKGROUND, Video
from islands.data.prefix import INPUTS, Prefix
from islands.errors import MAX_CELLS, DataError, positive, unknown, within
from islands.evaluation.calls import LEVELS, reaches
from islands.evaluation.forecasting import Asked, forecast_sequences
from islands.evaluation.live import SHARES
from islands.evaluation.thresholds import MEASURES, precision_row
from islands.files import user_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from islands.plots.explorer import Explorer
    from islands.plots.forecast_explorer import Entry


class Model(storage.ModelContents):
    """What `islands.fit` and `islands.load_model` return."""

    def __repr__(self) -> str:
        return f"Model({self.name!r}: {len(self.classes)} classes, {self.input} input, fps={self.fps})"

    def accepts(self, input: str | None) -> str:
        """The kind of input meant. A label model takes true or recognised labels."""
        input = input or self.input
        if not isinstance(input, str) or input not in INPUTS:
            raise DataError(unknown("input", input, INPUTS))
        if (input == "features") != (self.input == "features"):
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

    def _checked_horizon(self, horizon: Any, cut: int, length: int | None, fps: float | None) -> int:
        horizon = in_frames(horizon, fps, "horizon")
        within(horizon * len(self.classes), MAX_CELLS, "horizon × classes")
        if length is not None and cut + horizon > length:
            raise DataError(
                f"{cut} observed frames and a horizon of {horizon} exceed the length, {length}; "
                f"{max(length - cut, 0)} frames are left"
            )
        return horizon

    def forecast(
        self,
        observed: Any,
        horizon: Duration,
        length: Duration | None = None,
        fps: float | None = None,
        input: str | None = None,
        stride: float | None = None,
    ) -> Forecast:
        """Forecast `horizon` frames after `observed`: a label name per frame, (rows, dims) features, or a video file.

        horizon, length: frames, or a timedelta if the frame rate is known. The length is the whole video's, if known.
        fps: the frame rate, if not that of the training data.
        input: "true" or "recognised", if the labels are not the kind that the model was fitted for.
        stride: frames in each row of features, if they are not a row per frame.

        >>> from datetime import timedelta
        >>> model.forecast(so_far, horizon=timedelta(seconds=10))
        Forecast(150 frames after 180, from true input)
        """
        if not self.predictor.forecasts_frames:
            raise DataError(f"{self.name} forecasts actions without times; use forecast_sequence")
        input, rate = self.accepts(input), self.rate(fps)
        prefix = self._prefix(observed, input, stride, fps)
        cut, fps = int(prefix.frames), fps or self.fps
        length = None if length is None else in_frames(length, fps, "length")
        horizon = self._checked_horizon(horizon, cut, length, fps)
        asked = Asked(self.predictor, [prefix._replace(length=length or cut)], None if length else self.priors, rate)
        (made,) = asked.frames([horizon])
        has_frames = np.diff(made.edges) > 0
        return Forecast(
            asked=asked,
            horizon=horizon,
            classes=self.classes,
            fps=fps,
            steps=made.probabilities[has_frames],
            going=made.ongoing[has_frames],
            edges=np.unique(made.edges),
            hierarchy=self.hierarchy,
            input=input,
            observed=Runs(np.array([-1]), np.array([cut])) if input == "features" else prefix.runs,
            shares=self.priors.shares_after(cut, horizon, length),
            thresholds=self.calibrated.table_for(asked.shown[0], input, rate),
        )

    def shown_of(self, video: Video, input: str | None = None) -> Array:
        """All of a video as this model would read it: a label name or a row of features per frame."""
        if not isinstance(video, Video):
            raise DataError(f"expected one of a data set's videos, like data.videos[id], not {type(video).__name__}")
        input = self.accepts(input)
        frames = video.labels if input == "true" else video.features if input == "features" else video.recognised_labels
        if frames is None:
            raise DataError(f"{video.id} has no {input} input for all its frames")
        return frames

    def replay(self, video: Video, input: str | None = None, fps: float | None = None) -> Figure:
        """A picture of how the forecast changes as this video runs. The model is never told its length.

        >>> baseline.replay(video).savefig("replay.png")
        """
        from islands.plots.replays import Moment, draw_replay

        frames, moments = self.shown_of(video, input), []
        for cut in sorted({max(int(share * video.length), 1) for share in SHARES}):
            made = self.forecast(frames[:cut], max(round(1.15 * video.length) - cut, 1), fps=fps, input=input)
            labels, confidence = (x[:, 0] for x in made.candidates)
            moments.append(Moment(cut, made.edges, labels, confidence, made.remaining()["frames"].to_numpy()))
        truth = from_labels(video.labels, self.classes, noisy=False).runs
        return draw_replay(video.id, self.classes, self.hierarchy, truth, moments, fps or self.fps)

    def explore(
        self, video: Video, input: str | None = None, fps: float | None = None, with_length: bool = False
    ) -> Explorer:
        """This video's forecasts against what happened, with sliders for the cut and the precision.

        with_length: tell the model how long the video is.

        >>> baseline.explore(video).save("explorer.html")
        """
        from islands.plots.forecast_explorer import forecast_explorer

        return forecast_explorer([self.explorer_entry(video, input, fps, with_length)])

    def explorer_entry(
        self, video: Video, input: str | None = None, fps: float | None = None, with_length: bool = False
    ) -> Entry:
        """The forecasts behind `explore`."""
        from islands.plots.forecast_explorer import CUTS, OVERRUN, PRECISIONS, SCENARIOS, Cut, Entry

        frames, cuts = self.shown_of(video, input), {}
        if video.length < 2:
            raise DataError(f"{video.id} has a single frame, which leaves nothing to forecast")
        length, end = (video.length, video.length) if with_length else (None, int(OVERRUN * video.length))
        for percent in CUTS:
            cut = max(percent * video.length // 100, 1)
            made = self.forecast(frames[:cut], end - cut, length, fps, input)
            cuts[percent] = Cut(
                made.view(),
                {precision: made.islands(precision / 100) for precision in PRECISIONS},
                reaches(made.asked)[0],
                made.scenarios(SCENARIOS) if self.predictor.draws_futures else None,
                made.remaining()["frames"].to_numpy() if self.predictor.draws_futures else None,
            )
        return Entry(video.id, from_labels(video.labels, self.classes, noisy=False).runs, cuts, with_length)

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
            for name, table in sorted(self.calibrated.tables.items())
            if row < len(table)
            for level, measures in zip(LEVELS, table[row], strict=False)
        ]
        return pd.DataFrame(rows, columns=["situation", "level", *MEASURES])

    def save(self, path: str | Path) -> None:
        """One safetensors file, which `islands.load_model` opens.

        >>> baseline.save("baseline.safetensors")
        >>> islands.load_model("baseline.safetensors").classes == baseline.classes
        True
        """
        storage.write(self, user_path(path))


def load_model(source: str | Path) -> Model:
    """Open a saved model, or one that ships with the package: "breakfast", "50salads" or "multibypass140".

    >>> islands.load_model("breakfast")
    Model('islands': 48 classes, true input, fps=15)
    """
    shipped = {path.stem: path for path in storage.SHIPPED.glob("*.safetensors")}
    path = user_path(source)
    if not path.is_file():
        if source not in shipped:
            raise DataError(f"{source}: no such file. The shipped models are {', '.join(sorted(shipped))}")
        path = shipped[str(source)]
    return Model(**vars(storage.read(path)))
