from itertools import product

import numpy as np
import pytest
from conftest import fitted
from hypothesis import given
from hypothesis import strategies as st

from islands.evaluation import predictions, selection
from islands.evaluation.jobs import Job
from islands.evaluation.selection import Choices, closed_form, oracle, train_selector, weighted_accuracy
from islands.models.catalogue import model_spec
from islands.reproduce.experiments import granularity, precision, sureness
from islands.reproduce.lab import Lab

GROUPS = np.array([[1, 0], [1, 0], [0, 1]], dtype=np.float32)


def choices_for(p, counts):
    return Choices(np.concatenate([p, p @ GROUPS], -1), p.argmax(-1), (p @ GROUPS).argmax(-1), counts, GROUPS)


def accuracy(choices, right, beta):
    return weighted_accuracy(right[0].sum(0), right[1].sum(0), choices.counts.sum((0, 1)), beta)


def test_weighted_accuracy_by_hand():
    p = np.array([[[0.6, 0.3, 0.1], [0.6, 0.3, 0.1], [0.1, 0.1, 0.8]]])
    choices = choices_for(p, np.array([[[4, 0, 0], [1, 2, 1], [0, 2, 3]]]))
    # Class 0: 4 fine and 1 coarse of 5. Class 1: 2 coarse of 4. Class 2: 3 fine of 4.
    right = choices.right(np.array([[True, False, True]]))
    assert accuracy(choices, right, 0.5) == pytest.approx((4.5 / 5 + 1 / 4 + 3 / 4) / 3)
    assert accuracy(choices, oracle(choices, 0.5), 0.5) == pytest.approx((1 + 1 / 4 + 3 / 4) / 3)
    assert accuracy(choices, oracle(choices, 2), 2) == pytest.approx((2 + 4 / 4 + 6 / 4) / 3)
    assert choices.fine_is_right.tolist() == [[1, 0.25, 0.6]]


@given(st.integers(0, 999), st.sampled_from(granularity.BETAS))
def test_the_closed_form_is_the_best_selector_for_true_probabilities(seed, beta):
    p = np.random.default_rng(seed).dirichlet([0.7] * 3, size=(1, 4))
    choices = choices_for(p, 100 * p)
    best = max(accuracy(choices, choices.right(np.array([each])), beta) for each in product([False, True], repeat=4))
    assert accuracy(choices, choices.right(closed_form(choices, beta, p.mean((0, 1)))), beta) == pytest.approx(best)
    assert accuracy(choices, oracle(choices, beta), beta) >= best - 1e-9


@pytest.mark.parametrize("temporal", [True, False])
def test_fine_answers_grow_with_gamma(temporal):
    p = np.random.default_rng(0).dirichlet([0.7] * 3, size=(64, 10)).astype(np.float32)
    choices = choices_for(p, 100 * p)
    low, high = (train_selector(choices, choices, temporal, gamma, [0.5])[0.5][1] for gamma in (-0.9, 4))
    assert low.answers_fine(choices).mean() + 0.2 < high.answers_fine(choices).mean()


def test_each_member_forecasts_only_for_people_it_has_not_seen(kitchen, monkeypatch):
    train, ensemble = kitchen.folds[0].train, fitted("ensemble").predictor
    learned, asked = {}, {}
    monkeypatch.setattr(type(ensemble.members[0]), "learn", lambda self, data, *_: learned.update({self: data.people}))
    ensemble.learn(train, "true", 1)
    real = predictions.predict_dataset
    monkeypatch.setattr(
        predictions,
        "predict_dataset",
        lambda m, data, *a, **k: asked.update({m: data.people}) or real(m, data, *a, **k),
    )
    assert set(predictions.held_out(ensemble, train, "true").people) == set(train.people)
    assert len(asked) == 3 and not any(set(learned[member]) & set(asked[member]) for member in asked)


def test_no_selector_or_threshold_sees_a_test_person(kitchen):
    train, test = kitchen.folds[0]
    waiting = [granularity.selectors_job(Lab(), model_spec("bayesian"), train, "recognised", kitchen.hierarchy)]
    waiting.append(precision.calibration_job(Lab(), model_spec("islands"), train, "true", 0))
    people = set()
    while waiting:
        for argument in waiting.pop().arguments:
            waiting += [argument] if isinstance(argument, Job) else []
            people |= set(getattr(argument, "people", []))
    assert people == set(train.people) and not people & set(test.people)

    training, validation = granularity.split(predictions.held_out(fitted("ensemble").predictor, train, "true"))
    assert validation.people and not set(training.people) & set(validation.people)


def test_the_selector_that_is_kept_is_the_best_that_was_seen(monkeypatch):
    p = np.random.default_rng(0).dirichlet([0.7] * 3, size=(64, 10)).astype(np.float32)
    choices, seen = choices_for(p, 100 * p), []
    monkeypatch.setattr(selection, "weighted_accuracy", lambda *a: seen.append(weighted_accuracy(*a)) or seen[-1])
    score, selector = train_selector(choices, choices, True, -0.4, [0.5])[0.5]
    assert score == max(seen) > min(seen)
    assert accuracy(choices, choices.right(selector.answers_fine(choices)), 0.5) == pytest.approx(score)


def test_the_tuned_gamma_is_the_best_on_validation_people_and_the_papers_is_one_over_beta():
    selectors = {gamma: dict.fromkeys(granularity.BETAS, (-abs(gamma - 0.5), None)) for gamma in granularity.GAMMAS}
    chosen = [granularity.named_gammas("TCN", selectors, beta, "test") for beta in granularity.BETAS]
    assert [named["TCN, γ tuned"] for named in chosen] == [0.5] * 4
    assert [named["TCN, γ = 1/β"] for named in chosen] == [4, 2, 1, 0.5]
    assert [named.get("high γ for low β") for named in chosen] == [2, None, None, 0]


def test_the_papers_ensemble_trains_every_member_on_everybody(kitchen, monkeypatch):
    ensemble, learned = model_spec("ensemble", holds_out=False).build(fitted("ensemble").predictor.shape), []
    monkeypatch.setattr(type(ensemble.members[0]), "learn", lambda self, data, *_: learned.append(data.people))
    ensemble.learn(kitchen, "true", 1)
    assert learned == [kitchen.people] * 3


def test_the_kinds_of_sure_steps_by_hand():
    steps = [(0, 0.9), (0, 0.4), (0, 0.9), (1, 0.9), (1, 0.4), (1, 0.6), (2, 0.9)]
    p = np.array([[sure if c == label else (1 - sure) / 2 for c in range(3)] for label, sure in steps])
    assert sureness.kinds_of(p, closing=2).tolist() == [0, 4, 0, 2, 4, 2, 3]
    assert sureness.kinds_of(p[2:], closing=2).tolist() == [0, 1, 4, 2, 3]
