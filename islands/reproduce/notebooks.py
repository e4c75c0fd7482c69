"""Running the notebooks in order with papermill, and saying what came of it."""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
import papermill
from filelock import FileLock, Timeout

from islands.data.folder import BENCHMARKS, check_complete, find_datasets
from islands.errors import DataError
from islands.evaluation.results import VALUES
from islands.files import COMMITTED, EXPERIMENTS, NOTEBOOKS, atomically, user_path, workplace
from islands.reproduce.book.build import write_book
from islands.reproduce.lab import Lab, read_results

MIN_PEOPLE = 3  # in a training fold: one for each member of an ensemble to hold out


class NotebookError(Exception):
    pass


@contextmanager
def own_kernel() -> Iterator[str]:
    """A kernel on this very Python, whatever kernels the user has installed."""
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "kernels", "islands", "kernel.json")
        spec.parent.mkdir(parents=True)
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=ERROR"]
        spec.write_text(json.dumps({"argv": command, "display_name": "islands", "language": "python"}))
        before = os.environ.get("JUPYTER_PATH", "")
        os.environ["JUPYTER_PATH"] = os.pathsep.join(filter(None, [folder, before]))
        try:
            yield "islands"
        finally:
            os.environ["JUPYTER_PATH"] = before


def execute(notebook: Path, copy: Path, parameters: dict[str, Any]) -> None:
    """Run one notebook. Its executed copy is kept, also when a cell fails."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    try:
        with own_kernel() as kernel:
            papermill.execute_notebook(
                notebook,
                copy,
                parameters,
                kernel_name=kernel,
                request_save_on_cell_execute=False,
                stderr_file=sys.stderr,
                progress_bar={"desc": notebook.stem, "unit": "cell"},
            )
    except papermill.PapermillExecutionError as error:
        cause = f"{error.ename}: {error.evalue}"
        raise NotebookError(
            f"{notebook.name} failed in cell [{error.exec_count}]\n{error.source}\n{cause}\nSee {copy}"
        ) from None
    except RuntimeError as error:  # the kernel died
        raise NotebookError(f"{notebook.name} stopped: {error}. See {copy}") from None
    cells = [cell for cell in nbformat.read(copy, 4).cells if cell.cell_type == "code"]
    if skipped := [i for i, cell in enumerate(cells, 1) if cell.execution_count is None and cell.source]:
        raise NotebookError(f"{notebook.name} exited before cell [{skipped[0]}]. See {copy}")


def save_outputs(copy: Path, notebook: Path) -> None:
    """Put an executed copy's outputs into the committed notebook, without papermill's timings."""
    executed, committed = nbformat.read(copy, 4), nbformat.read(notebook, 4)
    ran = [
        c for c in executed.cells if c.cell_type == "code" and "injected-parameters" not in c.metadata.get("tags", [])
    ]
    for count, (cell, done) in enumerate(
        zip([c for c in committed.cells if c.cell_type == "code"], ran, strict=True), 1
    ):
        cell.execution_count, cell.outputs = count, done.outputs
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    with atomically(notebook) as partial:
        nbformat.write(committed, partial)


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
        for notebook in notebooks:
            copy = copies / notebook.relative_to(NOTEBOOKS)
            parameters = {"settings": settings | {"progress": not refresh}} if notebook.parent == EXPERIMENTS else {}
            execute(notebook, copy, parameters)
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
