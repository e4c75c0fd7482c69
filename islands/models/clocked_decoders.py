"""Ng & Fernando's Fig. 3 with a clock: the network of the supervised model, and of our weak variant.

Its pseudo states cover the rest of the video, and each is told its place in it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from islands.arrays import Array
from islands.data.prefix import Prefix, on_grid
from islands.models.base import Predictor, Shape
from islands.models.layers import Attention, Decoded, Decoder, Encoder, InputEncoder, everything
from islands.models.settings import Weight, WidthOrDefault
from islands.training import Batch, lr_for, tensors

PSEUDO_STATES = 32  # equal steps of the rest of the video
MIDDLES = (torch.arange(PSEUDO_STATES) + 0.5) / PSEUDO_STATES


class BothSides(NamedTuple):
    """Something for each side of the cut."""

    observed: Tensor
    future: Tensor


class ClockedDecoders(Predictor):
    reads_features = True

    def __init__(
        self, shape: Shape, width: WidthOrDefault = None, bidirectional: bool = True, gamma: Weight = 2
    ) -> None:
        super().__init__(shape)
        width = width or shape.hidden(paper=shape.dims)
        self.gamma, self.lr = gamma, lr_for(width)
        self.reader = InputEncoder(shape)
        self.encoder = Encoder(self.reader.width, width, bidirectional)
        self.observed_decoder = Decoder(shape.classes, width, Attention(width))
        self.pseudo_decoder = nn.GRU(2, width, batch_first=True)
        self.future_decoder = Decoder(shape.classes, width, Attention(width))

    def inputs(self, prefixes: Sequence[Prefix]) -> dict[str, Array]:
        """The pooled prefix, and a clock for each pseudo state: its place in the video, and the video's length."""
        place = np.stack([(p.frames + MIDDLES.numpy() * p.remaining) / p.length for p in prefixes])
        length = np.log([[p.length / self.shape.length] for p in prefixes]) + 0 * place
        return {"observed": on_grid(prefixes), "clock": np.stack([4 * place - 2, length], -1)}

    def states(self, batch: Batch) -> BothSides:
        """Eq. 12-13: the observed states (B, S, D) and the pseudo states of the future (B, Z, D)."""
        x = self.reader(batch["observed"])
        observed, last = self.encoder(x, everything(x))
        return BothSides(observed, self.pseudo_decoder(batch["clock"], last[None].contiguous())[0])

    def both_sides(self, batch: Batch, before: Tensor, after: Tensor) -> BothSides:
        """Logits for the observed and for the future target. Both decoders start from the state at the cut."""
        observed, pseudo = self.states(batch)
        last = observed[:, -1]
        return BothSides(
            self.observed_decoder(observed, everything(observed), last, before.shape[1], before).logits,
            self.future_decoder(pseudo, everything(pseudo), last, after.shape[1], after).logits,
        )

    def decode(self, prefixes: Sequence[Prefix], steps: int) -> Decoded:
        """Eq. 14: the future actions, with attention over the pseudo states."""
        observed, pseudo = self.states(tensors(self.inputs(prefixes)))
        return self.future_decoder(pseudo, everything(pseudo), observed[:, -1], steps)
