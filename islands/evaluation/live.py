"""The live protocol: forecasts at twenty cuts of each video, which are never told its length."""

from collections.abc import Iterator, Sequence

import numpy as np

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.hierarchy import memberships_of
from islands.evaluation.calibration import Calibration
from islands.evaluation.calls import COARSE, FINE, LEVELS, Calls, Cut, cuts_at, prefixes_at, within_reach
from islands.evaluation.forecasting import Asked, GridForecast
from islands.evaluation.intervals import Estimate, Jackknife
from islands.evaluation.priors import TrainingPriors
from islands.evaluation.results import pooled_ratio
from islands.evaluation.thresholds import levels
from islands.futures import Futures
from islands.models.base import Predictor

SHARES = [(cut + 0.5) / 20 for cut in range(20)]
RANGE = (0.1, 0.5, 0.9)
NEXT, REMAINING, INSIDE = "next action right", "error of the remaining time", "truth inside the 10-90% range"
START, BRIER = "error of each action's next start", "Brier score of starting within H"
EVENTS = (NEXT, REMAINING, INSIDE, START, BRIER)
AHEAD = {"next frame right": 0, "frame right, H/10 ahead": 0.1, "frame right, H ahead": 1}
TIMES = (REMAINING, START)  # in frames; all other scores are percentages

Tally = dict[str, tuple[float, float]]  # by score, what one cut adds to its numerator and to its denominator


def short_term(priors: TrainingPriors, rate: float = 1) -> int:
    """H: an eighth of the median training video, in frames."""
    return max(round(priors.lengths[50] / 8 / rate), 1)


def event_tally(futures: Futures, cut: Cut, soon: int) -> Tally:
    """The questions about events. Each is read off the true future just as it is off the sampled ones."""
    runs, classes = cut.video.runs.after(cut.frame - 1), len(cut.video.classes)
    truth = Futures(runs.actions[None], runs.ends[None] - 1)
    answers, votes = np.unique(futures.next_actions(), return_counts=True)
    low, middle, high = quantiles(futures.remaining, RANGE)
    others = np.arange(classes) != runs.actions[0]
    starts, true_starts = (each.next_starts(classes)[:, others].clip(max=soon) for each in (futures, truth))
    return {
        NEXT: (100 * (answers[votes.argmax()] == truth.next_actions()[0]), 1),
        REMAINING: (abs(middle - truth.remaining[0]), 1),
        INSIDE: (100 * (low <= truth.remaining[0] <= high), 1),
        START: (np.abs(quantiles(starts, 0.5) - true_starts).sum(), others.sum()),
        BRIER: (100 * np.square((starts < soon).mean(0) - (true_starts < soon)).sum(), others.sum()),
    }


def quantiles(times: Array, shares: Sequence[float] | float) -> Array:
    """Over the futures. Each is one of the times itself, so infinity is no trouble."""
    return np.sort(times, axis=0)[np.ceil(np.multiply(shares, len(times)) - 1 - 1e-9).astype(int)]


def frame_tally(forecast: GridForecast, cut: Cut, soon: int) -> Tally:
    """The likeliest label at three distances, where the video still goes on there."""
    ahead = (np.array(list(AHEAD.values())) * soon).astype(int)
    labels = forecast.probabilities[forecast.edges.searchsorted(ahead, "right") - 1].argmax(1)
    going = cut.frame + ahead < cut.video.length
    right = going & (labels == cut.video.runs.at(cut.frame + ahead))
    return {name: (100 * hit, counts) for name, hit, counts in zip(AHEAD, right, going, strict=True)}


def island_tallies(calls: Calls, tables: Sequence[Array | None], request: float) -> Iterator[Tally]:
    """tables: each cut's thresholds."""
    for table, frames, confidence, right in zip(tables, *calls[1:], strict=True):
        level, tally = levels(confidence, table, request), {}
        for each in (FINE, COARSE):
            called = frames[level == each].sum()
            tally[f"{LEVELS[each]} precision"] = 100 * right[level == each, each].sum(), called
            tally[f"{LEVELS[each]} coverage"] = 100 * called, frames.sum()
        yield tally


def summed(tallies: Sequence[Tally], cuts: Sequence[Cut]) -> dict[str, tuple[Estimate, Estimate]]:
    """Each score's numerator and denominator, over all cuts."""
    people = Jackknife([cut.video.person for cut in cuts])
    sums = {name: people.sum(np.array([tally[name] for tally in tallies], dtype=float)) for name in tallies[0]}
    return {name: (people.estimate(both[:, 0]), people.estimate(both[:, 1])) for name, both in sums.items()}


def pooled(tallies: Sequence[Tally], cuts: Sequence[Cut]) -> dict[str, Estimate]:
    return {name: pooled_ratio([part], [whole]) for name, (part, whole) in summed(tallies, cuts).items()}


def live_scores(
    predictor: Predictor,
    priors: TrainingPriors,
    test: Dataset,
    input: str,
    rate: float = 1,
    islands: tuple[Calibration, float] | None = None,
) -> dict[str, Estimate]:
    """Each score that this model can have, pooled over all cuts. islands: also theirs, at this request."""
    cuts, soon = cuts_at(test, SHARES), short_term(priors, rate)
    asked = Asked(predictor, prefixes_at(cuts, input), priors, rate)
    reaches = within_reach(asked) if islands else [0] * len(cuts)
    memberships, tallies = memberships_of(test.classes, test.hierarchy), []
    forecasts = asked.frames([max(reach, soon + 1) for reach in reaches], to_the_end=True)
    for forecast, cut, shown, reach in zip(forecasts, cuts, asked.shown, reaches, strict=True):
        tally = event_tally(forecast.futures, cut, soon) if forecast.futures else {}
        tally |= frame_tally(forecast, cut, soon)
        if islands:
            calibration, request = islands
            calls = Calls.of([forecast._replace(edges=forecast.edges.clip(max=reach))], [cut], memberships)
            tally |= next(island_tallies(calls, [calibration.table_for(shown, input, rate)], request))
        tallies.append(tally)
    return pooled(tallies, cuts)


def live_islands(
    asked: Asked, cuts: Sequence[Cut], test: Dataset, input: str, calibration: Calibration, requests: Sequence[float]
) -> dict[float, list[Tally]]:
    """For each requested precision, each cut's called and right frames, as far ahead as islands reach."""
    calls = Calls.of(asked.frames(within_reach(asked)), cuts, memberships_of(test.classes, test.hierarchy))
    tables = [calibration.table_for(shown, input, asked.rate) for shown in asked.shown]
    return {request: list(island_tallies(calls, tables, request)) for request in requests}
