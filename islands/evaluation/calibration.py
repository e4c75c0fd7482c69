"""Measuring thresholds for islands on held-out people, apart for each situation in which a forecast is made."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.hierarchy import memberships_of
from islands.data.prefix import Prefix
from islands.evaluation.calls import Calls, Cut, cuts_at, prefixes_at, progress, within_reach
from islands.evaluation.clarity import Clarity, clarity_of
from islands.evaluation.forecasting import Asked
from islands.evaluation.intervals import MIN_PEOPLE
from islands.evaluation.plausibility import Plausibility, plausibility_of
from islands.evaluation.priors import TrainingPriors
from islands.evaluation.thresholds import thresholds
from islands.models.ensemble import Ensemble
from islands.training import with_bar

COPY_EFFORT = 0.5  # of a copy that is trained for calibration alone
CUTS_IN_A_FIFTH = 500  # over all videos; fewer if there are very many classes or actions
WORK = 300_000  # cuts × classes × actions in a video, for a fifth: as much as Breakfast takes
SEEN = re.compile(r"(\w+), (\d+)-(\d+)% seen")


def situation(input: str, seen: tuple[float, float] | None) -> str:
    """Saved models hold their thresholds under these names. seen: the shares of the video, if its length is known."""
    return f"{input}, length unknown" if seen is None else f"{input}, {100 * seen[0]:.0f}-{seen[1]:.0%} seen"


@dataclass(frozen=True)
class Calibration:
    tables: dict[str, Array] = field(default_factory=dict)  # of `thresholds`, by situation
    guards: dict[str, Plausibility | Clarity] = field(default_factory=dict)  # by input: is it like those measured?

    def table_for(self, shown: Prefix, input: str, rate: float = 1) -> Array | None:
        """The thresholds for a prefix as the model was shown it, or None if nothing like it was measured."""
        if input in self.guards and not self.guards[input].allows(shown):
            return None
        if not shown.known:
            return self.tables.get(situation(input, None))
        percent = 100 * progress(round(shown.frames / rate), round(shown.length / rate))
        for name, table in self.tables.items():
            if (found := SEEN.fullmatch(name)) and found[1] == input and int(found[2]) <= percent < int(found[3]):
                return table
        return None


class Situation(NamedTuple):
    input: str
    seen: tuple[float, float] | None
    cuts: list[Cut]


def spread_over(data: Dataset, first: float, last: float, count: int) -> list[Cut]:
    """Cuts between two shares of the video. The videos take turns, and the golden ratio spreads each one's cuts."""
    videos, turns = list(data), np.arange(count)
    shares = first + (last - first) * (turns * (5**0.5 - 1) / 2 % 1)
    chosen = [videos[turn] for turn in turns * len(videos) // count]
    cuts = [Cut(video, max(int(share * video.length), 1)) for video, share in zip(chosen, shares, strict=True)]
    return [cut for cut in cuts if cut.frame < cut.video.length]


def situations(data: Dataset, input: str, count: int) -> Iterator[Situation]:
    """Each fifth of the video, and all of it without the length; or just the cuts that have recognised labels."""
    if input == "recognised" and not data.recognised_at_every_cut:
        shares = sorted(next(iter(data)).recognised)
        videos = list(data)[:: -(-len(data) * len(shares) // (3 * count))]
        yield Situation(input, (max(shares[0] - 0.05, 0), shares[-1] + 0.05), cuts_at(videos, shares))
        return
    for fifth in range(5):
        seen = fifth / 5, (fifth + 1) / 5
        yield Situation(input, seen, spread_over(data, *seen, count))
    yield Situation(input, None, spread_over(data, 0, 1, 3 * count))


def held_out_calls(ensemble: Ensemble, data: Dataset, priors: TrainingPriors, situation: Situation) -> Calls:
    """Each member's calls for the people whom it has not seen."""
    parts, memberships = [], memberships_of(data.classes, data.hierarchy)
    for member, fold in zip(ensemble.members, data.by_person(len(ensemble.members)), strict=True):
        if cuts := [cut for cut in situation.cuts if cut.video.id in fold.test.videos]:
            asked = Asked(member, prefixes_at(cuts, situation.input), None if situation.seen else priors)
            parts.append(Calls.of(asked.frames(within_reach(asked)), cuts, memberships))
    return Calls.joined(parts)


def guards_for(data: Dataset, inputs: Sequence[str], count: int) -> dict[str, Plausibility | Clarity]:
    """Recognised labels get a guard only if whole videos have them."""
    if "features" in inputs:
        return {"features": clarity_of(data, spread_over(data, 0, 1, 2 * count))}
    return {input: plausibility_of(data, input) for input in inputs if input == "true" or data.recognised_at_every_cut}


def can_calibrate(data: Dataset, members: int) -> bool:
    enough = len(data.people) >= max(MIN_PEOPLE, members) and max(video.length for video in data) >= 10
    return enough and data.has_frame_labels


def calibrate(ensemble: Ensemble, data: Dataset, priors: TrainingPriors, effort: float = 1) -> Calibration:
    """Thresholds for each input that the ensemble can take. A briefer training gets a briefer calibration."""
    if not can_calibrate(data, len(ensemble.members)):
        return Calibration()
    shape = ensemble.shape
    inputs: Sequence[str] = ["features"] if shape.dims else [kind for kind in data.inputs if kind != "features"]
    count = max(int(min(CUTS_IN_A_FIFTH * min(2 * effort, 1), WORK / shape.classes / shape.actions)), 40)
    measured = [each for input in inputs for each in situations(data, input, count) if each.cuts]
    tables = {
        situation(each.input, each.seen): thresholds(held_out_calls(ensemble, data, priors, each), not each.seen)
        for each in with_bar(measured, "calibrating")
    }
    return Calibration(tables, guards_for(data, inputs, count))
