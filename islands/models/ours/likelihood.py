"""The loss of the sampled futures: how likely the network finds the segments that really came.

Shapes: B prefixes, R rows (each a segment that followed one of them). Times are in typical action lengths.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from islands.models.ours.evidence import DONE, Evidence
from islands.models.ours.network import NO_TIME, FutureNetwork, State
from islands.training import Batch

REMEMBERED = 64  # segments between the cut and a learned one that count as done


class Rows(NamedTuple):
    owner: Tensor  # (R,) the number of its prefix
    current: Tensor  # (R,) the number of the segment at that prefix's cut
    step: Tensor  # (R,) how many segments after that one it lies
    stretch: Tensor  # (R,) how much slower than the truth its video is played

    @classmethod
    def of(cls, batch: Batch) -> Rows:
        counts = batch["step_count"]
        owner, slot = (torch.arange(int(counts.max())) < counts[:, None]).nonzero().to(batch["steps"].device).T
        return cls(owner, batch["current"][owner], batch["steps"][owner, slot], batch["stretch"][owner])


def true_state(network: FutureNetwork, segments: Batch, seen: Evidence, rows: Rows) -> State:
    """The state before each row's segment, as it really was."""
    owner, current, step, stretch = rows
    here, noisy = current + step, seen.noisy[owner]
    trusted = torch.where(noisy, current, segments["first"][here])  # the first segment whose action is known
    timed = torch.minimum(trusted + noisy, here)  # the first whose duration is
    earlier = here[:, None] - 1 - torch.arange(min(network.shape.longest + 1, REMEMBERED), device=here.device)
    actions = segments["action"][earlier.clamp(min=0)]  # (R, REMEMBERED), the latest first
    last, before = actions[:, :2].masked_fill(earlier[:, :2] < trusted[:, None], network.shape.classes).T
    done = seen.roles[owner, DONE].scatter_reduce(1, actions, (earlier >= current[:, None]).float(), "amax")
    now = torch.where(noisy & (step == 0), seen.cut[owner] / stretch - network.half_frame, segments["start"][here])
    slowness = segments["slowness"][here] - segments["slowness"][timed] + (here - timed) * stretch.log()
    return State(owner, step, last, before, done, now * stretch, slowness.float(), (here - timed).float())


def futures_loss(network: FutureNetwork, segments: Batch, seen: Evidence, rows: Rows) -> Tensor:
    """Minus the log likelihood of each row's action and of its duration."""
    owner, here, at_cut = rows.owner, rows.current + rows.step, rows.step == 0
    state = true_state(network, segments, seen, rows)
    action, is_last = segments["action"][here], here == segments["last"][here]
    duration = (segments["end"][here] * rows.stretch - state.now).clamp(min=NO_TIME)
    elapsed = (seen.elapsed[owner] - rows.stretch * network.half_frame) * (at_cut & ~seen.noisy[owner])

    past = network.encode(seen)
    hidden = network.hidden(seen, past, state)
    logits = torch.where(at_cut[:, None], past.current[owner], network.action_logits(hidden, state))
    durations = network.durations(hidden + network.hints(seen, state, action), seen, state, action)
    timing = durations.log_likelihood(duration, is_last, elapsed.clamp(min=NO_TIME))
    weight = 1 + at_cut + (rows.step <= 1)  # that segment matters most, and then the next
    return ((F.cross_entropy(logits, action, reduction="none") - timing) * weight).sum() / weight.sum()
