"""What our forecaster learns from: prefixes at random cuts, and segments of what really followed them."""

from typing import NamedTuple

import numpy as np

from islands.arrays import Array, pad
from islands.data.dataset import Dataset, Video
from islands.data.prefix import Prefix
from islands.models.ours.corruption import corrupted

WITH_LENGTH = 0.7  # of the cuts
ALWAYS = 5  # segments after a cut that are always learned; the k-th is learned with probability ALWAYS / k


class Cut(NamedTuple):
    video: int  # its number
    prefix: Prefix


class Noise(NamedTuple):
    """Where a recogniser's labels come from, and for what share of the cuts."""

    share: float
    accuracy: float  # for labels that we corrupt ourselves
    whole_videos: bool  # use the videos' own recognised labels
    cross_fit: bool  # use theirs at the protocol's cuts too


def all_segments(data: Dataset) -> dict[str, Array]:
    """Every video's segments, end to end. `first` and `last` are the numbers of those of the same video."""
    runs = [video.runs for video in data]
    counts = np.array([len(each.actions) for each in runs])
    return {
        "action": np.concatenate([each.actions for each in runs]),
        "start": np.concatenate([each.starts for each in runs]),
        "end": np.concatenate([each.ends for each in runs]),
        "first": np.repeat(counts.cumsum() - counts, counts),
        "last": np.repeat(counts.cumsum() - 1, counts),
    }


def noisy_prefix(prefix: Prefix, video: Video, other: Video, noise: Noise, rng: np.random.Generator) -> Prefix:
    cut = int(prefix.frames)
    if noise.whole_videos and video.recognised_whole is not None:
        runs = video.recognised_whole.before(cut)
    elif noise.cross_fit and prefix.known and rng.random() < 0.75:  # without the length, such a cut would give it away
        runs = list(video.recognised.values())[rng.integers(len(video.recognised))]
        cut = max(int(runs.ends[-1] * min(rng.uniform(0.8, 1.3), 1)), 1)
        runs = runs.before(cut)
    else:
        runs = corrupted(video, cut, other, noise.accuracy, rng)
    return prefix._replace(frames=cut, runs=runs, noisy=True)


def random_cuts(data: Dataset, count: int, noise: Noise, rng: np.random.Generator) -> list[Cut]:
    """With the length, all videos count alike and early cuts are the commonest. Without it, all frames count alike."""
    videos, lengths = list(data), np.array([video.length for video in data])
    told = np.arange(count) < WITH_LENGTH * count
    numbers = np.where(told, np.arange(count) % len(videos), rng.choice(len(videos), count, p=lengths / lengths.sum()))
    shares = rng.random(count)
    shares = np.where(told, np.interp(shares, [0, 0.1, 0.72, 1], [0, 0.1, 0.45, 1]), shares)
    frames = np.ceil(shares * (lengths[numbers] - told)).astype(int).clip(min=1)
    cuts = []
    for number, cut, known in zip(numbers.tolist(), frames.tolist(), told.tolist(), strict=True):
        video = videos[number]
        prefix = Prefix(cut, video.length, video.runs.before(cut), known=known)
        if rng.random() < noise.share:
            prefix = noisy_prefix(prefix, video, videos[rng.integers(len(videos))], noise, rng)
        cuts.append(Cut(number, prefix))
    return cuts


def what_follows(data: Dataset, cuts: list[Cut], rng: np.random.Generator) -> dict[str, Array]:
    """For each cut, the number of its segment in `all_segments`, and how far after that the learned ones lie.

    Whether a segment is learned does not depend on how many follow it, or the model would expect early ends.
    """
    ends = [video.runs.ends for video in data]
    firsts = np.cumsum([0, *map(len, ends)])
    chances = ALWAYS / np.arange(1, max(map(len, ends)) + 1)
    current, steps = [], []
    for video, prefix in cuts:
        done = ends[video].searchsorted(prefix.frames)
        left = len(ends[video]) - done
        current.append(firsts[video] + done)
        steps.append(np.flatnonzero(rng.random(left) < chances[:left]))
    return {"current": np.array(current), "steps": pad(steps), "step_count": np.array([len(each) for each in steps])}
