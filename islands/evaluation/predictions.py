"""A model's forecasts for a data set, beside the true frames that they are scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from islands.arrays import Array
from islands.data.dataset import Dataset, Video
from islands.data.prefix import observe
from islands.data.protocol import MAX_HORIZON, OBSERVED, window
from islands.errors import DataError
from islands.evaluation.forecasting import Asked
from islands.models.base import Predictor
from islands.models.ensemble import Ensemble

MAX_HELD_OUT = 1200  # forecasts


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
    def of(cls, videos: list[Video], observed: list[float], steps: list[Array], edges: list[Array]) -> Predictions:
        """From each forecast's own steps (G, C) and edges. Shorter grids get empty steps at their end."""
        places = np.arange(max(map(len, edges)))
        filled = np.stack([each.take(places[:-1], axis=0, mode="clip") for each in steps])
        return cls(videos, np.array(observed), filled, np.stack([each.take(places, mode="clip") for each in edges]))

    @classmethod
    def joined(cls, parts: Sequence[Predictions]) -> Predictions:
        return cls.of(*([row for part in parts for row in getattr(part, field.name)] for field in fields(cls)))


def predict_dataset(
    predictor: Predictor,
    data: Dataset,
    input: str,
    observed: Sequence[float] = OBSERVED,
    even: bool = False,
) -> Predictions:
    """Forecast half of each video after each cut. With `even`, in steps of 1% of it."""
    prefixes, horizons, videos, shares = [], [], [], []
    for video in data:
        usable = [share for share in observed if int(share * video.length)]
        windows = [window(video.length, share, MAX_HORIZON) for share in usable]
        prefixes += list(observe(video, [start for start, _ in windows], input))
        horizons += [min(end, video.length) - start for start, end in windows]
        videos += [video] * len(usable)
        shares += usable
    if not prefixes:
        raise DataError(f"{data.name}: no video is long enough to observe {max(observed):.0%} of it")
    made = list(Asked(predictor, prefixes).frames(horizons, even))
    return Predictions.of(videos, shares, [each.probabilities for each in made], [each.edges for each in made])


def held_out(ensemble: Ensemble, data: Dataset, input: str) -> Predictions:
    """Each member's forecasts for the people it has not seen, in even steps. Many videos take turns at the cuts."""
    stride = -(-len(data) * len(OBSERVED) // MAX_HELD_OUT)
    return Predictions.joined(
        [
            predict_dataset(member, fold.test.subset(ids), input, [share], even=True)
            for member, fold in zip(ensemble.members, data.by_person(len(ensemble.members)), strict=True)
            for turn, share in enumerate(OBSERVED)
            if (ids := [v.id for v in fold.test if int(share * v.length)][turn % stride :: stride])
        ]
    )


def hits(labels: Array, counts: Array) -> Array:
    """(N, C) rightly labelled frames of each true class. labels: (N, G); counts: (N, G, C)."""
    right = np.take_along_axis(counts, labels[..., None], 2)[..., 0]
    cell = np.arange(len(labels))[:, None] * counts.shape[2] + labels
    return np.bincount(cell.ravel(), right.ravel(), counts.shape[0] * counts.shape[2]).reshape(len(labels), -1)
