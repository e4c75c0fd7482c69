"""The steps in which a forecast is made. Frames count from the cut."""

from typing import NamedTuple

import numpy as np

from islands.arrays import Array

RESOLUTION = 100  # steps in a video
NEAR, FAR = 8, 100  # a step is at most 1/NEAR of its distance from the cut, and at least 1/FAR of it
MAX_EVEN_STEPS = 1000


class Grid(NamedTuple):
    edges: Array  # (G + 1,) each step's first frame, then the horizon
    times: Array  # (G,) the middle of each step, as if the horizon did not cut the last one short


def step_edges(step: float, frames: int, steps: int) -> Array:
    """The first frame of each of `steps` steps, then `frames`. A frame is in the step that holds its middle."""
    return np.append(np.ceil(np.arange(steps) * step - 0.5 - 1e-9).clip(0, frames), frames).astype(int)


def even_grid(step: float, horizon: int) -> Grid:
    """Steps of one size, so that the same step of two videos lies at the same share of each. One may hold no frame."""
    step = max(step, horizon / MAX_EVEN_STEPS)
    steps = max(int(np.ceil((horizon - 0.5) / step - 1e-3)), 1)  # to reach the last frame
    return Grid(step_edges(step, horizon, steps), step * (np.arange(steps) + 0.5))


def graded_grid(step: float, horizon: int) -> Grid:
    """Single frames at the cut, then wider and wider steps up to `step` frames, and far ahead wider ones still.

    A longer horizon only adds steps, so it does not change the forecast of a frame.
    """
    step = max(step, 1)
    near = NEAR * step / (1 + 1 / NEAR) ** np.arange(np.log(step) * (NEAR + 1))
    far = FAR * step * (1 + 1 / FAR) ** np.arange(np.log(max(horizon / FAR / step, 1)) * (FAR + 1) + 2)
    edges = np.unique(np.concatenate([np.arange(NEAR + 1), near, step * np.arange(NEAR, FAR), far]).round()).astype(int)
    steps = edges.searchsorted(horizon)
    return Grid(np.append(edges[:steps], horizon), (edges[:steps] + edges[1 : steps + 1]) / 2)
