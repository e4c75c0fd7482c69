"""The explorer's first view: a video's forecasts, with sliders for the cut and the precision."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from islands.arrays import Array, Runs
from islands.plots.colours import action_colours
from islands.plots.explorer import Board, Explorer, Paint, menu, slider
from islands.plots.timelines import RIGHT, SEA, SHALLOWS, WRONG, ForecastView

CUTS = range(10, 91, 5)  # percent of the video
PRECISIONS = range(50, 96, 5)  # percent
SCENARIOS = 3
OVERRUN = 1.15  # the picture's width, in videos, so that a forecast can be seen to end late
COLUMNS = 64  # of probabilities, across the picture
MOST_RUNS = 400  # in a row; more are thinned out
# Each part's top, in pixels. Its caption comes first.
STACK, ISLANDS, TRUTH, FUTURES, REMAINING, HEIGHT = 0, 146, 198, 246, 336, 378
STACK_HEIGHT, CAPTION, ROW = 120, 18, 20


class Cut(NamedTuple):
    """All that is drawn of one forecast."""

    forecast: ForecastView
    islands: Mapping[int, pd.DataFrame]  # by precision
    reach: int  # frames after the cut within which islands may lie
    scenarios: pd.DataFrame | None  # None, like the next, if the model draws no whole futures
    remaining: Array | None  # (3,) frames: the 10%, 50% and 90% quantiles


class Entry(NamedTuple):
    """One choice in the menu."""

    title: str
    truth: Runs
    cuts: Mapping[int, Cut]  # by percent
    told: bool  # the model knew the video's length


class Painter:
    """Draws one entry. Its methods take times in frames from the video's start."""

    def __init__(self, board: Board, entry: Entry) -> None:
        first = entry.cuts[CUTS[0]].forecast
        self.board, self.truth, self.classes, self.hierarchy = board, entry.truth, first.classes, first.hierarchy
        self.fps, self.unit = first.fps or 1, "s" if first.fps else "frames"
        self.colours = action_colours(first.classes, first.hierarchy)
        self.paints = {name: Paint.of(colour, name) for name, colour in zip(self.classes, self.colours, strict=True)}
        self.length = int(entry.truth.ends[-1])
        self.width, self.told = OVERRUN * self.length, entry.told

    def box(self, when: Mapping[str, float], start: float, end: float, y: float, height: float, paint: Paint) -> None:
        x = [min(frame, self.width) / self.fps for frame in (start, end)]
        self.board.box(when, x, (y, y + height), paint)

    def caption(self, when: Mapping[str, float], y: float, text: str) -> None:
        self.board.caption(when, (0, self.width / self.fps), y, text)

    def what_happened(self, when: Mapping[str, float]) -> None:
        runs = self.truth
        if len(runs.ends) > MOST_RUNS:
            edges = np.linspace(0, self.length, MOST_RUNS + 1)
            runs = Runs.merged(runs.at(edges[:-1]), edges[1:])
        self.caption(when, TRUTH, "What happened")
        for action, start, end in zip(runs.actions, runs.starts, runs.ends, strict=True):
            self.box(when, start, end, TRUTH + CAPTION, ROW, self.paints[self.classes[action]])
        self.caption(when, STACK, "Probabilities. Light grey: other actions. White: ended")
        self.box(when, 0, self.width, STACK + CAPTION, STACK_HEIGHT, Paint.of("white"))

    def probabilities(self, when: Mapping[str, float], cut: int, forecast: ForecastView) -> None:
        top, frames = STACK + CAPTION, forecast.edges[-1]
        self.box(when, 0, cut, top, STACK_HEIGHT, Paint.of("#f4f4f4", "observed"))
        edges = np.linspace(0, frames, max(round(COLUMNS * frames / self.width), 1) + 1)
        step = forecast.edges.searchsorted((edges[:-1] + edges[1:]) / 2, side="right") - 1
        heights = STACK_HEIGHT * forecast.steps[step] * forecast.going[step, None]  # (columns, C) pixels
        shown = np.where(heights >= 3, heights, 0)
        tops = top + STACK_HEIGHT - np.column_stack([shown, (heights - shown).sum(1)]).cumsum(1).round()
        bottoms = np.column_stack([np.full(len(tops), top + STACK_HEIGHT), tops[:, :-1]])
        paints = [*self.paints.values(), Paint.of("#dddddd", "other actions")]
        for g, c in zip(*np.nonzero(bottoms > tops), strict=True):
            unwritten = paints[c]._replace(ink="transparent")
            self.box(when, cut + edges[g], cut + edges[g + 1], tops[g, c], bottoms[g, c] - tops[g, c], unwritten)
        for c in np.flatnonzero(shown.max(0) >= STACK_HEIGHT / 4):  # a large area carries its name
            large = Runs.of(shown[:, c] >= 0.6 * shown[:, c].max())
            widest = (large.lengths * large.actions).argmax()
            first, last = large.starts[widest], large.ends[widest]
            g, start, end = (first + last) // 2, cut + edges[first], cut + edges[last]
            self.box(when, start, end, tops[g, c], shown[g, c].round(), paints[c]._replace(fill="none"))

    def islands(self, when: Mapping[str, float], cut: int, islands: pd.DataFrame) -> None:
        """The calls, over a strip that is red where they are wrong. A call after the video's end is wrong."""
        top, called, right = ISLANDS + CAPTION, 0.0, 0.0
        future = self.truth.after(cut)
        future = Runs(np.append(future.actions, len(self.classes)), np.append(future.ends, np.inf))
        for start, end, level, label, _ in islands[islands["level"] != "unknown"].itertuples(index=False):
            paint = self.paints[label] if level == "fine" else Paint.of(SHALLOWS, f"{label} (coarse)")
            self.box(when, cut + start, cut + end, top, ROW, paint)
            names = [name if level == "fine" else self.hierarchy[name] for name in self.classes]
            is_right = np.array([*(name == label for name in names), False])
            stretch = future.after(start).before(end - start)
            marks = Runs.merged(is_right[stretch.actions], stretch.ends)
            for mark, a, b in zip(marks.actions, marks.starts, marks.ends, strict=True):
                paint = Paint.of(RIGHT, "right", False) if mark else Paint.of(WRONG, "wrong", False)
                self.box(when, cut + start + a, cut + start + b, top + ROW + 1, 5, paint)
            called, right = called + end - start, right + marks.actions @ marks.lengths
        outcome = f"{called / self.fps:.0f} {self.unit} called, {right / called:.0%} right" if called else "none"
        self.caption(when, ISLANDS, f"Islands at {when['precision']}%: {outcome}")

    def scenarios(self, when: Mapping[str, float], cut: int, scenarios: pd.DataFrame) -> None:
        weights = ", ".join(f"{weight:.0%}" for weight in scenarios.groupby("scenario")["weight"].first())
        self.caption(when, FUTURES, f"The likeliest scenarios, with weights {weights}")
        for number, _, start, end, label in scenarios.dropna().itertuples(index=False):
            y = FUTURES + CAPTION + (number - 1) * (ROW + 2)
            self.box(when, cut + start, cut + end, y, ROW, self.paints[label])

    def remaining(self, when: Mapping[str, float], cut: int, quantiles: Array) -> None:
        low, middle, high, truly = (f"{frames / self.fps:.0f}" for frames in (*quantiles, self.length - cut))
        if self.told:
            self.caption(when, REMAINING, f"Time left: {truly} {self.unit}, as the model was told")
        else:
            self.caption(when, REMAINING, f"Time left: {middle} {self.unit} (80% range {low} to {high}), truly {truly}")
        top, (first, median, last) = REMAINING + CAPTION, cut + quantiles
        self.box(when, first, last, top + 4, ROW - 8, Paint.of(SHALLOWS, "80% range of the end", False))
        for frame, colour, name in ((self.length, WRONG, "true end"), (median, "black", "median end")):
            self.box(when, frame - self.width / 300, frame, top, ROW, Paint.of(colour, name, False))
        if last > self.width:
            self.box(when, self.length, self.width, top, ROW, Paint("none", "later →", "black"))

    def cut(self, when: Mapping[str, float], made: Cut) -> None:
        cut = int(made.forecast.observed.ends[-1])
        self.probabilities(when, cut, made.forecast)
        reach, end = cut + min(made.reach, made.forecast.edges[-1]), cut + made.forecast.edges[-1]
        self.box(when, cut, reach, ISLANDS + CAPTION, ROW, Paint.of(SEA, "unknown", False))
        if reach < end:
            self.box(when, reach, end, ISLANDS + CAPTION, ROW, Paint("none", "too far to call", "#666666"))
        for precision, islands in made.islands.items():
            self.islands({**when, "precision": precision}, cut, islands)
        if made.scenarios is not None and made.remaining is not None:
            self.scenarios(when, cut, made.scenarios)
            self.remaining(when, cut, made.remaining)
        for top, height in ((STACK, STACK_HEIGHT), (ISLANDS, ROW), (TRUTH, ROW)):
            self.box(when, cut - self.width / 400, cut, top + CAPTION, height, Paint.of("black", "the cut", False))


def forecast_explorer(entries: Sequence[Entry], cut: int = 30, precision: int = 70) -> Explorer:
    """The sliders start at this cut and precision. The entries all have a frame rate, or none has."""
    board = Board(
        [
            menu("video", "Video", [entry.title for entry in entries]),
            slider("cut", "Observed (%)", CUTS, cut),
            slider("precision", "Precision (%)", PRECISIONS, precision),
        ]
    )
    for number, entry in enumerate(entries):
        painter = Painter(board, entry)
        painter.what_happened({"video": number})
        for percent, made in entry.cuts.items():
            painter.cut({"video": number, "cut": percent}, made)
    has_futures = any(entry.cuts[CUTS[0]].scenarios is not None for entry in entries)
    description = "A forecast's probabilities, islands, scenarios and time left, against what happened."
    return board.explorer(description, HEIGHT if has_futures else FUTURES, f"time ({painter.unit})")
