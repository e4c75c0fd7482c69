"""Whether test videos, or their people, were there in training.

A video is known by hashes of its labels' names and times, so a new file name or class order changes nothing.
Two different videos may have equal labels by chance, and the fewer their actions, the likelier that is. So each
kind of hash is taken only of videos that it can tell apart.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from islands.data.dataset import BACKGROUND, Dataset, Video

EXACT_FROM = 4  # actions, from which on equal labels on every frame are no coincidence
OUTLINE_FROM = 5  # the same for equal outlines, if they turn up in at least `MANY` of the test videos
SURE_OUTLINE_FROM = 10  # the same for a single equal outline
MANY = 0.1

SEEN = "trained on some of these videos"
SHARED = "people are shared with training"
UNDECLARED = "people are not declared"
UNKNOWN = "its training videos are unknown"


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def transcript(video: Video) -> list[str]:
    """The names of the video's actions, in order."""
    names = (*video.classes, BACKGROUND)
    actions = [*video.weak[0].before, *video.weak[0].after] if video.weak else video.runs.actions
    return [names[action] for action, _ in groupby(actions)]


def named_hash(video: Video) -> str:
    """Of the name along with the content. It is all that tells one very plain video from another."""
    return short_hash(video.id, int(video.length), transcript(video))


def exact_hash(video: Video) -> str | None:
    """Of the label on every frame."""
    if len(names := transcript(video)) < EXACT_FROM:
        return None
    times = [video.weak[0].cut, video.length] if video.weak else video.runs.ends
    return short_hash(names, [int(time) for time in times])


def outline_hash(video: Video) -> str | None:
    """Of the actions and their ends in whole percents of the video, which most often survive a new frame rate."""
    if video.weak or len(names := transcript(video)) < OUTLINE_FROM:
        return None
    return short_hash(
        names, [(200 * int(end) + int(video.length)) // (2 * int(video.length)) for end in video.runs.ends]
    )


def telling(data: Dataset, hash_of: Callable[[Video], str | None]) -> list[str]:
    """The videos' hashes; or none, if different people often have equal ones, as when all follow a timed script."""
    owners = defaultdict(set)
    for video in data:
        if found := hash_of(video):
            owners[found].add(video.person)
    shared = Counter({found: len(people) for found, people in owners.items() if len(people) > 1})
    # Without declared people, a few equal videos may be camera views of one recording.
    scripted = shared.total() > MANY * len(data) if data.people_declared else 2 * max([0, *shared.values()]) > len(data)
    return [] if scripted else sorted(owners)


@dataclass(frozen=True)
class TrainingVideos:
    """What a model remembers of its training videos: hashes, and no name. Saved models hold these fields by name."""

    named: list[str]
    exact: list[str]
    outlines: list[str]
    people: list[str] | None  # None if they were not declared

    @classmethod
    def of(cls, data: Dataset) -> TrainingVideos:
        people = sorted(map(short_hash, data.people)) if data.people_declared else None
        return cls(sorted(map(named_hash, data)), telling(data, exact_hash), telling(data, outline_hash), people)

    def among(self, test: Dataset) -> list[str]:
        """The ids of the test videos that were trained on."""
        named, exact, outlines = set(self.named), set(self.exact), set(self.outlines)
        alike = [video for video in test if outline_hash(video) in outlines]
        if len(alike) < MANY * len(test):
            alike = [video for video in alike if len(transcript(video)) >= SURE_OUTLINE_FROM]
        same = [video for video in test if named_hash(video) in named or exact_hash(video) in exact]
        return sorted({video.id for video in [*alike, *same]})


def cautions(trained_on: TrainingVideos | None, test: Dataset) -> list[str]:
    """Each reason why scores on these videos may be higher than they would be on new people."""
    if trained_on is None:
        return [UNKNOWN] + [UNDECLARED] * (not test.people_declared)
    found = [SEEN] if trained_on.among(test) else []
    if trained_on.people is None or not test.people_declared:
        found.append(UNDECLARED)
    elif not set(trained_on.people).isdisjoint(map(short_hash, test.people)):
        found.append(SHARED)
    return found
