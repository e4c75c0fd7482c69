"""Every public call on a small and a large generated data set, which no model was designed for."""

import io
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import islands
from islands.errors import MAX_CLASSES
from islands.tools.benchmark.timing import Lines, seconds


class Size(NamedTuple):
    videos: int
    actions: int  # in a video
    classes: int
    frames: int  # in an action, on average


SIZES = {"small": Size(25, 8, 10, 50), "large": Size(1000, 60, 200, 300)}


def sheet(size: Size) -> pd.DataFrame:
    """Each video walks through the classes, and now and then skips one."""
    rng, rows = np.random.default_rng(0), []
    for video in range(size.videos):
        ends = rng.integers(size.frames // 2, 3 * size.frames // 2, size.actions).cumsum()
        numbers = (video * size.classes // size.videos + rng.choice([1, 1, 1, 2], size.actions).cumsum()) % size.classes
        for start, end, number in zip([0, *ends], ends, numbers, strict=False):
            rows.append((f"v{video}", start, end, f"c{number}", f"p{video % 50}", f"g{number // 5}"))
    return pd.DataFrame(rows, columns=["video", "start", "end", "label", "person", "coarse"])


def time_calls(size: Size, folder: Path) -> dict[str, float]:
    """Seconds by call. One that takes under a second is timed three more times, for the median."""
    taken: dict[str, float] = {}

    def timed(name: str, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        start, result = time.perf_counter(), call(*arguments, **options)
        once = time.perf_counter() - start
        taken[name] = once if once > 1 else seconds(partial(call, *arguments, **options), 3)
        return result

    folder.mkdir()
    sheet(size).to_csv(folder / "labels.csv", index=False)
    data = timed("load_dataset", islands.load_dataset, folder / "labels.csv")
    train, test = data.folds[0]
    model = timed("fit", islands.fit, train, progress=False)
    timed("Model.save", model.save, folder / "model")
    timed("load_model", islands.load_model, folder / "model")
    timed("Model.calibration", model.calibration)

    video = next(iter(test))
    so_far, label = video.labels[: video.length // 4], video.segments[-1].label
    forecast = partial(model.forecast, so_far, video.length // 2)
    timed("Model.forecast", forecast)
    for name in ("probabilities", "coarse_probabilities", "ongoing"):
        timed(f"forecast + {name}", lambda name: getattr(forecast(), name), name)
    questions: dict[str, tuple[Any, ...]] = dict.fromkeys(["labels", "islands", "next_action", "remaining"], ())
    questions |= {"time_until": (label,), "starts_within": (label, size.frames), "sample": (), "scenarios": ()}
    questions |= {"to_csv": (folder / "forecast.csv",), "to_mstcn": (folder / "forecast.txt",)}
    for name in questions:
        timed(f"forecast + {name}", lambda name: getattr(forecast(), name)(*questions[name]), name)
    timed("forecast + plot, saved", lambda: forecast().plot().savefig(io.BytesIO()))
    timed("Model.replay, saved", lambda: model.replay(video).savefig(io.BytesIO()))
    timed("Model.explore, saved", lambda: model.explore(video).save(folder / "explorer.html"))
    timed("Model.forecast_sequence, trigram", islands.fit(train, "trigram").forecast_sequence, so_far)

    timed("score", islands.score, model, test)
    timed("backtest", islands.backtest, model, test)
    timed("export_results", islands.export_results, model, test, folder / "results")
    timed("score, result files", islands.score, folder / "results", test)
    timed("cross_validate, grammar", islands.cross_validate, data, "grammar", progress=False)
    baselines = {"grammar": "grammar", "repeat last": "repeat_last"}
    timed("compare, two baselines", islands.compare, baselines, data, cache=False, progress=False)
    return taken


def calls(scratch: Path) -> Lines:
    table = pd.DataFrame({name: time_calls(size, scratch / name) for name, size in SIZES.items()})
    yield from (f"{name}: {size}" for name, size in SIZES.items())
    yield (1000 * table).rename_axis(columns="milliseconds").to_string(float_format="{:,.1f}".format)


def classes(scratch: Path) -> Lines:
    data = islands.load_dataset(sheet(Size(200, 50, MAX_CLASSES, 50)))
    taken = seconds(partial(islands.fit, data, progress=False))
    yield f"fit and calibrate {len(data.classes):,} classes in 10,000 generated actions: {taken:.0f} s"


def video(scratch: Path) -> Lines:
    """It downloads the default encoder."""
    import av

    rng = np.random.default_rng(0)
    for length in (1, 30):
        with av.open(scratch / f"{length}.mp4", "w") as clip:
            stream = clip.add_stream("mpeg4", rate=30, width=640, height=480)
            for _ in range(30 * length):
                picture = rng.integers(256, size=(30, 40, 3), dtype=np.uint8)
                clip.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            clip.mux(stream.encode())
        extract = partial(islands.extract_features, scratch / f"{length}.mp4", scratch, stride=6, progress=False)
        yield f"extract_features, {length} s of 640 × 480 video, five rows a second: {seconds(extract, 3):.1f} s"
