"""`compare`: anyone's model beside ours, on every fold."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from islands.api.comparison import Comparison
from islands.api.entries import NOT_STATED, Contest, Entry, entries_of
from islands.api.fitting import check_folds, check_frame_labels, check_input
from islands.data.dataset import Dataset
from islands.devices import device_for_jobs
from islands.errors import DataError, positive, unknown
from islands.evaluation.dense_scores import Scoring
from islands.evaluation.folds import collect, on_folds
from islands.evaluation.intervals import MIN_PEOPLE
from islands.evaluation.jobs import Runner, cache_folder
from islands.evaluation.leaks import SEEN, SHARED, UNDECLARED, TrainingVideos, cautions
from islands.evaluation.priors import Rule, exponent_of
from islands.evaluation.published import published_moc
from islands.evaluation.results import pick, summarise
from islands.files import user_path
from islands.models.settings import FLAG, SAMPLES, Allowed, check, or_none, whole_number

SEEDS = whole_number(1, 1000)
JOBS = Allowed("-1 for all cores, or a whole number from 1", lambda n: n != 0 and whole_number(-1, 100_000).holds(n))
ADDRESS = Allowed("None or the address of a Dask scheduler", lambda value: value is None or isinstance(value, str))
CAUTIONS = {
    SEEN: "Some test videos have the same labels as a training video of their fold, so scores may be too high.",
    SHARED: "People are shared between training and test, so scores may be too high for new people.",
    UNDECLARED: "People are not declared. If one is in several videos, scores are too high and intervals too narrow.",
}


def checked_classes(leave_out: Any, data: Dataset) -> tuple[str, ...]:
    names = list(leave_out) if isinstance(leave_out, Iterable) and not isinstance(leave_out, str) else [leave_out]
    for name in names:
        if not isinstance(name, str) or name not in data.classes:
            raise DataError(f"leave_out: {unknown('label', name, data.classes)}")
    return tuple(sorted(set(map(str, names))))


def quoted_rows(data: Dataset, scoring: Scoring) -> pd.DataFrame:
    """The published rows for this data set and protocol."""
    published = published_moc(scoring.with_length)
    if data.name not in set(published["dataset"]):
        raise DataError(f"quoted rows exist for {' and '.join(published['dataset'].unique())}, not for {data.name}")
    if scoring.leave_out:
        raise DataError("the quoted rows count every class, so they cannot stand beside scores with leave_out")
    return pick(published, dataset=data.name)


def run(entries: Mapping[str, Entry], data: Dataset, runner: Runner) -> pd.DataFrame:
    """The scores table of all entries. Files are read here, and first, so that a faulty one costs no training."""
    files, trainings = [], []
    for name, entry in entries.items():
        measurements = on_folds(entry.job, data.folds, range(entry.seeds), method=name)
        if entry.is_files:
            files += measurements
        else:
            trainings += measurements
    reader = Runner(None, workers=1, progress=runner.progress)
    scores = pd.concat([collect(by, work) for by, work in ((reader, files), (runner, trainings)) if work])
    return pd.concat([scores[scores["method"] == name] for name in entries]).drop(columns="rule")


def tidy(scores: pd.DataFrame, entries: Mapping[str, Entry]) -> pd.DataFrame:
    """Means over folds and seeds with their intervals, and each entry's difference from the first."""
    first, *others = entries
    results = summarise(scores, [(name, first) for name in others])
    results.insert(0, "input", [entries[name].input for name in results["method"]])
    own, top = results["minus"] == "", np.where(results["metric"] == "NLL", np.inf, 100)
    for end in ("low", "high"):
        results[end] = results[end].mask(own, results[end].clip(0, top))
    return results.astype({"seeds": int})


def notes_on(entries: Mapping[str, Entry], data: Dataset, scoring: Scoring) -> list[str]:
    """What a reader must know before trusting the table."""
    found = {caution for train, test in data.folds for caution in cautions(TrainingVideos.of(train), test)}
    notes = [sentence for caution, sentence in CAUTIONS.items() if caution in found]
    inputs = [entry.input for entry in entries.values()]
    if len(set(inputs)) > 1 or (len(inputs) > 1 and NOT_STATED in inputs):
        notes.append("Inputs differ or are not stated. A difference across inputs does not rank the methods.")
    if len({video.person for _, test in data.folds for video in test}) < MIN_PEOPLE:
        notes.append(f"An interval needs at least {MIN_PEOPLE} test people.")
    if not scoring.with_length:
        notes.append("The videos' lengths were withheld.")
    if scoring.leave_out:
        notes.append(f"Not scored: {', '.join(scoring.leave_out)}.")
    if scoring.rules != Scoring().rules:
        notes.append(f"Probabilities became labels by the rule {scoring.rules[0]!r}; given labels stay as they are.")
    return notes + [f"{name}: {entry.note}." for name, entry in entries.items() if entry.note]


def compare(
    entries: Mapping[str, Any],
    data: Dataset,
    *,
    input: str | Mapping[str, str] | None = None,
    seeds: int = 3,
    with_length: bool = True,
    leave_out: str | Iterable[str] = (),
    rule: Rule = "likeliest",
    samples: int | None = None,
    quoted: bool = False,
    effort: float = 1,
    device: str = "auto",
    jobs: int = -1,
    scheduler: str | None = None,
    cache: bool | str | Path = True,
    progress: bool = True,
) -> Comparison:
    """Score each entry on every fold of `data`, and pair it against the first.

    An entry is one of our models' names, a folder of result files (or a list, with one for each seed), or a
    function that takes a fold's training videos and returns `forecast(observed, horizon, length)`.

    input: what all entries are shown, or each by name. By default true labels; for a folder, "not stated".
    seeds: how often each model and function is trained on each fold.
    with_length: whether forecasters are told each video's length, as they are in the benchmarks.
    leave_out: classes whose frames are not scored, such as "background".
    rule: how probabilities become labels: "likeliest", "balanced" or a number.
    samples: our models that draw whole futures also get the Mean and Top-1 MoC of so many.
    quoted: on a benchmark, add the published rows.
    effort, device: as in `fit`, for our models.
    jobs, scheduler: the number of local processes, or the address of a Dask scheduler.
    cache: where our models' trainings are kept, or False for nowhere. Functions and folders are never cached.

    >>> def mine(train):
    ...     return lambda observed, horizon, length: horizon * [observed[-1]]
    >>> table = islands.compare({"mine": mine, "theirs": "repeat_last"}, data, seeds=1, jobs=1, cache=False)
    >>> table.to_frame()["difference"].iloc[-1].item()
    0.0
    """
    check_input(data, "true")
    check_folds(data)
    check_frame_labels(data)
    exponent_of(rule)
    positive(effort, "effort")
    check("seeds", seeds, SEEDS)
    check("samples", samples, or_none(SAMPLES))
    check("jobs", jobs, JOBS)
    check("scheduler", scheduler, ADDRESS)
    for name, flag in {"with_length": with_length, "quoted": quoted, "progress": progress}.items():
        check(name, flag, FLAG)
    folder = (cache_folder() if cache else None) if isinstance(cache, bool) else user_path(cache)
    scoring = Scoring("true", bool(with_length), (rule,), checked_classes(leave_out, data), True, int(samples or 0))
    published = quoted_rows(data, scoring) if quoted else None
    device = device_for_jobs(device, scheduler)
    checked = entries_of(entries, input, Contest(data, scoring, int(seeds), float(effort), device))
    scores = run(checked, data, Runner(folder, int(jobs), scheduler, progress, device))
    return Comparison(data.name, tidy(scores, checked), notes_on(checked, data, scoring), published)
