"""What the training videos are like, and the rules that turn probabilities into labels with it."""

from dataclasses import dataclass

import numpy as np

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.errors import DataError, is_number

PLACES = 100  # in a video
EXPONENTS = {"likeliest": 0, "balanced": 1}
RULES = tuple(EXPONENTS)
MAX_EXPONENT = 10

Rule = str | float


@dataclass(frozen=True)
class TrainingPriors:
    """Saved models hold these fields by name."""

    profile: Array  # (PLACES, C) frames of each class at each place in a video
    lengths: Array  # (101,) percentiles of the videos' lengths

    def shares(self, start: float, end: float) -> Array:
        """(C,) each class's share of the training frames between two places in a video, from 0 to 1."""
        first = min(round(start * PLACES), PLACES - 1)
        frames = self.profile[first : max(round(end * PLACES), first + 1)].sum(0)
        return frames / frames.sum() + min(0.01, 0.5 / len(frames))  # or noise would favour the rarest classes

    def shares_after(self, cut: int, horizon: int, length: int | None) -> Array:
        """The shares in a forecast's window. Without the length it could lie anywhere, so all places count."""
        if length is None:
            return self.shares(0, 1)
        return self.shares((cut + 0.5) / length, (cut + horizon + 0.5) / length)  # a frame counts by its middle

    def guess_length(self, prefix: Prefix) -> Prefix:
        """The prefix with a guessed length: the median of the training videos that go on well past it."""
        longer = self.lengths[self.lengths > 1.25 * prefix.frames]
        return prefix._replace(length=float(np.median(longer)) if len(longer) else 1.5 * prefix.frames, known=False)

    def still_going(self, cut: float, ahead: Array) -> Array:
        """Of the training videos that went on past the cut, the share that went on so many frames more."""
        return (self.lengths > cut + ahead[:, None]).sum(1) / max(int((self.lengths > cut).sum()), 1)


def priors_of(data: Dataset) -> TrainingPriors:
    classes = len(data.classes)
    profile = np.full((PLACES, classes), 1e-9)
    for video in data:
        if not video.weak:  # one more column takes the frames that have no class
            profile += video.runs.counts(np.linspace(0, video.length, PLACES + 1), classes + 1)[:, :-1]
    return TrainingPriors(profile, np.percentile([video.length for video in data], np.arange(101)))


def exponent_of(rule: Rule) -> float:
    """A rule as a number. Anything that is no rule is refused."""
    exponent = EXPONENTS.get(rule) if isinstance(rule, str) else rule
    if exponent is None or not is_number(exponent) or not 0 <= exponent <= MAX_EXPONENT:
        raise DataError(f"rule must be 'likeliest', 'balanced' or a number from 0 to {MAX_EXPONENT}, not {rule!r}")
    return exponent


def decide(probabilities: Array, rule: Rule, shares: Array) -> Array:
    """A class number for each distribution: the largest p / share ** rule. probabilities, shares: (..., C).

    Rule 0 gets the most frames right. Rule 1 is the best for MoC, in which a frame is worth 1 / its class's share.
    """
    return (probabilities / shares ** exponent_of(rule)).argmax(-1)
