"""The live protocol on folds."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from islands.arrays import Runs
from islands.data.dataset import Dataset
from islands.data.lea import read_matrix
from islands.data.recognised import with_whole_videos
from islands.evaluation.intervals import Estimate
from islands.evaluation.jobs import Job
from islands.evaluation.live import TIMES, live_scores
from islands.evaluation.priors import TrainingPriors, priors_of
from islands.models.base import Predictor
from islands.models.spec import ModelSpec
from islands.reproduce.lab import Lab, Measurement


def measure(predictor: Predictor, priors: TrainingPriors, test: Dataset, input: str) -> pd.DataFrame:
    """Times are in seconds, or in frames without a frame rate."""
    rows = [
        (name, Estimate(people, replicates / (test.fps or 1) if name in TIMES else replicates))
        for name, (people, replicates) in live_scores(predictor, priors, test, input).items()
    ]
    return pd.DataFrame(rows, columns=["metric", "estimate"])


def compare(
    lab: Lab, data: Dataset, models: Mapping[str, ModelSpec], input: str, seeds: int = 1, trained_for: str | None = None
) -> pd.DataFrame:
    """trained_for: the input that the models are fitted for, if not the one that they are scored on."""
    return lab.collect(
        Measurement(
            Job(measure, lab.training(model, train, trained_for or input, seed), Job(priors_of, train), test, input),
            {"method": name, "input": input, "fold": number, "seed": seed},
        )
        for name, model in models.items()
        for number, (train, test) in enumerate(lab.folds(data))
        for seed in lab.seeds(seeds)
    )


def with_leas_recogniser(data: Dataset, root: Path) -> Dataset:
    """Lea et al.'s data, with their CNN's likeliest class at each frame as recognised labels.

    Each video's come from the CNN of the fold in which it is a test video, so this is cross-fitted.
    """
    folders = sorted(root.glob("50salads_lea/features/Split_*"))
    recognised = {
        video.id: Runs.of(read_matrix(folder / f"{video.id}.avi.mat", "X").argmax(1))
        for folder, fold in zip(folders, data.folds, strict=True)
        for video in fold.test
    }
    return with_whole_videos(data, recognised)
