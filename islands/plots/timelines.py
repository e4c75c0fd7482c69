"""Pictures of single videos."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from islands.arrays import Array, Runs
from islands.data.dataset import Dataset, Video
from islands.data.summary import shortened
from islands.errors import DataError, unknown
from islands.plots.colours import action_colours, ink_on
from islands.plots.style import GREY, styled

WIDTH = 9.5  # inches
LONGEST_TITLE = 120  # letters
SEA: Array = np.array([0.93, 0.96, 0.98])  # no call
SHALLOWS: Array = np.array([0.76, 0.82, 0.87])  # a coarse one
RIGHT, WRONG = "#e4e4e4", "#D7191C"


class ForecastView(NamedTuple):
    """What is drawn of a forecast."""

    classes: tuple[str, ...]
    hierarchy: dict[str, str]
    input: str
    fps: float | None
    observed: Runs
    edges: Array  # (G + 1,) frames after the cut
    steps: Array  # (G, C) probabilities
    likeliest: Runs
    going: Array  # (G,) the probability that the video still goes on


def bar(
    ax: Axes, y: float, edges: Array, colours: Sequence[Array] | Array, names: Sequence[str], span: float, **style: Any
) -> None:
    """One row of stretches. A name is written where it fits, on two lines if need be."""
    ax.broken_barh(
        np.column_stack([edges[:-1], np.diff(edges)]).tolist(),
        (y - 0.42, 0.7),
        facecolors=list(colours),
        edgecolor="white",
        linewidth=0.5 if len(names) < 200 else 0,
        **style,
    )
    for start, end, colour, name in zip(edges[:-1], edges[1:], colours, map(shortened, names), strict=True):
        room = (end - start) / span * WIDTH * 15  # letters
        halves = ["\n".join([name[:i], name[i + 1 :]]) for i, c in enumerate(name) if c in "_ "]
        options = [name, *sorted(halves, key=lambda text: max(map(len, text.split("\n"))))[:1]]
        for text in [text for text in options if name and max(map(len, text.split("\n"))) <= room][:1]:
            ax.text(
                (start + end) / 2,
                y - 0.07,
                text,
                ha="center",
                va="center",
                fontsize=7,
                color=ink_on(colour),
                linespacing=0.9,
            )


def strip(ax: Axes, y: float, start: float, runs: Runs, truth: Runs, fps: float) -> None:
    """A thin line under row `y`, red where its labels are wrong. They begin at frame `start` of `truth`."""
    end = min(start + runs.ends[-1], truth.ends[-1])
    edges = np.unique(np.concatenate([[start], start + runs.ends, truth.ends]).clip(start, end))
    wrong = runs.at(edges[:-1] - start) != truth.at(edges[:-1])
    for colour, name, chosen in ((RIGHT, "right", ~wrong), (WRONG, "wrong", wrong)):
        stretches = np.column_stack([edges[:-1], np.diff(edges)])[chosen] / fps
        ax.broken_barh(stretches.tolist(), (y + 0.31, 0.13), facecolors=colour, linewidth=0, gid=name)


def strip_key() -> list[Line2D]:
    return [
        Line2D([], [], color=colour, linewidth=3, label=name) for colour, name in ((RIGHT, "right"), (WRONG, "wrong"))
    ]


def rows_of(ax: Axes, names: Sequence[str]) -> None:
    ax.set(yticks=range(len(names)), yticklabels=[shortened(name) for name in names], ylim=(len(names) - 0.5, -0.5))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


class Labelled(Protocol):
    """A data set or a model: what names the classes, and so sets their colours."""

    @property
    def classes(self) -> Sequence[str]: ...
    @property
    def hierarchy(self) -> Mapping[str, str]: ...
    @property
    def fps(self) -> float | None: ...


def draw_timelines(
    data: Labelled,
    panels: Mapping[str, Mapping[str, tuple[float, Runs]]],
    cut: Mapping[str, float] | None = None,
    truth: str = "what happened",
) -> Figure:
    """A panel per title, with a row per name: (first frame, runs from there).

    If a row is named `truth`, the others get a strip that marks their errors.
    """
    colours = action_colours(data.classes, data.hierarchy)
    heights = [0.42 * len(rows) + 0.55 for rows in panels.values()]
    with styled(WIDTH, sum(heights) + 0.35) as figure:
        axes = figure.subplots(len(panels), squeeze=False, height_ratios=[len(rows) for rows in panels.values()])[:, 0]
        for ax, (title, rows) in zip(axes, panels.items(), strict=True):
            fps = data.fps or 1
            span = max(start + runs.ends[-1] for start, runs in rows.values()) / fps
            for y, (name, (start, runs)) in enumerate(rows.items()):
                names = [data.classes[action] for action in runs.actions]
                bar(ax, y, (start + np.append(0, runs.ends)) / fps, colours[runs.actions], names, span)
                if truth in rows and name != truth:
                    strip(ax, y, start, runs, rows[truth][1], fps)
            if cut:
                ax.axvline(cut[title] / fps, color="black", linewidth=1)
            ax.set(title=shortened(title, LONGEST_TITLE), xlim=(0, span))
            rows_of(ax, list(rows))
        axes[-1].set_xlabel("time (s)" if data.fps else "time (frames)")
        if any(truth in rows for rows in panels.values()):
            axes[0].legend(handles=strip_key(), ncols=2, loc="lower right", bbox_to_anchor=(1, 0.98), borderaxespad=0)
    return figure


def draw_steps(data: Dataset, video: Video, edges: Array, name: str) -> Figure:
    """A video, and under it numbered steps of its future. `edges` are frames, and the first is the cut."""
    figure, fps = draw_timelines(data, {video.id: {"": (0, video.runs)}}, {video.id: edges[0]}), data.fps or 1
    numbers = [str(i) for i in range(1, len(edges))]
    bar(figure.axes[0], 1, edges / fps, [SHALLOWS] * len(numbers), numbers, video.length / fps)
    rows_of(figure.axes[0], ["the video", name])
    figure.set_figheight(1.7)
    return figure


def stack(ax: Axes, edges: Array, probabilities: Array, colours: Array, names: Sequence[str]) -> None:
    """Probabilities (G, C) stacked over an axis that runs from 0. Large areas carry their class's name."""
    tops, peaks = probabilities.cumsum(1), probabilities.max(0)
    for c in np.flatnonzero(peaks > 0.005):
        ax.stairs(
            tops[:, c], edges, baseline=tops[:, c] - probabilities[:, c], fill=True, color=colours[c], linewidth=0
        )
        if peaks[c] > 0.1:  # so that like colours stay apart
            ax.stairs(tops[:, c], edges, baseline=None, color="white", linewidth=0.6, zorder=2)
    inches, written = ax.bbox.width / ax.figure.dpi, list[Bbox]()
    for c in np.argsort(-peaks)[: (peaks > 0.22).sum()]:  # the largest first, and the others where there is room
        near = np.flatnonzero(probabilities[:, c] >= 0.8 * peaks[c])
        g, name = near[len(near) // 2], shortened(names[c])
        half = edges[-1] * min(0.03 * len(name) / inches, 0.4)
        x = np.clip((edges[g] + edges[g + 1]) / 2, edges[0] + half, edges[-1] - half)
        y = tops[g, c] - probabilities[g, c] / 2
        room = Bbox.from_extents(x - half, y - 0.05, x + half, y + 0.05)
        if not room.count_overlaps(written):
            written.append(room)
            box = {"facecolor": colours[c], "edgecolor": "none", "pad": 1}
            ax.text(x, y, name, ha="center", va="center", fontsize=7, color=ink_on(colours[c]), bbox=box)
    ax.set(ylim=(0, 1), ylabel="probability", yticks=[0, 0.5, 1])


def draw_forecast(
    forecast: ForecastView, islands: pd.DataFrame, precision: float, truth: Sequence[str] | Array | None
) -> Figure:
    colours = action_colours(forecast.classes, forecast.hierarchy)
    fps, seen, names = forecast.fps or 1, forecast.observed, [*forecast.classes, "features"]
    colours, cut = np.vstack([colours, [0.8] * 3]), seen.ends[-1]
    span = (cut + forecast.edges[-1]) / fps
    rows = ["likeliest", f"islands at {precision:.0%}", *([] if truth is None else ["what happened"])]
    with styled(WIDTH, 4.1) as figure:
        top, ax = figure.subplots(2, sharex=True, height_ratios=[3.6, len(rows)])
        stack(top, (cut + forecast.edges) / fps, forecast.steps * forecast.going[:, None], colours, names)
        if forecast.going[-1] < 0.8:
            top.text(span, 0.97, "the video has ended ", ha="right", va="top", fontsize=8, color=GREY)
        top.text(cut / fps / 2, 0.5, "observed", ha="center", color=GREY)
        top.set_title(f"A forecast from {forecast.input}{'' if forecast.input == 'features' else ' labels'}")
        timelines = {0: forecast.likeliest}
        if truth is not None:
            numbers = pd.Index(forecast.classes).get_indexer(list(truth[: forecast.edges[-1]]))
            if (numbers < 0).any() or not len(numbers):
                raise DataError(f"truth: {unknown('label', truth[numbers.argmin()] if len(numbers) else '', names)}")
            timelines[2] = Runs.of(numbers)
            strip(ax, 0, cut, forecast.likeliest, timelines[2]._replace(ends=cut + timelines[2].ends), fps)
        bar(ax, 0, np.append(0, seen.ends) / fps, colours[seen.actions], [names[a] for a in seen.actions], span)
        for y, runs in timelines.items():
            bar(
                ax,
                y,
                (cut + np.append(0, runs.ends)) / fps,
                colours[runs.actions],
                [names[a] for a in runs.actions],
                span,
            )
        for start, end, level, label, _ in islands.itertuples(index=False):
            colour = colours[names.index(label)] if level == "fine" else SHALLOWS if level == "coarse" else SEA
            text, hatch = ("?" if level == "unknown" else label), ("///" if level == "coarse" else None)
            bar(ax, 1, (cut + np.array([start, end])) / fps, [colour], [text], span, hatch=hatch)
        for each in (top, ax):
            each.axvline(cut / fps, color="black", linewidth=1)
        rows_of(ax, rows)
        ax.set(xlim=(0, span), xlabel="time (s)" if forecast.fps else "time (frames)")
        key = [
            Patch(facecolor=GREY, label="fine"),
            Patch(facecolor=tuple(SHALLOWS), edgecolor="white", hatch="///", label="coarse"),
            Patch(facecolor=tuple(SEA), edgecolor="#dddddd", label="unknown"),
        ]
        top.legend(
            handles=[*key, *([] if truth is None else strip_key())],
            ncols=5,
            loc="lower right",
            bbox_to_anchor=(1, 0.98),
            borderaxespad=0,
        )
    return figure


def draw_distributions(data: Dataset, edges: Array, panels: Mapping[str, Array]) -> Figure:
    """Several models' probabilities (G, C) for one future, whose steps have these `edges` in frames."""
    colours = action_colours(data.classes, data.hierarchy)
    with styled(WIDTH, 1.35 * len(panels) + 0.5) as figure:
        axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        for ax, (title, probabilities) in zip(axes, panels.items(), strict=True):
            stack(ax, edges / (data.fps or 1), probabilities, colours, data.classes)
            ax.set(title=shortened(title, LONGEST_TITLE), xmargin=0)
        axes[-1].set_xlabel(f"time after the cut ({'s' if data.fps else 'frames'})")
    return figure


def draw_sequences(data: Dataset, examples: Mapping[str, tuple[Array, Array, Array]], steps: int = 8) -> Figure:
    """Fig. 4's kind. By title: the observed actions, the true future and the forecast, with a mark on each step."""
    colours = action_colours(data.classes, data.hierarchy)
    with styled(WIDTH, 1.45 * len(examples) + 0.3) as figure:
        for ax, (title, (seen, truth, made)) in zip(
            figure.subplots(len(examples), squeeze=False)[:, 0], examples.items(), strict=True
        ):
            for y, actions in enumerate((seen[-steps:], truth[:steps], made[:steps])):
                bar(ax, y, np.arange(len(actions) + 1), colours[actions], [data.classes[a] for a in actions], steps)
            for q, action in enumerate(made[:steps]):
                ax.text(q + 0.5, 2.7, "✓" if q < len(truth) and truth[q] == action else "✗", ha="center", va="center")
            ax.set(title=shortened(title, LONGEST_TITLE), xlim=(0, steps), xticks=[])
            rows_of(ax, ["observed", "what followed", "forecast"])
            ax.set_ylim(3, -0.5)
            ax.spines["bottom"].set_visible(False)
    return figure
