"""Do islands exist? How much of the future a predictor is sure of, where that lies, and how often it is right there.

A step is *sure* if its likeliest label has more than half of the probability. Forecasts run from the protocol's
two cuts to the video's end, whose time they are told.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.protocol import OBSERVED
from islands.evaluation.calls import cuts_at, prefixes_at
from islands.evaluation.forecasting import Asked
from islands.evaluation.intervals import Jackknife
from islands.evaluation.jobs import Job
from islands.evaluation.results import pooled_over_folds
from islands.metrics import own_choice
from islands.models.base import Predictor
from islands.models.spec import ModelSpec
from islands.reproduce.lab import Lab, Measurement, available

KINDS = ("the current action", "joined to the cut", "detached", "the closing action", "sea")
CURRENT, JOINED, DETACHED, CLOSING, SEA = range(len(KINDS))
BAND, BANDS = 5, 14  # steps of 1% of the video in a band of distances; the bands that both cuts have


def kinds_of(probabilities: Array, closing: int) -> Array:
    """(G,) what each step is. `closing` is the action with which most videos end, which is no great discovery."""
    labels, sure = probabilities.argmax(1), probabilities.max(1) > 0.5
    unbroken, unchanged = np.logical_and.accumulate(sure), np.logical_and.accumulate(labels == labels[0])
    cases = [~sure, unchanged, labels == closing, unbroken]
    return np.select(cases, [SEA, CURRENT, CLOSING, JOINED], DETACHED)


def measure(predictor: Predictor, train: Dataset, test: Dataset, input: str) -> pd.DataFrame:
    cuts, classes = cuts_at(test, OBSERVED), len(test.classes)
    closing = Counter(int(video.runs.actions[-1]) for video in train).most_common(1)[0][0]
    forecasts = Asked(predictor, prefixes_at(cuts, input)).frames([v.length - cut for v, cut in cuts], even=True)
    by_band = np.zeros((len(cuts), len(KINDS), BANDS + 1, 2))  # frames, and those that are right
    by_label = np.zeros((len(cuts), classes, 2))  # the same, of the detached islands
    for row, (forecast, (video, cut)) in enumerate(zip(forecasts, cuts, strict=True)):
        p, counts = forecast.probabilities, video.runs.counts(cut + forecast.edges, classes)
        kinds, frames = kinds_of(p, closing), np.column_stack([counts.sum(1), own_choice(p, counts).right])
        np.add.at(by_band[row], (kinds, np.minimum(np.arange(len(p)) // BAND, BANDS)), frames)
        np.add.at(by_label[row], p.argmax(1)[kinds == DETACHED], frames[kinds == DETACHED])

    people, everything, rows = Jackknife([cut.video.person for cut in cuts]), by_band[..., 0].sum((1, 2)), []
    for kind, name in enumerate(KINDS):
        frames, right = by_band[:, kind].sum(1).T
        rows += [(name, "share of frames", "", frames, everything), (name, "frames right", "", right, frames)]
        for band in range(BANDS):
            ahead, in_band = f"{(band + 0.5) * BAND:g}", by_band[:, :, band, 0]
            rows.append((name, "share at a distance", ahead, in_band[:, kind], in_band.sum(1)))
    for label, (frames, right) in zip(test.classes, by_label.transpose(1, 2, 0), strict=True):
        rows += [
            (KINDS[DETACHED], "share by label", label, frames, everything),
            (KINDS[DETACHED], "right by label", label, right, frames),
        ]
    sums = [
        (*names, people.estimate(people.sum(100 * part)), people.estimate(people.sum(whole)))
        for *names, part, whole in rows
    ]
    return pd.DataFrame(sums, columns=["method", "metric", "at", "part", "whole"])


def compare(
    lab: Lab, data: Dataset, models: Mapping[str, ModelSpec], inputs: Sequence[str], seeds: int
) -> pd.DataFrame:
    """A scores table whose methods are the `KINDS`, pooled over the folds."""
    wanted = [
        Measurement(
            Job(measure, lab.training(model, train, input, seed), train, test, input),
            {"predictor": name, "input": input, "fold": number, "seed": seed},
        )
        for input in available(data, inputs)
        for name, model in models.items()
        for number, (train, test) in enumerate(lab.folds(data))
        for seed in lab.seeds(seeds)
    ]
    return pooled_over_folds(lab.collect(wanted))
