"""What our forecaster is told of a prefix. Times are in typical action lengths.

Shapes: B prefixes, H classes that a prefix has shown, C classes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from islands.arrays import Array, pad
from islands.data.prefix import Prefix
from islands.training import Batch

HISTORY = 256  # the latest runs of a prefix that are read
ROLES = 6
CURRENT, PREVIOUS, DONE, SPENT, RECENT, JUST_NOW = range(ROLES)


def roles_in(prefix: Prefix, unit: float, history: int) -> tuple[Array, Array]:
    """The classes (H,) that the prefix has shown, and the part (H, ROLES) that each has played in it."""
    ends = prefix.runs.ends[-history - 1 :]
    ago = (prefix.frames - (ends if len(ends) > history else np.append(0, ends))) / unit  # of each boundary
    classes, place = np.unique(prefix.runs.actions[-history:], return_inverse=True)
    lengths, roles = ago[:-1] - ago[1:], np.zeros((len(classes), ROLES), dtype=np.float32)
    roles[place[-1], CURRENT] = 1
    roles[place[-2:-1], PREVIOUS] = 1
    finished = np.bincount(place[:-1], lengths[:-1], len(classes))
    roles[:, DONE] = 1 - np.exp(-finished / 0.05) if prefix.noisy else finished > 0  # a flicker hardly counts
    roles[:, SPENT] = np.log1p(np.bincount(place, lengths))
    np.maximum.at(roles[:, RECENT], place, np.exp(-ago[1:] / 2))
    fading = np.exp(-ago / 0.2)
    roles[:, JUST_NOW] = np.bincount(place, fading[1:] - fading[:-1]) / (1 - fading[0])
    return classes, roles


def summarise(prefixes: Sequence[Prefix], unit: float, history: int = HISTORY) -> dict[str, Array]:
    classes, roles = zip(*(roles_in(prefix, unit, history) for prefix in prefixes), strict=True)
    times = [[p.frames, p.runs.lengths[-1], p.length if p.known else np.inf] for p in prefixes]
    return {
        "classes": pad(classes, 0),
        "roles": pad(roles, 0),
        "times": np.array(times) / unit,
        "noisy": np.array([prefix.noisy for prefix in prefixes]),
    }


class Evidence(NamedTuple):
    roles: Tensor  # (B, ROLES, C)
    cut: Tensor  # (B,)
    elapsed: Tensor  # (B,) of the last observed label
    length: Tensor  # (B,) of the video; infinite if it is not known
    noisy: Tensor  # (B,) whether the labels are a recogniser's

    @classmethod
    def of(cls, summary: Batch, classes: int) -> Evidence:
        shown = summary["roles"].mT  # (B, ROLES, H)
        roles = shown.new_zeros(len(shown), ROLES, classes)
        roles.scatter_add_(2, summary["classes"][:, None].expand_as(shown), shown)
        cut, elapsed, length = summary["times"].T
        return cls(roles, cut, elapsed, length, summary["noisy"])


def soft_log(time: Tensor) -> Tensor:
    """A logarithm that stays finite at 0."""
    return (time + 0.02).log()


def clock(now: Tensor, length: Tensor, typical: float) -> list[Tensor]:
    """Five numbers that say where in a video a moment lies. Without the video's length, four of them are 0."""
    known, share = length.isfinite(), (now / length).clamp(max=1)
    by_length = [torch.ones_like(now), soft_log(length * (1 - share)), 4 * share, 2 * (length / typical).log()]
    return [(now + 0.2).log(), *torch.where(known, torch.stack(by_length), 0)]
