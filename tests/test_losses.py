import math

import numpy as np
import ot
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from torch.nn import functional as F

from islands import losses

targets = st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=5), min_size=1, max_size=3)
EXACT = {"blur": 0.3, "iterations": 3000, "tolerance": 1e-11}


def batch(sequences, seed=0):
    target = torch.tensor([s + [-1] * (5 - len(s)) for s in sequences])
    logits = torch.randn(*target.shape, 4, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    return logits, F.one_hot(target.clamp(min=0), 4).double(), target


@pytest.mark.parametrize(
    ("past", "future", "expected"),
    [
        (False, False, math.log(2) + math.log(4)),
        (True, False, (1 - math.exp(-1.5)) * (math.log(2) + math.log(4))),
        (False, True, math.exp(-1) * math.log(2) + math.exp(-2) * math.log(4)),
        (True, True, (1 - math.exp(-1.5)) * (math.exp(-1) * math.log(2) + math.exp(-2) * math.log(4))),
    ],
)
def test_uncertainty_loss_by_hand(past, future, expected):
    logits, target = torch.tensor([[[0.5, 0.5], [0.75, 0.25], [0.9, 0.1]]]).log(), torch.tensor([[0, 1, -1]])
    loss = losses.uncertainty_loss(logits, target, torch.tensor([3]), torch.tensor([2]), past, future)
    assert loss.item() == pytest.approx(expected)


def single_problem(x, y, blur):
    cost = np.linalg.norm(x[:, None] - y, axis=-1)
    plan = ot.sinkhorn(ot.unif(len(x)), ot.unif(len(y)), cost, blur, numItermax=100_000, stopThr=1e-9)
    return (plan * cost).sum() + blur * (plan * np.log(plan)).sum()


@given(targets, st.integers(0, 99))
def test_padded_divergence_equals_pots_single_problem_solver(sequences, seed):
    logits, truth, target = batch(sequences, seed)
    values = losses.sinkhorn_divergence(logits.softmax(-1), truth, target >= 0, **EXACT)
    for i, steps in enumerate(map(len, sequences)):
        x, y = logits[i, :steps].softmax(-1).numpy(), truth[i, :steps].numpy()
        expected = single_problem(x, y, 0.3) - single_problem(x, x, 0.3) / 2 - single_problem(y, y, 0.3) / 2
        assert values[i].item() == pytest.approx(expected, abs=1e-5)


@given(targets, st.integers(0, 99))
def test_the_training_defaults_are_close_to_converged(sequences, seed):
    logits, truth, target = batch(sequences, seed)
    quick = losses.sinkhorn_divergence(logits.softmax(-1).float(), truth.float(), target >= 0)
    exact = losses.sinkhorn_divergence(logits.softmax(-1), truth, target >= 0, iterations=500, tolerance=1e-7)
    assert quick.tolist() == pytest.approx(exact.tolist(), abs=0.01)


@pytest.mark.parametrize("sequences", [[[2]], [[1, 1, 1]], [[0, 1, 0, 3, 1], [2], [3, 3]]])
def test_divergence_gradient_by_finite_differences(sequences):
    logits, truth, target = batch(sequences)

    def divergence(logits):
        return losses.sinkhorn_divergence(logits.softmax(-1), truth, target >= 0, **EXACT)

    assert torch.autograd.gradcheck(divergence, logits.requires_grad_(), atol=1e-5)


@given(st.lists(st.integers(0, 3), min_size=5, max_size=5))
def test_a_perfect_forecast_in_any_order_costs_nothing(sequence):
    _, truth, target = batch([sequence])
    forecast = truth.flip(1).requires_grad_()
    value = losses.sinkhorn_divergence(forecast, truth, target >= 0, **EXACT)
    value.backward()
    assert value.item() == pytest.approx(0, abs=1e-5)
    assert forecast.grad.isfinite().all()


def test_dirichlet_loss_is_scipys_log_density_at_both_levels():
    m, variance = np.array([0.5, 0.3, 0.2]), np.array([1.0, 4.0, 0.25])
    alpha = m / (0.1 + 0.2 * math.sqrt(0.25 + 0.36 + 0.01))
    arguments = torch.tensor(m).log()[None], torch.tensor(variance)[None], torch.tensor([0.1, 0.2]), torch.tensor([1])
    fine = losses.dirichlet_loss(*arguments, torch.eye(3).double())
    coarse = losses.dirichlet_loss(*arguments, torch.tensor([[1.0, 0], [1, 0], [0, 1]]).double())
    assert fine.item() == pytest.approx(-stats.dirichlet.logpdf(np.array([0, 0.99, 0]) + 0.01 / 3, alpha), rel=1e-5)
    assert coarse.item() == pytest.approx(-stats.beta.logpdf(0.995, alpha[2], alpha[:2].sum()), rel=1e-5)


def test_sampled_logits_average_probabilities_and_not_losses():
    noise = torch.tensor([[[1.0, 0]], [[0.0, 0]]])
    loss = losses.sampled_logit_loss(torch.zeros(1, 2), torch.full((1, 2), 4.0), torch.tensor([0]), noise)
    assert loss.item() == pytest.approx(-math.log((special.expit(2) + 0.5) / 2))


def test_coarse_loss_by_hand():
    logits, groups = torch.tensor([[0.5, 0.3, 0.2]] * 2).log(), torch.tensor([[1.0, 0], [1, 0], [0, 1]])
    assert losses.coarse_loss(logits, torch.tensor([1, -1]), groups).item() == pytest.approx(-math.log(0.8))


def test_granularity_loss_by_hand():
    logit, right = torch.tensor([[0.8, 0.4]]).logit(), torch.tensor([[1.0, 0]])
    assert losses.granularity_loss(logit, right, 2).item() == pytest.approx(-(3 * math.log(0.8) + math.log(0.6)) / 2)


@given(st.floats(-0.9, 8))
def test_the_granularity_loss_is_indifferent_at_one_over_two_plus_gamma(gamma):
    logit = torch.zeros(1, requires_grad=True)
    losses.granularity_loss(logit, torch.tensor([1 / (2 + gamma)]), gamma).backward()
    assert logit.grad.item() == pytest.approx(0, abs=1e-6)


@given(targets, st.integers(0, 99))
def test_the_actions_loss_and_the_stopping_loss_make_the_whole_cross_entropy(sequences, seed):
    logits, _, target = batch(sequences, seed)  # class 3 stands for the end token
    counts = torch.ones(len(target))
    whole = losses.uncertainty_loss(logits, target, counts, counts, past=False, future=False)
    actions = losses.uncertainty_loss(*losses.without_end(logits, target), counts, counts, past=False, future=False)
    assert (actions + losses.stopping_loss(logits, target)).item() == pytest.approx(whole.item())


def test_a_batch_in_parts_has_the_same_divergences_and_gradients(monkeypatch):
    generator = torch.Generator().manual_seed(0)
    x = torch.randn(7, 4, 5, generator=generator).softmax(-1).requires_grad_()
    y, mask = torch.eye(5)[torch.randint(5, (7, 4), generator=generator)], torch.ones(7, 4, dtype=torch.bool).tril()
    found = []
    for cells in (1000, 50):
        monkeypatch.setattr(losses, "IN_CACHE", cells)
        divergences = losses.sinkhorn_divergence(x, y, mask, tolerance=0)
        found.append((divergences, torch.autograd.grad(divergences.sum(), x)))
    torch.testing.assert_close(*found)
