"""Videos, data sets and folds."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from islands.arrays import Array, Runs
from islands.data.summary import counted, some_names, typical_length
from islands.errors import DataError, unknown

BACKGROUND = "background"


class Segment(NamedTuple):
    start: int
    end: int  # exclusive
    label: str


class Annotation(NamedTuple):
    """A weak annotation: the actions before and after a cut, in order, without times."""

    cut: int
    before: Array
    after: Array


@dataclass(frozen=True, eq=False)
class Features:
    """A video's feature rows, read only when asked for. Frame f has row f // stride."""

    rows: Callable[[], Array]
    dims: int
    digest: str
    stride: float = 1
    encoder: str | None = None  # if `extract_features` made the rows


class FrameRows(np.ndarray):
    """Features that are known to have a row for each frame. A slice of them is known to be such too."""

    encoder: str | None

    def __array_finalize__(self, source: Any) -> None:
        self.encoder = getattr(source, "encoder", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)  # a sum or a mean is a plain array


@dataclass(frozen=True, eq=False, repr=False)
class Video:
    """One labelled video: its `id`, its `person`, and its `length` in frames."""

    id: str
    person: str
    length: int
    classes: tuple[str, ...]
    spans: Array  # (M, 3) start, end and class of each annotated action, by start
    source: Features | None = None
    recognised: dict[float, Runs] = field(default_factory=dict)  # by observed share
    weak: tuple[Annotation, ...] = ()  # in place of spans
    recognised_whole: Runs | None = None  # by a causal recogniser, so that any first part may be shown

    def __repr__(self) -> str:
        return f"Video({self.id!r}, person={self.person!r}, {self.length} frames)"

    @property
    def segments(self) -> list[Segment]:
        """The annotated actions. They may overlap and leave gaps."""
        return [Segment(start, end, self.classes[c]) for start, end, c in self.spans.tolist()]

    @cached_property
    def runs(self) -> Runs:
        """One class per frame. Of overlapping actions the later start wins; gaps are background."""
        if self.weak:
            raise DataError(f"{self.id} has weak annotations only, and this needs a label per frame")
        start, end, action = self.spans.T
        edges = np.unique(np.concatenate(([0, self.length], start, end)).clip(0, self.length))
        actions = np.full(len(edges) - 1, (*self.classes, BACKGROUND).index(BACKGROUND))
        for first, last, c in zip(edges.searchsorted(start), edges.searchsorted(end), action, strict=True):
            actions[first:last] = c
        return Runs.merged(actions, edges[1:])

    @property
    def labels(self) -> Array:
        """A label name per frame."""
        names = np.array([*self.classes, BACKGROUND], dtype=object)
        return np.repeat(names[self.runs.actions], self.runs.lengths)

    @property
    def recognised_labels(self) -> Array | None:
        """A causal recogniser's label name per frame, if the data set was loaded with those."""
        runs = self.recognised_whole
        return None if runs is None else np.repeat(np.array(self.classes, dtype=object)[runs.actions], runs.lengths)

    @property
    def features(self) -> Array | None:
        """(frames, dims). Surplus rows are dropped, and the last row stands in for missing ones."""
        if self.source is None:
            return None
        rows = self.source.rows()
        if self.source.stride != 1 or len(rows) < self.length:
            rows = rows_per_frame(rows, self.length, self.source.stride)
        marked = rows[: self.length].view(FrameRows)
        marked.encoder = self.source.encoder
        return marked


class Fold(NamedTuple):
    train: Dataset
    test: Dataset


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Labelled videos, as `load_dataset` returns them. Iterating gives each `Video`.

    videos: each video, by its id.
    classes: the names of the actions.
    hierarchy: each class's coarse label. It may be empty.
    fps: the frame rate, if it is known.
    folds: pairs of data sets, `train` and `test`.

    >>> train, test = data.holding_out(data.people[:2])
    >>> len(test.people)
    2
    """

    name: str
    classes: tuple[str, ...]
    videos: dict[str, Video]
    hierarchy: dict[str, str] = field(default_factory=dict)  # fine name → coarse name; may be empty
    fps: float | None = None
    folds: tuple[Fold, ...] = ()
    people_declared: bool = True  # False if a video merely counts as its own person
    times_read_as: str = ""  # for the summary
    left_out: dict[str, int] = field(default_factory=dict)  # rows of the files, by reason
    recogniser_accuracy: float | None = None  # the published share of frames that its recognised labels have right

    def __repr__(self) -> str:
        counts = [
            counted(len(self), "video", "videos"),
            counted(len(self.people), "person", "people"),
            counted(len(self.classes), "class", "classes"),
            counted(len(self.folds), "fold", "folds"),
        ]
        lines = [f"  {heading + ':':<12}{line}" for heading, line in self._summary().items()]
        return "\n".join([f"Dataset({self.name!r}: {', '.join(counts)})", *lines])

    def _summary(self) -> dict[str, str]:
        """What was understood of the files, by heading, for their owner to check at a glance."""
        if not self.videos:
            return {}
        undeclared = "not declared, so a video counts as its own person"
        lines = {
            "videos": f"{some_names(list(self.videos))}; {typical_length([video.length for video in self], self.fps)}",
            "people": some_names(self.people) if self.people_declared else undeclared,
            "classes": some_names(self.classes),
        }
        if lengths := [end - start for video in self for start, end, _ in video.spans.tolist()]:
            lines["actions"] = f"{len(lengths):,}; {typical_length(lengths, self.fps)}"
            lines["background"] = f"{self.background_share:.1%} of the frames"
        if self.recognised_at_every_cut:
            right = sum(np.sum(video.recognised_labels == video.labels) for video in self)
            lines["recognised"] = f"{right / sum(video.length for video in self):.1%} of the frames right"
        if self.times_read_as:
            lines["times"] = self.times_read_as
        if self.left_out:
            lines["left out"] = "; ".join(f"{count:,} × {reason}" for reason, count in self.left_out.items())
        return lines

    def __iter__(self) -> Iterator[Video]:
        return iter(self.videos.values())

    def __len__(self) -> int:
        return len(self.videos)

    @property
    def people(self) -> list[str]:
        """Everybody's name, sorted."""
        return sorted({video.person for video in self})

    @property
    def inputs(self) -> list[str]:
        """The kinds of input that every video can give."""
        has = {
            "true": True,
            "recognised": all(video.recognised for video in self),
            "features": all(video.source for video in self),
        }
        return [kind for kind, present in has.items() if present]

    @property
    def recognised_at_every_cut(self) -> bool:
        return all(video.recognised_whole is not None for video in self)

    @property
    def has_frame_labels(self) -> bool:
        """Whether every frame has a class. Weak annotations give none, and Charades' gaps have none."""
        return all(not video.weak and video.runs.actions.max() < len(self.classes) for video in self)

    @property
    def background_share(self) -> float:
        """The share of all frames that lie in a gap, or have the label `background`."""
        background = (*self.classes, BACKGROUND).index(BACKGROUND)
        frames = sum(video.runs.lengths[video.runs.actions == background].sum() for video in self)
        return float(frames / sum(video.length for video in self))

    def subset(self, ids: Iterable[str]) -> Dataset:
        """The videos with these ids, without folds."""
        chosen = _names(ids, self.videos, "video")
        return replace(self, videos={id: self.videos[id] for id in sorted(chosen)}, folds=(), left_out={})

    def holding_out(self, people: Iterable[str]) -> Fold:
        """A fold whose test side has these people's videos."""
        held = _names(people, set(self.people), "person")
        return Fold(
            self.subset(video.id for video in self if video.person not in held),
            self.subset(video.id for video in self if video.person in held),
        )

    def by_person(self, parts: int) -> tuple[Fold, ...]:
        """Folds that each hold out every `parts`-th person. One person gives none."""
        people = self.people
        parts = min(parts, len(people))
        return tuple(self.holding_out(people[i::parts]) for i in range(parts)) if parts > 1 else ()

    @cached_property
    def digest(self) -> str:
        """A hash of everything that a model can learn from."""
        hasher = hashlib.sha256(repr((self.classes, sorted(self.hierarchy.items()), self.fps)).encode())
        if self.recogniser_accuracy is not None:
            hasher.update(repr(self.recogniser_accuracy).encode())
        for video in self:
            source = video.source and (video.source.digest, video.source.stride)
            hasher.update(repr((video.id, video.person, video.length, source)).encode())
            for part in [(video.spans,), *video.recognised.values(), *video.weak, video.recognised_whole or ()]:
                for array in part:
                    hasher.update(np.asarray(array, dtype=np.int64).tobytes() + b"|")
        return hasher.hexdigest()


def _names(given: Iterable[str], known: Collection[str], what: str) -> set[str]:
    """The given names, all of which must be known. A bare string would be read letter by letter."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise DataError(f"expected a list of {what} names, like [{given!r}], not {given!r} alone")
    names = list(given)
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise DataError(unknown(what, name, known))
    return set(names)


def rows_per_frame(rows: Array, frames: int, stride: float) -> Array:
    """Frame f takes row f // stride, or the last one."""
    return rows[np.minimum(np.arange(frames) // stride, len(rows) - 1).astype(int)]


def spans_of(runs: Runs) -> Array:
    return np.column_stack([runs.starts, runs.ends, runs.actions])
