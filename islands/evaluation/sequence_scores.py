"""Ng & Fernando V-A and V-D: scoring forecasts of the remaining actions after every prefix."""

from functools import cache

import numpy as np

from islands.data.dataset import Dataset
from islands.data.prefix import between_actions, sequence_examples
from islands.evaluation.forecasting import forecast_sequences
from islands.evaluation.intervals import Estimate, Jackknife
from islands.metrics import bleu, item_accuracy, mean_average_precision, ratio
from islands.models.base import Predictor, Sequences


def sequence_scores(predictor: Predictor | None, test: Dataset, input: str) -> dict[str, Estimate]:
    """Each metric, in percent. Without a model, those of perfect forecasts.

    "length" counts the forecast actions against the true ones, and "variety" the distinct ones.
    """
    prefixes, futures, who = sequence_examples(test, input, predictor.annotate if predictor else between_actions)
    classes = np.arange(len(test.classes))
    present = np.stack([np.bincount(future, minlength=len(classes)) > 0 for future in futures])
    comes_next = np.array([future[0] for future in futures])[:, None] == classes
    if predictor is None:
        made = Sequences(futures, comes_next * 1.0, present * 1.0)
    else:
        made = forecast_sequences(predictor, prefixes)

    @cache
    def compare(truth: tuple[int, ...], guess: tuple[int, ...]) -> list[float]:
        return [
            *bleu(truth, guess),
            item_accuracy(truth, guess),
            truth[0] == guess[0],
            len(guess),
            len(truth),
            len(set(guess)),
            len(set(truth)),
            1,
        ]

    pairs = zip(futures, made.actions, strict=True)
    people = Jackknife(who)
    *means, emitted, wanted, kinds_emitted, kinds_wanted, count = people.sum(
        np.array([compare(tuple(t.tolist()), tuple(g.tolist())) for t, g in pairs])
    ).T
    names = ["BLEU-1", "BLEU-2", "item accuracy", "next accuracy"]
    scores = {name: ratio(total, count) for name, total in zip(names, means, strict=True)}
    scores["mAP"] = mean_average_precision(made.total, present, people.person, people.weights)
    scores["next mAP"] = mean_average_precision(made.first, comes_next, people.person, people.weights)
    scores["length"] = ratio(emitted, wanted)
    scores["variety"] = ratio(kinds_emitted, kinds_wanted)
    return {name: people.estimate(100 * replicates) for name, replicates in scores.items()}
