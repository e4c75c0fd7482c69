"""`score`, `cross_validate` and `export_results`: the benchmarks' protocol for a user's model and data."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from islands.api.fitting import check_folds, check_frame_labels, check_input, fit
from islands.api.forecast import Forecast
from islands.api.model import Model
from islands.arrays import Array, Runs
from islands.data.dataset import BACKGROUND, Dataset, Fold, Video
from islands.data.exports import cell_folder
from islands.data.protocol import CELLS, OBSERVED, PREDICTED, cell_name, window
from islands.errors import DataError, unknown
from islands.evaluation.dense_scores import Scoring
from islands.evaluation.folder_scores import fold_folder, score_folder
from islands.evaluation.folds import JobMaker, collect, on_folds
from islands.evaluation.intervals import interval
from islands.evaluation.jobs import Job, Runner, UncachedJob
from islands.evaluation.leaks import UNDECLARED, TrainingVideos, cautions
from islands.evaluation.model_scores import score_predictor
from islands.evaluation.priors import Rule, exponent_of
from islands.evaluation.sequence_scores import sequence_scores
from islands.files import user_path
from islands.models.settings import FLAG, SAMPLES, check, or_none

COLUMNS = {"frame accuracy": "frame_accuracy", "Mean MoC": "mean_moc", "Top-1 MoC": "top1_moc"}  # beside MoC's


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
        whole = video.recognised_whole
        return replace(
            video,
            classes=model.classes,
            spans=np.column_stack([video.spans[:, :2], renumber(video.spans[:, 2])]),
            recognised={share: Runs(renumber(runs.actions), runs.ends) for share, runs in video.recognised.items()},
            recognised_whole=whole and Runs(renumber(whole.actions), whole.ends),
            weak=tuple(note._replace(before=renumber(note.before), after=renumber(note.after)) for note in video.weak),
        )

    return replace(data, classes=model.classes, videos={video.id: convert(video) for video in data})


def refuse_seen(model: Model, test: Dataset, way_out: str) -> None:
    """Refuse test videos that the model was trained on."""
    if model.trained_on and (seen := model.trained_on.among(test)):
        raise DataError(
            f"{test.name}: the model was trained on {len(seen)} of these {len(test)} videos, or on ones with the same "
            f"labels, such as {seen[0]!r}, so its scores would be too high; {way_out}"
        )


def check_unseen(model: Model, test: Dataset, allow_seen: bool) -> None:
    check("allow_seen", allow_seen, FLAG)
    if not allow_seen:
        refuse_seen(model, test, "use held-out videos or cross_validate, or pass allow_seen=True")


def readable_by(model: Model, test: Dataset, input: str) -> Dataset:
    """The test videos in the model's class numbers, if they have the input that it reads."""
    check_input(test, input)
    source, dims = next(iter(test)).source, model.predictor.shape.dims
    if dims and source and source.dims != dims:
        raise DataError(f"{test.name} has {source.dims} features per frame, and the model reads {dims}")
    if dims and source:
        model.features.check_encoder(source.encoder, f"{test.name}'s features")
    return in_classes_of(model, test)


def score_model(model: Model, test: Dataset, scoring: Scoring) -> pd.DataFrame:
    """The scorer's table for a dense model, on videos that are `readable_by` it."""
    check_frame_labels(test)
    return score_predictor(model.predictor, model.priors, test, scoring, model.rate(test.fps if model.fps else None))


def shown_part(video: Video, observed: float, input: str) -> Array:
    """What a forecaster is shown: a label name or a feature row per frame. It is a copy, which ends at the cut."""
    if input == "recognised":
        if observed not in video.recognised:
            raise DataError(f"{video.id} has no recognised labels for its first {observed:.0%}")
        runs = video.recognised[observed]
        return np.repeat(np.array(video.classes, dtype=object)[runs.actions], runs.lengths)
    frames: Any = video.features if input == "features" else video.labels
    return frames[: window(video.length, observed, 0)[0]].copy()


def _by_cell(table: pd.DataFrame) -> pd.DataFrame:
    """From the scorer's table to a row per cell."""
    rows = []
    for observed, predicted in CELLS:
        scores = table[table["cell"] == cell_name(observed, predicted)].set_index("metric")["estimate"]
        moc, low, high = np.clip(interval(scores["MoC"]), 0, 100)
        others = {column: scores[metric].value for metric, column in COLUMNS.items() if metric in scores}
        rows.append(
            {"observed": observed, "predicted": predicted, "moc": moc, "moc_low": low, "moc_high": high} | others
        )
    return pd.DataFrame(rows)


def with_cautions(table: pd.DataFrame, found: list[str]) -> pd.DataFrame:
    return table.assign(caution="; ".join(found)) if found else table


def _score_files(folder: Path, test: Dataset, found: list[str]) -> pd.DataFrame:
    check_frame_labels(test)
    return with_cautions(_by_cell(score_folder(folder, test, Scoring())), found)


def _by_fold(job: JobMaker, data: Dataset) -> pd.DataFrame:
    """Each fold's rows, made in this process."""
    table = collect(Runner(None, workers=1), on_folds(job, data.folds, [0])).drop(columns="seed")
    table.insert(0, "fold", table.pop("fold") + 1)
    return table.fillna({"caution": ""})


def score(
    model: Model | str | Path,
    test: Dataset,
    *,
    input: str | None = None,
    rule: Rule = "likeliest",
    with_length: bool = True,
    samples: int | None = None,
    allow_seen: bool = False,
) -> pd.DataFrame:
    """MoC, its 95% interval over people, and frame accuracy, in percent, in the protocol's eight cells.

    A sequence model gets a row per sequence metric. In place of a model, give a folder of another
    system's result files; for a data set with folds it holds `split1/`, `split2/` and so on.
    A column `caution` is added where the scores may not hold for new people.

    with_length: whether the model is told each video's length, as it is in the benchmarks.
    samples: also draw so many futures for each cut, and add their `mean_moc` and `top1_moc`.
    allow_seen: score videos that the model was trained on, which is otherwise an error.

    >>> scores = islands.score(baseline, test)
    >>> list(scores.columns)
    ['input', 'rule', 'observed', 'predicted', 'moc', 'moc_low', 'moc_high', 'frame_accuracy']
    """
    exponent_of(rule)
    check("with_length", with_length, FLAG)
    check("samples", samples, or_none(SAMPLES))
    if samples and not (isinstance(model, Model) and model.predictor.draws_futures):
        raise DataError("samples= needs a model that draws whole futures; fit model='islands' with this version")
    if not isinstance(model, Model):
        return _score_folder(user_path(model), test)
    input = model.accepts(input)
    test = readable_by(model, test, input)
    check_unseen(model, test, allow_seen)
    if model.predictor.forecasts_sequences and not (model.predictor.forecasts_frames and test.has_frame_labels):
        if input == "recognised":
            raise DataError("sequences are scored after every action, and recognised labels exist at two cuts only")
        rows = [(name, *interval(estimate)) for name, estimate in sequence_scores(model.predictor, test, input).items()]
        table = pd.DataFrame(rows, columns=["metric", "value", "low", "high"])
    else:
        table = _by_cell(score_model(model, test, Scoring(input, with_length, (rule,), samples=int(samples or 0))))
        table.insert(0, "rule", rule)
    table.insert(0, "input", input)
    return with_cautions(table, cautions(model.trained_on, test))


def _score_folder(folder: Path, data: Dataset) -> pd.DataFrame:
    def job(number: int, fold: Fold, seed: int) -> Job:
        found = cautions(TrainingVideos.of(fold.train), fold.test)
        return UncachedJob(_score_files, fold_folder(folder, number), fold.test, found)

    check_input(data, "true")
    if data.folds:
        return _by_fold(job, data)
    return _score_files(folder, data, [] if data.people_declared else [UNDECLARED])


def cross_validate(
    data: Dataset, model: str = "islands", *, input: str = "true", rule: Rule = "likeliest", **settings: Any
) -> pd.DataFrame:
    """Fit on each fold's training videos and `score` its test videos. `settings` go to `fit`.

    >>> scores = islands.cross_validate(data, "repeat_last")
    >>> len(scores) == 8 * len(data.folds)
    True
    """

    def fit_and_score(fold: Fold) -> pd.DataFrame:
        fitted = fit(fold.train, model, input=input, **settings)
        return score(fitted, fold.test, rule=rule, allow_seen=True)  # the data's own folds get a caution at most

    check_input(data, input)
    exponent_of(rule)  # a wrong rule should not cost a training
    check_folds(data)
    settings = {"calibrated": False} | settings
    return _by_fold(lambda number, fold, seed: UncachedJob(fit_and_score, fold), data)


def export_results(
    model: Model,
    test: Dataset,
    folder: str | Path,
    *,
    input: str | None = None,
    rule: Rule = "likeliest",
    allow_seen: bool = False,
) -> None:
    """Write the protocol's forecasts as `folder/obs0.2-pred0.1/<video>.txt` and so on, which `score` reads.

    The files cannot tell what the model was trained on, so its training videos are refused here, as in `score`.

    >>> islands.export_results(baseline, test, "results")
    >>> len(islands.score("results", test))
    8
    """
    input = model.accepts(input)
    check_input(test, input)
    check_unseen(model, test, allow_seen)
    fps = test.fps if model.fps else None
    for video in test:
        if Path(video.id).name != video.id:
            raise DataError(f"video {video.id!r} cannot be a file's name")
        for observed in OBSERVED:
            if window(video.length, observed, 0)[0]:  # a video that is too short to observe is not scored
                for predicted, made in _window_forecasts(model, video, observed, input, fps):
                    made.to_mstcn(cell_folder(user_path(folder), observed, predicted) / f"{video.id}.txt", rule)


def _window_forecasts(
    model: Model, video: Video, observed: float, input: str, fps: float | None
) -> Iterator[tuple[float, Forecast]]:
    """A forecast for each predicted share. Where it can, the longest is cut short for the others."""
    seen, made = shown_part(video, observed, input), None
    for predicted in sorted(PREDICTED, reverse=True):
        start, end = window(video.length, observed, predicted)
        horizon = max(end - start, 1)
        if made is None or any(part.depends_on_horizon for part in model.predictor.parts()):
            made = model.forecast(seen, horizon, video.length, fps, input)
        shares = model.priors.shares_after(start, horizon, video.length)
        yield predicted, replace(made, horizon=horizon, edges=made.edges.clip(max=horizon), shares=shares)
