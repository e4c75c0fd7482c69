"""Ng & Fernando V-F: two classifiers of the next action alone."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from islands.data.dataset import Dataset
from islands.data.prefix import STEPS, Prefix, sequence_examples
from islands.losses import cross_entropy
from islands.models.base import SequencePredictor, Sequences, Shape
from islands.models.layers import InputEncoder
from islands.models.seq2seq import as_steps, batch_size_for, trimmed
from islands.models.settings import WidthOrDefault
from islands.training import Batch, lr_for, tensors, train


class NextAction(SequencePredictor):
    """A two-layer MLP on the mean input or, if `recurrent`, an LSTM."""

    reads_features = True

    def __init__(self, shape: Shape, recurrent: bool = False, width: WidthOrDefault = None) -> None:
        super().__init__(shape)
        self.reader, self.recurrent = InputEncoder(shape), recurrent
        inputs, width = self.reader.width, width or shape.hidden(paper=512)
        self.width = width
        self.hidden = nn.LSTM(inputs, width, batch_first=True) if recurrent else nn.Linear(inputs, width)
        self.out = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, shape.classes))

    def forward(self, batch: Batch) -> Tensor:
        """The next action's logits (B, C)."""
        observed, mask = trimmed(batch)
        x, steps = self.reader(observed), mask.sum(1)  # (B, S, inputs), (B,)
        if self.recurrent:
            return self.out(self.hidden(x)[0][torch.arange(len(x), device=x.device), steps - 1])
        return self.out(self.hidden(x.sum(1) / steps[:, None]).tanh())

    def loss(self, batch: Batch) -> Tensor:
        return cross_entropy(self(batch), batch["target"])

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        prefixes, futures, _ = sequence_examples(data, input)
        steps = as_steps(prefixes, STEPS)
        self.reader.adapt(steps["observed"])
        examples = {**steps, "target": [future[0] for future in futures]}
        size = batch_size_for(len(prefixes))
        train(self, examples, self.loss, updates=self.updates(data, effort), batch_size=size, lr=lr_for(self.width))

    def predict_sequences(self, prefixes: Sequence[Prefix]) -> Sequences:
        p = self(tensors(as_steps(prefixes, STEPS))).softmax(-1).numpy()
        return Sequences(list(p.argmax(1)[:, None]), p, p)
