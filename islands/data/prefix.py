"""What a model may see of a video: the part before a cut, on a coarse grid."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from islands.arrays import Array, Runs
from islands.data.dataset import Annotation, Dataset, Video
from islands.data.protocol import OBSERVED
from islands.errors import DataError

LABELS = ("true", "recognised")
INPUTS = (*LABELS, "features")
STEPS = 20  # a prefix is pooled to 19 equal steps, and a short last one for "right now"
WINDOWS = np.vstack([np.column_stack([np.arange(19), np.arange(1, 20)]) / 19, [0.99, 1]])  # (STEPS, 2)
PROBES = WINDOWS[:, :1] + np.diff(WINDOWS) * (np.arange(6) + 0.5) / 6  # where labels are read in each step
PROBES[-1] = 1
NAMED = 28  # actions at a time, in the Classification set-up
FEATURE_BYTES = 400_000_000  # for the pooled features of randomly cut training prefixes

NO_LABELS = Runs(np.empty(0, dtype=int), np.empty(0))


class Prefix(NamedTuple):
    """Times are frames at the training data's rate."""

    frames: float
    length: float  # of the whole video; a guess unless `known`
    runs: Runs = NO_LABELS
    features: Array | None = None  # (STEPS, dims)
    known: bool = True
    noisy: bool = False  # the labels are a recogniser's

    @property
    def remaining(self) -> float:
        return max(self.length - self.frames, 1e-3)

    def rescaled(self, rate: float) -> Prefix:
        """The prefix at another frame rate, with `rate` new frames for each old one."""
        return self._replace(frames=self.frames * rate, length=self.length * rate, runs=self.runs.stretched(rate))


def training_input(input: str, data: Dataset) -> str:
    """What a model for this input learns from. Recognised labels serve for that only if whole videos have them."""
    return "true" if input == "recognised" and not data.recognised_at_every_cut else input


def pool(features: Array) -> Array:
    """(frames, dims) to (STEPS, dims): the mean of each window."""
    first, last = (WINDOWS * len(features)).T
    first = (first + 1e-6).astype(int)
    last = np.maximum(np.ceil(last - 1e-6).astype(int), first + 1)
    return np.stack([features[a:b].mean(0, dtype=np.float32) for a, b in zip(first, last, strict=True)])


def observe(video: Video, cuts: Iterable[int], input: str) -> Iterator[Prefix]:
    """The video up to each cut."""
    rows = video.features if input == "features" else None
    rows = rows if rows is None else np.ascontiguousarray(rows)
    for cut in cuts:
        if rows is not None:
            yield Prefix(cut, video.length, features=pool(rows[:cut]))
        elif input == "recognised" and video.recognised_whole is not None:
            yield Prefix(cut, video.length, video.recognised_whole.before(cut), noisy=True)
        elif input == "recognised":
            decoded = {int(runs.ends[-1]): runs for runs in video.recognised.values()}
            if cut not in decoded:
                raise DataError(f"{video.id} has no recognised labels for its first {cut} frames")
            yield Prefix(cut, video.length, decoded[cut], noisy=True)
        elif video.weak:
            yield listed(next(note.before for note in video.weak if note.cut == cut), cut, video.length)
        else:
            yield Prefix(cut, video.length, video.runs.before(cut))


def listed(actions: Array, frames: float, length: float) -> Prefix:
    """A prefix of actions in order, whose times are not known: they share the frames equally."""
    return Prefix(frames, length, Runs(actions, np.arange(1, len(actions) + 1) * frames / len(actions)))


def on_grid(prefixes: Sequence[Prefix]) -> Array:
    """Features as (N, STEPS, dims), or labels as (N, STEPS, probes) class numbers."""
    return np.stack(
        [p.runs.at(PROBES * p.frames).astype(np.int16) if p.features is None else p.features for p in prefixes]
    )


def step_labels(video: Video, cut: float) -> Array:
    """(STEPS,) the true class in the middle of each pooled step of the video up to the cut."""
    return video.runs.at(PROBES[:, 3] * (cut - 1))


def at_random_cuts(data: Dataset, input: str, count: int, seed: int) -> tuple[list[Prefix], list[Video]]:
    """About `count` training prefixes and their videos, cut evenly between 2% and 95%, early more often."""
    rng = np.random.default_rng(seed)
    source = next(iter(data)).source
    if input == "features" and source:
        count = min(count, FEATURE_BYTES // (4 * STEPS * source.dims))
    each = max(count // len(data), 1)
    prefixes, videos = [], []
    for video in data:
        quantiles = (np.arange(each) + rng.random(each)) / each
        shares = np.interp(quantiles, [0, 0.08, 0.72, 1], [0.02, 0.1, 0.45, 0.95])
        prefixes += list(observe(video, np.maximum(shares * video.length, 1).astype(int), input))
        videos += [video] * each
    return prefixes, videos


def weak_annotations(video: Video) -> Sequence[Annotation]:
    """The video's own, or its transcripts around the protocol's cuts. More cuts would give times away."""
    cuts = [max(int(share * video.length), 1) for share in OBSERVED]
    return video.weak or [Annotation(c, video.runs.before(c).actions, video.runs.after(c).actions) for c in cuts]


def between_actions(video: Video) -> Sequence[Annotation]:
    """Ng & Fernando III-B3: a video of M actions gives M - 1 examples, one before each but the first."""
    starts, _, actions = video.spans.T
    return video.weak or [Annotation(max(starts[m], 1), actions[:m], actions[m:]) for m in range(1, len(actions))]


def whole_video(video: Video) -> Sequence[Annotation]:
    """The paper's Classification set-up: see everything, and name all the actions. Long videos go in pieces."""
    starts, _, actions = video.spans.T
    cuts = [*starts[NAMED::NAMED], video.length]
    pieces = np.split(actions, range(NAMED, len(actions), NAMED))
    return [Annotation(cut, piece, piece) for cut, piece in zip(cuts, pieces, strict=True) if len(piece) > 1]


def sequence_examples(
    data: Dataset, input: str, annotate: Callable[[Video], Sequence[Annotation]] = between_actions
) -> tuple[list[Prefix], list[Array], list[str]]:
    """Prefixes, the actions that follow each, and the person in each.

    A label prefix lists the observed actions only, so an overlap cannot show one that is to be forecast.
    """
    prefixes, futures, people = [], [], []
    for video in data:
        notes = annotate(video)
        if input == "features":
            prefixes += list(observe(video, [note.cut for note in notes], input))
        else:
            prefixes += [listed(note.before, note.cut, video.length) for note in notes]
        futures += [note.after for note in notes]
        people += [video.person] * len(notes)
    if not prefixes:
        raise DataError(f"{data.name}: no video has two actions, so there is no sequence to forecast")
    return prefixes, futures, people
