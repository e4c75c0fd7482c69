"""Features for models that read labels: a small recogniser in front of them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from islands.arrays import Array, Runs
from islands.data.dataset import Dataset
from islands.data.prefix import WINDOWS, Prefix, at_random_cuts, on_grid, step_labels
from islands.futures import Futures
from islands.losses import cross_entropy
from islands.models.base import Predictor, Sequences, Shape
from islands.models.dice import Dice
from islands.models.layers import InputEncoder
from islands.training import Batch, draw_seed, train

SWITCH = 3.0  # what a change of label costs in the decoding, in nats


def viterbi(log_p: Array) -> Array:
    """The likeliest labels (N, S) for log-probabilities (N, S, C), with one price for any change of label."""
    best = log_p.copy()  # of any path that ends in this class at this step
    for s in range(1, best.shape[1]):
        best[:, s] += np.maximum(best[:, s - 1], best[:, s - 1].max(1, keepdims=True) - SWITCH)
    path, rows = best.argmax(2), np.arange(len(best))
    for s in range(best.shape[1] - 2, -1, -1):
        stay = best[rows, s, path[:, s + 1]] >= best[:, s].max(1) - SWITCH
        path[stay, s] = path[stay, s + 1]
    return path


class Recognising(Predictor):
    """Labels each pooled step of the prefix, and hands the labels to `forecaster`."""

    reads_features = True

    def __init__(self, shape: Shape, forecaster: Predictor) -> None:
        super().__init__(shape)
        self.forecaster, self.reader = forecaster, InputEncoder(shape)
        self.forecasts_frames, self.forecasts_sequences = forecaster.forecasts_frames, forecaster.forecasts_sequences
        self.draws_futures, self.samples = forecaster.draws_futures, forecaster.samples
        self.recogniser = nn.Sequential(
            self.reader, nn.Linear(shape.dims, 64), nn.ReLU(), nn.Dropout(0.2), nn.Linear(64, shape.classes)
        )

    def loss(self, batch: Batch) -> Tensor:
        return cross_entropy(self.recogniser(batch["observed"]), batch["labels"])

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        prefixes, videos = at_random_cuts(data, input, 1500, draw_seed())
        labels = [step_labels(video, p.frames) for p, video in zip(prefixes, videos, strict=True)]
        observed = on_grid(prefixes)
        self.reader.adapt(observed)
        train(
            self.recogniser,
            {"observed": observed, "labels": labels},
            self.loss,
            updates=self.updates(data, effort),
            batch_size=32,
        )
        self.forecaster.learn(data, "true", effort)

    def recognise(self, prefixes: Sequence[Prefix]) -> list[Prefix]:
        paths = viterbi(self.recogniser(torch.as_tensor(on_grid(prefixes))).log_softmax(-1).numpy())
        ends = np.append(WINDOWS[1:, 0], 1)
        return [
            p._replace(runs=Runs.merged(path, ends * p.frames), features=None, noisy=True)
            for p, path in zip(prefixes, paths, strict=True)
        ]

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return self.forecaster.predict(self.recognise(prefixes), times)

    def draw_futures(self, prefixes: Sequence[Prefix], until: Array, dice: Dice) -> list[Futures]:
        return self.forecaster.draw_futures(self.recognise(prefixes), until, dice)

    def with_votes(self, prefixes: Sequence[Prefix], times: Array, votes: Array) -> Array:
        return self.forecaster.with_votes(self.recognise(prefixes), times, votes)

    def predict_sequences(self, prefixes: Sequence[Prefix]) -> Sequences:
        return self.forecaster.predict_sequences(self.recognise(prefixes))
