"""From what a user's `forecast` function returns to what the scorer reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from islands.api.forecast import Forecast
from islands.arrays import Array, Runs
from islands.data.text import composed
from islands.errors import DataError, unknown
from islands.evaluation.dense_scores import Distributions, Timelines
from islands.futures import NO_ACTION

SUM_TOLERANCE = 0.01  # half-precision probabilities do not sum to 1 exactly


def as_array(returned: Any, classes: Sequence[str]) -> Array:
    if isinstance(returned, Forecast):
        returned = returned.probabilities
    if isinstance(returned, pd.DataFrame) and any(isinstance(name, str) for name in returned):
        if stray := [name for name in returned if name not in classes]:
            raise DataError(unknown("column", stray[0], classes))
        returned = returned.reindex(columns=list(classes), fill_value=0.0)
    if isinstance(returned, list | tuple) and returned and isinstance(returned[0], torch.Tensor):
        returned = [as_array(part, classes) for part in returned]
    if isinstance(returned, torch.Tensor):
        returned = (returned.float() if returned.is_floating_point() else returned).detach().cpu()
    try:
        return np.asarray(returned)
    except ValueError:
        raise DataError("its rows differ in length") from None


def class_number(label: Any, classes: Sequence[str]) -> int:
    if isinstance(label, str):
        if composed(label).strip() not in classes:
            raise DataError(unknown("label", str(label), classes))
        return classes.index(composed(label).strip())
    if not isinstance(label, int | np.integer) or isinstance(label, bool) or not 0 <= label < len(classes):
        raise DataError(f"{label} is neither a label's name nor a whole class number from 0 to {len(classes) - 1}")
    return int(label)


def as_runs(labels: Array, classes: Sequence[str]) -> Runs:
    """From a name or a class number per frame. None says that the video has ended."""
    try:
        codes, distinct = pd.factorize(labels)  # None gets the code -1
    except TypeError:
        raise DataError("each frame needs one name or one class number") from None
    return Runs.of(np.array([*(class_number(label, classes) for label in distinct), NO_ACTION])[codes])


def as_distributions(probabilities: Array) -> Distributions:
    sums = probabilities.sum(1, keepdims=True, dtype=float)
    if not np.isfinite(sums).all():
        raise DataError("its probabilities hold NaN or infinity")
    if probabilities.min() < 0 or np.abs(sums - 1).max() > SUM_TOLERANCE:
        raise DataError("each frame's probabilities must be at least 0 and sum to 1; give logits a softmax first")
    return Distributions(probabilities / sums, np.arange(len(probabilities) + 1))


def understood(returned: Any, horizon: int, classes: Sequence[str]) -> Timelines | Distributions:
    """Floats are probabilities. Anything else is labels: one future, or a row for each sampled one."""
    array = as_array(returned, classes)
    if array.dtype.kind == "f":
        if array.shape == (horizon, len(classes)):
            return as_distributions(array)
    elif array.shape == (horizon,):
        return Timelines([as_runs(array, classes)])
    elif array.ndim == 2 and len(array) and array.shape[1] == horizon:
        return Timelines([as_runs(row, classes) for row in array], sampled=True)
    raise DataError(
        f"expected {horizon} labels, ({horizon}, {len(classes)}) probabilities as floats, or (samples, {horizon}) "
        f"labels, not {f'{array.dtype} of shape {array.shape}' if array.ndim else type(returned).__name__}"
    )


def form_of(forecast: Timelines | Distributions) -> str:
    if isinstance(forecast, Distributions):
        return "probabilities"
    return f"{len(forecast.draws)} sampled futures" if forecast.sampled else "labels"
