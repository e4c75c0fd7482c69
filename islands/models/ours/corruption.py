"""True labels, spoilt as a recogniser might spoil them. A model that trains on these learns to doubt its input."""

import numpy as np

from islands.arrays import Runs
from islands.data.dataset import Video

USUAL_ACCURACY = 0.6  # assumed of a recogniser about which nothing is known
SMALL_ERRORS = 0.28  # about this share of frames is lost to shifted boundaries and single wrong actions
FLICKERING = 0.08  # of the prefixes


def with_flicker(runs: Runs, wrong: Runs, rng: np.random.Generator) -> Runs:
    """The runs, broken by short stretches of the actions in `wrong`."""
    starts = rng.random(rng.integers(1, 4 * min(len(runs.ends), 16))) * runs.ends[-1]
    stops = np.minimum(starts + rng.exponential(0.05 * runs.lengths.mean(), len(starts)), runs.ends[-1])
    ends = np.sort(np.concatenate([runs.ends, starts, stops]))
    actions = np.where(np.isin(ends, stops), rng.choice(wrong.actions, len(ends)), runs.at(ends - 1e-6))
    return Runs.merged(actions, ends)


def corrupted(video: Video, cut: int, other: Video, accuracy: float, rng: np.random.Generator) -> Runs:
    """The labels up to the cut: early or late, with some wrong actions, or wholly those of the `other` video.

    accuracy: the share of frames that the recogniser gets right. A poor one often mistakes the whole activity.
    """
    errors = 1 - accuracy
    small = min(errors / SMALL_ERRORS, 1)
    source = other if rng.random() < errors - SMALL_ERRORS else video
    action_length = source.length / len(source.runs.ends)
    place = cut / video.length * source.length
    shift = min(place, 4 * action_length) * (rng.lognormal(0, 0.25 * small) - 1)
    runs = source.runs.before(min(place + shift, source.length))
    mistaken = other.runs.at((runs.ends - runs.lengths / 2) * other.length / source.length)
    actions = np.where(rng.random(len(mistaken)) < 0.15 * small, mistaken, runs.actions)
    ends = (runs.lengths * rng.lognormal(0, 0.3 * small, len(actions))).cumsum()
    runs = Runs.merged(actions, ends * cut / ends[-1])
    return with_flicker(runs, other.runs, rng) if rng.random() < FLICKERING else runs
