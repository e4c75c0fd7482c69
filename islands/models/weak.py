"""Ng & Fernando IV: one encoder and three decoders, trained without a single frame label."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array, pad
from islands.data.dataset import Annotation, Dataset
from islands.data.prefix import Prefix, observe, on_grid, weak_annotations
from islands.losses import uncertainty_loss
from islands.models.base import Predictor, Shape, interpolate
from islands.models.layers import Attention, Decoded, Decoder, Encoder, InputEncoder, everything, until_end, with_end
from islands.models.settings import Weight, WidthOrDefault
from islands.training import Batch, lr_for, tensors, train

PSEUDO_STATES = 32  # equal steps of the rest of the video
MIDDLES = (torch.arange(PSEUDO_STATES) + 0.5) / PSEUDO_STATES
BLUR = 0.25  # of a boundary in the monotonic alignment
MAX_ACTIONS = 32  # decoded on either side of the cut


class BothSides(NamedTuple):
    """Something for each side of the cut."""

    observed: Tensor
    future: Tensor


class Aligned(NamedTuple):
    actions: Tensor  # (B, Q, C) probabilities
    alignment: Tensor  # (B, Q, Z) each action's hold on each pseudo state


class ThreeDecoders(Predictor):
    """The network of Fig. 3, which the weakly and the fully supervised model share."""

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


def frame_scores(alignment: Tensor, actions: Tensor) -> Tensor:
    """Eq. 15: s_t = Σ_q α_t^q · y_q, normalised. alignment: (B, Q, Z); actions: (B, Q, C). Returns (B, Z, C)."""
    scores = alignment.mT @ actions + 1e-12
    return scores / scores.sum(-1, keepdim=True)


def in_order(lengths: Tensor, kept: Tensor, blur: float, times: Tensor = MIDDLES) -> Tensor:
    """A monotonic alignment (B, Q, Z): actions of these `lengths` (B, Q) follow each other in turn.

    The last `kept` action goes on for ever. Each boundary is logistic in log time, with spread `blur`.
    """
    passed = torch.sigmoid((times / lengths.cumsum(1)[..., None]).log() / blur) * F.pad(kept, (0, 1))[:, 1:, None]
    return (F.pad(passed, (0, 0, 1, 0), value=1)[:, :-1] - passed).clamp(min=0)


class Weak(ThreeDecoders):
    """observed_weight: of Eq. 16's first term. alignment, which changes the forecast but not the training:

    "attention" is the paper's Eq. 15; "equal" shares the future equally among the forecast actions;
    "monotonic" is ours, and shares it by class durations that are learned from cuts and lengths alone.
    """

    needs_frame_labels = False
    forecast_settings = ("alignment",)
    loss_weights = ("gamma", "observed_weight")

    def __init__(
        self,
        shape: Shape,
        width: WidthOrDefault = None,
        bidirectional: bool = True,
        gamma: Weight = 2,
        observed_weight: Weight = 1,
        alignment: Literal["attention", "equal", "monotonic"] = "attention",
    ) -> None:
        super().__init__(shape, width, bidirectional, gamma)
        self.observed_weight, self.alignment = observed_weight, alignment
        self.log_duration = nn.Embedding(shape.classes, 1, _weight=torch.zeros(shape.classes, 1))

    def loss(self, batch: Batch) -> Tensor:
        """Eq. 16, with Eq. 7 for each of its terms."""
        before, after = (batch[side][:, : int(batch[f"{side}_count"].max())] for side in ("before", "after"))
        observed, future = self.both_sides(batch, before, after)
        counts = batch["seen"], batch["unseen"]
        first = self.observed_weight * uncertainty_loss(observed, before, *counts)
        return first + self.gamma * uncertainty_loss(future, after, *counts)

    def duration_loss(self, batch: Batch) -> Tensor:
        """Laid end to end, a video's actions should add up to its length, with the cut inside the right one."""
        kept = batch["actions"] >= 0
        lengths = self.log_duration(batch["actions"].clamp(min=0))[..., 0].exp() * kept
        total = lengths.sum(1, keepdim=True)
        at_cut = in_order(lengths / total, kept, BLUR, batch["cut"][:, None, None])[..., 0].gather(1, batch["current"])
        return (10 * (total[:, 0] / batch["length"]).log().square() - (at_cut[:, 0] + 1e-3).log()).mean()

    def learn_durations(self, notes: Sequence[Annotation], prefixes: Sequence[Prefix], effort: float) -> None:
        def loss(batch: Batch) -> Tensor:  # with a prior, since a rare class meets few cuts
            return self.duration_loss(batch) + 4 * self.log_duration.weight.square().sum() / len(notes)

        examples = {
            "actions": pad([np.append(n.before, n.after[int(n.before[-1] == n.after[0]) :]) for n in notes]),
            "current": [[len(note.before) - 1] for note in notes],
            "cut": [p.frames / p.length for p in prefixes],
            "length": [p.length / self.shape.action_length for p in prefixes],
        }
        train(self.log_duration, examples, loss, updates=200 * effort, batch_size=256, lr=0.05, weight_decay=0)

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        notes = [note for video in data for note in weak_annotations(video)]
        prefixes = [p for v in data for p in observe(v, [note.cut for note in weak_annotations(v)], input)]
        examples = self.inputs(prefixes)
        prefixes = [p._replace(features=None) for p in prefixes]  # wide features are large
        for side, count in (("before", "seen"), ("after", "unseen")):
            transcripts = [getattr(note, side) for note in notes]
            examples[side] = with_end(transcripts, self.shape.classes, MAX_ACTIONS)
            examples[f"{side}_count"] = (examples[side] >= 0).sum(1)
            examples[count] = np.array([len(transcript) for transcript in transcripts])
        self.reader.adapt(examples["observed"])
        updates = effort * 40 * len(notes) ** 0.33
        train(self, examples, self.loss, updates=updates, batch_size=32, lr=self.lr)
        self.learn_durations(notes, prefixes, effort)

    def align(self, prefixes: Sequence[Prefix]) -> Aligned:
        """The forecast actions, and where in the future each lies."""
        logits, attention, _ = self.decode(prefixes, min(self.shape.longest + 1, MAX_ACTIONS))
        actions, kept = until_end(logits)
        if self.alignment == "monotonic":
            lengths = actions @ (self.log_duration.weight[:, 0] / 2).exp() * kept  # trust the durations by half
            lengths[:, 0] *= 0.7  # that action is under way
            left = torch.tensor([[p.remaining / self.shape.action_length] for p in prefixes]).float()
            # Too few actions are stretched to fill the future. Too many are not squeezed: they just run over.
            return Aligned(actions, in_order(lengths / torch.minimum(left, lengths.sum(1, keepdim=True)), kept, BLUR))
        if self.alignment == "equal":
            return Aligned(actions, in_order(kept / kept.sum(1, keepdim=True), kept, blur=1e-3))
        return Aligned(actions, attention * kept[..., None])

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        actions, alignment = self.align(prefixes)
        return interpolate(frame_scores(alignment, actions), prefixes, times)
