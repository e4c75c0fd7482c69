"""Our variant of the weak model: it lists the rest of the video, and lays the actions out by their durations."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix, observe, weak_annotations
from islands.losses import uncertainty_loss
from islands.models.alignment import Aligned, Alignment, ClassDurations, aligned, frame_scores
from islands.models.base import Shape, interpolate
from islands.models.clocked_decoders import MIDDLES, ClockedDecoders
from islands.models.layers import with_end
from islands.models.settings import Weight, WidthOrDefault
from islands.training import Batch, train

MAX_ACTIONS = 32  # decoded on either side of the cut


class ClockedWeak(ClockedDecoders):
    """Decoder 3 starts from the state at the cut. So it has no need of its attention, which is a poor alignment."""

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
        alignment: Alignment = "monotonic",
    ) -> None:
        super().__init__(shape, width, bidirectional, gamma)
        self.observed_weight, self.alignment = observed_weight, alignment
        self.log_duration = ClassDurations(shape)

    def loss(self, batch: Batch) -> Tensor:
        """Eq. 16, with Eq. 7 for each of its terms."""
        before, after = (batch[side][:, : int(batch[f"{side}_count"].max())] for side in ("before", "after"))
        observed, future = self.both_sides(batch, before, after)
        counts = batch["seen"], batch["unseen"]
        first = self.observed_weight * uncertainty_loss(observed, before, *counts)
        return first + self.gamma * uncertainty_loss(future, after, *counts)

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        notes = [note for video in data for note in weak_annotations(video)]
        examples = self.inputs([p for v in data for p in observe(v, [n.cut for n in weak_annotations(v)], input)])
        for side, count in (("before", "seen"), ("after", "unseen")):
            transcripts = [getattr(note, side) for note in notes]
            examples[side] = with_end(transcripts, self.shape.classes, MAX_ACTIONS)
            examples[f"{side}_count"] = (examples[side] >= 0).sum(1)
            examples[count] = np.array([len(transcript) for transcript in transcripts])
        self.reader.adapt(examples["observed"])
        train(self, examples, self.loss, updates=self.updates(data, effort), batch_size=32, lr=self.lr)
        self.log_duration.learn(data, effort)

    def align(self, prefixes: Sequence[Prefix]) -> Aligned:
        """The forecast actions, and where in the rest of the video each lies."""
        decoded = self.decode(prefixes, min(self.shape.longest + 1, MAX_ACTIONS))
        return aligned(self.alignment, decoded, self.log_duration, [p.remaining for p in prefixes], MIDDLES)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        actions, weights = self.align(prefixes)
        return interpolate(frame_scores(weights, actions), times / np.array([[p.remaining] for p in prefixes]))
