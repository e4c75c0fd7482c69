"""The dense protocol: observe a share of each video, forecast on a grid, and count true frames at the full rate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from islands.arrays import Array
from islands.data.dataset import Dataset, Video
from islands.data.prefix import OBSERVED, Prefix, observe
from islands.errors import DataError
from islands.models.base import Predictor
from islands.training import seeded

PREDICTED = (0.1, 0.2, 0.3, 0.5)
RESOLUTION = 100  # grid steps in a video
MAX_HORIZON = max(PREDICTED)
CHUNK = 64


def window(length: int, observed: float, predicted: float) -> tuple[int, int]:
    """The first scored frame, and the one after the last."""
    return int(observed * length), int((observed + predicted) * length)


def rescaled(prefix: Prefix, rate: float) -> Prefix:
    """The prefix at another frame rate, with `rate` new frames for each old one."""
    return prefix._replace(frames=prefix.frames * rate, length=prefix.length * rate, runs=prefix.runs.stretched(rate))


def step_edges(step: float, frames: int, steps: int) -> Array:
    """The first frame of each of `steps` steps, then `frames`. A frame is in the step that holds its middle."""
    return np.append(np.ceil(np.arange(steps) * step - 0.5 - 1e-9).clip(0, frames), frames).astype(int)


def on_steps(predictor: Predictor, prefixes: Sequence[Prefix], sizes: Array, steps: int) -> Array:
    """Probabilities (N, steps, C) in the middle of each step, whose `sizes` (N,) are in frames."""
    times = sizes[:, None] * (np.arange(steps) + 0.5)
    with seeded(0):
        parts = [predictor.predict(prefixes[i : i + CHUNK], times[i : i + CHUNK]) for i in range(0, len(times), CHUNK)]
    return np.concatenate(parts, dtype=np.float32)


@dataclass(frozen=True)
class TrainingPriors:
    """What the training videos are like, for the balanced rule and for guessing a length."""

    profile: Array  # (RESOLUTION, C) frames of each class at each place in a video
    lengths: Array  # percentiles

    @classmethod
    def of(cls, data: Dataset) -> TrainingPriors:
        profile = np.full((RESOLUTION, len(data.classes)), 1e-9)
        for video in data:
            if not video.weak:
                profile += video.runs.counts(np.linspace(0, video.length, RESOLUTION + 1), len(data.classes) + 1)[
                    :, :-1
                ]
        return cls(profile, np.percentile([video.length for video in data], np.arange(101)))

    def shares(self, start: float, end: float) -> Array:
        """Each class's share of the training frames between two places in a video."""
        first = min(round(start * RESOLUTION), RESOLUTION - 1)
        frames = self.profile[first : max(round(end * RESOLUTION), first + 1)].sum(0)
        return frames / frames.sum() + min(0.01, 0.5 / len(frames))  # or noise would favour the rarest classes

    def without_length(self, prefix: Prefix) -> Prefix:
        """The prefix with a guessed length: the median of the training videos that go on well past it."""
        longer = self.lengths[self.lengths > 1.25 * prefix.frames]
        return prefix._replace(length=float(np.median(longer)) if len(longer) else 1.5 * prefix.frames, known=False)


def balanced(probabilities: Array, shares: Array) -> Array:
    """The best labels for MoC, in which a frame is worth one over its class's share."""
    return (probabilities / shares).argmax(-1)


@dataclass(frozen=True)
class Predictions:
    """Grid forecasts for N prefixes, with the videos that they are scored against."""

    videos: list[Video]
    observed: Array  # (N,) shares
    sizes: Array  # (N,) frames in a step
    probabilities: Array  # (N, G, C)

    @property
    def people(self) -> list[str]:
        return [video.person for video in self.videos]

    def where(self, chosen: Array) -> Predictions:
        videos = [video for video, keep in zip(self.videos, chosen, strict=True) if keep]
        return Predictions(videos, self.observed[chosen], self.sizes[chosen], self.probabilities[chosen])

    def counts(self, predicted: float = MAX_HORIZON) -> Array:
        """(N, G, C) true frames of each class in each step, inside the scored window."""
        _, steps, classes = self.probabilities.shape
        counts = np.empty(self.probabilities.shape, dtype=np.float32)
        for i, (video, share, size) in enumerate(zip(self.videos, self.observed, self.sizes, strict=True)):
            start, end = window(video.length, share, predicted)
            counts[i] = video.runs.counts(start + step_edges(size, min(end, video.length) - start, steps), classes)
        return counts

    def using(self, probabilities: Array) -> Predictions:
        return replace(self, probabilities=probabilities)

    @classmethod
    def joined(cls, parts: Sequence[Predictions]) -> Predictions:
        arrays = (
            [getattr(predictions, name) for predictions in parts] for name in ("observed", "sizes", "probabilities")
        )
        return cls([video for predictions in parts for video in predictions.videos], *map(np.concatenate, arrays))


def predict_dataset(
    predictor: Predictor,
    data: Dataset,
    input: str,
    observed: Sequence[float] = OBSERVED,
    guess: TrainingPriors | None = None,
    rate: float = 1,
) -> Predictions:
    """Forecast half of each video after each cut. With `guess`, the model is not told the length."""
    prefixes, videos, shares = [], [], []
    for video in data:
        usable = [share for share in observed if int(share * video.length)]
        prefixes += [rescaled(p, rate) for p in observe(video, [int(s * video.length) for s in usable], input)]
        videos += [video] * len(usable)
        shares += usable
    if not prefixes:
        raise DataError(f"{data.name}: no video is long enough to observe {max(observed):.0%} of it")
    if guess:
        prefixes = [guess.without_length(prefix) for prefix in prefixes]
    # Here the grid follows the true length even if that is withheld. A model answers each time on its own.
    sizes = np.array([video.length / RESOLUTION for video in videos])
    return Predictions(
        videos,
        np.array(shares),
        sizes,
        on_steps(predictor, prefixes, sizes * rate, round(MAX_HORIZON * RESOLUTION)),
    )


def hits(labels: Array, counts: Array) -> Array:
    """(N, C) rightly labelled frames of each true class. labels: (N, G); counts: (N, G, C)."""
    right = np.take_along_axis(counts, labels[..., None], 2)[..., 0]
    cell = np.arange(len(labels))[:, None] * counts.shape[2] + labels
    return np.bincount(cell.ravel(), right.ravel(), counts.shape[0] * counts.shape[2]).reshape(len(labels), -1)
