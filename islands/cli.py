"""The `islands` command, which `run_all.sh` hands over to."""

import argparse
import os
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from islands.data.folder import find_datasets, passed_over
from islands.data.load import data_folder
from islands.data.options import for_command_line
from islands.devices import DEVICES, pick_device
from islands.errors import DataError
from islands.files import EXPERIMENTS, HOME, INSTALLED, NOTEBOOKS, workplace

SIDE_BY_SIDE = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
ONE_CORE_EACH = {"OMP_NUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"}  # for notebooks that run side by side
CHECKS = [
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["mypy"],
    ["lint-imports"],
    ["pytest", "-q", *SIDE_BY_SIDE, "tests"],
    ["pytest", "-q", *SIDE_BY_SIDE, "--nbval", "--nbval-current-env", "notebooks"],
]


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "islands",
        description="Run the notebooks. With benchmarks in the data folder this is the full reproduction, and "
        "rewrites figures/. With none it runs the simulated kitchen into build/.",
    )
    add = parser.add_argument
    add(
        "--data",
        metavar="PATH",
        help="the data folder, or one data set's folder or file (default: $ISLANDS_DATA, or data/)",
    )
    add("--download", action="store_true", help="first fetch the public data sets into the data folder")
    add("--quick", action="store_true", help="part of one fold, one seed and short training, into build/quick/")
    add("--out", metavar="DIR", help="write the tables, figures and results here")
    add("--only", metavar="NN", nargs="+", help="run only these lessons and their experiments, like 03")
    add(
        "--device",
        choices=DEVICES,
        default="auto",
        help="where to train (default: a GPU if there is one)",
    )
    add("--jobs", metavar="N", type=int, default=-1, help="worker processes (default: one per core)")
    add("--scheduler", metavar="ADDRESS", help="send the jobs to this Dask scheduler")
    add("--book", action="store_true", help="only build the book from the committed outputs, into build/book/")
    add("--test", action="store_true", help="run ruff, mypy, import-linter, pytest and nbval")
    add("--refresh", action="store_true", help="run the kitchen, and save the outputs in the committed notebooks")
    return parser


def run_checks(data: str | None, device: str) -> int:
    import tempfile

    with tempfile.TemporaryDirectory() as empty:  # a cached result must not stand in for the code under test
        env = os.environ | {"ISLANDS_CACHE": empty} | ({"ISLANDS_DATA": data} if data else {})
        if pick_device(device) == "cpu":
            env["CUDA_VISIBLE_DEVICES"] = ""  # the CUDA tests then skip, and the notebooks train on the CPU
        for check in CHECKS:
            print("$", *check, flush=True)
            program = Path(sysconfig.get_path("scripts"), check[0])  # this environment's, whatever is on the PATH
            cores = ONE_CORE_EACH if "--nbval" in check else {}
            if status := subprocess.run([program, *check[1:]], cwd=HOME, env=env | cores).returncode:
                return status
    return 0


def download_into(data: Path) -> str | None:
    """What did not arrive, if anything. It stops the run only if there is no data set at all."""
    from islands.data.download import download

    if data.is_file():
        raise DataError(f"{data}: --download needs a folder as --data")
    try:
        download(data)
    except DataError as error:
        if not find_datasets(data):
            raise
        print(f"islands: {error}\nGoing on with the other data sets.", file=sys.stderr)
        return str(error)
    return None


def check_data_path(data: Path, given: bool) -> None:
    """A path that the user gave must hold a data set, or the run would quietly use the kitchen."""
    if given and not data.exists():
        raise DataError(f"{data}: no such data folder or file; correct the path, or add --download")
    if others := passed_over(data):
        print(f"Passed over in {data}: {', '.join(others)}. To run on one of them, give it as --data.")
    if given and not find_datasets(data, every_fold=False):
        raise DataError(
            f"{data}: found no data set. Give a file of labels or the folder in which they lie, or add --download"
        )


def main(arguments: Sequence[str] | None = None) -> int:
    commands = parser()
    options = commands.parse_args(arguments)
    numbers = [path.name[:2] for path in sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))]
    only = {number.zfill(2) for part in options.only or numbers for number in part.split(",")}
    if stray := only - set(numbers):
        commands.error(f"there is no notebook {min(stray)}; choose from {' '.join(numbers)}")
    if options.jobs == 0:
        commands.error("--jobs must be at least 1")
    if INSTALLED and (options.test or options.refresh):
        commands.error("--test and --refresh need a checkout of the repository")
    if options.refresh and (options.data or options.quick or options.download or options.out):
        commands.error("--refresh saves the default run, so it takes no --data, --download, --quick or --out")
    if options.book and vars(options) != vars(commands.parse_args(["--book"])):
        commands.error("--book runs nothing, so it takes no other option. Every run ends by writing its own book")
    data = data_folder(options.data).resolve()
    from islands.reproduce.book.build import BookError, write_book
    from islands.reproduce.executing import NotebookError
    from islands.reproduce.notebooks import reproduce

    try:
        if options.book:
            print("Open", write_book(workplace() / "build" / "book"))
            return 0
        missing = download_into(data) if options.download else None
        if not options.refresh:
            check_data_path(data, given=bool(options.data or os.environ.get("ISLANDS_DATA")))
        if options.test:
            return run_checks(str(data) if data.exists() else None, options.device) or int(missing is not None)
        settings = {name: getattr(options, name) for name in ("out", "quick", "device", "jobs", "scheduler")}
        chosen = [
            path for n in sorted(only) for folder in (EXPERIMENTS, NOTEBOOKS) for path in folder.glob(f"{n}_*.ipynb")
        ]
        reproduce(chosen, None if options.refresh else data, options.refresh, **settings)
        if missing:
            raise DataError(f"the run is done, but it lacked some data.\n{missing}")
    except DataError as error:
        print(f"islands: {for_command_line(str(error))}", file=sys.stderr)
        return 1
    except (NotebookError, BookError, OSError) as error:
        print(f"islands: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("islands: stopped. The same command carries on from here.", file=sys.stderr)
        return 130
    return 0
