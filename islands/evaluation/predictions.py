"""A model's forecasts for a data set, beside the true frames that they are scored on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from islands.arrays import Array
from islands.data.dataset import Dataset, Video
from islands.data.prefix import observe
from islands.data.protocol import MAX_HORIZON, OBSERVED, window
from islands.errors import DataError
from islands.evaluation.forecasting import forecast_frames
from islands.evaluation.priors import TrainingPriors
from islands.models.base import Predictor


@dataclass(frozen=True)
class Predictions:
    """Forecasts for N prefixes, each on a grid of G steps."""

    videos: list[Video]
    observed: Array  # (N,) shares
    probabilities: Array  # (N, G, C)
    edges: Array  # (N, G + 1) frames after the cut

    @property
    def people(self) -> list[str]:
        return [video.person for video in self.videos]

    def where(self, chosen: Array) -> Predictions:
        videos = [video for video, keep in zip(self.videos, chosen, strict=True) if keep]
        return Predictions(videos, self.observed[chosen], self.probabilities[chosen], self.edges[chosen])

    def counts(self, predicted: float = MAX_HORIZON) -> Array:
        """(N, G, C) true frames of each class in each step, inside the scored window."""
        counts: Array = np.empty(self.probabilities.shape, dtype=np.float32)
        for i, (video, share) in enumerate(zip(self.videos, self.observed, strict=True)):
            start, end = window(video.length, share, predicted)
            counts[i] = video.runs.counts(np.minimum(start + self.edges[i], min(end, video.length)), counts.shape[-1])
        return counts

    @classmethod
    def joined(cls, parts: Sequence[Predictions]) -> Predictions:
        """One set of all the parts. Shorter grids get empty steps at their end."""
        steps = max(part.probabilities.shape[1] for part in parts)
        missing = [steps - part.probabilities.shape[1] for part in parts]
        pairs = list(zip(parts, missing, strict=True))
        return cls(
            [video for part in parts for video in part.videos],
            np.concatenate([part.observed for part in parts]),
            np.concatenate([np.pad(part.probabilities, [(0, 0), (0, n), (0, 0)], "edge") for part, n in pairs]),
            np.concatenate([np.pad(part.edges, [(0, 0), (0, n)], "edge") for part, n in pairs]),
        )


def predict_dataset(
    predictor: Predictor,
    data: Dataset,
    input: str,
    observed: Sequence[float] = OBSERVED,
    guess: TrainingPriors | None = None,
    rate: float = 1,
    predicted: float = MAX_HORIZON,
) -> Predictions:
    """Forecast the share `predicted` of each video after each cut. See `forecast_frames` for the rest."""
    prefixes, horizons, videos, shares = [], [], [], []
    for video in data:
        usable = [share for share in observed if int(share * video.length)]
        windows = [window(video.length, share, predicted) for share in usable]
        prefixes += list(observe(video, [start for start, _ in windows], input))
        horizons += [min(end, video.length) - start for start, end in windows]
        videos += [video] * len(usable)
        shares += usable
    if not prefixes:
        raise DataError(f"{data.name}: no video is long enough to observe {max(observed):.0%} of it")
    made = forecast_frames(predictor, prefixes, horizons, guess, rate)
    return Predictions(videos, np.array(shares), made.probabilities, made.edges)


def hits(labels: Array, counts: Array) -> Array:
    """(N, C) rightly labelled frames of each true class. labels: (N, G); counts: (N, G, C)."""
    right = np.take_along_axis(counts, labels[..., None], 2)[..., 0]
    cell = np.arange(len(labels))[:, None] * counts.shape[2] + labels
    return np.bincount(cell.ravel(), right.ravel(), counts.shape[0] * counts.shape[2]).reshape(len(labels), -1)
