"""Ng & Fernando IV: one encoder and three decoders, trained on lists of actions without their times.

Shapes: B cuts, W windows after a cut, Z pseudo states, Q decoded steps, D hidden width, C classes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array
from islands.data.dataset import Dataset, Video
from islands.data.prefix import Prefix, observe, on_grid
from islands.data.protocol import OBSERVED, PREDICTED, window
from islands.losses import cross_entropy, stopping_loss, uncertainty_loss, without_end
from islands.models.alignment import Aligned, Alignment, ClassDurations, aligned, frame_scores
from islands.models.base import Predictor, Shape, interpolate
from islands.models.layers import Attention, Decoded, Decoder, Encoded, Encoder, InputEncoder, everything, with_end
from islands.models.settings import Weight, WidthOrDefault
from islands.training import Batch, lr_for, train

STATES_PER_VIDEO = 50  # a pseudo state stands for 2% of the video
MAX_ACTIONS = 32  # decoded on either side of the cut
UPDATE_GATE_BIAS = 2.0  # at first, a pseudo state keeps 88% of the one before
CARRY_DROPOUT = 0.05  # between one pseudo state and the next
STATE_DROPOUT = 0.7  # between the pseudo states and decoder 3


class WindowLists(NamedTuple):
    """All that the model learns from at one cut: the actions before it, and those in each window after it."""

    cut: int
    before: Array
    windows: list[int]  # the frames in each
    after: list[Array]


def window_lists(video: Video) -> list[WindowLists]:
    """V-H: the protocol's two cuts and four windows. More of either would give the frame labels away.

    A video's own weak annotations run to its end, so there each cut has one window: the whole remainder.
    """
    if video.weak:
        return [WindowLists(cut, before, [video.length - cut], [after]) for cut, before, after in video.weak]
    lists = []
    for observed in OBSERVED:
        cut = max(int(observed * video.length), 1)
        ends = [max(window(video.length, observed, predicted)[1], cut + 1) for predicted in PREDICTED]
        after = [video.runs.before(end).after(cut).actions for end in ends]
        lists.append(WindowLists(cut, video.runs.before(cut).actions, [end - cut for end in ends], after))
    return lists


def state_counts(frames: Array, lengths: Array) -> Array:
    """Z for windows of so many `frames`, in videos of these `lengths`."""
    return np.rint(STATES_PER_VIDEO * frames / lengths).clip(1, STATES_PER_VIDEO).astype(int)


class PseudoDecoder(nn.Module):
    """Eq. 13: a GRU without input, which unrolls the state at the cut into one state per step of the future.

    Left alone, it copies the whole list into every state, and attention has no reason to move. So it starts out
    changing slowly, loses a little of its state at each step in training, and shows only a part of each state.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.cell = nn.GRUCell(1, width)
        self.cell.bias_hh.data[width : 2 * width] += UPDATE_GATE_BIAS

    def forward(self, h: Tensor, steps: int) -> Tensor:
        """h: (B, D). Returns (B, Z, D)."""
        nothing, states = h.new_zeros(len(h), 1), []
        for carried in F.dropout(h.new_ones(steps, *h.shape), CARRY_DROPOUT, self.training):
            h = self.cell(nothing, h * carried)
            states.append(h)
        return F.dropout(torch.stack(states, 1), STATE_DROPOUT, self.training)


class Weak(Predictor):
    """The network of Fig. 3.

    observed_weight, gamma: of Eq. 16's two terms. uncertainty: each term is Eq. 7, not the cross-entropy.
    alignment: the weights in Eq. 15; see `aligned`.
    """

    reads_features = True
    needs_frame_labels = False
    depends_on_horizon = True
    forecast_settings = ("alignment",)
    loss_weights = ("gamma", "observed_weight")
    lists_run_to_the_end: Tensor

    def __init__(
        self,
        shape: Shape,
        width: WidthOrDefault = None,
        bidirectional: bool = True,
        gamma: Weight = 2,
        observed_weight: Weight = 1,
        uncertainty: bool = False,
        alignment: Alignment = "attention",
    ) -> None:
        super().__init__(shape)
        width = width or shape.hidden(paper=shape.dims)
        self.gamma, self.observed_weight, self.lr = gamma, observed_weight, 2 * lr_for(width)
        self.uncertainty, self.alignment = uncertainty, alignment
        self.reader = InputEncoder(shape)
        self.encoder = Encoder(self.reader.width, width, bidirectional)
        self.observed_decoder = Decoder(shape.classes, width, Attention(width), dropout=0)
        self.pseudo_decoder = PseudoDecoder(width)
        self.future_decoder = Decoder(shape.classes, width, Attention(width), dropout=0)
        self.log_duration = ClassDurations(shape)  # for the monotonic alignment only
        self.register_buffer("lists_run_to_the_end", torch.tensor([False]))

    def encode(self, observed: Tensor) -> Encoded:
        """Eq. 12."""
        x = self.reader(observed)
        return self.encoder(x, everything(x))

    def decode(self, last: Tensor, counts: Tensor, steps: int, target: Tensor | None = None) -> Decoded:
        """Eq. 13-14 from the state at the cut (B, D), for windows of `counts` (B, W) pseudo states.

        A cut's windows share their pseudo states. Decoder 3 starts from zero, so it knows only what it attends to.
        """
        pseudo = self.pseudo_decoder(last, int(counts.max())).repeat_interleave(counts.shape[1], 0)  # (B·W, Z, D)
        inside = (torch.arange(pseudo.shape[1]) < counts.reshape(-1, 1)).to(last.device)  # (B·W, Z)
        return self.future_decoder(pseudo, inside, torch.zeros_like(pseudo[:, 0]), steps, target, stop=target is None)

    def list_loss(self, logits: Tensor, target: Tensor, seen: Tensor, unseen: Tensor) -> Tensor:
        if self.uncertainty:
            return uncertainty_loss(*without_end(logits, target), seen, unseen) + stopping_loss(logits, target)
        return cross_entropy(logits, target)

    def loss(self, batch: Batch) -> Tensor:
        """Eq. 16."""
        before = batch["before"][:, : int(batch["before_count"].max())]  # (B, Q)
        after = batch["after"].flatten(0, 1)[:, : int(batch["after_count"].max())]  # (B·W, Q)
        seen, unseen = batch["seen"], batch["unseen"]  # (B,), (B, W)
        states, last = self.encode(batch["observed"])
        observed = self.observed_decoder(states, everything(states), last, before.shape[1], before).logits
        future = self.decode(last, batch["state_count"], after.shape[1], after).logits
        first = self.list_loss(observed, before, seen, unseen[:, -1])
        second = self.list_loss(future, after, seen.repeat_interleave(unseen.shape[1]), unseen.flatten())
        return self.observed_weight * first + self.gamma * second

    def examples(self, data: Dataset, input: str) -> dict[str, Array]:
        """One row per cut."""
        by_video = {video: window_lists(video) for video in data}
        notes = [note for lists in by_video.values() for note in lists]
        prefixes = [p for video, lists in by_video.items() for p in observe(video, [n.cut for n in lists], input)]
        before = with_end([note.before for note in notes], self.shape.classes, MAX_ACTIONS)
        after = with_end([actions for note in notes for actions in note.after], self.shape.classes, MAX_ACTIONS)
        after = after.reshape(len(notes), -1, after.shape[1])  # (B, W, Q)
        return {
            "observed": on_grid(prefixes),
            "before": before,
            "after": after,
            "before_count": (before >= 0).sum(-1),
            "after_count": (after >= 0).sum(-1),
            "state_count": state_counts(np.array([n.windows for n in notes]), np.array([[p.length] for p in prefixes])),
            "seen": np.array([len(note.before) for note in notes]),
            "unseen": np.array([[len(actions) for actions in note.after] for note in notes]),
        }

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        examples = self.examples(data, input)
        self.reader.adapt(examples["observed"])
        self.lists_run_to_the_end.fill_(any(video.weak for video in data))
        train(
            self, examples, self.loss, updates=self.updates(data, effort), batch_size=20, lr=self.lr, weight_decay=0.1
        )
        self.log_duration.learn(data, effort)

    def align(self, prefixes: Sequence[Prefix], counts: Array) -> Aligned:
        """The actions in windows of `counts` (B,) pseudo states, and where in its window each lies."""
        last, states = self.encode(torch.as_tensor(on_grid(prefixes))).last, torch.as_tensor(counts[:, None])
        decoded = self.decode(last, states, min(self.shape.longest + 1, MAX_ACTIONS))
        spans = [count * prefix.length / STATES_PER_VIDEO for count, prefix in zip(counts, prefixes, strict=True)]
        middles = (torch.arange(counts.max()) + 0.5) / states[..., None]  # (B, 1, Z)
        return aligned(self.alignment, decoded, self.log_duration, spans, middles)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        """The window is of the kind that it has learned from: up to the last of `times`, or the whole remainder."""
        lengths, remaining = np.array([[prefix.length, prefix.remaining] for prefix in prefixes]).T
        windows = remaining if self.lists_run_to_the_end else np.maximum(times[:, -1], min(PREDICTED) * lengths)
        counts = state_counts(windows, lengths)
        actions, weights = self.align(prefixes, counts)
        places = times / (counts * lengths / STATES_PER_VIDEO)[:, None]
        return interpolate(frame_scores(weights, actions), places, counts[:, None])
