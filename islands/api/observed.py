"""From what a user passes as `observed` to a prefix."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from islands.arrays import Array, Runs
from islands.data.clips import timing_of
from islands.data.dataset import FrameRows, rows_per_frame
from islands.data.extraction import FeatureSource, made_by
from islands.data.features import same_stride
from islands.data.prefix import Prefix, pool
from islands.data.text import composed
from islands.data.video import kept_encoder, video_files
from islands.devices import pick_device
from islands.errors import MAX_FRAMES, DataError, unknown, within


def count_frames(observed: Any) -> int:
    if isinstance(observed, str | bytes) or not hasattr(observed, "__len__"):
        raise DataError(f"observed must hold one entry per frame, not be a single {type(observed).__name__}")
    within(len(observed), MAX_FRAMES, "observed frames")
    if len(observed) == 0:
        raise DataError("the observed prefix is empty")
    return len(observed)


def repeats_each_row(rows: Array, stride: float) -> bool:
    """Whether these are strided rows that were repeated to fill the frames, as `np.repeat` does it."""
    changes = np.flatnonzero((rows[1:] != rows[:-1]).any(1))
    return len(changes) > 0 and np.array_equal(changes, np.flatnonzero(np.diff(np.arange(len(rows)) // stride)))


def from_features(observed: Any, dims: int, source: FeatureSource, stride: float | None) -> Prefix:
    """A prefix from rows of `dims` numbers, each for `stride` frames. `source` is that of the model's features."""
    count = count_frames(observed)
    try:
        rows = np.asarray(observed, dtype=np.float32)
    except TypeError, ValueError:
        raise DataError(f"this model reads features, as numbers of shape (frames, {dims})") from None
    if rows.shape not in ((count, dims), (count, 1, 1, dims)):
        raise DataError(f"this model reads features of shape (frames, {dims}), not {rows.shape}")
    rows = rows.reshape(count, dims)
    if isinstance(observed, FrameRows):
        source.check_encoder(observed.encoder, "these features")
    elif stride is None and not same_stride(source.stride, 1) and not repeats_each_row(rows, source.stride):
        raise DataError(
            f"this model's features had a row for every {source.stride:.3g} frames, so these {count} rows are "
            f"ambiguous. Pass stride={source.stride:.3g} for rows as extracted, or stride=1 for a row per frame"
        )
    return pooled_prefix(rows, stride or 1)


def from_clip(path: Path, source: FeatureSource, fps: float | None) -> Prefix:
    """A prefix from a whole video file, encoded as the model's training videos were."""
    if source.encoder is None:
        raise DataError(f"this model's features come from {made_by(None)}, so it cannot encode a clip; pass features")
    (path,) = video_files([path])
    encoder, timing = kept_encoder(source.encoder, pick_device("auto")), timing_of(path)
    rate = fps or timing.rate
    rows = encoder.rows(path, timing, source.stride / rate)
    return pooled_prefix(rows, source.stride, frames=round(timing.seconds * rate))


def pooled_prefix(rows: Array, stride: float, frames: int | None = None) -> Prefix:
    frames = max(round(len(rows) * stride) if frames is None else frames, 1)
    within(frames, MAX_FRAMES, "observed frames")
    pooled = pool(rows if stride == 1 else rows_per_frame(rows, frames, stride))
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
