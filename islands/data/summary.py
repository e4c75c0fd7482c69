"""What was understood of a data set, in a few lines that its owner can check at a glance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from islands.data.dataset import Dataset

SHOWN = 5  # names of each kind


def summary(data: Dataset) -> dict[str, str]:
    """The lines by their headings. What does not apply is left out."""
    if not len(data):
        return {}
    undeclared = "not declared, so a video counts as its own person"
    lines = {
        "videos": f"{_some(list(data.videos))}; {_typical([video.length for video in data], data.fps)}",
        "people": _some(data.people) if data.people_declared else undeclared,
        "classes": _some(data.classes),
    }
    spans = np.concatenate([video.spans for video in data])
    if len(spans):
        lines["actions"] = f"{len(spans):,}; {_typical((spans[:, 1] - spans[:, 0]).tolist(), data.fps)}"
        lines["background"] = f"{data.background_share:.1%} of the frames"
    if data.times_read_as:
        lines["times"] = data.times_read_as
    if data.left_out:
        lines["left out"] = "; ".join(f"{count:,} × {reason}" for reason, count in data.left_out.items())
    return lines


def _some(names: Sequence[str]) -> str:
    shown = [repr(name if len(name) <= 30 else name[:29] + "…") for name in names[:SHOWN]]
    return ", ".join(shown + ["…"] * (len(names) > SHOWN))


def _typical(lengths: list[int], fps: float | None) -> str:
    median = float(np.median(lengths))
    seconds = f" ({median / fps:,.1f} s)" if fps else ""
    return f"median {median:,.0f} frames{seconds}, from {min(lengths):,} to {max(lengths):,}"
