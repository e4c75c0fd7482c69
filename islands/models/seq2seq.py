"""Ng & Fernando III-B: a GRU encoder-decoder from the observed video to the remaining actions."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from islands.arrays import Array, pad
from islands.data.dataset import Dataset
from islands.data.prefix import NAMED, STEPS, Prefix, between_actions, on_grid, sequence_examples, whole_video
from islands.losses import sinkhorn_divergence, stopping_loss, uncertainty_loss, without_end
from islands.models.base import SequencePredictor, Sequences, Shape
from islands.models.layers import Attention, Decoded, Decoder, Encoder, InputEncoder, until_end, with_end
from islands.models.settings import Steps, Weight, WidthOrDefault
from islands.training import Batch, lr_for, tensors, train

TRAINED_STEPS = 24  # the loss covers this many future actions; decoding goes on beyond them


def as_steps(prefixes: Sequence[Prefix], context: int) -> dict[str, Array]:
    """Pooled features, or one step for each of the last `context` observed actions."""
    if prefixes[0].features is not None:
        observed, counts = on_grid(prefixes), np.full(len(prefixes), STEPS)
    else:
        recent = [p.runs.actions[-context:] for p in prefixes]
        observed, counts = pad(recent)[..., None], np.array([len(actions) for actions in recent])
    return {"observed": observed, "mask": np.arange(counts.max()) < counts[:, None], "observed_count": counts}


class Padded(NamedTuple):
    observed: Tensor  # (B, S, ...)
    mask: Tensor  # (B, S) the real steps


def trimmed(batch: Batch) -> Padded:
    """A batch's input, without the columns that are all padding."""
    steps = int(batch["observed_count"].max())
    return Padded(batch["observed"][:, :steps], batch["mask"][:, :steps])


def batch_size_for(examples: int) -> int:
    return 32 if examples < 5_000 else 64


def gumbel_noise(prefixes: Sequence[Prefix], steps: int, tokens: int) -> Tensor:
    """(N, steps, tokens). Each prefix seeds its own, so a forecast does not depend on its batch."""
    seeds = [[int(prefix.frames), *prefix.runs.actions] for prefix in prefixes]
    return torch.tensor(np.stack([np.random.default_rng(seed).gumbel(size=(steps, tokens)) for seed in seeds])).float()


class Seq2Seq(SequencePredictor):
    """encoder: "attention", "plain" (its last state only) or "mean" (the mean input: Mean+GRU).
    past, future: Eq. 7's two factors. likelihood, transport: the weights of Eq. 11's two terms.
    stopping: the weight of the end token's own loss. At 1, with no factor, the sum is the plain cross-entropy.
    context: observed actions shown, for label input. ahead: 1 trains on the next action alone.
    classify: see the whole video and name its actions, as the paper's soft upper bound.
    sampled: draw each action, where the paper takes the likeliest. This is ours.
    """

    reads_features = True
    forecast_settings = ("sampled",)
    loss_weights = ("likelihood", "transport")

    def __init__(
        self,
        shape: Shape,
        width: WidthOrDefault = None,
        encoder: Literal["attention", "plain", "mean"] = "attention",
        past: bool = False,
        future: bool = False,
        likelihood: Weight = 1.0,
        transport: Weight = 0.0,
        stopping: Weight = 1.0,
        context: Steps = STEPS,
        ahead: Steps = TRAINED_STEPS,
        classify: bool = False,
        sampled: bool = False,
    ) -> None:
        super().__init__(shape)
        self.past, self.future, self.likelihood, self.transport = past, future, likelihood, transport
        self.context, self.ahead = (NAMED, NAMED + 1) if classify else (context, ahead)
        self.steps = NAMED if classify else 1 if ahead == 1 else shape.max_decode_steps
        self.stopping, self.sampled = stopping, sampled
        self.annotate = whole_video if classify else between_actions
        self.reader, self.width = InputEncoder(shape), width or shape.hidden(paper=512)
        width = self.width
        self.mean = torch.nn.Linear(self.reader.width, width) if encoder == "mean" else None
        self.encoder = None if self.mean else Encoder(self.reader.width, width)
        attention = Attention(width)  # made in any case, so that a seed starts both decoders alike
        self.decoder = Decoder(shape.classes, width, attention if encoder == "attention" else None)

    def forward(self, batch: Batch, steps: int, target: Tensor | None = None, noise: Tensor | None = None) -> Decoded:
        observed, mask = trimmed(batch)
        x = self.reader(observed)  # (B, S, inputs)
        if self.encoder:
            h, last = self.encoder(x, mask)
        elif self.mean:
            h, last = x, self.mean(x.sum(1) / mask.sum(1, keepdim=True)).tanh()
        return self.decoder(h, mask, last, steps, target, noise, stop=target is None)

    def loss(self, batch: Batch) -> Tensor:
        """Eq. 11 on the actions, and a loss of its own for when to stop."""
        tokens = batch["target"][:, : int(batch["target_count"].max())]
        token_logits = self(batch, tokens.shape[1], tokens).logits  # (B, Q, C + 1)
        logits, target = without_end(token_logits, tokens)  # (B, Q, C) and (B, Q)
        seen, unseen = batch["seen"], batch["unseen"]
        loss = self.likelihood * uncertainty_loss(logits, target, seen, unseen, self.past, self.future)
        if self.transport:
            truth = F.one_hot(target.clamp(min=0), logits.shape[-1]).float()
            loss = loss + self.transport * sinkhorn_divergence(logits.softmax(-1), truth, target >= 0).mean()
        return loss + self.stopping * stopping_loss(token_logits, tokens)

    def examples(self, data: Dataset, input: str) -> dict[str, Array]:
        prefixes, futures, _ = sequence_examples(data, input, self.annotate)
        target = with_end(futures, self.shape.classes, self.ahead)
        return as_steps(prefixes, self.context) | {
            "target": target,
            "target_count": (target >= 0).sum(1),
            "seen": np.array([len(note.before) for video in data for note in self.annotate(video)]),
            "unseen": np.array([len(future) for future in futures]),
        }

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        examples = self.examples(data, input)
        self.reader.adapt(examples["observed"])
        size = batch_size_for(len(examples["target"]))
        train(self, examples, self.loss, updates=self.updates(data, effort), batch_size=size, lr=lr_for(self.width))

    def decode(self, prefixes: Sequence[Prefix]) -> Decoded:
        noise = gumbel_noise(prefixes, self.steps, self.shape.classes + 1) if self.sampled else None
        return self(tensors(as_steps(prefixes, self.context)), self.steps, noise=noise)

    def predict_sequences(self, prefixes: Sequence[Prefix]) -> Sequences:
        p, kept = (x.numpy() for x in until_end(self.decode(prefixes).logits))
        actions = [row[keep] for row, keep in zip(p.argmax(-1), kept, strict=True)]
        return Sequences(actions, p[:, 0], (p * kept[..., None]).sum(1))
