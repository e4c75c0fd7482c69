"""From what a user passes as `observed` to a prefix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from islands.arrays import Runs
from islands.data.prefix import Prefix, pool
from islands.data.text import composed
from islands.errors import MAX_FRAMES, DataError, unknown, within


def count_frames(observed: Any) -> int:
    if isinstance(observed, str | bytes) or not hasattr(observed, "__len__"):
        raise DataError(f"observed must hold one entry per frame, not be a single {type(observed).__name__}")
    within(len(observed), MAX_FRAMES, "observed frames")
    if len(observed) == 0:
        raise DataError("the observed prefix is empty")
    return len(observed)


def from_features(observed: Any, dims: int) -> Prefix:
    """A prefix from a row of `dims` numbers per frame."""
    frames = count_frames(observed)
    try:
        rows = np.asarray(observed, dtype=np.float32)
    except (TypeError, ValueError):
        raise DataError(f"this model reads features, as numbers of shape (frames, {dims})") from None
    if rows.shape not in ((frames, dims), (frames, 1, 1, dims)):
        raise DataError(f"this model reads features of shape (frames, {dims}), not {rows.shape}")
    pooled = pool(rows.reshape(frames, dims))
    if not np.isfinite(pooled).all():
        raise DataError("the observed features hold NaN or infinity")
    return Prefix(frames, frames, features=pooled)


def from_labels(observed: Any, classes: Sequence[str], noisy: bool) -> Prefix:
    """A prefix from a label name per frame."""
    frames = count_frames(observed)
    if getattr(observed, "ndim", 1) != 1 or np.ndim(next(iter(observed))):
        raise DataError("this model reads one label name per frame, not features")
    codes, distinct = pd.factorize(np.asarray(observed, dtype=object), use_na_sentinel=False)
    names = [composed(str(name)).strip() for name in distinct]
    numbers = {name: i for i, name in enumerate(classes)}
    for name in names:
        if name not in numbers:
            raise DataError(unknown("observed label", name, numbers))
    return Prefix(frames, frames, Runs.of(np.array([numbers[name] for name in names])[codes]), noisy=noisy)
