"""The RNN, after Abu Farha, Richard and Gall (2018)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.models.base import Shape
from islands.models.segment_network import NextSegment, SegmentNetwork
from islands.models.settings import Width
from islands.training import Batch, train


class RNN(SegmentNetwork):
    """From the observed segments to the rest of this one, the next action, and a stretch of that."""

    def __init__(self, shape: Shape, width: Width = 256) -> None:
        super().__init__(shape, width)
        self.action, self.lengths = nn.Linear(128, shape.classes), nn.Linear(128, 2)

    def loss(self, batch: Batch) -> Tensor:
        hidden, rest, action, length = self.cut_each_segment(batch)
        stretch = length * torch.rand_like(length)  # the next segment is cut at random too
        errors = self.lengths(hidden) - torch.stack([rest, stretch], 1)
        return F.cross_entropy(self.action(hidden), action) + errors.square().mean()

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        examples = self.transcripts(data)
        videos = max(round(96 / examples["segment_count"].mean()), 2)  # in a batch of about 96 segments
        train(self, examples, self.loss, updates=self.updates(data, effort), batch_size=videos, lr=2e-3, weight_decay=0)

    def propose(self, hidden: Tensor, step: int) -> NextSegment:
        logits, (rest, stretch) = self.action(hidden), self.lengths(hidden).clamp(min=0.01).T
        return NextSegment.likeliest(rest, logits, elapsed=stretch)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        return self.roll_out(prefixes, times, samples=1)
