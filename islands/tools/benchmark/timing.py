"""Clocks for the benchmark."""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import islands

Lines = Iterator[str]


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The median over repeats."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _load_and_fit(folder: Path, options: dict[str, Any]) -> tuple[float, float]:
    taken = seconds(lambda: islands.fit(islands.load_dataset(folder).folds[0].train, **options))
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return taken, int(peak.split()[1]) * 1024 / 1e9


def load_and_fit(folder: Path, **options: Any) -> tuple[float, float]:
    """Seconds and peak gigabytes, in a fresh process. Linux only."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_load_and_fit, folder, options).result()
