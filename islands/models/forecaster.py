"""Our forecaster: one distribution over whole futures, each a list of actions with their durations, up to an end.

Shapes: B prefixes, R rows (each a segment of some future), C classes. Times are in typical action lengths.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix
from islands.futures import Futures
from islands.models.base import Sampler, Shape
from islands.models.corruption import USUAL_ACCURACY
from islands.models.dice import Dice
from islands.models.direct import Direct
from islands.models.durations import UsualDurations, choose
from islands.models.evidence import DONE, Evidence, summarise
from islands.models.future_examples import Noise, all_segments, random_cuts, what_follows
from islands.models.future_network import FutureNetwork, State
from islands.models.settings import Samples, Share, ShareOrDefault, Width
from islands.training import Batch, draw_seed, tensors, train

BATCH_SIZE = 80
STRETCH = 0.35  # the spread of the log of a training video's speed, where durations vary as much as is usual
MAX_CUTS = 14_000  # to learn from
ROWS, CELLS = 900, 600_000  # segments in a batch, and segments × classes, at most
REMEMBERED = 64  # segments between the cut and a learned one that count as done
NEVER = 1e-6  # the time for which a new segment has lasted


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
        share: Share = 0.7,
        plan: Share = 0.6,
        corrupt: Share = 0.4,
        accuracy: ShareOrDefault = None,
        cross_fit: bool = False,
        samples: Samples = 256,
        width: Width = 96,
    ) -> None:
        super().__init__(shape)
        self.share, self.plan, self.samples = share, plan, samples
        self.corrupt, self.accuracy, self.needs_recognised_labels = corrupt, accuracy, cross_fit
        self.unit, self.half_frame = shape.action_length, 0.5 / shape.action_length
        self.network, self.direct = FutureNetwork(shape, width), Direct(shape, width)

    def true_state(
        self, segments: Batch, seen: Evidence, owner: Tensor, current: Tensor, step: Tensor, stretch: Tensor
    ) -> State:
        """The state before the segment that lies `step` after the `current` one, as it really was."""
        here, noisy, none = current + step, seen.noisy[owner], self.shape.classes
        trusted = torch.where(noisy, current, segments["first"][here])  # the first segment whose action is known
        timed = torch.minimum(trusted + noisy, here)  # the first whose duration is
        earlier = here[:, None] - 1 - torch.arange(min(self.shape.longest + 1, REMEMBERED), device=here.device)
        actions = segments["action"][earlier.clamp(min=0)]  # (R, REMEMBERED), the latest first
        last, before = actions[:, :2].masked_fill(earlier[:, :2] < trusted[:, None], none).T
        done = seen.roles[owner, DONE].scatter_reduce(1, actions, (earlier >= current[:, None]).float(), "amax")
        now = torch.where(noisy & (step == 0), seen.cut[owner] / stretch - self.half_frame, segments["start"][here])
        slowness = segments["slowness"][here] - segments["slowness"][timed] + (here - timed) * stretch.log()
        return State(owner, step, last, before, done, now * stretch, slowness.float(), (here - timed).float())

    def futures_loss(self, segments: Batch, seen: Evidence, batch: Batch) -> Tensor:
        """Minus the log likelihood of the true segments."""
        counts, network = batch["step_count"], self.network
        owner, slot = (torch.arange(int(counts.max())) < counts[:, None]).nonzero().to(seen.cut.device).T
        step, current, stretch = batch["steps"][owner, slot], batch["current"][owner], batch["stretch"][owner]
        state, here, first = self.true_state(segments, seen, owner, current, step, stretch), current + step, step == 0
        action, duration = segments["action"][here], segments["end"][here] * stretch - state.now
        elapsed = torch.where(first & ~seen.noisy[owner], seen.elapsed[owner] - stretch * self.half_frame, NEVER)
        past = network.encode(seen)
        hidden = network.hidden(seen, past, state)
        logits = torch.where(first[:, None], past.current[owner], network.action_logits(hidden, state))
        durations = network.durations(hidden + network.hints(seen, state, action), state, action, seen.length[owner])
        timing = durations.log_likelihood(
            duration.clamp(min=NEVER), here == segments["last"][here], elapsed.clamp(min=NEVER)
        )
        weight = 1 + first  # the segment at the cut matters most
        return ((F.cross_entropy(logits, action, reduction="none") - timing) * weight).sum() / weight.sum()

    def loss(self, segments: Batch, batch: Batch) -> Tensor:
        seen = Evidence.of(batch, self.shape.classes)
        direct = self.direct.loss(segments, seen, batch["current"], batch["stretch"])
        return self.futures_loss(segments, seen, batch) + direct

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

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        """Each video is also played a little slower or faster, the more so the more its actions' durations vary."""
        rng, updates, segments = (
            np.random.default_rng(draw_seed()),
            self.updates(data, effort),
            self.true_segments(data),
        )
        accuracy = next(x for x in (self.accuracy, data.recogniser_accuracy, USUAL_ACCURACY) if x is not None)
        noise = Noise(self.corrupt, accuracy, input == "recognised", self.needs_recognised_labels)
        cuts = random_cuts(data, int(min(MAX_CUTS, 200 + 30 * updates)), noise, rng)
        stretch = rng.lognormal(0, STRETCH * min(float(self.network.usual[:, 1].mean()), 1), len(cuts))
        prefixes = [cut.prefix.rescaled(factor) for cut, factor in zip(cuts, stretch, strict=True)]
        examples = summarise(prefixes, self.unit) | what_follows(data, cuts, rng) | {"stretch": stretch}
        rows = min(ROWS, CELLS / self.shape.classes)
        size = int(np.clip(rows / examples["step_count"].mean(), 8, BATCH_SIZE))
        train(
            self,
            examples,
            partial(self.loss, segments),
            updates=updates,
            batch_size=size,
            lr=1e-2,
            weight_decay=0.2,
        )

    def with_votes(self, prefixes: Sequence[Prefix], times: Array, votes: Array) -> Array:
        seen = Evidence.of(tensors(summarise(prefixes, self.unit)), self.shape.classes)
        direct = self.direct.probabilities(seen, torch.as_tensor(times / self.unit).float(), self.plan).numpy()
        return self.share * votes + (1 - self.share) * direct

    def at_the_cut(self, prefixes: Sequence[Prefix], seen: Evidence) -> State:
        """A row per prefix. Of a recogniser's labels no action is taken as known, and no boundary."""
        none, usual, rows = self.shape.classes, self.network.usual[:, 0].numpy(), []
        for prefix in prefixes:
            actions, lengths = prefix.runs.actions[:-1], prefix.runs.lengths[:-1]
            if prefix.noisy:
                rows.append([none, none, (prefix.frames - 0.5) / self.unit, 0, 0])
            else:
                before, last = [none, none, *actions[-2:]][-2:]
                slowness = (np.log(lengths / self.unit) - usual[actions]).clip(-2, 2).sum()
                rows.append([last, before, lengths.sum() / self.unit, slowness, len(actions)])
        last, before, now, slowness, timed = torch.tensor(rows, dtype=torch.float32).T
        owner = torch.arange(len(rows))
        return State(owner, 0 * owner, last.long(), before.long(), seen.roles[:, DONE], now, slowness, timed)

    def draw_futures(self, prefixes: Sequence[Prefix], until: Array, dice: Dice) -> list[Futures]:
        network, seen = self.network, Evidence.of(tensors(summarise(prefixes, self.unit)), self.shape.classes)
        past, state = network.encode(seen), self.at_the_cut(prefixes, seen)
        hidden = network.hidden(seen, past, state).repeat_interleave(dice.futures, 0)
        state = State(*(x.repeat_interleave(dice.futures, 0) for x in state))
        future, enough = torch.arange(len(hidden)), seen.cut + torch.as_tensor(until / self.unit).float()
        actions, ends = [torch.zeros_like(future)], [torch.zeros(len(future))]
        for step in range(self.shape.most_segments):
            what, which, how_long = torch.from_numpy(dice.roll(prefixes, step))[:, future]
            length, elapsed, timed = seen.length[state.owner], None, torch.ones(())
            if step:
                hidden = network.hidden(seen, past, state)
                action = choose(network.action_logits(hidden, state), what)
            else:
                action, timed = choose(past.current[state.owner], what), ~seen.noisy[state.owner]
                hidden = hidden + network.hints(seen, state, action)
                elapsed = torch.where(timed, seen.elapsed[state.owner] - self.half_frame, NEVER).clamp(min=NEVER)
            duration, is_last = network.durations(hidden, state, action, length).draw(which, how_long, elapsed)
            end = torch.minimum(state.now + duration.clamp(min=1 / self.unit if step else 0), length)
            actions.append(actions[-1].index_put((future,), action))
            ends.append(ends[-1].index_put((future,), end))
            going = (~is_last & (end <= enough[state.owner]) & (end < length)).nonzero()[:, 0]
            if not len(going) or self.shape.classes == 1:
                break
            done = state.done.scatter(1, action[:, None], 1.0)
            slowness = state.slowness + timed * network.slowness(action, duration)
            state = State(state.owner, state.step + 1, action, state.last, done, end, slowness, state.timed + timed)
            if len(going) < len(future):
                state, future = State(*(x[going] for x in state)), future[going]
        shape = len(prefixes), dice.futures, -1
        drawn = zip(torch.stack(actions[1:], 1).view(shape).numpy(), torch.stack(ends[1:], 1).view(shape).numpy())
        return [Futures(a, e * np.float64(self.unit) - p.frames) for (a, e), p in zip(drawn, prefixes, strict=True)]
