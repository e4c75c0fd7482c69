"""Box-and-arrow drawings of the models."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from islands.plots.style import GREY, styled

FILL = {"data": "#eeeeee", "model": "#cfe5f3", "result": "#fbe6bd"}


def box(ax: Axes, text: str, x: float, y: float, kind: str) -> Text:
    look = {"boxstyle": "round,pad=0.45", "fc": FILL[kind], "lw": 0}
    return ax.text(x, y, text, ha="center", va="center", fontsize=8.5, bbox=look)


def arrow(ax: Axes, start: Text, end: Text, width: float = 1, bend: float = 0) -> None:
    look = {"arrowstyle": "-|>", "color": GREY, "linewidth": width, "connectionstyle": f"arc3,rad={bend}"}
    ends = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    ax.annotate("", end.get_position(), start.get_position(), arrowprops=look | ends, zorder=1)


def canvas(figure: Figure, columns: float, rows: float) -> Axes:
    ax = figure.subplots()
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    ax.axis("off")
    return ax


def flow(boxes: Mapping[str, tuple[float, float, str]], arrows: Sequence[tuple[int, int]]) -> Figure:
    """Boxes by their text, each at (column, row) and of a kind in `FILL`; arrows between boxes by number."""
    columns, rows = max(x for x, _, _ in boxes.values()) + 1, max(y for _, y, _ in boxes.values()) + 1
    with styled(min(1.9 * columns, 10), 0.8 * rows + 0.1) as figure:
        ax = canvas(figure, columns, rows)
        drawn = [box(ax, text, *place) for text, place in boxes.items()]
        for start, end in arrows:
            arrow(ax, drawn[start], drawn[end])
    return figure


def unrolled(observed: Sequence[str], forecast: Sequence[str]) -> Figure:
    """An encoder and a decoder with a box for each step: inputs below, states in the middle, outputs above."""
    inputs, outputs = [*observed, "start token", *forecast], [*forecast, "end token"]
    with styled(min(1.5 * len(inputs), 10), 2.4) as figure:
        ax = canvas(figure, len(inputs), 3)
        cells = [box(ax, "encoder" if x < len(observed) else "decoder", x, 1, "model") for x in range(len(inputs))]
        fed = [box(ax, text, x, 2, "result" if x > len(observed) else "data") for x, text in enumerate(inputs)]
        written = [box(ax, text, x, 0, "result") for x, text in enumerate(outputs, len(observed))]
        for start, end in [*pairwise(cells), *zip(fed, cells, strict=True)]:
            arrow(ax, start, end)
        for start, end in zip(cells[len(observed) :], written, strict=True):
            arrow(ax, start, end)
        for start, end in zip(written, fed[len(observed) + 1 :], strict=False):
            arrow(ax, start, end, width=0.6)
    return figure
