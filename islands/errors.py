"""The one error that wrong input raises, the size limits, and the checks that many functions share."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Real
from typing import Any

MAX_FRAMES = 10_000_000  # in a video, a prefix or a horizon: 92 hours at 30 fps
MAX_CLASSES = 5_000
MAX_CELLS = 250_000_000  # horizon × classes: a gigabyte of probabilities


class DataError(ValueError):
    """Input that cannot be used. The message names the file, the line if there is one, and the cause."""


def within(count: float, limit: int, what: str) -> None:
    """Refuse a size above its limit."""
    if count > limit:
        raise DataError(f"{what}: {count:,.0f} is above the limit of {limit:,}")


def is_number(value: Any) -> bool:
    """Whether this is a finite number. True and False are not."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def positive(value: Any, name: str) -> None:
    if not is_number(value) or value <= 0:
        raise DataError(f"{name} must be a number above 0, not {value!r}")


def frame_count(value: Any, name: str) -> int:
    """A whole number of frames, above 0 and within the limit."""
    positive(value, name)
    if value % 1:
        raise DataError(f"{name} must be a whole number of frames, not {value!r}")
    within(value, MAX_FRAMES, name)
    return int(value)


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """A message for a name that is not among the known ones, with the nearest of them."""
    nearest = get_close_matches(str(name), list(known), n=3, cutoff=0)
    return f"unknown {what} {name!r}; the nearest known names are {', '.join(map(repr, nearest))}"
