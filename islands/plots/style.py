"""One look for every figure."""

from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from islands.plots.fonts import add_fonts, without_glyph_warnings

# Okabe and Ito's colours, which stay apart with colour blindness.
HUES = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8C6D31", "#777777"]
BLUE, ORANGE, GREEN, PINK, RED, SKY, BROWN, GREY = HUES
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


def mark_simulated(figure: Figure) -> Figure:
    figure.supxlabel("Simulated kitchen", x=0.995, ha="right", fontsize=8, style="italic", color=GREY)
    return figure
