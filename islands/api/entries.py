"""The three kinds of entry that `compare` takes: one of our models, result folders, and a user's function."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from islands.api.fitting import check_input
from islands.api.function_scores import FIT_INSIDE, score_function
from islands.api.model import Model
from islands.api.scoring import refuse_seen
from islands.data.dataset import Dataset, Fold
from islands.errors import DataError, unknown
from islands.evaluation.dense_scores import Scoring
from islands.evaluation.folder_scores import fold_folder, score_folder
from islands.evaluation.folds import JobMaker, model_jobs
from islands.evaluation.jobs import IsolatedJob, Job, UncachedJob
from islands.evaluation.parcels import pack
from islands.files import user_path
from islands.models.catalogue import MODELS

NOT_STATED = "not stated"  # the input of result files, unless the user names it


class Entry(NamedTuple):
    input: str
    job: JobMaker
    seeds: int
    is_files: bool = False
    note: str = ""  # what a reader of its row must know


class Contest(NamedTuple):
    """What is the same for all entries."""

    data: Dataset
    scoring: Scoring
    seeds: int
    effort: float
    device: str

    def scoring_on(self, input: str | None) -> Scoring:
        input = "true" if input is None else input
        check_input(self.data, input)
        return replace(self.scoring, input=input)


def model_entry(model: str, input: str | None, contest: Contest) -> Entry:
    spec, scoring = MODELS[model], contest.scoring_on(input)
    if not spec.kind.forecasts_frames:
        raise DataError(f"{model} forecasts actions without times, so it has no MoC; use cross_validate")
    told = spec.kind.depends_on_horizon and not scoring.with_length
    note = "it is told how long each scored window is, which hints at the length" if told else ""
    return Entry(scoring.input, model_jobs(spec, scoring, contest.effort, contest.device), contest.seeds, note=note)


def function_entry(name: str, function: Callable[..., Any], input: str | None, contest: Contest) -> Entry:
    """It is never cached: it may read a file or import a module, and no key could cover all that."""

    def refuse_leak(used: Any) -> None:
        if isinstance(used, Model):
            for fold in contest.data.folds:
                refuse_seen(used, fold.test, FIT_INSIDE)

    scoring, parcel = contest.scoring_on(input), pack(function, refuse_leak)

    def job(number: int, fold: Fold, seed: int) -> Job:
        return IsolatedJob(score_function, name, parcel, fold, seed, scoring)

    return Entry(scoring.input, job, contest.seeds)


def folders_entry(folders: list[Path], input: str | None, contest: Contest) -> Entry:
    """Each folder holds the results of one seed."""
    for folder in folders:
        if not folder.is_dir():
            raise DataError(f"{folder}: no such folder of results, and an {unknown('model', str(folder), MODELS)}")
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise DataError("a folder is listed twice, and would count as two seeds that agree")
    if input is not None and (not isinstance(input, str) or not input.strip()):
        raise DataError(f"input must say what the system was shown, like 'I3D', not {input!r}")

    def job(number: int, fold: Fold, seed: int) -> Job:
        return UncachedJob(score_folder, fold_folder(folders[seed], number), fold.test, contest.scoring)

    note = "" if contest.scoring.with_length else "its files cannot show whether it was told the length"
    return Entry(input or NOT_STATED, job, len(folders), is_files=True, note=note)


def entry_of(name: str, given: Any, input: str | None, contest: Contest) -> Entry:
    if isinstance(given, str) and given in MODELS:
        return model_entry(given, input, contest)
    if isinstance(given, str | os.PathLike):
        return folders_entry([user_path(given)], input, contest)
    if isinstance(given, list | tuple) and given:
        return folders_entry([user_path(folder) for folder in given], input, contest)
    if isinstance(given, Model):
        raise DataError("a fitted model may have seen some folds' test videos; give a function that fits it")
    if not callable(given):
        raise DataError(f"expected a model's name, a folder of results or a function, not {type(given).__name__}")
    return function_entry(name, given, input, contest)


def entries_of(given: Any, input: str | Mapping[str, str] | None, contest: Contest) -> dict[str, Entry]:
    """Check every entry, before anything is trained."""
    if not isinstance(given, Mapping) or not given or not all(isinstance(name, str) and name for name in given):
        raise DataError("expected entries by name, like {'mine': function, 'baseline': 'repeat_last'}")
    inputs = input if isinstance(input, Mapping) else dict.fromkeys(given, input)
    if stray := [name for name in inputs if name not in given]:
        raise DataError(f"input: {unknown('entry', stray[0], given)}")
    entries = {}
    for name, each in given.items():
        try:
            entries[name] = entry_of(name, each, inputs.get(name), contest)
        except DataError as error:
            raise DataError(f"{name}: {error}") from None
    return entries
