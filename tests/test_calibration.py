"""Thresholds by hand, and islands that keep their word."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import fitted
from hypothesis import given
from hypothesis import strategies as st

import islands
from islands.arrays import Runs
from islands.data.dataset import spans_of
from islands.data.kitchen import simulate
from islands.evaluation import calibration
from islands.evaluation.calls import Calls, Cut
from islands.evaluation.forecasting import GridForecast
from islands.evaluation.plausibility import worst_stretch
from islands.evaluation.thresholds import precision_row, thresholds

GROUPS = np.array([[1, 0], [1, 0], [0, 1]], dtype=np.float32)
VIDEO = replace(next(iter(simulate())), length=100)


def calls_of(confidence, right, cuts=None):
    """A person for each row of `right`, with 100 frames at each confidence."""
    right = np.array(right, dtype=float)
    cuts = [Cut(replace(VIDEO, person=f"p{i}"), cut) for i, cut in enumerate(cuts or [10] * len(right))]
    fine_only = [np.stack([x, 0 * right], -1) for x in (np.broadcast_to(confidence, right.shape), right)]
    return Calls(cuts, np.full(right.shape, 100), *fine_only)


def fine_row(calls, request, **options):
    return thresholds(calls, **options)[precision_row(request), 0]


def test_thresholds_by_hand():
    calls = calls_of([0.95, 0.5], [[100, 50]] * 20)
    threshold, measured, _, _, coverage = fine_row(calls, 0.9)
    assert 0.5 < threshold <= 0.95 and (measured, coverage) == (1, 0.5)
    assert fine_row(calls, 0.7)[[1, 4]].tolist() == [0.75, 1]
    assert fine_row(calls_of([0.95, 0.5], [[100, 50]] * 4), 0.6)[0] == np.inf  # too few people


def test_a_threshold_is_cautious_only_as_far_as_people_differ():
    """Both groups are right on 80% of their calls: with a standard error of 1/60, and of 1/15."""
    alike, unlike = calls_of([0.9], [[75], [85]] * 5), calls_of([0.9], [[60], [100]] * 5)
    assert [np.isfinite(fine_row(alike, request)[0]) for request in (0.79, 0.81)] == [True, False]
    assert [np.isfinite(fine_row(unlike, request)[0]) for request in (0.75, 0.77)] == [True, False]
    assert fine_row(alike, 0.79)[1:4] == pytest.approx([0.8, 0.8 - 2.262 / 60, 0.8 + 2.262 / 60], abs=1e-3)


def test_without_the_length_a_threshold_must_hold_in_every_fifth():
    calls = calls_of([0.95, 0.7], [[100, 90]] * 20 + [[100, 10]] * 5, cuts=[10] * 20 + [90] * 5)
    assert fine_row(calls, 0.8)[4] == 1 and fine_row(calls, 0.8, in_each_fifth=True)[4] == 0.5


def test_coarse_calls_are_judged_only_on_the_frames_that_fine_calls_leave(kitchen):
    """Each forecast is sure and right for 90 frames. For 10 more it is sure of the wrong coarse label."""
    videos = [replace(video, length=500, spans=np.array([[0, 190, 0], [190, 500, 2]])) for video in kitchen]
    forecast = GridForecast(np.array([[0.99, 0.01, 0], [0.5, 0.49, 0.01]]), np.ones(2), np.array([0, 90, 100]))
    fine, coarse = thresholds(Calls.of([forecast] * 18, [Cut(v, 100) for v in videos], GROUPS))[precision_row(0.92)]
    assert fine[[1, 4]].tolist() == [1, 0.9] and coarse[0] == np.inf


def test_a_call_after_the_end_is_wrong():
    video = replace(VIDEO, spans=np.array([[0, 100, 0]]))
    forecast = GridForecast(np.array([[1.0, 0, 0]]), np.array([0.5]), np.array([0, 40]))
    calls = Calls.of([forecast], [Cut(video, 90)], GROUPS)
    assert (calls.frames.item(), calls.right.ravel().tolist(), calls.confidence.max()) == (40, [10, 10], 0.5)


def test_each_member_is_calibrated_only_on_people_it_has_not_seen(kitchen, monkeypatch):
    train, model, asked = kitchen.folds[0].train, fitted("ensemble"), []
    real = calibration.prefixes_at
    monkeypatch.setattr(calibration, "prefixes_at", lambda cuts, input: asked.append(cuts) or real(cuts, input))
    calibration.held_out_calls(model.predictor, train, model.priors, next(calibration.situations(train, "true", 40)))
    assert [sorted({cut.video.person for cut in cuts}) for cuts in asked] == [f.test.people for f in train.by_person(3)]


@pytest.mark.parametrize("with_length", [True, False])
@pytest.mark.parametrize("fifth", range(5))
def test_islands_keep_their_precision_all_along_the_video(good_model, fifth, with_length):
    right = called = 0
    for video, cut in calibration.spread_over(simulate().folds[0].test, fifth / 5, (fifth + 1) / 5, 96):
        labels, length = video.labels, video.length if with_length else None
        found = good_model.forecast(labels[:cut], video.length - cut if with_length else 2000, length).islands(0.8)
        for start, end, _, label, _ in found[found["level"] == "fine"].itertuples(index=False):
            right, called = right + np.sum(labels[cut + start : cut + end] == label), called + end - start
    assert called > 500 and right / called > 0.74


def test_flickering_labels_passed_as_true_get_no_islands(good_model):
    rng, calm = np.random.default_rng(0), 0
    for video in simulate().folds[0].test:
        seen = video.labels[: video.length // 2]
        calm += "fine" in set(good_model.forecast(seen, 100, video.length).islands(0.6)["level"])
        flickering = np.where(rng.random(len(seen)) < 0.05, rng.choice(video.classes, len(seen)), seen)
        assert set(good_model.forecast(flickering, 100, video.length).islands(0.6)["level"]) == {"unknown"}
    assert calm >= 45  # of 48


def test_an_action_that_has_gone_on_far_too_long_gets_no_islands(good_model):
    assert set(good_model.forecast(["enter"] * 5000, 100).islands(0.6)["level"]) == {"unknown"}


@given(st.lists(st.integers(-9, 9), max_size=8))
def test_the_worst_stretch(excess):
    sums = [sum(excess[i:j]) for i in range(len(excess) + 1) for j in range(i, len(excess) + 1)]
    assert worst_stretch(np.array(excess)) == max(sums)


def test_unpredictable_data_gets_no_islands(kitchen):
    rng = np.random.default_rng(0)
    noise = {
        v.id: replace(v, length=60, spans=spans_of(Runs.of(rng.integers(20, size=60))), recognised={}) for v in kitchen
    }
    model = islands.fit(replace(kitchen, videos=noise), effort=0.02, device="cpu")
    seen = next(iter(noise.values())).labels[:20]
    assert model.forecast(seen, 30, 60).islands(0.8)["level"].tolist() == ["unknown"]
