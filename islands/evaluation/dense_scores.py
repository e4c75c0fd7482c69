"""The one scorer of dense forecasts, whoever made them. Scores are in percent, apart from NLL."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from islands.arrays import Array, Runs
from islands.data.dataset import BACKGROUND, Video
from islands.data.protocol import CELLS, cell_name, window
from islands.errors import DataError
from islands.evaluation.intervals import Estimate, Jackknife, mean_of
from islands.evaluation.priors import Rule, TrainingPriors, decide
from islands.metrics import (
    CONFIDENCE_BINS,
    OVERLAPS,
    best_draw,
    by_confidence,
    calibration_error,
    edit_score,
    f1,
    frame_accuracy,
    frames_right,
    moc,
    negative_log_likelihood,
    own_choice,
    ratio,
    segment_matches,
    segments,
)

Cell = tuple[float, float]  # the observed and the predicted share
Tally = dict[str, Any]  # counts for one video's window, which add up over videos


class Timelines(NamedTuple):
    """A forecast as labels. Frames count from the cut, and the last label goes on for ever."""

    draws: Sequence[Runs]
    sampled: bool = False  # if not, there is exactly one


class Distributions(NamedTuple):
    """A forecast as class probabilities, on a grid of G steps."""

    probabilities: Array  # (G, C)
    edges: Array  # (G + 1,) each step's first frame after the cut, then the horizon


class Answer(NamedTuple):
    """What a system forecasts for one video in one cell."""

    video: Video
    cell: Cell
    forecast: Timelines | Distributions


@dataclass(frozen=True)
class Scoring:
    """What a system is shown, and how its answers are scored."""

    input: str = "true"
    with_length: bool = True
    rules: tuple[Rule, ...] = ("likeliest",)  # from probabilities to labels; each gets its own rows
    leave_out: tuple[str, ...] = ()  # classes whose true frames are not scored
    every_metric: bool = False  # also edit, F1, NLL and calibration error
    samples: int = 0  # independent futures to draw from a model that can, for Mean and Top-1 MoC
    scenarios: bool = False  # also the Top-1 MoC of as many scenarios


def label_tally(truth: Runs, forecast: Timelines, scored: Array) -> Tally:
    """Frames per true class. scored: (C,) whether each class counts."""
    total = np.bincount(truth.actions, truth.lengths, len(scored)) * scored
    right = np.array([frames_right(truth, draw, len(scored)) for draw in forecast.draws]) * scored  # (draws, C)
    tally = {"right": right.mean(0), "total": total}
    if forecast.sampled:
        tally["right in the best draw"] = right[best_draw(right, total)]
    return tally


def segment_tally(truth: Runs, draws: Sequence[Runs], ignored: set[int]) -> Tally:
    """What edit and F1 need, as the mean over the draws."""
    true = segments(truth, ignored)
    drawn = [segments(draw.before(truth.ends[-1]), ignored) for draw in draws]
    return {
        "windows": 1,
        "edit": sum(edit_score(true, each) for each in drawn) / len(drawn),
        "matches": sum(segment_matches(true, each) for each in drawn) / len(drawn),
        "true segments": len(true),
        "forecast segments": sum(map(len, drawn)) / len(drawn),
    }


def probability_tally(truth: Runs, forecast: Distributions, scored: Array) -> Tally:
    counts = truth.counts(np.minimum(forecast.edges, truth.ends[-1]), len(scored)) * scored  # (G, C)
    (confidence, right), frames = own_choice(forecast.probabilities, counts), counts.sum(1)
    binned = by_confidence(np.tile(confidence, (3, 1)), np.stack([confidence * frames, right, frames]), CONFIDENCE_BINS)
    return {"nats": negative_log_likelihood(forecast.probabilities, counts).sum(), "by confidence": binned}


def pooled(right: Array, total: Array, who: list[str]) -> dict[str, Estimate]:
    """Pool the (videos, C) frames of one fold, and only then take each class's recall."""
    people = Jackknife(who)
    right, total = people.sum(right), people.sum(total)
    return {
        "MoC": people.estimate(100 * moc(right, total)),
        "frame accuracy": people.estimate(100 * frame_accuracy(right, total)),
    }


def cell_scores(tallies: Sequence[Tally], who: list[str]) -> dict[str, Estimate]:
    """Each metric that these videos' tallies allow."""
    rows, people = {name: np.array([tally[name] for tally in tallies]) for name in tallies[0]}, Jackknife(who)
    scores = pooled(rows["right"], rows["total"], who)
    if "right in the best draw" in rows:
        scores["Mean MoC"] = scores["MoC"]
        scores["Top-1 MoC"] = pooled(rows["right in the best draw"], rows["total"], who)["MoC"]
    if "edit" in rows:
        scores["edit"] = people.estimate(100 * ratio(people.sum(rows["edit"]), people.sum(rows["windows"])))
        true, forecast = people.sum(rows["true segments"]), people.sum(rows["forecast segments"])
        for overlap, matches in zip(OVERLAPS, people.sum(rows["matches"]).T, strict=True):
            scores[f"F1@{100 * overlap:.0f}"] = people.estimate(100 * f1(matches, true, forecast))
    if "nats" in rows:
        scores["NLL"] = people.estimate(ratio(people.sum(rows["nats"]), people.sum(rows["total"].sum(1))))
        binned = people.sum(rows["by confidence"]).swapaxes(0, 1)  # (3, 1 + people, bins)
        scores["calibration error"] = people.estimate(100 * calibration_error(*binned))
    return scores


class Scorer:
    """Scores the answers for one fold's test videos. `priors` are needed where an answer is probabilities."""

    def __init__(self, classes: Sequence[str], scoring: Scoring, priors: TrainingPriors | None = None) -> None:
        self.scoring, self.priors = scoring, priors
        self.scored = np.array([name not in scoring.leave_out for name in classes])
        # As in MS-TCN, a stretch of background is never a segment.
        self.no_segment = {c for c, name in enumerate(classes) if name in (*scoring.leave_out, BACKGROUND)}

    def tally(self, answer: Answer, rule: Rule) -> Tally | None:
        """None if the video is so short that this window holds no frame."""
        video, cell, forecast = answer
        start, end = window(video.length, *cell)
        if start == end:
            return None
        truth = video.runs.before(end).after(start)
        tally: Tally = {}
        if isinstance(forecast, Distributions):
            assert self.priors is not None
            if self.scoring.every_metric:
                tally |= probability_tally(truth, forecast, self.scored)
            shares = self.priors.shares_after(start, end - start, video.length if self.scoring.with_length else None)
            forecast = Timelines([Runs.merged(decide(forecast.probabilities, rule, shares), forecast.edges[1:])])
        if self.scoring.every_metric:
            tally |= segment_tally(truth, forecast.draws, self.no_segment)
        return tally | label_tally(truth, forecast, self.scored)

    def table(self, answers: Iterable[Answer]) -> pd.DataFrame:
        """An `estimate` for each rule, cell and metric, and then for the mean of the eight cells."""
        tallies, people = defaultdict(list), defaultdict(list)
        for answer in answers:
            for rule in self.scoring.rules:
                if tally := self.tally(answer, rule):
                    tallies[answer.cell, rule].append(tally)
                    people[answer.cell, rule].append(answer.video.person)
        rows = []
        for cell in CELLS:
            for rule in self.scoring.rules:
                if not tallies[cell, rule]:
                    raise DataError("the test videos are too short: a scored window holds no frame")
                if not any(tally["total"].any() for tally in tallies[cell, rule]):
                    raise DataError(f"leave_out leaves no frame to score in a fold's {cell_name(*cell)} windows")
                scores = cell_scores(tallies[cell, rule], people[cell, rule])
                rows += [(str(rule), cell_name(*cell), metric, estimate) for metric, estimate in scores.items()]
        table = pd.DataFrame(rows, columns=["rule", "cell", "metric", "estimate"])
        cells = table.groupby(["rule", "metric"], sort=False)["estimate"]
        means = [(rule, "mean", metric, mean_of(list(estimates))) for (rule, metric), estimates in cells]
        return pd.DataFrame(rows + means, columns=table.columns)
