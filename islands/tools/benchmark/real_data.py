"""Measurements that need the benchmarks in the data folder."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import islands
from islands.data.load import data_folder
from islands.evaluation.folder_scores import fold_folder
from islands.tools.benchmark.timing import Lines, load_and_fit, seconds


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


def fitting(scratch: Path) -> Lines:
    for name in ("breakfast", "50salads"):
        data = islands.load_dataset(name, features=False).folds[0].train
        yield f"fit and calibrate one fold of {name}: {seconds(partial(islands.fit, data, progress=False)):.1f} s"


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
