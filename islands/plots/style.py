"""One look for every figure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib as mpl
import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from islands.arrays import Array
from islands.plots.fonts import add_fonts, without_glyph_warnings

# Okabe and Ito's colours, which stay apart with colour blindness.
HUES = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8C6D31", "#777777"]
BLUE, ORANGE, GREEN, PINK, RED, SKY, BROWN, GREY = HUES
IDLE = {"idle", "background", "start", "end", "SIL"}
STYLE = {
    "figure.dpi": 90,
    "savefig.dpi": 120,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={[hue[1:] for hue in HUES]})",
    "legend.frameon": False,
    "text.parse_math": False,  # a label with $ in it is text
    "text.usetex": False,
    "pdf.fonttype": 42,
}


@contextmanager
def styled(width: float, height: float) -> Iterator[Figure]:
    """A new figure, and the house style while it is drawn. It belongs to no window, so a notebook shows it once."""
    with mpl.rc_context(STYLE), without_glyph_warnings():  # type: ignore[arg-type]
        figure = Picture(figsize=(width, height), layout="constrained")
        yield figure
        add_fonts(figure)


class Picture(Figure):
    """A figure that notebooks can show without pyplot."""

    def draw(self, renderer: RendererBase) -> None:
        with without_glyph_warnings():
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        from io import BytesIO

        self.savefig(buffer := BytesIO(), format="png", dpi=STYLE["figure.dpi"], metadata={"Software": None})
        return buffer.getvalue()

    def __repr__(self) -> str:
        return "<Figure>"


def palette(classes: Sequence[str], hierarchy: dict[str, str]) -> tuple[Array, dict[str, Array]]:
    """(C, 3) colours, each a shade of its coarse label's hue; and those hues by name."""
    parents = [hierarchy.get(name, name) for name in classes]
    busy = [parent for parent in dict.fromkeys(parents) if parent not in IDLE]
    hues = {parent: np.array(to_rgb(GREY)) for parent in parents}
    for i, parent in enumerate(busy):  # beyond seven, hues come round again, paler each time
        hues[parent] = 1 - (1 - np.array(to_rgb(HUES[i % 7]))) * (1, 0.55, 0.3)[i // 7 % 3]
    colours = np.empty((len(classes), 3))
    for parent, hue in hues.items():
        members = [c for c, other in enumerate(parents) if other == parent]
        for rank, c in enumerate(members):  # golden-ratio steps keep neighbours in the list apart
            light = 1.2 * ((0.42 + 0.618 * rank) % 1) - 0.5
            colours[c] = hue + (1 - hue) * light if light > 0 else hue * (1 + light)
    return colours, hues


def ink_on(colour: Array) -> str:
    return "black" if colour @ [0.3, 0.59, 0.11] > 0.5 else "white"


def mark_simulated(figure: Figure) -> Figure:
    figure.supxlabel("Simulated kitchen", x=0.995, ha="right", fontsize=8, style="italic", color=GREY)
    return figure
