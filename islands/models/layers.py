"""The encoder, attention and decoder of Ng & Fernando, which several models share.

Shapes: B sequences, S observed steps, Q decoded steps, D hidden width, C classes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array, pad
from islands.models.base import Shape


class Encoded(NamedTuple):
    states: Tensor  # (B, S, D)
    last: Tensor  # (B, D) the state at the cut


class Attended(NamedTuple):
    context: Tensor  # (B, D)
    weights: Tensor  # (B, S)


class Decoded(NamedTuple):
    logits: Tensor  # (B, Q, C + 1) the last column is the end token's
    attention: Tensor  # (B, Q, S)
    states: Tensor  # (B, Q, D)


class Actions(NamedTuple):
    probabilities: Tensor  # (B, Q, C) without the end token
    kept: Tensor  # (B, Q) the steps before it


class InputEncoder(nn.Module):
    """Turns a step's labels into their histogram, or standardises its features."""

    mean: Tensor
    spread: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.width = shape.dims or shape.classes
        self.register_buffer("mean", torch.zeros(shape.dims))
        self.register_buffer("spread", torch.ones(shape.dims))

    def adapt(self, observed: Array) -> None:
        if len(self.mean):
            sample = torch.as_tensor(observed[:: len(observed) // 500 + 1]).flatten(0, -2)
            spread = sample.std(0, correction=0)
            self.mean.copy_(sample.mean(0))
            self.spread.copy_(spread + 0.05 * spread.median() + 1e-6)  # an idle sensor must not explode

    def forward(self, observed: Tensor) -> Tensor:
        if observed.is_floating_point():
            return F.dropout((observed - self.mean) / self.spread, 0.2, self.training)
        counts = torch.zeros(*observed.shape[:-1], self.width, device=observed.device)
        return counts.scatter_add_(-1, observed.clamp(min=0).long(), (observed >= 0) / observed.shape[-1])


class Encoder(nn.Module):
    def __init__(self, inputs: int, width: int, bidirectional: bool = True) -> None:
        super().__init__()
        self.onwards = nn.GRU(inputs, width, batch_first=True)
        self.backwards = nn.GRU(inputs, width, batch_first=True) if bidirectional else None
        self.W_e = nn.Linear(width * (1 + bidirectional), width, bias=False)

    def forward(self, x: Tensor, mask: Tensor) -> Encoded:
        """Eq. 1-2. x: (B, S, inputs); mask: (B, S) real steps."""
        rows, last = torch.arange(len(x), device=x.device)[:, None], mask.sum(1, keepdim=True) - 1
        states = self.onwards(x)[0]  # (B, S, D)
        if self.backwards:
            flip = (last - torch.arange(x.shape[1], device=x.device)) % x.shape[1]  # padding stays behind
            states = torch.cat([states, self.backwards(x[rows, flip])[0][rows, flip]], -1)
        h = self.W_e(states)  # (B, S, D)
        return Encoded(h, h[rows, last][:, 0])


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.keys = nn.Linear(width, width)  # W_att's rows for h; applied once per sequence
        self.query = nn.Linear(width, width, bias=False)  # its rows for g
        self.V = nn.Linear(width, 1, bias=False)

    def forward(self, h: Tensor, keys: Tensor, mask: Tensor, g: Tensor) -> Attended:
        """Eq. 5-6. h, keys: (B, S, D); g: (B, D)."""
        alpha = self.V(torch.tanh(keys + self.query(g)[:, None]))[..., 0]  # (B, S)
        weights = alpha.masked_fill(~mask, -torch.inf).softmax(-1)
        return Attended((weights[..., None] * h).sum(1), weights)


class Decoder(nn.Module):
    """Emits classes 0 to C - 1 and the end token C. It starts from token C + 1."""

    def __init__(self, classes: int, width: int, attention: nn.Module | None, dropout: float = 0.2) -> None:
        super().__init__()
        self.attention, self.end = attention, classes
        self.cell = nn.GRUCell(width + classes + 2, width)
        self.U = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, classes + 1))

    def one_hot(self, tokens: Tensor) -> Tensor:
        return F.one_hot(tokens.clamp(min=0).long(), self.end + 2).float()

    def forward(
        self,
        h: Tensor,
        mask: Tensor,
        g: Tensor,
        steps: int,
        target: Tensor | None = None,
        noise: Tensor | None = None,
        stop: bool = False,
    ) -> Decoded:
        """Eq. 3-4. h: (B, S, D) what it attends to; mask: (B, S); g: (B, D) its first state.

        With a `target` (B, Q), each step is fed the true action half of the time, and not its own probabilities.
        With Gumbel `noise` (B, Q, C + 1), each step draws its action, and is fed that.
        With `stop`, decoding ends when every sequence has emitted the end token.
        """
        y = self.one_hot(g.new_full((len(g),), self.end + 1))  # (B, C + 2)
        keys = self.attention.keys(h) if self.attention else None  # type: ignore[operator]
        context, weights, ended, out = g, mask.float(), torch.zeros(len(g), dtype=torch.bool), []
        for q in range(steps):
            if self.attention:
                context, weights = self.attention(h, keys, mask, g)
            g = self.cell(torch.cat([context, y], -1), g)  # (B, D)
            logits = self.U(g)  # (B, C + 1)
            y = F.pad(logits.detach().softmax(-1), (0, 1))
            if target is not None:
                y = torch.where(torch.rand(len(g), 1, device=g.device) < 0.5, self.one_hot(target[:, q]), y)
            elif noise is not None:
                logits = logits + noise[:, q]
                y = self.one_hot(logits.argmax(-1))
            out.append((logits, weights, g))
            if stop and q and (ended := ended | (logits.argmax(-1) == self.end)).all():
                break
        return Decoded(*(torch.stack(part, 1) for part in zip(*out, strict=True)))


def with_end(sequences: Sequence[Array], end: int, limit: int) -> Array:
    """Padded decoder targets: the actions, then the end token, cut off at `limit` steps."""
    return pad([np.append(actions[:limit], end)[:limit] for actions in sequences])


def until_end(logits: Tensor) -> Actions:
    """What a decoder forecasts. Something always follows a cut, so the first step counts in any case."""
    going = logits.argmax(-1) < logits.shape[-1] - 1
    going[:, 0] = True
    return Actions(logits[..., :-1].softmax(-1), going.cumprod(1).bool())


def everything(x: Tensor) -> Tensor:
    """The mask (B, S) of a batch without padding."""
    return torch.ones(x.shape[:2], dtype=torch.bool, device=x.device)


class DilatedStack(nn.Module):
    """One stage of residual dilated convolutions, after MS-TCN: (B, S, inputs) to (B, S, width)."""

    def __init__(self, inputs: int, width: int, layers: int) -> None:
        super().__init__()
        self.into = nn.Linear(inputs, width)
        # A convolution of three taps, as a matrix product on shifted copies: much the faster at these sizes.
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, width)) for _ in range(layers)
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.into(x)
        for depth, layer in enumerate(self.layers):
            padded = F.pad(x, (0, 0, 2**depth, 2**depth))
            x = x + layer(torch.cat([padded[:, : x.shape[1]], x, padded[:, -x.shape[1] :]], -1))
        return x
