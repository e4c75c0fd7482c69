"""Ng & Fernando IV-A: three decoders, trained on a label per step."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import PROBES, Prefix, at_random_cuts
from islands.losses import cross_entropy
from islands.models.base import interpolate
from islands.models.clocked_decoders import MIDDLES, PSEUDO_STATES, ClockedDecoders
from islands.training import Batch, draw_seed, train


class Supervised(ClockedDecoders):
    def loss(self, batch: Batch) -> Tensor:
        """Eq. 16 with plain cross-entropy: Eq. 7's exp(-q) would erase all but the first few frames."""
        observed, future = self.both_sides(batch, batch["before"], batch["after"])
        return cross_entropy(observed, batch["before"]) + self.gamma * cross_entropy(future, batch["after"])

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        prefixes, videos = at_random_cuts(data, input, min(60 * len(data), 12_000), draw_seed())
        steps, pairs = MIDDLES.numpy(), list(zip(prefixes, videos, strict=True))
        examples = self.inputs(prefixes) | {
            "before": [video.runs.at(PROBES[1::2, 3] * (p.frames - 1)) for p, video in pairs],
            "after": [video.runs.at(p.frames + steps * p.remaining) for p, video in pairs],
        }
        del prefixes, pairs  # wide features are large
        self.reader.adapt(np.asarray(examples["observed"]))
        train(self, examples, self.loss, updates=self.updates(data, effort), batch_size=32, lr=self.lr)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        logits = self.decode(prefixes, PSEUDO_STATES).logits  # (N, Z, C + 1)
        return interpolate(logits[..., :-1].softmax(-1), times / np.array([[p.remaining] for p in prefixes]))
