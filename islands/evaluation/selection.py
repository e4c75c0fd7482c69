"""Scarafoni et al. 3: choosing, step by step, between the fine and the coarse label."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from islands.arrays import Array
from islands.evaluation.predictions import Predictions, hits
from islands.losses import granularity_loss
from islands.metrics import moc
from islands.models.layers import DilatedStack
from islands.training import Batch, seeded, train, with_threads


class Right(NamedTuple):
    """Frames of each true class that got a right answer, by its level."""

    fine: Array  # (N, C)
    coarse: Array  # (N, C)


class Choices(NamedTuple):
    """What a selector sees of N forecasts with G steps, and what each of its two answers would earn."""

    inputs: Array  # (N, G, C + coarse) Eq. 5: fine and coarse probabilities
    fine: Array  # (N, G) the fine label
    coarse: Array  # (N, G) the coarse label
    counts: Array  # (N, G, C) true frames
    memberships: Array  # (C, coarse)

    @classmethod
    def of(cls, predictions: Predictions, memberships: Array) -> Choices:
        fine, coarse = predictions.probabilities, predictions.probabilities @ memberships
        return cls(
            np.concatenate([fine, coarse], -1),
            fine.argmax(-1),
            coarse.argmax(-1),
            predictions.counts(),
            memberships,
        )

    def rows(self, chosen: Array) -> Choices:
        return Choices(
            self.inputs[chosen], self.fine[chosen], self.coarse[chosen], self.counts[chosen], self.memberships
        )

    @property
    def fine_is_right(self) -> Array:
        """One minus Eq. 6's label, as the share of each step's frames."""
        return np.take_along_axis(self.counts, self.fine[..., None], 2)[..., 0] / self.counts.sum(-1).clip(min=1)

    def right(self, answer_fine: Array) -> Right:
        """What a selector earns that answers fine at these steps (N, G), and coarse at the others."""
        answered = self.counts * answer_fine[..., None]
        return Right(hits(self.fine, answered), ((self.counts - answered) * self.memberships.T[self.coarse]).sum(1))


def weighted_accuracy(fine_right: Array, coarse_right: Array, total: Array, beta: float) -> Array:
    """Eq. 1: a frame earns 1 for a right fine label and β for a right coarse one; mean over true classes."""
    return moc(fine_right + beta * coarse_right, total)


def oracle(choices: Choices, beta: float) -> Right:
    """`Choices.right` for a selector that knows the truth, and takes the larger credit on each frame."""
    is_fine = choices.fine[..., None] == np.arange(choices.counts.shape[-1])
    in_coarse = choices.memberships.T[choices.coarse] > 0
    takes_fine = is_fine & ~(in_coarse & (beta > 1))
    return Right((choices.counts * takes_fine).sum(1), (choices.counts * (in_coarse & ~takes_fine)).sum(1))


def closed_form(choices: Choices, beta: float, shares: Array) -> Array:
    """Ours: answer fine where that earns more in expectation. A frame of class c is worth 1 / shares[c]."""
    worth = choices.inputs[..., : len(shares)] / shares
    fine = np.take_along_axis(worth, choices.fine[..., None], 2)
    coarse = np.take_along_axis(worth @ choices.memberships, choices.coarse[..., None], 2)
    return (fine > beta * coarse)[..., 0]


class Selector(nn.Module):
    """Temporal convolutions over the forecast or, as the paper's baseline, an MLP on each step alone."""

    def __init__(self, inputs: int, temporal: bool, width: int = 24) -> None:
        super().__init__()
        body = DilatedStack(inputs, width, layers=4) if temporal else nn.Linear(inputs, 2 * width)
        self.layers = nn.Sequential(body, nn.ReLU(), nn.Linear(width if temporal else 2 * width, 1))

    def forward(self, probabilities: Tensor) -> Tensor:
        """(B, G, inputs) to (B, G): the log odds of answering fine."""
        return self.layers(probabilities)[..., 0]

    def answers_fine(self, choices: Choices) -> Array:
        with torch.no_grad(), with_threads(1):
            return (self(torch.as_tensor(choices.inputs)) > 0).numpy()


def selector_states(
    training: Choices, temporal: bool, gamma: float, effort: float = 1, seed: int = 0
) -> list[Selector]:
    """Minimise Eq. 9, and give the selector as it was after each eighth of the training."""
    states, updates = [], max(round(effort * (30 if len(training.fine) > 500 else 20)), 1) * 8

    def keep(update: int) -> None:
        if update % (updates // 8) == 0:
            states.append(deepcopy(selector))

    def loss(batch: Batch) -> Tensor:
        return granularity_loss(selector(batch["inputs"]), batch["right"], gamma)

    with seeded(seed):
        selector = Selector(training.inputs.shape[-1], temporal)
        examples = {"inputs": training.inputs, "right": training.fine_is_right}
        train(selector, examples, loss, updates=updates, batch_size=32, after_update=keep)
    return states


def train_selector(
    training: Choices,
    validation: Choices,
    temporal: bool,
    gamma: float,
    betas: list[float],
    effort: float = 1,
    seed: int = 0,
) -> dict[float, tuple[float, Selector]]:
    """For each β, the state of one training with the best validation weighted accuracy, and that accuracy."""
    best: dict[float, tuple[float, Selector]] = {}
    total = validation.counts.sum((0, 1))
    for state in selector_states(training, temporal, gamma, effort, seed):
        fine, coarse = (right.sum(0) for right in validation.right(state.answers_fine(validation)))
        for beta in betas:
            accuracy = float(weighted_accuracy(fine, coarse, total, beta))
            if beta not in best or accuracy >= best[beta][0]:
                best[beta] = accuracy, state
    return best
