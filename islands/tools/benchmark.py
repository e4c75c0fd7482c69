"""Time and memory of the main work.

python -m islands.tools.benchmark [NAME ...]. With no name, all but the whole runs (`kitchen`, `quick`, `full`).
All but `sinkhorn`, `batching`, `classes` and `kitchen` need the benchmarks in the data folder.
"""

import multiprocessing
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

import islands
from islands.data.load import data_folder
from islands.errors import MAX_CLASSES
from islands.evaluation.folder_scores import fold_folder
from islands.losses import distances, sinkhorn_divergence
from islands.models.base import Shape
from islands.models.seq2seq import Seq2Seq
from islands.training import seeded, train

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


def loading(scratch: Path) -> Lines:
    yield f"load Breakfast's labels: {seconds(lambda: islands.load_dataset('breakfast', features=False), 3):.2f} s"
    code = "import islands; islands.load_model('breakfast').forecast(['SIL'] * 50, 900).islands(0.9)"
    taken = seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True), 3)
    yield f"import and first forecast: {taken:.2f} s"


def forecasting(scratch: Path) -> Lines:
    def run(model: islands.Model, labels: Any, horizon: int, length: int | None) -> None:
        model.forecast(labels, horizon, length).islands(0.9)

    for name in ("breakfast", "50salads"):
        model, videos = islands.load_model(name), list(islands.load_dataset(name, features=False).folds[0].test)
        times = [seconds(partial(run, model, v.labels[: v.length // 5], v.length // 2, v.length), 3) for v in videos]
        median, slowest = 1000 * np.percentile(times, [50, 100])
        yield f"forecast with islands, {name}: median {median:.1f} ms, slowest {slowest:.1f} ms"
    long = np.resize(videos[0].labels, 200_000).tolist()
    yield f"forecast after 200,000 frames: {1000 * seconds(partial(run, model, long, 9000, None), 3):.0f} ms"


def events(scratch: Path) -> Lines:
    def ask(labels: Any) -> None:
        forecast = model.forecast(labels, 600)
        forecast.next_action(), forecast.remaining(), forecast.ongoing, forecast.time_until(model.classes[33])
        forecast.starts_within(model.classes[33], 600)

    model, test = islands.load_model("multibypass140"), islands.load_dataset("multibypass140").folds[0].test
    times = [
        seconds(partial(ask, v.labels[: int(share * v.length)])) for v in test for share in (0.025, 0.25, 0.5, 0.75)
    ]
    median, slowest = 1000 * np.percentile(times, [50, 100])
    yield f"a forecast and its event questions, MultiBypass140: median {median:.0f} ms, slowest {slowest:.0f} ms"
    forecast = model.forecast(next(iter(test)).labels[:1200], 600)
    taken = seconds(lambda: (forecast.sample(25), forecast.scenarios(3)), 5)
    yield f"25 samples and 3 scenarios of ten minutes: {1000 * taken:.0f} ms"
    yield f"backtest of {len(test)} operations: {seconds(partial(islands.backtest, model, test)):.1f} s"


def classes(scratch: Path) -> Lines:
    rng, rows = np.random.default_rng(0), []
    for video in range(200):
        ends = rng.integers(20, 80, 50).cumsum()
        labels = [f"c{(25 * video + k) % MAX_CLASSES}" for k in range(50)]
        rows += [(f"v{video}", *segment) for segment in zip([0, *ends], ends, labels, strict=False)]
    data = islands.load_dataset(pd.DataFrame(rows, columns=["video", "start", "end", "label"]))
    taken = seconds(partial(islands.fit, data, progress=False))
    yield f"fit and calibrate {len(data.classes):,} classes in {len(rows):,} generated actions: {taken:.0f} s"


def sinkhorn(scratch: Path) -> Lines:
    import ot

    with seeded(0):
        logits, truth = torch.randn(64, 12, 48, requires_grad=True), torch.eye(48)[torch.randint(48, (64, 12))]
        mask, mass = torch.ones(64, 12, dtype=torch.bool), torch.full((12,), 1 / 12)

        def one(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
            options = {"reg": 0.2, "reg_type": "entropy", "max_iter": 20, "tol": 1e-3, "grad": "envelope"}
            return ot.solve(distances(x[None], y[None])[0], mass, mass, **options).value

        def loop() -> None:
            pairs = zip(logits.softmax(-1), truth, strict=True)
            torch.stack([one(x, y) - one(x, x) / 2 - one(y, y) / 2 for x, y in pairs]).mean().backward()

        slow = seconds(loop, 5)
        fast = seconds(lambda: sinkhorn_divergence(logits.softmax(-1), truth, mask).mean().backward(), 25)
    yield f"Sinkhorn, 64 × 12 steps: batched {1000 * fast:.1f} ms, loop {1000 * slow:.0f} ms, {slow / fast:.0f} times"


def batching(scratch: Path) -> Lines:
    data = islands.load_dataset("kitchen")
    with seeded(0):
        model = Seq2Seq(Shape.of(data, "true"))
        run = partial(train, model, model.examples(data, "true"), model.loss)
        fast, slow = (seconds(partial(run, updates=640 // size, batch_size=size), 3) for size in (64, 1))
    yield f"training on 640 sequences: by 64 {fast:.2f} s, one at a time {slow:.2f} s, {slow / fast:.0f} times"


def scaling(scratch: Path) -> Lines:
    measured = []
    for copies in (1, 10):
        labels = scratch / f"times{copies}" / "groundTruth"
        labels.mkdir(parents=True)
        for path in (data_folder() / "breakfast" / "groundTruth").glob("P*.txt"):
            for copy in range(copies):  # each copy is other people
                shutil.copyfile(path, labels / f"P{copy}{path.name[1:]}")
        measured.append(load_and_fit(labels.parent))
        yield f"load, fit and calibrate on {copies} × Breakfast: {measured[-1][0]:.1f} s, {measured[-1][1]:.2f} GB"
    slower, larger = np.divide(measured[1], measured[0])
    yield f"ten times the videos: {slower:.1f} times the time, {larger:.1f} times the memory"


def fitting(scratch: Path) -> Lines:
    for name in ("breakfast", "50salads"):
        data = islands.load_dataset(name, features=False).folds[0].train
        yield f"fit and calibrate one fold of {name}: {seconds(partial(islands.fit, data, progress=False)):.1f} s"


def scoring(scratch: Path) -> Lines:
    data = islands.load_dataset("breakfast", features=False)
    for number, fold in enumerate(data.folds):
        islands.export_results(islands.fit(fold.train, "grammar"), fold.test, fold_folder(scratch, number))
    files = sum(1 for _ in scratch.rglob("*.txt"))
    yield f"score {files:,} result files of Breakfast: {seconds(partial(islands.score, scratch, data), 3):.1f} s"
    taken = seconds(partial(islands.compare, {"files": scratch}, data, progress=False), 3)
    yield f"compare, with every metric, on the same files: {taken:.1f} s"


def wide(scratch: Path) -> Lines:
    noise, written = np.random.default_rng(0).random((2048, 10_000), dtype=np.float32), 0
    for part in ("groundTruth", "features"):
        (scratch / part).mkdir()
    for video in islands.load_dataset("breakfast", features=False):
        if written < 8e9:
            (scratch / "groundTruth" / f"{video.id}.txt").write_text("\n".join(video.labels))
            np.save(scratch / "features" / f"{video.id}.npy", noise[:, : video.length])
            written += 4 * 2048 * video.length
    # Memory peaks within the first updates, so the wide networks need only a few.
    for model, effort in (("islands", 1), ("supervised", 0.005), ("seq2seq", 0.01)):
        taken, peak = load_and_fit(scratch, model=model, input="features", effort=effort)
        yield f"{model} on {written / 1e9:.1f} GB of generated features, effort {effort}: {taken:.0f} s, {peak:.2f} GB"


def whole_run(name: str, scratch: Path) -> Lines:
    command = [sys.executable, "-m", "islands", "--out", str(scratch / "out")]
    command += [] if name == "kitchen" else ["--data", str(data_folder().resolve())]
    command += ["--quick"] if name == "quick" else []
    env = os.environ | {"ISLANDS_CACHE": str(scratch / "cache"), "ISLANDS_DATA": ""}
    for cache in ("empty", "warm"):
        taken = seconds(partial(subprocess.run, command, env=env, cwd=scratch, check=True, stdout=subprocess.DEVNULL))
        yield f"{name} run, {cache} cache: {taken:.0f} s"


def main() -> None:
    short: dict[str, Callable[[Path], Lines]] = {
        measure.__name__: measure
        for measure in (loading, forecasting, events, sinkhorn, batching, fitting, classes, scaling, scoring, wide)
    }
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
