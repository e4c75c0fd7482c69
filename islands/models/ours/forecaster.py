"""Our forecaster: one distribution over whole futures, each a list of actions with their durations, up to an end.

`network` holds that distribution, `likelihood` trains it and `sampling` draws from it. `direct` has a say in the
probabilities of single frames. Times are in typical action lengths.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.futures import Futures
from islands.models.base import Sampler, Shape
from islands.models.dice import Dice
from islands.models.durations import UsualDurations
from islands.models.ours.corruption import USUAL_ACCURACY
from islands.models.ours.direct import Direct
from islands.models.ours.evidence import Evidence, summarise
from islands.models.ours.examples import Noise, all_segments, random_cuts, what_follows
from islands.models.ours.likelihood import Rows, futures_loss
from islands.models.ours.network import FutureNetwork
from islands.models.ours.sampling import draw_futures
from islands.models.settings import Samples, Share, ShareOrDefault, Width
from islands.training import Batch, draw_seed, tensors, train

BATCH_SIZE = 80
# The spread of the log of a training video's speed, where durations vary as much as is usual. Without the length it
# keeps the range of the time left wide enough. With the length, which says much about the dish, it is better small.
STRETCH, STRETCH_WITH_LENGTH = 0.35, 0.1
MAX_CUTS = 14_000  # to learn from
ROWS, CELLS = 900, 600_000  # segments in a batch, and segments × classes, at most


class Forecaster(Sampler):
    """share: the futures' weight in a frame's probabilities; the rest is the direct network's.
    plan: the weight of that network's plan.
    corrupt: the share of training prefixes that have a recogniser's labels, real or imitated.
    accuracy: the share of frames that this recogniser gets right. It sets how heavy the imitated errors are.
    cross_fit: also learn from real recognised labels that exist at the protocol's cuts only.
    samples: the futures behind a forecast.
    """

    calibrated_by_default = True
    forecast_settings = ("share", "plan", "samples")
    calibration_settings = (("samples", 64),)

    def __init__(
        self,
        shape: Shape,
        share: Share = 0.55,
        plan: Share = 0.6,
        corrupt: Share = 0.5,
        accuracy: ShareOrDefault = None,
        cross_fit: bool = False,
        samples: Samples = 256,
        width: Width = 96,
    ) -> None:
        super().__init__(shape)
        self.share, self.plan, self.samples = share, plan, samples
        self.corrupt, self.accuracy, self.needs_recognised_labels = corrupt, accuracy, cross_fit
        self.unit = shape.action_length
        self.network, self.direct = FutureNetwork(shape, width), Direct(shape, width)

    def loss(self, segments: Batch, batch: Batch) -> Tensor:
        seen = Evidence.of(batch, self.shape.classes)
        direct = self.direct.loss(segments, seen, batch["current"], batch["stretch"])
        return futures_loss(self.network, segments, seen, Rows.of(batch)) + direct

    def true_segments(self, data: Dataset) -> Batch:
        """All the training segments, on the network's device. This also sets each class's usual duration."""
        table = all_segments(data)
        table["start"], table["end"] = table["start"] / self.unit, table["end"] / self.unit
        usual = UsualDurations.of(table["action"], table["end"] - table["start"], self.shape.classes)
        self.network.usual.copy_(torch.as_tensor(np.column_stack(usual)))
        segments = {name: x.to(self.network.usual.device) for name, x in tensors(table).items()}
        lengths = (segments["end"] - segments["start"]).double()
        slowness, place = self.network.slowness(segments["action"], lengths), lengths.cumsum(0)
        # Sums over all earlier segments. `place` is a segment's end if the videos are played one after another.
        return segments | {"slowness": slowness.cumsum(0) - slowness, "place": place, "offset": place - segments["end"]}

    def examples(self, data: Dataset, input: str, count: int) -> dict[str, Array]:
        """Prefixes at random cuts. Each is played a little slower or faster, the more so the more durations vary."""
        rng = np.random.default_rng(draw_seed())
        accuracy = next(x for x in (self.accuracy, data.recogniser_accuracy, USUAL_ACCURACY) if x is not None)
        noise = Noise(self.corrupt, accuracy, input == "recognised", self.needs_recognised_labels)
        cuts = random_cuts(data, count, noise, rng)
        spread = np.where([cut.prefix.known for cut in cuts], STRETCH_WITH_LENGTH, STRETCH)
        stretch = rng.lognormal(0, spread * min(float(self.network.usual[:, 1].mean()), 1))
        prefixes = [cut.prefix.rescaled(factor) for cut, factor in zip(cuts, stretch, strict=True)]
        return summarise(prefixes, self.unit) | what_follows(data, cuts, rng) | {"stretch": stretch}

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        loss, updates = partial(self.loss, self.true_segments(data)), self.updates(data, effort)
        examples = self.examples(data, input, int(min(MAX_CUTS, 200 + 30 * updates)))
        rows = min(ROWS, CELLS / self.shape.classes)
        size = int(np.clip(rows / examples["step_count"].mean(), 8, BATCH_SIZE))
        train(self, examples, loss, updates=updates, batch_size=size, weight_decay=0.1)

    def evidence(self, prefixes: Sequence[Prefix]) -> Evidence:
        return Evidence.of(tensors(summarise(prefixes, self.unit)), self.shape.classes)

    def draw_futures(self, prefixes: Sequence[Prefix], until: Array, dice: Dice) -> list[Futures]:
        return draw_futures(
            self.network, prefixes, self.evidence(prefixes), torch.tensor(until / self.unit).float(), dice
        )

    def with_votes(self, prefixes: Sequence[Prefix], times: Array, votes: Array) -> Array:
        direct = self.direct.probabilities(self.evidence(prefixes), torch.tensor(times / self.unit).float(), self.plan)
        return self.share * votes + (1 - self.share) * direct.numpy()
