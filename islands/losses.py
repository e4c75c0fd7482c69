"""The papers' losses. Padding in a target is -1."""

import math
from contextlib import nullcontext
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

IN_CACHE = 60_000  # so many costs, and their copies, fit in a processor's cache


def cross_entropies(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy at each step, 0 at padding. logits: (..., C); target: (...)."""
    flat = F.cross_entropy(logits.flatten(0, -2), target.flatten().long(), ignore_index=-1, reduction="none")
    return flat.view(target.shape)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / mask.sum().clamp(min=1)


def cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    """The mean over the steps that are not padding."""
    return masked_mean(cross_entropies(logits, target), target >= 0)


def uncertainty_weights(seen: Tensor, unseen: Tensor, steps: int, past: bool, future: bool) -> Tensor:
    """Ng & Fernando, Eq. 7: (1 - exp(-P/N)) · exp(-q), for q from 1.

    seen, unseen: (B,) the numbers P and N of observed and future actions. Returns (B, steps).
    """
    q = torch.arange(1, steps + 1, device=seen.device)
    weights = torch.ones(len(seen), steps, device=seen.device)
    if past:
        weights = weights * (1 - torch.exp(-seen / unseen))[:, None]
    if future:
        weights = weights * torch.exp(-q.clamp(max=30))  # beyond that the weight is lost in rounding
    return weights


def uncertainty_loss(
    logits: Tensor, target: Tensor, seen: Tensor, unseen: Tensor, past: bool = True, future: bool = True
) -> Tensor:
    """Eq. 7, averaged over the batch. With neither factor it is the summed cross-entropy."""
    weights = uncertainty_weights(seen, unseen, target.shape[1], past, future)
    return (weights * cross_entropies(logits, target)).sum(1).mean()


class ActionsAlone(NamedTuple):
    logits: Tensor  # (B, Q, C)
    target: Tensor  # (B, Q)


def without_end(logits: Tensor, target: Tensor) -> ActionsAlone:
    """A decoder's logits (B, Q, C + 1) and target (B, Q) for the actions alone: the end token becomes padding."""
    return ActionsAlone(logits[..., :-1], target.masked_fill(target == logits.shape[-1] - 1, -1))


def stopping_loss(logits: Tensor, target: Tensor) -> Tensor:
    """The cross-entropy of "is this the end token?", summed over the steps and averaged over the batch.

    It goes with a loss that covers the actions alone. With their summed cross-entropy it makes that of all the tokens.
    """
    log_odds = logits[..., -1] - logits[..., :-1].logsumexp(-1)
    ends = (target == logits.shape[-1] - 1).to(logits.dtype)
    return (F.binary_cross_entropy_with_logits(log_odds, ends, reduction="none") * (target >= 0)).sum(1).mean()


def distances(x: Tensor, y: Tensor) -> Tensor:
    """Eq. 10: the unsquared L2 cost between rows. (B, N, C) and (B, M, C) give (B, N, M)."""
    squared = x.square().sum(-1)[:, :, None] + y.square().sum(-1)[:, None] - 2 * x @ y.mT
    return squared.clamp(min=1e-12).sqrt()  # the root of 0 has no gradient


def transport_value(cost: Tensor, mass: Tensor, blur: float, iterations: int, tolerance: float) -> Tensor:
    """Eq. 8 and 9: the cheapest plan's cost, less `blur` times its entropy. cost: (B, N, N); mass: (B, N).

    Eq. 10's costs are at most √2, so exp(-cost / blur) does not underflow at a blur above 0.02, and needs no logs.
    """
    from ot.batch import bregman_projection_batch

    # The batch lies innermost in memory, so that sums over a few steps run on whole vectors.
    kernel = (cost.detach() / -blur).exp().permute(1, 2, 0).contiguous().permute(2, 0, 1)
    mass = mass.T.contiguous().T
    with nullcontext() if cost.is_cpu else cost.device:  # POT makes its first guess on the default device
        solved = bregman_projection_batch(kernel, mass, mass, max_iter=iterations, tol=tolerance)
    rows, columns = solved["potentials"]
    value = blur * (mass.xlogy(rows) + mass.xlogy(columns)).sum(1)  # the dual, which converges sooner than the plan
    moved = (solved["T"] * cost).sum((1, 2))
    return value + moved - moved.detach()  # at the optimum, the gradient is that of the cost with the plan held still


def sinkhorn_divergence(
    x: Tensor, y: Tensor, mask: Tensor, blur: float = 0.2, iterations: int = 6, tolerance: float = 1e-3
) -> Tensor:
    """Eq. 8-10, debiased: OT(x, y) - OT(x, x)/2 - OT(y, y)/2, each with entropy weight `blur`.

    x, y: (B, N, C) forecast probabilities and one-hot targets; mask: (B, N) real steps. Returns (B,).
    """
    if x.is_cpu and len(x) > (rows := max(IN_CACHE // x.shape[1] ** 2, 1)):  # a large batch goes in parts
        parts = zip(x.split(rows), y.split(rows), mask.split(rows), strict=True)
        return torch.cat([sinkhorn_divergence(*part, blur, iterations, tolerance) for part in parts])
    mass = (mask / mask.sum(1, keepdim=True).to(x.dtype)).repeat(3, 1)
    own = 1 - torch.eye(x.shape[1], device=x.device)  # a point is exactly 0 from itself
    cost = torch.cat([distances(x, y), distances(x, x) * own, distances(y, y) * own])
    across, within_x, within_y = transport_value(cost, mass, blur, iterations, tolerance).chunk(3)
    return across - within_x / 2 - within_y / 2


def dirichlet_loss(mean: Tensor, variance: Tensor, scale: Tensor, target: Tensor, groups: Tensor) -> Tensor:
    """Gast & Roth's loss for Gaussian logits: -log Dirichlet(s·m) at the smoothed one-hot target.

    mean, variance: (B, C); scale: the two positive numbers c1, c2; target: (B,) a column of `groups`;
    groups: (C, G) memberships, since a Dirichlet summed over groups is a Dirichlet. Returns (B,).
    """
    m = mean.softmax(-1)
    s = 1 / (scale[0] + scale[1] * (m.square() * variance).sum(-1, keepdim=True).sqrt())
    alpha = (s * m).clamp(min=1e-8) @ groups
    smoothed = F.one_hot(target, groups.shape[1]) * 0.99 + 0.01 / groups.shape[1]
    return (alpha.lgamma() - (alpha - 1) * smoothed.log()).sum(-1) - alpha.sum(-1).lgamma()


def sampled_logit_loss(mean: Tensor, variance: Tensor, target: Tensor, noise: Tensor) -> Tensor:
    """Kendall & Gal: minus the log of the mean softmax over sampled logits. noise: (samples, B, C)."""
    log_p = -cross_entropies(mean + variance.sqrt() * noise, target.expand(len(noise), -1))
    return math.log(len(noise)) - log_p.logsumexp(0)


def coarse_loss(logits: Tensor, target: Tensor, groups: Tensor) -> Tensor:
    """Cross-entropy of the coarse label, whose probability is the sum of its fine ones. groups: (C, G)."""
    same_group = groups[target.clamp(min=0).long()] @ groups.T
    right = (logits.softmax(-1) * same_group).sum(-1)
    return masked_mean(-right.clamp(min=1e-8).log(), target >= 0)


def granularity_loss(logit: Tensor, fine_is_right: Tensor, gamma: float) -> Tensor:
    """Scarafoni et al., Eq. 7-9: cross-entropy, in which frames with a right fine label weigh 1 + γ.

    logit: (B, T) the log odds of answering fine; fine_is_right: (B, T), one minus Eq. 6's label.
    """
    cross_entropy = -fine_is_right * F.logsigmoid(logit) - (1 - fine_is_right) * F.logsigmoid(-logit)
    granularity = -fine_is_right * F.logsigmoid(logit)
    return (cross_entropy + gamma * granularity).mean()
