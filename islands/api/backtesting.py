"""`backtest`: how a model would have done on videos that were still running."""

import numpy as np
import pandas as pd

from islands.api.fitting import check_frame_labels
from islands.api.model import Model
from islands.api.scoring import check_unseen, readable_by, with_cautions
from islands.data.dataset import Dataset
from islands.errors import DataError
from islands.evaluation.calls import cuts_at
from islands.evaluation.intervals import interval
from islands.evaluation.leaks import cautions
from islands.evaluation.live import EVENTS, SHARES, TIMES, live_scores
from islands.evaluation.thresholds import precision_row
from islands.models.baselines import RepeatLast


def backtest(
    model: Model, test: Dataset, *, input: str | None = None, precision: float = 0.8, allow_seen: bool = False
) -> pd.DataFrame:
    """Cut each test video at 2.5%, 7.5%, ..., 97.5%, and score the forecasts there. The length is never given.

    A row per measure, with the model's score, its 95% interval over people, and the scores of the look-up baseline
    and of repeating the last label. A cell is empty where a model cannot answer. H is an eighth of the median
    training video. With features as input, the two baselines are shown the true labels.

    precision: the request at which the islands are scored.

    >>> table = islands.backtest(baseline, test)
    """
    if not isinstance(model, Model):
        raise DataError(f"expected a model from islands.fit or islands.load_model, not {type(model).__name__}")
    if not model.predictor.forecasts_frames:
        raise DataError(f"{model.name} forecasts actions without times; use score")
    precision_row(precision)
    input = model.accepts(input)
    test = readable_by(model, test, input)
    check_frame_labels(test)
    check_unseen(model, test, allow_seen)
    if input == "recognised" and not test.recognised_at_every_cut:
        raise DataError(
            f"{test.name} has recognised labels at two cuts only; give load_dataset(recognised=) whole videos"
        )
    if not cuts_at(test, SHARES):
        raise DataError(f"{test.name}: the videos are too short to cut")

    rate = model.rate(test.fps if model.fps else None)
    scores = live_scores(model.predictor, model.priors, test, input, rate, (model.calibrated, precision))
    columns = {"model": pd.DataFrame(map(interval, scores.values()), list(scores), ["model", "low", "high"])}
    for name, baseline in {"look_up": model.look_up, "repeat_last": RepeatLast(model.predictor.shape)}.items():
        theirs = (
            live_scores(baseline, model.priors, test, "true" if input == "features" else input, rate)
            if baseline
            else {}
        )
        columns[name] = pd.Series(
            {measure: estimate.value for measure, estimate in theirs.items()}, name=name, dtype=float
        )
    table = pd.concat(columns.values(), axis=1).rename_axis("measure")
    table = table.reindex(list(dict.fromkeys([*EVENTS, *scores])))
    is_time = table.index.isin(TIMES)
    table[is_time] /= test.fps or 1
    table = table.clip(0, np.where(is_time, np.inf, 100), axis=0)
    table.insert(0, "unit", np.where(is_time, "seconds" if test.fps else "frames", "%"))
    return with_cautions(table, cautions(model.trained_on, test))
