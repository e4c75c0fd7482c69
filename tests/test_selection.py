from dataclasses import replace
from itertools import product
from unittest.mock import Mock

import numpy as np
import pytest
from conftest import fitted
from hypothesis import given
from hypothesis import strategies as st

from islands.arrays import Runs
from islands.data.dataset import spans_of
from islands.data.hierarchy import memberships_of
from islands.evaluation import calibration, selection
from islands.evaluation.intervals import Jackknife
from islands.evaluation.jobs import Job
from islands.evaluation.predictions import Predictions, predict_dataset
from islands.evaluation.selection import Choices, closed_form, oracle, train_selector, weighted_accuracy
from islands.models.catalogue import model_spec
from islands.reproduce.experiments import granularity, precision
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
    real = calibration.predict_dataset
    monkeypatch.setattr(
        calibration, "predict_dataset", lambda m, data, *rest: asked.update({m: data.people}) or real(m, data, *rest)
    )
    assert set(calibration.held_out(ensemble, train, "true").people) == set(train.people)
    assert len(asked) == 3 and not any(set(learned[member]) & set(asked[member]) for member in asked)


def test_no_selector_or_threshold_sees_a_test_person(kitchen, monkeypatch):
    train, test = kitchen.folds[0]
    waiting = [granularity.selectors_job(Lab(), model_spec("bayesian"), train, "recognised", kitchen.hierarchy)]
    people = set()
    while waiting:
        for argument in waiting.pop().arguments:
            waiting += [argument] if isinstance(argument, Job) else []
            people |= set(getattr(argument, "people", []))
    assert people == set(train.people) and not people & set(test.people)

    tables, real, ensemble = [], precision.thresholds, fitted("ensemble").predictor
    monkeypatch.setattr(
        precision,
        "thresholds",
        lambda predictions, groups: tables.append(predictions.people) or real(predictions, groups),
    )
    precision.measure(ensemble, ensemble, train, test, "true", {"given": kitchen.hierarchy})
    assert set(tables[0]) == set(train.people)
    training, validation = granularity.split(calibration.held_out(ensemble, train, "true"))
    assert validation.people and not set(training.people) & set(validation.people)


def threshold_for(people, request):
    """Each person has 100 frames at confidence 0.95, all right, and 100 at 0.5, half right."""
    confidence, right, total = (np.tile(row, (people, 1)) for row in ([0.95, 0.5], [100, 50], [100, 100]))
    people = Jackknife([f"p{i}" for i in range(people)])
    return calibration.lowest_threshold(confidence, right, total, people, np.array([request]), slack=10)[0]


def test_thresholds_by_hand():
    threshold, measured, _, _, frames = threshold_for(20, 0.9)
    assert 0.5 < threshold <= 0.95 and (measured, frames) == (1, 2000)
    assert threshold_for(20, 0.7)[:2].tolist() == [0.5, 0.75]
    assert threshold_for(20, 0.999)[0] == threshold_for(4, 0.6)[0] == np.inf


def test_unpredictable_data_gets_no_islands(kitchen):
    import islands

    rng = np.random.default_rng(0)
    noise = {v.id: replace(v, spans=spans_of(Runs.of(rng.integers(20, size=v.length))), recognised={}) for v in kitchen}
    model = islands.fit(replace(kitchen, videos=noise), effort=0.02, device="cpu")
    assert model.forecast(["enter"] * 100, 100, 500).islands(0.8)["level"].tolist() == ["unknown"]


def test_a_threshold_must_be_reached_by_half_a_standard_error():
    """Ten people with 100 calls each: half are right 70 times, and half 90. So 0.8, with a standard error of 1/30."""
    confidence, right, total = np.full((10, 1), 0.9), np.array([[70], [90]] * 5), np.full((10, 1), 100)
    people = Jackknife(list("abcdefghij"))
    rows = calibration.lowest_threshold(confidence, right, total, people, np.array([0.78, 0.79]), slack=1e-9)
    assert np.isfinite(rows[:, 0]).tolist() == [True, False]
    assert rows[0, 1:4] == pytest.approx([0.8, 0.8 - 2.262 / 30, 0.8 + 2.262 / 30], abs=1e-3)


def test_coarse_calls_are_judged_only_on_the_frames_that_fine_calls_leave(kitchen):
    """Each forecast is sure and right for 90 frames. For 10 more it is sure of the wrong coarse label."""
    spans = np.array([[0, 190, 0], [190, 500, 2]])
    videos = [replace(video, length=500, spans=spans) for video in kitchen]
    p, edges = np.array([[0.99, 0.01, 0], [0.5, 0.49, 0.01]]), np.array([0, 90, 100])
    made = Predictions(videos, np.full(18, 0.2), np.tile(p, (18, 1, 1)), np.tile(edges, (18, 1)))
    fine, coarse = calibration.thresholds(made, GROUPS)[calibration.precision_row(0.8)]
    assert fine[[1, 4]].tolist() == [1, 0.9] and coarse[0] == np.inf


def test_the_selector_that_is_kept_is_the_best_that_was_seen(monkeypatch):
    p = np.random.default_rng(0).dirichlet([0.7] * 3, size=(64, 10)).astype(np.float32)
    choices, seen = choices_for(p, 100 * p), []
    monkeypatch.setattr(selection, "weighted_accuracy", lambda *a: seen.append(weighted_accuracy(*a)) or seen[-1])
    score, selector = train_selector(choices, choices, True, -0.4, [0.5])[0.5]
    assert score == max(seen) > min(seen)
    assert accuracy(choices, choices.right(selector.answers_fine(choices)), 0.5) == pytest.approx(score)


def test_the_tuned_gamma_is_the_best_on_validation_people_and_the_papers_is_one_over_beta(kitchen):
    model = fitted("repeat_last")
    made = predict_dataset(model.predictor, kitchen.folds[0].test, "true")
    choices = Choices.of(made, memberships_of(kitchen.classes, kitchen.hierarchy))
    selectors = {  # each answers with its own γ, and the one nearest to 0.5 is the best
        gamma: dict.fromkeys(granularity.BETAS, (-abs(gamma - 0.5), Mock(answers_fine=Mock(return_value=gamma))))
        for gamma in granularity.GAMMAS
    }
    answers = granularity._answers(made, choices, model.priors, {"TCN": selectors}, sweep=False)
    chosen = {(name, beta): gamma for name, beta, _, gamma in answers}
    assert [chosen["TCN, γ tuned", beta] for beta in granularity.BETAS] == [0.5] * 4
    assert [chosen["TCN, γ = 1/β", beta] for beta in granularity.BETAS] == [4, 2, 1, 0.5]
