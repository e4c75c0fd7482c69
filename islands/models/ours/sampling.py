"""Drawing whole futures from the network, one segment after another.

Shapes: B prefixes, R rows (the futures that are still being drawn). Times are in typical action lengths.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from islands.data.prefix import Prefix
from islands.futures import Futures
from islands.models.dice import Dice
from islands.models.durations import choose
from islands.models.ours.evidence import DONE, Evidence
from islands.models.ours.network import NO_TIME, FutureNetwork, Past, State


class Segment(NamedTuple):
    """One segment of each future that is still being drawn."""

    action: Tensor  # (R,)
    duration: Tensor  # (R,)
    is_last: Tensor  # (R,)


def at_the_cut(network: FutureNetwork, prefixes: Sequence[Prefix], seen: Evidence) -> State:
    """A row per prefix. Of a recogniser's labels no action is taken as known, and no boundary."""
    none, unit, usual, rows = network.shape.classes, network.shape.action_length, network.usual[:, 0].numpy(), []
    for prefix in prefixes:
        actions, lengths = prefix.runs.actions[:-1], prefix.runs.lengths[:-1]
        if prefix.noisy:
            rows.append([none, none, (prefix.frames - 0.5) / unit, 0, 0])
        else:
            before, last = [none, none, *actions[-2:]][-2:]
            slowness = (np.log(lengths / unit) - usual[actions]).clip(-2, 2).sum()
            rows.append([last, before, lengths.sum() / unit, slowness, len(actions)])
    last, before, now, slowness, timed = torch.tensor(rows, dtype=torch.float32).T
    owner = torch.arange(len(rows))
    return State(owner, 0 * owner, last.long(), before.long(), seen.roles[:, DONE], now, slowness, timed)


def current_segment(network: FutureNetwork, seen: Evidence, past: Past, state: State, dice: Tensor) -> Segment:
    """What goes on at the cut. With true labels its action is known, and it lasts at least as long as it has."""
    action = choose(past.current[state.owner], dice[0])
    hidden = network.hidden(seen, past, state) + network.hints(seen, state, action)
    elapsed = ((seen.elapsed - network.half_frame) * ~seen.noisy).clamp(min=NO_TIME)[state.owner]
    return Segment(action, *network.durations(hidden, seen, state, action).draw(dice[1], dice[2], elapsed))


def next_segment(network: FutureNetwork, seen: Evidence, past: Past, state: State, dice: Tensor) -> Segment:
    """Draw an action; then its duration, and whether the video ends with it. dice: (3, R) between 0 and 1."""
    hidden = network.hidden(seen, past, state)
    action = choose(network.action_logits(hidden, state), dice[0])
    duration, is_last = network.durations(hidden, seen, state, action).draw(dice[1], dice[2])
    return Segment(action, duration.clamp(min=2 * network.half_frame), is_last)


def after(network: FutureNetwork, seen: Evidence, state: State, segment: Segment) -> State:
    """The state once this segment is over. One whose start was not seen says nothing about the person's pace."""
    timed = (state.step > 0) | ~seen.noisy[state.owner]
    return State(
        owner=state.owner,
        step=state.step + 1,
        last=segment.action,
        before=state.last,
        done=state.done.scatter(1, segment.action[:, None], 1.0),
        now=state.now + segment.duration,
        slowness=state.slowness + timed * network.slowness(segment.action, segment.duration),
        timed=state.timed + timed,
    )


def roll_out(
    network: FutureNetwork, prefixes: Sequence[Prefix], seen: Evidence, until: Tensor, dice: Dice
) -> Iterator[tuple[Tensor, State]]:
    """After each segment: the numbers of the futures that had one, and their states.

    A future is drawn until it ends, or has passed its prefix's time `until` (B,).
    """
    past, until = network.encode(seen), torch.minimum(seen.cut + until, seen.length)
    state = State(*(x.repeat_interleave(dice.futures, 0) for x in at_the_cut(network, prefixes, seen)))
    future = torch.arange(len(state.owner))
    for step in range(network.shape.most_segments if network.shape.classes > 1 else 1):
        draw = next_segment if step else current_segment
        segment = draw(network, seen, past, state, torch.from_numpy(dice.roll(prefixes, step))[:, future])
        state = after(network, seen, state, segment)
        yield future, state
        going = (~segment.is_last & (state.now < until[state.owner])).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(future):
            future, state = future[going], State(*(x[going] for x in state))


def draw_futures(
    network: FutureNetwork, prefixes: Sequence[Prefix], seen: Evidence, until: Tensor, dice: Dice
) -> list[Futures]:
    """Each prefix's futures, in frames after its cut."""
    rows, unit = len(prefixes) * dice.futures, np.float64(network.shape.action_length)
    actions, ends = [torch.zeros(rows, dtype=torch.long)], [torch.zeros(rows)]
    for future, state in roll_out(network, prefixes, seen, until, dice):  # the others repeat their last segment
        actions.append(actions[-1].index_put((future,), state.last))
        ends.append(ends[-1].index_put((future,), state.now))
    by_prefix = (torch.stack(steps[1:], 1).view(len(prefixes), dice.futures, -1).numpy() for steps in (actions, ends))
    return [Futures(action, end * unit - p.frames) for p, action, end in zip(prefixes, *by_prefix, strict=True)]
