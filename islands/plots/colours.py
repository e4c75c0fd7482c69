"""Each action, and each method, has one colour in every figure."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import to_rgb, to_rgba_array

from islands.arrays import Array
from islands.plots.style import BLUE, BROWN, GREEN, GREY, ORANGE, PINK, RED, SKY

# From the schemes of Okabe and Ito and of Paul Tol. No palette of this size keeps every pair apart with
# colour blindness, so names are written on the bars, and a strip marks the errors.
ACTION_COLOURS = [
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#88CCEE", "#882255", "#F0E442", "#332288",
    "#EE8866", "#117733", "#FFCCCC", "#999933", "#AA4499", "#99DDC8", "#8C510A", "#77AADD",
    "#EEDD88", "#225555", "#CC6677", "#BBCC33", "#C2A5CF", "#663333", "#44BB99", "#6666CC",
]  # fmt: skip
IDLE = {"idle", "background", "start", "end", "SIL", "between_steps"}

METHOD_COLOURS = {
    "Ours": "#000000",
    "Ours, cross-fitted": "#555555",
    "Repeat last": "#AAAAAA",
    "Look-up": "#BBCC33",
    "TCN": GREEN,
    "RNN": SKY,
    "Supervised": BROWN,
    "Weak": "#882255",
    "Bayesian": BLUE,
    "Ensemble": ORANGE,
    "Dropout": GREEN,
    "Cycle Consistency": PINK,
    "Temporal Aggregates": RED,
    "Attention": "#332288",
    "No attention": "#EE8866",
    "Mean+GRU": "#117733",
    "Encoder-decoder": "#6666CC",
    "LSTM": "#999933",
    "MLP": GREY,
    "Past only": BLUE,
    "Future only": ORANGE,
    "Transport alone": GREEN,
}


def action_colours(classes: Sequence[str], hierarchy: Mapping[str, str]) -> Array:
    """(C, 3) colours that depend on the names alone. Idle classes are grey.

    Actions of one coarse group meet most often, so they get colours in turn, and differ most. After the
    palette has run out it comes round again, paler.
    """
    palette, colours = to_rgba_array(ACTION_COLOURS)[:, :3], {}
    busy = sorted((hierarchy.get(name, ""), name) for name in classes if hierarchy.get(name, name) not in IDLE)
    for i, (_, name) in enumerate(busy):
        turn, place = divmod(i, len(palette))
        colours[name] = 1 - (1 - palette[place]) * (1, 0.6, 0.35)[turn % 3]
    for i, name in enumerate(sorted(set(classes) - set(colours))):
        colours[name] = np.array(to_rgb(("#777777", "#AAAAAA", "#4D4D4D")[i % 3]))
    return np.array([colours[name] for name in classes])


def method_colour(name: str) -> str:
    return METHOD_COLOURS.get(name) or ACTION_COLOURS[zlib.crc32(name.encode()) % len(ACTION_COLOURS)]


def ink_on(colour: Array) -> str:
    return "black" if colour @ [0.3, 0.59, 0.11] > 0.5 else "white"
