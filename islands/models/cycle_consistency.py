"""Cycle Consistency, after Abu Farha, Ke, Schiele and Gall (2020)."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from islands.arrays import Array, pad
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix, at_random_cuts, on_grid, step_labels
from islands.losses import coarse_loss, cross_entropy
from islands.models.base import Predictor, Shape, progress, segments_to_frames
from islands.models.layers import Attended, Decoder, DilatedStack, InputEncoder, everything, until_end, with_end
from islands.models.settings import MAX_WIDTH, whole_number
from islands.training import Batch, draw_seed, train

MAX_ACTIONS = 28
HEADS = 4
RECALLED = 6  # observed actions that the cycle must recover


class Outputs(NamedTuple):
    past: Tensor  # (B, S, C) logits of the observed steps
    actions: Tensor  # (B, Q, C + 1) logits of the future actions
    durations: Tensor  # (B, Q) scores, which a softmax turns into shares of the time left


class MultiHead(nn.Module):
    """Scaled dot-product attention with four heads, called like `layers.Attention`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.keys, self.query = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, h: Tensor, keys: Tensor, mask: Tensor, g: Tensor) -> Attended:
        heads = (HEADS, h.shape[-1] // HEADS)
        scores = (keys * self.query(g)[:, None]).unflatten(-1, heads).sum(-1) / heads[1] ** 0.5
        weights = scores.softmax(1)  # (B, S, heads); a pooled prefix has no padding to mask
        return Attended((weights[..., None] * h.unflatten(-1, heads)).sum(1).flatten(1), weights[..., 0])


class CycleConsistency(Predictor):
    """Recognise the past, forecast segments, and in training recover the past from that forecast."""

    reads_features = True
    groups: Tensor

    def __init__(self, shape: Shape, width: Annotated[int, whole_number(HEADS, MAX_WIDTH, HEADS)] = 64) -> None:
        super().__init__(shape)
        self.reader = InputEncoder(shape)
        self.stack = DilatedStack(self.reader.width, width // 2, layers=3)
        self.recognise = nn.Linear(width // 2, shape.classes)
        self.encoder = nn.GRU(width // 2 + 2, width, batch_first=True)
        self.decoder = Decoder(shape.classes, width, MultiHead(width))
        self.duration = nn.Linear(width, 1)
        self.cycle_encoder = nn.GRU(shape.classes + 1, width // 2, batch_first=True)
        self.cycle_decoder = nn.GRU(1, width // 2, batch_first=True)
        self.recall = nn.Linear(width // 2, shape.classes + 1)
        self.register_buffer("groups", shape.memberships(), persistent=False)

    def forward(self, observed: Tensor, clock: Tensor, steps: int, target: Tensor | None = None) -> Outputs:
        x = self.stack(self.reader(observed))
        h = self.encoder(torch.cat([x, clock[:, None].expand(-1, x.shape[1], -1)], -1))[0]
        logits, _, states = self.decoder(h, everything(h), h[:, -1], steps, target, stop=target is None)
        return Outputs(self.recognise(x), logits, self.duration(states)[..., 0])

    def loss(self, batch: Batch) -> Tensor:
        steps = int(batch["after_count"].max())
        after, shares, before = batch["after"][:, :steps], batch["shares"][:, :steps], batch["before"]
        frames, logits, scores = self(batch["observed"], batch["clock"], steps, after)
        real = shares > 0
        log_shares = scores.masked_fill(~real, -1e4).log_softmax(1)
        future = self.cycle_encoder(logits.softmax(-1))[0][torch.arange(len(real), device=real.device), real.sum(1) - 1]
        recalled = self.recall(self.cycle_decoder(future.new_ones(*before.shape, 1), future[None])[0])
        return (
            cross_entropy(frames, batch["frames"])
            + 2 * cross_entropy(logits, after)
            + coarse_loss(logits[..., :-1], after.masked_fill(~real, -1), self.groups)
            - 2 * (shares * log_shares).sum(1).mean()
            + cross_entropy(recalled, before)
        )

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        prefixes, videos = at_random_cuts(data, input, min(60 * len(data), 12_000), draw_seed())
        pairs, end = list(zip(prefixes, videos, strict=True)), self.shape.classes
        futures = [video.runs.after(p.frames) for p, video in pairs]
        after = with_end([future.actions for future in futures], end, MAX_ACTIONS)
        counts = (after >= 0).sum(1)
        examples = {
            "observed": on_grid(prefixes),
            "clock": progress(prefixes, self.shape),
            "frames": [step_labels(video, p.frames) for p, video in pairs],
            "before": with_end([video.runs.before(p.frames).actions[::-1] for p, video in pairs], end, RECALLED),
            "after": after,
            "after_count": counts,
            "shares": pad([np.append(f.lengths / max(f.ends[-1], 1), 0)[:MAX_ACTIONS] for f in futures], 0),
        }
        del prefixes, pairs  # wide features are large
        self.reader.adapt(np.asarray(examples["observed"]))
        train(self, examples, self.loss, updates=self.updates(data, effort), batch_size=32)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        observed, clock = torch.as_tensor(on_grid(prefixes)), torch.as_tensor(progress(prefixes, self.shape))
        _, logits, scores = self(observed, clock, min(self.shape.longest + 1, MAX_ACTIONS))
        actions, kept = until_end(logits)
        ends = scores.masked_fill(~kept, -torch.inf).softmax(1).cumsum(1)
        ends = ends.masked_fill(torch.arange(ends.shape[1]) >= kept.sum(1, keepdim=True) - 1, torch.inf)
        return segments_to_frames(actions, ends, times / np.array([[p.remaining] for p in prefixes])).numpy()
