"""MoC and frame accuracy in the protocol's eight cells, as bootstrap draws in percent."""

from collections.abc import Callable, Iterator

import numpy as np

from islands.arrays import Array
from islands.data.prefix import OBSERVED
from islands.errors import DataError
from islands.evaluation.bootstrap import Resampler
from islands.evaluation.protocol import PREDICTED, Predictions, hits
from islands.metrics import frame_accuracy, moc

CELLS = [(observed, predicted) for observed in OBSERVED for predicted in PREDICTED]


def cell_name(observed: float, predicted: float) -> str:
    return f"{observed * 100:.0f}/{predicted * 100:.0f}"


def pooled(right: Array, total: Array, people: list[str]) -> dict[str, Array]:
    """Pool the (videos, C) frames of one fold, and only then take each class's recall."""
    if not total.any():
        raise DataError("the test videos are too short: a scored window holds no frame")
    draw = Resampler(people)
    right, total = draw.sum(right), draw.sum(total)
    return {"MoC": 100 * moc(right, total), "frame accuracy": 100 * frame_accuracy(right, total)}


def cell_scores(
    predictions: Predictions, *rules: Callable[[Array, float, float], Array]
) -> Iterator[tuple[float, float, list[dict[str, Array]]]]:
    """Each cell's scores under each rule, which turns probabilities and the cell into labels."""
    for observed, predicted in CELLS:
        part = predictions.where(np.isclose(predictions.observed, observed))
        counts = part.counts(predicted)
        labels = [rule(part.probabilities, observed, predicted) for rule in rules]
        yield observed, predicted, [pooled(hits(each, counts), counts.sum(1), part.people) for each in labels]
