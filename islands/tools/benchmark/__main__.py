"""python -m islands.tools.benchmark [NAME ...]. With no name, all but the whole runs (`kitchen`, `quick`, `full`)."""

import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from islands.data.load import data_folder
from islands.tools.benchmark.generated import calls, classes, video
from islands.tools.benchmark.real_data import events, fitting, forecasting, loading, scaling, scoring, wide
from islands.tools.benchmark.timing import Lines, seconds
from islands.tools.benchmark.training import batching, sinkhorn

ANYWHERE = [calls, classes, video, sinkhorn, batching]
WITH_DATA = [loading, forecasting, events, fitting, scaling, scoring, wide]


def whole_run(name: str, scratch: Path) -> Lines:
    command = [sys.executable, "-m", "islands", "--out", str(scratch / "out")]
    command += [] if name == "kitchen" else ["--data", str(data_folder().resolve())]
    command += ["--quick"] if name == "quick" else []
    env = os.environ | {"ISLANDS_CACHE": str(scratch / "cache"), "ISLANDS_DATA": ""}
    for cache in ("empty", "warm"):
        taken = seconds(partial(subprocess.run, command, env=env, cwd=scratch, check=True, stdout=subprocess.DEVNULL))
        yield f"{name} run, {cache} cache: {taken:.0f} s"


def main() -> None:
    short: dict[str, Callable[[Path], Lines]] = {measure.__name__: measure for measure in ANYWHERE + WITH_DATA}
    measures = short | {name: partial(whole_run, name) for name in ("kitchen", "quick", "full")}
    if stray := set(sys.argv[1:]) - set(measures):
        sys.exit(f"no measurement {min(stray)!r}; choose from {', '.join(measures)}")
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    print(f"{platform.machine()}, {os.cpu_count()} cores, {gpu}, torch {torch.__version__}")
    for name in sys.argv[1:] or short:
        with tempfile.TemporaryDirectory() as scratch:
            for line in measures[name](Path(scratch)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
