"""From a list of actions to a label for each future step: Eq. 15, and other weights to put in it.

Shapes: B forecasts, Q actions, Z steps of the future, C classes.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import pad
from islands.data.dataset import Dataset
from islands.data.prefix import weak_annotations
from islands.models.base import Shape
from islands.models.layers import Decoded, until_end
from islands.training import Batch, train

Alignment = Literal["attention", "uniform", "equal", "monotonic"]
BLUR = 0.25  # of a boundary in the monotonic alignment


class Aligned(NamedTuple):
    actions: Tensor  # (B, Q, C) probabilities
    weights: Tensor  # (B, Q, Z) each action's hold on each step


def frame_scores(weights: Tensor, actions: Tensor) -> Tensor:
    """Eq. 15: s_t = Σ_q α_t^q · y_q, normalised. weights: (B, Q, Z); actions: (B, Q, C). Returns (B, Z, C)."""
    scores = weights.mT @ actions + 1e-12
    return scores / scores.sum(-1, keepdim=True)


def in_order(lengths: Tensor, kept: Tensor, blur: float, times: Tensor) -> Tensor:
    """Monotonic weights (B, Q, Z) at `times` (B, 1, Z): actions of these `lengths` (B, Q) follow each other in turn.

    The last `kept` action goes on for ever. Each boundary is logistic in log time, with spread `blur`.
    """
    passed = torch.sigmoid((times / lengths.cumsum(1)[..., None]).log() / blur) * F.pad(kept, (0, 1))[:, 1:, None]
    return (F.pad(passed, (0, 0, 1, 0), value=1)[:, :-1] - passed).clamp(min=0)


class ClassDurations(nn.Module):
    """Ours: each class's log duration in typical action lengths, learned from cuts and video lengths alone."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.unit, self.weight = shape.action_length, nn.Parameter(torch.zeros(shape.classes, 1))

    def loss(self, batch: Batch) -> Tensor:
        """Laid end to end, a video's actions should add up to its length, with the cut inside the right one."""
        kept = batch["actions"] >= 0
        lengths = self.weight[batch["actions"].clamp(min=0), 0].exp() * kept  # (B, Q)
        total = lengths.sum(1, keepdim=True)
        at_cut = in_order(lengths / total, kept, BLUR, batch["cut"][:, None, None])[..., 0].gather(1, batch["current"])
        return (10 * (total[:, 0] / batch["length"]).log().square() - (at_cut[:, 0] + 1e-3).log()).mean()

    def learn(self, data: Dataset, effort: float) -> None:
        notes, lengths = zip(*((note, video.length) for video in data for note in weak_annotations(video)), strict=True)

        def loss(batch: Batch) -> Tensor:  # with a prior, since a rare class meets few cuts
            return self.loss(batch) + 4 * self.weight.square().sum() / len(notes)

        examples = {
            "actions": pad([np.append(n.before, n.after[int(n.before[-1] == n.after[0]) :]) for n in notes]),
            "current": [[len(note.before) - 1] for note in notes],
            "cut": np.divide([note.cut for note in notes], lengths),
            "length": np.divide(lengths, self.unit),
        }
        train(self, examples, loss, updates=200 * effort, batch_size=256, lr=0.05, weight_decay=0)

    def shares(self, actions: Tensor, kept: Tensor, spans: Sequence[float]) -> Tensor:
        """(B, Q) the forecast actions' durations, as shares of the `spans` of frames that they are to fill."""
        lengths = actions @ (self.weight[:, 0] / 2).exp() * kept  # trust the durations by half
        lengths[:, 0] *= 0.7  # that action is under way
        room = torch.tensor(np.divide(spans, self.unit)[:, None]).float()
        # Too few actions are stretched to fill the future. Too many are not squeezed: they just run over.
        return lengths / torch.minimum(room, lengths.sum(1, keepdim=True))


def aligned(
    alignment: Alignment, decoded: Decoded, durations: ClassDurations, spans: Sequence[float], times: Tensor
) -> Aligned:
    """The decoded actions, and their weights at `times` (B, 1, Z), which are shares of `spans` frames.

    "attention" is the paper's, and "uniform" its control, in which every action holds every step alike.
    "equal" gives each action in turn the same share, and "monotonic" a share by its class's duration.
    """
    actions, kept = until_end(decoded.logits)
    if alignment == "monotonic":
        return Aligned(actions, in_order(durations.shares(actions, kept, spans), kept, BLUR, times))
    if alignment == "equal":
        return Aligned(actions, in_order(kept / kept.sum(1, keepdim=True), kept, 1e-3, times))
    weights = decoded.attention if alignment == "attention" else torch.ones_like(decoded.attention)
    return Aligned(actions, weights * kept[..., None])
