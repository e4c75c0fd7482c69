"""A run of the notebooks, and saying what came of it."""

import json
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from islands.data.folder import BENCHMARKS, check_complete, find_datasets
from islands.errors import DataError
from islands.evaluation.results import VALUES
from islands.files import COMMITTED, EXPERIMENTS, NOTEBOOKS, atomically, user_path, workplace
from islands.reproduce.book.build import write_book
from islands.reproduce.executing import Execution, execute, execute_side_by_side, save_outputs
from islands.reproduce.lab import Lab, read_results

MIN_PEOPLE = 3  # in a training fold: one for each member of an ensemble to hold out


def check_data(lab: Lab) -> None:
    """Read every file once, so that a fault shows before any training."""
    for data in lab.datasets(*BENCHMARKS, "own"):
        print(f"  {data}")
        if data.name in BENCHMARKS:
            if lab.full:
                check_complete(data, Path(lab.found[data.name]))
        elif any(video.weak for video in data):
            raise DataError(f"{lab.found[data.name]}: the experiments score frames, and this has weak annotations only")
        elif min((len(fold.train.people) for fold in data.folds), default=0) < MIN_PEOPLE:
            raise DataError(f"{lab.found[data.name]}: the experiments need {MIN_PEOPLE} people in each training fold")


def distance(before: dict[str, pd.DataFrame], folder: Path) -> pd.DataFrame:
    """How far each rewritten result lies from its committed values, in the metrics' own units."""
    rows = []
    for name, old in before.items():
        keys = [column for column in old if column not in VALUES]
        new = read_results(folder / "results" / name)
        both = old.merge(new, on=keys) if list(new) == list(old) else old.iloc[:0].assign(value_x=0, value_y=0)
        gap = (both["value_x"] - both["value_y"]).abs()
        rows.append((name.removesuffix(".csv"), len(both), gap.mean(), gap.max()))
    return pd.DataFrame(rows, columns=["result", "values", "mean gap", "largest gap"])


def write_manifest(lab: Lab) -> None:
    """Gather each result's provenance in one file."""
    records = {path.stem: json.loads(path.read_text()) for path in sorted(lab.folder.glob("results/*.json"))}
    with atomically(lab.folder / "manifest.json", lab.staging) as partial:
        partial.write_text(json.dumps(records, indent=1) + "\n")


@contextmanager
def output_lock(lab: Lab) -> Iterator[None]:
    """One run at a time in an output folder. A second one waits, and then finds the first one's cache."""
    lab.staging.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lab.staging / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Another run is writing to {lab.folder}; waiting for it.", flush=True)
        lock.acquire()
    try:
        for left in lab.staging.glob(".*.partial*"):
            left.unlink()
        yield
    finally:
        lock.release()


def execute_all(notebooks: Sequence[Path], copies: Path, lab: Lab, settings: dict[str, Any]) -> list[Execution]:
    """A full run's experiments go in order, and their jobs share the cores. All other notebooks run side by side."""
    in_order = lab.full or lab.scheduler is not None
    settings = settings | ({"progress": True} if in_order else {"jobs": 1})
    experiments, lessons = [], []
    for path in notebooks:
        copy = copies / path.relative_to(NOTEBOOKS)
        if path.parent == EXPERIMENTS:
            experiments.append(Execution(path, copy, {"settings": settings}))
        else:
            lessons.append(Execution(path, copy, {}))
    if in_order:
        for each in experiments:
            execute(*each)
    execute_side_by_side(lessons if in_order else experiments + lessons, lab.runner.processes)
    return experiments + lessons


def reproduce(notebooks: Sequence[Path], data: Path | None, refresh: bool = False, **settings: Any) -> None:
    found = find_datasets(data, every_fold=not settings["quick"]) if data else {}
    settings |= {
        "data": str(data) if found else None,
        "out": settings["out"] and str(user_path(settings["out"]).resolve()),
    }
    lab, start = Lab(**settings), time.time()
    if lab.folder.resolve() == COMMITTED.resolve() and not lab.reproduces:
        raise DataError(f"{lab.folder} is for full runs on the benchmarks; choose another --out")
    if not found:
        print("No data sets were found, so this runs the simulated kitchen. For the real data, add --download.")
    if data and (data / "50salads_lea").is_dir() and "50salads_lea" not in found:
        print("50salads_lea lacks some of its five folds, so it is left out. --quick needs only the first.")
    check_data(lab)
    print(f"Training on {lab.hardware}; writing to {lab.folder}", flush=True)
    copies = workplace() / "build" / "notebooks" / lab.folder.name
    with output_lock(lab):
        before = {}
        if lab.reproduces:
            before = {path.name: read_results(path) for path in sorted(COMMITTED.glob("results/*.csv"))}
            for path in COMMITTED.rglob("*.*"):  # a new folder starts from the committed results
                if not (target := lab.folder / path.relative_to(COMMITTED)).exists():
                    with atomically(target, lab.staging) as partial:
                        shutil.copyfile(path, partial)
        written = {path: path.stat().st_mtime_ns for path in lab.folder.glob("results/*.csv")}
        for notebook, copy, _ in execute_all(notebooks, copies, lab, settings):
            if refresh:
                save_outputs(copy, notebook)
        write_manifest(lab)
        index = write_book(workplace() / "build" / "html" / lab.folder.name, copies, lab.benchmarks)
        kept = sorted(
            path.name for path, stamp in written.items() if path.stat().st_mtime_ns == stamp and path.name in before
        )
        if redone := {name: table for name, table in before.items() if name not in kept}:
            print(
                "\nDistance from the committed results:",
                distance(redone, lab.folder).round(3).to_string(index=False),
                sep="\n",
            )
        if kept:
            print("\nNot regenerated:", ", ".join(name.removesuffix(".csv") for name in kept))
    print(f"\nDone in {time.time() - start:.0f} s{'' if found else ', on simulated data'}. Read it at {index}")
