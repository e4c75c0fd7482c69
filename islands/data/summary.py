"""Names and lengths in few words, for a data set's summary and for figures."""

from collections.abc import Sequence

import numpy as np

SHOWN = 5  # names of each kind


def shortened(name: str, letters: int = 40) -> str:
    """A long name without its middle, since names often differ at their ends."""
    if len(name) <= letters:
        return name
    tail = letters // 3
    return f"{name[: letters - tail - 1]}…{name[-tail:]}"


def some_names(names: Sequence[str]) -> str:
    shown = [repr(shortened(name)) for name in names[:SHOWN]]
    return ", ".join(shown + ["…"] * (len(names) > SHOWN))


def counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


def typical_length(lengths: Sequence[int], fps: float | None) -> str:
    median = float(np.median(lengths))
    seconds = f" ({median / fps:,.1f} s)" if fps else ""
    return f"median {median:,.0f} frames{seconds}, from {min(lengths):,} to {max(lengths):,}"
