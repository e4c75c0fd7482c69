"""Single methods, against a slow or a hand-worked answer."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from islands.arrays import Runs
from islands.data.kitchen import CLASSES, simulate, true_future
from islands.evaluation.intervals import Jackknife
from islands.evaluation.priors import TrainingPriors, decide
from islands.models.recogniser import SWITCH, viterbi
from islands.reproduce.experiments.uncertainty import position_error


def test_eq_10_by_hand():
    """The data's distribution is (1/2, 1/2) at the first step and (1, 0) at the second, whatever the lengths."""
    counts = np.array([[[2, 0], [2, 0]], [[0, 30], [30, 0]]])
    probabilities = np.array([[[0.5, 0.5], [0.8, 0.2]], [[0.1, 0.9], [1.0, 0.0]]])
    first, second = (0 + 0 + 0.04 + 0.04) / 4, (0.16 + 0.16 + 0 + 0) / 4
    assert position_error(probabilities, counts, Jackknife(["a", "b"]))[0] == pytest.approx((first + second) / 2)


@given(st.integers(0, 9999), st.integers(1, 6))
def test_viterbi_finds_the_best_of_all_paths(seed, steps):
    log_p = 3 * np.random.default_rng(seed).normal(size=(2, steps, 3))
    for scores, found in zip(log_p, viterbi(log_p), strict=True):
        worth = {
            path: scores[range(steps), path].sum() - SWITCH * np.count_nonzero(np.diff(path))
            for path in product(range(3), repeat=steps)
        }
        assert tuple(found) == max(worth, key=worth.get)


def test_viterbi_smooths_a_flicker_and_keeps_a_real_change():
    sure, unsure = np.log([0.98, 0.02]), np.log([0.1, 0.9])
    assert viterbi(np.array([[sure, unsure, sure, sure[::-1], sure[::-1]]])).tolist() == [[0, 0, 0, 1, 1]]


def test_the_kitchens_true_future_by_hand():
    """After these steps only tea is being made: the water is poured, then milk half of the time."""
    actions = [CLASSES.index(name) for name in ("enter", "take_cup", "boil_water", "add_tea", "pour_water")]
    p = true_future(Runs(np.array(actions), np.array([25, 60, 230, 270, 271])), 420, np.array([1.0, 75, 148]))
    assert p.sum(1) == pytest.approx(1)
    assert p[0, CLASSES.index("pour_water")] == pytest.approx(1) and p[2, CLASSES.index("leave")] > 0.99
    possible = [CLASSES.index(name) for name in ("pour_water", "pour_milk", "stir_cup", "leave")]
    assert p[1, possible].sum() == pytest.approx(1) and 0.1 < p[1, possible[1]] < 0.9


def test_the_kitchens_true_future_is_calibrated_on_the_kitchens_own_videos():
    said, happened = [], []
    for video in simulate(people=150, videos_each=1, seed=5):
        cut, times = video.length // 3, np.linspace(0.01, 0.6, 12) * video.length
        said.append(true_future(video.runs.before(cut), video.length, times, samples=1500))
        happened.append(np.eye(len(CLASSES))[video.runs.at(cut + times)])
    said, happened = np.ravel(said), np.ravel(happened)
    for low, high in ((0, 0.02), (0.02, 0.3), (0.3, 0.7), (0.7, 0.98), (0.98, 1.01)):
        chosen = (low <= said) & (said < high)
        assert chosen.sum() > 100 and happened[chosen].mean() == pytest.approx(said[chosen].mean(), abs=0.04)


def test_the_two_rules_by_hand():
    profile = np.array([[9.0, 1]] * 50 + [[1, 9]] * 50)  # class 0 fills the first half, and class 1 the second
    priors, p = TrainingPriors(profile, np.ones(101)), np.array([0.7, 0.3])
    early, late = priors.shares_after(100, 300, 1000), priors.shares_after(500, 300, 1000)
    assert early == pytest.approx([0.91, 0.11]) and late == pytest.approx([0.11, 0.91])
    assert [decide(p, "likeliest", early), decide(p, "balanced", early), decide(p, "balanced", late)] == [0, 1, 0]
