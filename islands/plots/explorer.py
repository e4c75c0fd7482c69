"""Pictures with sliders and no kernel: boxes are worked out in advance, and Vega-Lite shows those that are set."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jinja2 import Template
from matplotlib.colors import to_hex, to_rgb

from islands.arrays import Array
from islands.data.summary import shortened
from islands.files import atomically, user_path
from islands.plots.colours import ink_on

MIME_TYPE = "application/vnd.vegalite.v5+json"  # the newest that JupyterLab draws
NOTEBOOK_WIDTH = 720  # pixels. JupyterLab shrinks a picture's box to its content, so there is no box to fill.
LONGEST_TEXT = 120  # letters
FRAGMENT = Template(
    """<style>
.explorer.vega-embed { display: block; box-sizing: border-box; width: 100%; background: white; color: black }
.explorer .vega-bind { padding: 4px 6px; font: 14px sans-serif }
.explorer .vega-bind-name { display: inline-block; width: 7.5em }
.explorer input { width: min(45%, 24em); margin-right: 0.5em; vertical-align: middle }
.explorer select { max-width: calc(100% - 8em) }
</style>
<div class="explorer" role="group" aria-label="{{ spec.description }}"></div>
<script>(() => { {# A function, so that the library's names stay out of the page. #}
{{ library|safe }}
})()</script>
<script>
vegaEmbed([...document.querySelectorAll(".explorer")].pop(), {{ spec|tojson }},
  {mode: "vega-lite", actions: false, renderer: "svg"})
</script>
""",
    autoescape=True,
)
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>islands explorer</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<body style="max-width: 60em; margin: 1em auto">{}</body></html>
"""


@dataclass(frozen=True, repr=False)
class Explorer:
    """A picture with sliders. JupyterLab shows it, and `save` writes it as one HTML file."""

    spec: dict[str, Any]  # Vega-Lite

    def __repr__(self) -> str:
        return "<Explorer: to see the sliders, run this cell in JupyterLab or trust the notebook>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {MIME_TYPE: self.spec | {"width": NOTEBOOK_WIDTH}}

    def fragment(self) -> str:
        """HTML for a place in a page. It holds the plotting library too, and so needs no network."""
        import vl_convert

        spec = {key: value for key, value in self.spec.items() if key != "$schema"}  # this library is newer
        library = vl_convert.javascript_bundle(None)  # type: ignore[arg-type]  # its stub lacks the default snippet
        return FRAGMENT.render(spec=spec | {"width": "container"}, library=library)

    def save(self, path: str | Path) -> None:
        """Write one HTML file, which any browser opens without a network."""
        with atomically(user_path(path)) as partial:
            partial.write_text(PAGE.format(self.fragment()), encoding="utf-8")

    def to_json(self) -> str:
        return json.dumps(self.spec, separators=(",", ":")) + "\n"


class Control(NamedTuple):
    """A slider or a menu. A box that names it is shown at one of its values alone."""

    name: str
    start: float
    binding: dict[str, Any]


def slider(name: str, title: str, values: Sequence[float], start: float) -> Control:
    """`values` are evenly spaced."""
    ends = {"min": values[0], "max": values[-1], "step": round(values[1] - values[0], 6)}
    return Control(name, start, {"input": "range", "name": title} | ends)


def menu(name: str, title: str, labels: Sequence[str]) -> Control:
    """Its values are the labels' numbers."""
    options = {"options": list(range(len(labels))), "labels": [shortened(label, LONGEST_TEXT) for label in labels]}
    return Control(name, 0, {"input": "select", "name": title} | options)


class Paint(NamedTuple):
    """How a box looks."""

    fill: str
    text: str  # shown when the pointer is on the box
    ink: str  # of the same text, written in the box
    align: str = "center"

    @classmethod
    def of(cls, colour: Array | str, text: str = "", written: bool = True) -> Paint:
        rgb = to_rgb(colour)  # type: ignore[arg-type]
        return cls(to_hex(rgb), shortened(text, LONGEST_TEXT), ink_on(np.array(rgb)) if written else "transparent")


@dataclass
class Board:
    """Boxes for every setting of the controls. x is in the picture's units, and y in pixels from the top."""

    controls: Sequence[Control]
    boxes: list[list[Any]] = field(default_factory=list)
    paints: dict[Paint, int] = field(default_factory=dict)

    def box(self, when: Mapping[str, float], x: Sequence[float], y: Sequence[float], paint: Paint) -> None:
        """`when` gives the controls that this box depends on, with their values."""
        setting = [when.get(control.name) for control in self.controls]
        self.boxes.append([*setting, *x, *y, self.paints.setdefault(paint, len(self.paints))])

    def caption(self, when: Mapping[str, float], x: Sequence[float], y: float, text: str) -> None:
        self.box(when, x, (y, y + 16), Paint("none", text, "black", "left"))

    def explorer(self, description: str, height: int, axis: str | None) -> Explorer:
        """Users' text goes into the data alone, and never into an expression."""
        names = [control.name for control in self.controls]
        table = pd.DataFrame(self.boxes, columns=[*names, "x", "x2", "y", "y2", "paint"], dtype=float)
        data = {
            "values": table.to_csv(index=False, float_format="%.4g", lineterminator="\n"),
            "format": {"type": "csv", "parse": dict.fromkeys(table, "number")},
        }
        paints = {"values": [{"number": number} | paint._asdict() for paint, number in self.paints.items()]}
        is_set = " && ".join(f"(datum.{name} === null || abs(datum.{name} - {name}) < 1e-6)" for name in names)
        return Explorer(
            {
                "$schema": "https://vega.github.io/schema/vega-lite/v5.json",
                "description": description,
                "height": height,
                "autosize": {"type": "fit-x", "contains": "padding"},
                "config": {"view": {"stroke": None}, "aria": False},
                "params": [{"name": name, "value": start, "bind": binding} for name, start, binding in self.controls],
                "data": data,
                "transform": [
                    {"filter": is_set},
                    {"lookup": "paint", "from": {"data": paints, "key": "number", "fields": list(Paint._fields)}},
                    {"calculate": "datum.align == 'left' ? datum.x : (datum.x + datum.x2) / 2", "as": "text_x"},
                    {"calculate": "(datum.y + datum.y2) / 2", "as": "text_y"},
                ],
                "layer": _layers(axis),
            }
        )


def _layers(axis: str | None) -> list[dict[str, Any]]:
    """The boxes, and over them their texts, cut short where there is no room."""
    x = {
        "type": "quantitative",
        "scale": {"nice": False},
        "axis": axis and {"title": axis, "grid": False, "titleFontWeight": "normal", "titleFontSize": 12},
    }
    pixels, as_given = {"type": "quantitative", "scale": None}, {"type": "nominal", "scale": None}
    room = "scale('x', datum.x2) - scale('x', datum.x) - 2"
    boxes = {
        "transform": [{"filter": "datum.fill != 'none'"}],
        "mark": {"type": "rect", "tooltip": {"expr": "datum.text"}},
        "encoding": {
            "x": {"field": "x"} | x,
            "x2": {"field": "x2"},
            "y": {"field": "y"} | pixels,
            "y2": {"field": "y2"},
            "fill": {"field": "fill"} | as_given,
        },
    }
    texts = {
        "transform": [{"filter": "datum.text && datum.ink != 'transparent'"}],
        "mark": {
            "type": "text",
            "align": {"expr": "datum.align"},
            "fontSize": {"expr": "datum.align == 'left' ? 12 : 10"},
            "limit": {"expr": room},
            "opacity": {"expr": f"{room} > 26 ? 1 : 0"},
            "tooltip": {"expr": "datum.text"},
        },
        "encoding": {
            "x": {"field": "text_x"} | x,
            "y": {"field": "text_y"} | pixels,
            "text": {"field": "text"},
            "color": {"field": "ink"} | as_given,
        },
    }
    return [boxes, texts]
