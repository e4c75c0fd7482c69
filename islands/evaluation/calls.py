"""What a forecast could call at each step, how sure it is of that, and on how many frames it would be right."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from islands.arrays import Array, pad
from islands.data.dataset import Video
from islands.data.prefix import Prefix, observe
from islands.data.protocol import MAX_HORIZON
from islands.evaluation.forecasting import Asked, GridForecast

FINE, COARSE, UNKNOWN = range(3)
LEVELS = ("fine", "coarse", "unknown")


class Candidates(NamedTuple):
    """At each of G steps, the likeliest fine label and the likeliest coarse one."""

    labels: Array  # (G, 2)
    confidence: Array  # (G, 2) the probability that the video is still going, with that label; 0 without a hierarchy

    @classmethod
    def of(cls, forecast: GridForecast, memberships: Array) -> Candidates:
        fine = forecast.probabilities
        both = fine, (fine @ memberships if memberships.size else np.zeros((len(fine), 1)))
        confidence = np.column_stack([p.max(1) for p in both]) * forecast.ongoing[:, None]
        return cls(np.column_stack([p.argmax(1) for p in both]), confidence.clip(max=1))


class Cut(NamedTuple):
    video: Video
    frame: int


def cuts_at(videos: Iterable[Video], shares: Sequence[float]) -> list[Cut]:
    """Each video at each of these shares of its length that has a frame before it."""
    return [Cut(video, frame) for video in videos for share in shares if (frame := int(share * video.length))]


def prefixes_at(cuts: Sequence[Cut], input: str) -> list[Prefix]:
    frames: dict[Video, list[int]] = {}
    for video, frame in cuts:
        frames.setdefault(video, []).append(frame)
    by_video = {
        video: iter(list(observe(video, each, input))) for video, each in frames.items()
    }  # features are read once
    return [next(by_video[video]) for video, _ in cuts]


def reaches(asked: Asked) -> list[int]:
    """How many frames after each cut an island may lie: half of the video's length, or of the guess at it."""
    lengths = [prefix.length / asked.rate for prefix in asked.shown]
    return [max(int(MAX_HORIZON * length + 1e-6), 1) for length in lengths]


class Calls(NamedTuple):
    """N forecasts of up to G steps, beside what happened."""

    cuts: Sequence[Cut]
    frames: Array  # (N, G) in each step. Without the length, those after the video's end count too.
    confidence: Array  # (N, G, 2) for the fine and the coarse label
    right: Array  # (N, G, 2) frames

    @classmethod
    def of(cls, forecasts: Iterable[GridForecast], cuts: Sequence[Cut], memberships: Array) -> Calls:
        rows = []
        for forecast, (video, cut) in zip(forecasts, cuts, strict=True):
            labels, confidence = Candidates.of(forecast, memberships)
            counts = video.runs.counts(np.minimum(cut + forecast.edges, video.length), len(memberships))  # (G, C)
            steps, right = np.arange(len(counts)), np.zeros(labels.shape)
            right[:, FINE] = counts[steps, labels[:, FINE]]
            if memberships.size:
                right[:, COARSE] = (counts @ memberships)[steps, labels[:, COARSE]]
            rows.append((np.diff(forecast.edges), confidence, right))
        return cls(cuts, *(pad(part, 0) for part in zip(*rows, strict=True)))

    @classmethod
    def joined(cls, parts: Sequence[Calls]) -> Calls:
        cuts, *arrays = ([row for part in column for row in part] for column in zip(*parts, strict=True))
        return cls(cuts, *(pad(rows, 0) for rows in arrays))

    @property
    def people(self) -> list[str]:
        return [cut.video.person for cut in self.cuts]

    @property
    def fifths(self) -> Array:
        """(N,) in which fifth of its video each cut lies."""
        return np.array([int(5 * progress(frame, video.length)) for video, frame in self.cuts])


def progress(cut: int, length: int) -> float:
    """The share of the video that is seen, rounded so that the protocol's cut at 20% counts as 20%."""
    return min((cut + 1) / length, 0.999)


def within_reach(asked: Asked) -> list[int]:
    """The horizons over which islands are measured. A video whose length is known is not forecast past it."""
    left = [np.inf if asked.guess else prefix.length - prefix.frames for prefix in asked.prefixes]
    return np.minimum(reaches(asked), left).astype(int).tolist()
