import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, recall_score

from islands import metrics
from islands.arrays import Runs
from islands.evaluation.grids import step_edges
from islands.evaluation.predictions import hits

labels = st.lists(st.integers(0, 4), min_size=1, max_size=40)
seeds = st.integers(0, 10_000)


@given(labels, seeds)
def test_moc_is_macro_recall_over_the_classes_that_occur(truth, seed):
    truth = np.array(truth)
    guess = np.random.default_rng(seed).integers(5, size=len(truth))
    right, total = np.bincount(truth, truth == guess, 5), np.bincount(truth, minlength=5)
    assert metrics.moc(right, total) == pytest.approx(
        recall_score(truth, guess, labels=np.unique(truth), average="macro")
    )
    assert metrics.frame_accuracy(right, total) == pytest.approx((truth == guess).mean())


@given(labels, st.floats(0.3, 9), seeds)
def test_grid_counts_score_exactly_as_frames_do(truth, step, seed):
    truth = np.array(truth)
    edges = step_edges(step, len(truth), int(len(truth) / step) + 1)
    guess = np.random.default_rng(seed).integers(5, size=len(edges) - 1)
    right = hits(guess[None], Runs.of(truth).counts(edges, 5)[None])[0]
    assert right.tolist() == np.bincount(truth, truth == np.repeat(guess, np.diff(edges)), 5).tolist()


@given(labels, st.integers(1, 39))
def test_runs_cut_like_frames(frames, cut):
    runs, cut = Runs.of(np.array([*frames, 9])), min(cut, len(frames))
    for part, expected in ((runs.before(cut), frames[:cut]), (runs.after(cut), [*frames[cut:], 9])):
        assert np.repeat(part.actions, part.lengths).tolist() == expected
        assert part.lengths.min() > 0


def test_bleu_by_hand():
    assert metrics.bleu([1, 2, 3, 4], [1, 2, 4, 5]) == pytest.approx([3 / 4, (3 / 4 * 1 / 3) ** 0.5])
    assert metrics.bleu([1, 2, 3, 4], [1, 2]) == pytest.approx([np.exp(-1), np.exp(-1)])
    assert metrics.bleu([1], [1]) == [1, 0]
    assert metrics.bleu([1, 2], [1, 1])[0] == 0.5


@given(labels, labels)
def test_sequence_scores_lie_between_0_and_1(truth, guess):
    assert all(0 <= score <= 1 for score in [*metrics.bleu(truth, guess), metrics.item_accuracy(truth, guess)])
    assert metrics.bleu(truth, truth)[0] == metrics.item_accuracy(truth, truth) == 1


def test_item_accuracy_is_over_the_reference():
    assert metrics.item_accuracy([1, 2, 3, 4], [1, 3]) == 0.25
    assert metrics.item_accuracy([1], [1, 2, 3]) == 1


@given(seeds)
def test_map_agrees_with_scikit_learn_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    scores, present = rng.integers(4, size=(30, 3)) / 4, rng.random((30, 3)) < 0.3
    present[0], present[:, 2] = True, False
    person, weights = rng.integers(4, size=30), rng.random((2, 4)) + 0.1
    expected = [average_precision_score(present[:, :2], scores[:, :2], sample_weight=w[person]) for w in weights]
    assert metrics.mean_average_precision(scores, present, person, weights) == pytest.approx(expected)


def test_probability_scores_by_hand():
    p, counts = np.array([0.8, 0.2]), np.array([3, 1])
    assert metrics.negative_log_likelihood(p, counts) == pytest.approx(-3 * np.log(0.8) - np.log(0.2), abs=1e-3)
    assert metrics.brier(p, counts) == pytest.approx(3 * 0.08 + 1.28)
    assert metrics.tempered(p, 2) == pytest.approx([2 / 3, 1 / 3])
    assert metrics.calibration_error(np.array([3.0, 9]), np.array([5, 8]), np.array([10, 10])) == pytest.approx(0.15)
