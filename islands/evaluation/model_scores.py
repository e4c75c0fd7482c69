"""One of our own models before the scorer."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from islands.data.dataset import Dataset
from islands.data.protocol import MAX_HORIZON, OBSERVED, PREDICTED, window
from islands.evaluation.calls import cuts_at, prefixes_at
from islands.evaluation.dense_scores import Answer, Distributions, Scorer, Scoring, Timelines
from islands.evaluation.forecasting import Asked
from islands.evaluation.priors import TrainingPriors
from islands.models.base import Predictor
from islands.models.dice import Dice
from islands.scenarios import covering


def model_answers(
    predictor: Predictor, priors: TrainingPriors, test: Dataset, scoring: Scoring, rate: float, form: str
) -> Iterator[Answer]:
    """form: "probabilities", "draws" or "scenarios". Where it can, the longest forecast serves all windows."""
    each_window = any(part.depends_on_horizon for part in predictor.parts())
    served = {share: (share,) for share in PREDICTED} if each_window else {MAX_HORIZON: PREDICTED}
    for observed in OBSERVED:
        cuts = cuts_at(test, [observed])
        asked = Asked(predictor, prefixes_at(cuts, scoring.input), None if scoring.with_length else priors, rate)
        for longest, windows in served.items():
            horizons = [max(window(video.length, observed, longest)[1] - cut, 1) for video, cut in cuts]
            forecasts = in_form(asked, horizons, form, scoring.samples)
            for (video, _), forecast in zip(cuts, forecasts, strict=True):
                yield from (Answer(video, (observed, share), forecast) for share in windows)


def in_form(asked: Asked, horizons: list[int], form: str, samples: int) -> Iterator[Distributions | Timelines]:
    if form == "probabilities":
        yield from (Distributions(made.probabilities, made.edges) for made in asked.frames(horizons))
        return
    drawn = asked.futures(horizons, Dice(samples, seed=0) if form == "draws" else None)
    for futures, horizon in zip(drawn, horizons, strict=True):
        futures = futures if form == "draws" else covering(futures, horizon, samples).futures
        yield Timelines(futures.timelines(horizon), sampled=True)


def score_predictor(
    predictor: Predictor, priors: TrainingPriors, test: Dataset, scoring: Scoring, rate: float = 1
) -> pd.DataFrame:
    """The scorer's table for these test videos. rate: training frames for each of their frames."""

    def table(scoring: Scoring, form: str) -> pd.DataFrame:
        return Scorer(test.classes, scoring, priors).table(model_answers(predictor, priors, test, scoring, rate, form))

    tables, plain = [table(scoring, "probabilities")], replace(scoring, rules=scoring.rules[:1], every_metric=False)
    if scoring.samples and predictor.draws_futures:
        tables.append(table(plain, "draws").query("metric in ['Mean MoC', 'Top-1 MoC']"))
        if scoring.scenarios:
            tables.append(
                table(plain, "scenarios").query("metric == 'Top-1 MoC'").assign(metric="Top-1 MoC of scenarios")
            )
    return pd.concat(tables, ignore_index=True)
