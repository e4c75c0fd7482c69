"""`score`, `cross_validate` and `export_results`: the benchmarks' protocol for a user's model and data."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from islands.api.fitting import check_input, fit
from islands.api.model import Model
from islands.arrays import Array, Runs
from islands.data.dataset import BACKGROUND, Dataset, Video
from islands.data.exports import read_result
from islands.data.protocol import CELLS, window
from islands.data.text import files_in
from islands.errors import DataError, unknown
from islands.evaluation.dense_scores import cell_scores, pooled
from islands.evaluation.intervals import Estimate, interval
from islands.evaluation.priors import check_rule
from islands.evaluation.sequence_scores import sequence_scores
from islands.files import user_path
from islands.models.settings import FLAG, check


def in_classes_of(model: Model, data: Dataset) -> Dataset:
    """The same videos, with their classes numbered as the model numbers them."""
    if data.classes == model.classes:
        return data
    numbers = pd.Index(model.classes).get_indexer(data.classes)

    def renumber(actions: Array) -> Array:
        if (numbers[actions] < 0).any():
            raise DataError(
                f"{data.name}: {unknown('label', data.classes[actions[numbers[actions].argmin()]], model.classes)}"
            )
        return numbers[actions]

    def convert(video: Video) -> Video:
        if BACKGROUND in data.classes and not video.weak:
            renumber(video.runs.actions)  # its gaps need a class too
        return replace(
            video,
            classes=model.classes,
            spans=np.column_stack([video.spans[:, :2], renumber(video.spans[:, 2])]),
            recognised={share: Runs(renumber(runs.actions), runs.ends) for share, runs in video.recognised.items()},
            weak=tuple(note._replace(before=renumber(note.before), after=renumber(note.after)) for note in video.weak),
        )

    return replace(data, classes=model.classes, videos={video.id: convert(video) for video in data})


def _row(observed: float, predicted: float, scores: dict[str, Estimate]) -> dict[str, float]:
    moc, low, high = np.clip(interval(scores["MoC"]), 0, 100)
    return {
        "observed": observed,
        "predicted": predicted,
        "moc": moc,
        "moc_low": low,
        "moc_high": high,
        "frame_accuracy": scores["frame accuracy"].value,
    }


def score(
    model: Model | str | Path,
    test: Dataset,
    *,
    input: str | None = None,
    rule: str = "likeliest",
    with_length: bool = True,
) -> pd.DataFrame:
    """MoC, its 95% interval over people, and frame accuracy, in percent, in the protocol's eight cells.

    A sequence model gets a row per sequence metric. In place of a model, give a folder of another
    system's result files; for a data set with folds it holds `split1/`, `split2/` and so on.
    with_length: whether the model is told each video's length, as it is in the benchmarks.
    """
    check_rule(rule)
    check("with_length", with_length, FLAG)
    if not isinstance(model, Model):
        check_input(test, "true")
        if not test.folds:
            return pd.DataFrame(_score_files(user_path(model), test))
        return _by_fold([score(user_path(model) / f"split{n}", fold.test) for n, fold in enumerate(test.folds, 1)])
    input = model.accepts(input)
    check_input(test, input)
    test, source, dims = in_classes_of(model, test), next(iter(test)).source, model.predictor.shape.dims
    if dims and source and source.dims != dims:
        raise DataError(f"{test.name} has {source.dims} features per frame, and the model reads {dims}")
    if model.predictor.forecasts_sequences and not (model.predictor.forecasts_frames and test.has_frame_labels):
        if input == "recognised":
            raise DataError("sequences are scored after every action, and recognised labels exist at two cuts only")
        rows = [
            (input, name, *interval(estimate))
            for name, estimate in sequence_scores(model.predictor, test, input).items()
        ]
        return pd.DataFrame(rows, columns=["input", "metric", "value", "low", "high"])
    if not test.has_frame_labels:
        raise DataError(f"{test.name}: MoC needs a label for every frame of the test videos")
    rate = model.rate(test.fps if model.fps else None)
    cells = cell_scores(model.predictor, model.priors, test, input, [rule], with_length, rate)
    return pd.DataFrame({"input": input, "rule": rule, **_row(a, b, scores)} for a, b, _, scores in cells)


def _score_files(folder: Path, test: Dataset) -> Iterator[dict[str, float]]:
    for observed, predicted in CELLS:
        # A cell's own folder, or else the 50% forecast, which covers the shorter windows too.
        options = [folder / f"obs{observed}-pred{share}" for share in (predicted, 0.5)]
        found = next((option for option in options if option.is_dir()), None)
        if found is None:
            raise DataError(f"{options[1]}: these results are missing")
        paths = {path.name: path for path in found.iterdir()} | files_in(found, ".txt", ".recog")
        right, total = np.zeros((2, len(test), len(test.classes)))
        for i, video in enumerate(test):
            if video.id not in paths:
                raise DataError(f"{found}: no result file for video {video.id!r}")
            start, end = window(video.length, observed, predicted)
            truth, labels = (
                video.runs.at(np.arange(start, end)),
                read_result(paths[video.id], test.classes, start, end),
            )
            right[i], total[i] = (np.bincount(truth, w, len(test.classes)) for w in (truth == labels, None))
        yield _row(observed, predicted, pooled(right, total, [video.person for video in test]))


def _by_fold(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(dict(enumerate(tables, 1)), names=["fold"]).reset_index(level=0).reset_index(drop=True)


def cross_validate(
    data: Dataset, model: str = "islands", *, input: str = "true", rule: str = "likeliest", **settings: Any
) -> pd.DataFrame:
    """Fit on each fold's training videos and `score` its test videos. `settings` go to `fit`."""
    check_input(data, input)
    check_rule(rule)  # a wrong rule should not cost a training
    if not data.folds:
        raise DataError(f"{data.name} has no folds: holding people out needs at least two, or split lists")
    settings = {"calibrated": False} | settings
    return _by_fold([score(fit(train, model, input=input, **settings), test, rule=rule) for train, test in data.folds])


def export_results(
    model: Model, test: Dataset, folder: str | Path, *, input: str | None = None, rule: str = "likeliest"
) -> None:
    """Write the protocol's forecasts as `folder/obs0.2-pred0.1/<video>.txt` and so on, which `score` reads."""
    input = model.accepts(input)
    check_input(test, input)
    for video in test:
        if Path(video.id).name != video.id:
            raise DataError(f"video {video.id!r} cannot be a file's name")
        seen: Any = video.features if input == "features" else video.labels
        for observed, predicted in CELLS:
            start, end = window(video.length, observed, predicted)
            if input == "recognised":
                runs = video.recognised[observed]
                seen = np.repeat(np.array(video.classes)[runs.actions], runs.lengths)
            forecast = model.forecast(
                seen[:start], max(end - start, 1), video.length, test.fps if model.fps else None, input
            )
            forecast.to_mstcn(user_path(folder) / f"obs{observed}-pred{predicted}" / f"{video.id}.txt", rule)
