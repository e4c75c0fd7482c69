"""Sampled futures, and the questions that are read off them."""

import pickle
import threading
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import DENSE, fitted, write_folder
from hypothesis import given
from hypothesis import strategies as st

import islands
from islands import DataError
from islands.data import kitchen as recipes
from islands.data.kitchen import simulate, true_future
from islands.evaluation.grids import graded_grid
from islands.futures import Futures
from islands.models.durations import Durations
from islands.scenarios import covering
from islands.training import seeded

SEEN = ["enter"] * 25 + ["take_pan"] * 40 + ["take_bowl"] * 35 + ["crack_egg"] * 30
THREE = Futures(np.array([[0, 1, 0], [0, 2, 2], [0, 0, 0]]), np.array([[2.0, 4, 6], [1, 5, 5], [3, 3, 3]]))


def test_readings_by_hand():
    assert THREE.remaining.tolist() == [6, 5, 3] and THREE.next_actions().tolist() == [1, 2, -1]
    assert THREE.next_starts(3).tolist() == [[4, 2, np.inf], [np.inf, np.inf, 1], [np.inf] * 3]
    assert THREE.labels_at(np.arange(4) + 1.5).tolist() == [[0, 1, 1, 0], [2, 2, 2, 2], [0, 0, -1, -1]]
    probabilities, ongoing = THREE.votes(np.array([1.5, 3.5, 99]), 3)
    assert probabilities == pytest.approx(np.array([[2 / 3, 0, 1 / 3], [0, 1 / 2, 1 / 2], [2 / 3, 0, 1 / 3]]), abs=1e-3)
    assert ongoing == pytest.approx([1, 2 / 3, 0])
    assert [x.tolist() for x in THREE.ending_at(4)] == [
        [[0, 1, 1], [0, 2, 2], [0, 0, 0]],
        [[2, 4, 4], [1, 4, 4], [4] * 3],
    ]


def test_scenarios_are_distinct_and_weighed_by_the_futures_that_they_stand_for():
    rows = [0, 1, 1, 1, 2, 2]
    chosen = covering(Futures(THREE.actions[rows], THREE.ends[rows]), 6, count=5)
    assert chosen.futures.remaining.tolist() == [5, 3, 6] and chosen.weights == pytest.approx([1 / 2, 1 / 3, 1 / 6])


@given(st.floats(0.01, 5000), st.integers(1, 10**7), st.integers(1, 10**7))
def test_the_grid_is_finest_at_the_cut_and_a_longer_one_only_adds_steps(step, one, other):
    short, long = graded_grid(step, min(one, other)), graded_grid(step, max(one, other))
    assert np.array_equal(short.times, long.times[: len(short.times)]) and short.edges[-1] == min(one, other)
    assert long.edges[:2].tolist() == [0, 1] and (np.diff(long.edges) > 0).all() and len(long.times) < 1500
    assert (np.diff(long.edges) <= long.edges[:-1] / 8 + 1.2).all()


@given(st.integers(0, 999), st.sampled_from([3.0, np.inf]), st.floats(0.01, 2))
def test_drawn_durations_follow_the_likelihood(seed, left, elapsed):
    """The share of draws that go on and last under 2.5, against the integral of the density."""
    rng, count = np.random.default_rng(seed), 4000
    parts = [rng.normal(size=4), rng.normal(size=4), rng.uniform(0.2, 1, size=4)]
    durations = Durations(*(torch.tensor(x).expand(count, 4) for x in parts), torch.full((count,), left).double())
    so_far = torch.full((count,), elapsed).double()
    drawn = durations.draw(*torch.tensor(rng.random((2, count))), so_far)
    assert (drawn.duration >= elapsed - 1e-6).all() and (drawn.duration <= left).all()
    y = torch.linspace(*(np.log(d / (1 - d / left)) for d in (elapsed, 2.5)), count).double()
    density = durations.log_likelihood(1 / (torch.exp(-y) + 1 / left), torch.zeros(count).bool(), so_far).exp()
    share = (~drawn.is_last & (drawn.duration < 2.5)).double().mean()
    assert share.item() == pytest.approx(torch.trapezoid(density, y).item(), abs=0.035)


@pytest.mark.parametrize("input", ["true", "recognised"])
@pytest.mark.parametrize("length", [None, 900])
def test_samples_events_and_ongoing_agree(good_model, length, input):
    horizon = 770 if length else 2500
    forecast = good_model.forecast(SEEN, horizon, length, input=input)
    samples = forecast.sample(1500, seed=1)
    going = pd.notna(samples)
    assert np.abs(going.mean(0) - forecast.ongoing).max() < 0.08 and (np.diff(going.astype(int)) <= 0).all()
    low, middle, high = forecast.remaining()["frames"].astype(int)
    assert [np.sum(forecast.ongoing > 1 - q + 1e-9) for q in (0.1, 0.5, 0.9)] == [low, middle, high]
    assert forecast.remaining()["seconds"].tolist() == [low / 5, middle / 5, high / 5]
    starts = (samples[:, 1:] == "fry_egg") & (samples[:, :-1] != "fry_egg")
    for frames in (150, 300, 700):
        assert forecast.starts_within("fry_egg", frames) == pytest.approx(
            starts[:, : frames - 1].any(1).mean(), abs=0.08
        )
    first = int(forecast.time_until("fry_egg")["frames"][0.1])
    assert forecast.starts_within("fry_egg", first) < 0.1 <= forecast.starts_within("fry_egg", first + 1)
    if input == "true":
        following = pd.Series([next((x for x in row if x != SEEN[-1]), None) for row in samples]).value_counts() / 1500
        assert forecast.next_action().sub(following, fill_value=0).abs().max() < 0.04
        for frame in (0, 60, 200):
            shares = pd.Series(samples[:, frame]).value_counts(normalize=True)
            assert forecast.probabilities.iloc[frame].sub(shares, fill_value=0).abs().max() < 0.15


def test_events_look_past_the_horizon_and_a_seed_gives_one_sample(good_model):
    short, long = good_model.forecast(SEEN, 5), good_model.forecast(SEEN, 900)
    assert short.remaining().equals(long.remaining()) and short.next_action().equals(long.next_action())
    assert np.array_equal(short.sample(9, seed=3), long.sample(9, seed=3)[:, :5])
    assert not np.array_equal(long.sample(9, seed=3), long.sample(9, seed=4))
    assert pickle.loads(pickle.dumps(short)).time_until("fry_egg").equals(long.time_until("fry_egg"))
    assert np.isinf(long.time_until("boil_water")["frames"][0.5])


def true_median_left(seen, rests):
    """By the kitchen's own rules: the cook's pace follows from the finished actions, and the last has not ended yet."""
    rng, surprise = np.random.default_rng(0), np.log(seen.lengths[:-1]) - recipes.LOG_FRAMES[seen.actions[:-1]]
    precision, lefts = recipes.PACE**-2 + len(surprise) * recipes.SPREAD**-2, []
    for pace in rng.normal(surprise.sum() / recipes.SPREAD**2 / precision, precision**-0.5, 2000):
        actions = [seen.actions[-1], *rests[rng.integers(len(rests))]]
        lengths = rng.lognormal(recipes.LOG_FRAMES[actions] + pace, recipes.SPREAD)
        if lengths[0] >= seen.lengths[-1]:
            lefts.append(lengths.sum() - seen.lengths[-1])
    return np.median(lefts)


def test_the_futures_agree_with_the_kitchens_true_distribution(good_model):
    """In total variation, which is about 0.8 for repeating the last label."""
    transcripts, next_gaps, frame_gaps, ratios = recipes._transcripts(), [], [], []
    for video in list(simulate().folds[0].test)[::3]:
        cut, times = video.length // 3, np.arange(0, video.length // 2, 20)
        seen = video.runs.before(cut)
        rests = [t[len(seen.actions) :] for t in transcripts if t[: len(seen.actions)] == tuple(seen.actions)]
        following = pd.Series([recipes.CLASSES[rest[0]] for rest in rests]).value_counts(normalize=True)
        live = good_model.forecast(video.labels[:cut], 1)
        next_gaps.append(live.next_action().sub(following, fill_value=0).abs().sum() / 2)
        ratios.append(live.remaining()["frames"][0.5] / true_median_left(seen, rests))
        made = good_model.forecast(video.labels[:cut], video.length // 2, video.length).probabilities.to_numpy()
        frame_gaps.append(np.abs(made[times] - true_future(seen, video.length, times + 0.5)).sum(1).mean() / 2)
    assert np.mean(next_gaps) < 0.22 and np.mean(frame_gaps) < 0.25 and np.median(ratios) == pytest.approx(1, abs=0.15)


def test_near_the_end_the_video_is_expected_to_end(good_model):
    video = next(iter(simulate().folds[0].test))
    forecast = good_model.forecast(video.labels[:-10], 400)
    assert forecast.next_action().sum() < 0.15 and forecast.ongoing.iloc[-1] < 0.1
    assert forecast.islands(0.6).query("level != 'unknown'")["end"].max() < 40
    assert np.allclose(forecast.probabilities.sum(axis=1), 1, atol=1e-5)


def test_scenarios_tile_their_time(good_model):
    table = good_model.forecast(SEEN, 500, 900).scenarios(4)
    assert list(table) == ["scenario", "weight", "start", "end", "label"]
    weights = table.groupby("scenario")["weight"].first()
    assert (
        weights.index.tolist() == [1, 2, 3, 4] and weights.is_monotonic_decreasing and weights.sum() == pytest.approx(1)
    )
    for _, rows in table.groupby("scenario"):
        assert [0, *rows["end"]] == [*rows["start"], 500]


def test_times_may_be_timedeltas_at_any_frame_rate(good_model):
    forecast = good_model.forecast(SEEN, timedelta(minutes=1), pd.Timedelta(seconds=180))
    assert forecast.probabilities.equals(good_model.forecast(SEEN, 300, 900).probabilities)
    assert forecast.starts_within("stir_egg", np.timedelta64(20, "s")) == forecast.starts_within("stir_egg", 100)
    slow, fast = good_model.forecast(SEEN, 9), good_model.forecast(np.repeat(SEEN, 10), 9, fps=50)
    assert fast.remaining()["seconds"].to_numpy() == pytest.approx(slow.remaining()["seconds"].to_numpy(), abs=0.2)


def test_other_models_answer_what_they_can_and_wrong_questions_are_refused(good_model):
    told = fitted("rnn").forecast(SEEN, 9, 900)
    assert told.ongoing.tolist() == [1] * 9 and told.remaining()["frames"].tolist() == [770] * 3
    ours, no_rate = good_model.forecast(SEEN, 9), islands.Model(**vars(good_model) | {"fps": None})
    for call, message in [
        (told.next_action, "no whole futures"),
        (fitted("rnn").forecast(SEEN, 9).remaining, "no whole futures"),
        (lambda: islands.score(fitted("rnn"), simulate().folds[0].test, samples=5), "whole futures"),
        (lambda: ours.time_until("fry_eggs"), "nearest.*'fry_egg'"),
        (lambda: ours.starts_within("fry_egg", -1), "frames"),
        (lambda: ours.sample(0), "count"),
        (lambda: ours.sample(3, seed=-1), "seed"),
        (lambda: ours.scenarios(2.5), "count"),
        (lambda: good_model.forecast(SEEN, timedelta(0)), "horizon"),
        (lambda: no_rate.forecast(SEEN, timedelta(seconds=9)), "frame rate"),
    ]:
        with pytest.raises(DataError, match=message):
            call()


@pytest.mark.parametrize("name", DENSE)
def test_a_fit_in_one_thread_does_not_hold_up_a_forecast_in_another(name):
    model, made = fitted(name), []
    expected = model.forecast(SEEN, 200).probabilities
    with seeded(5):  # as a fit holds it
        state = torch.get_rng_state()
        thread = threading.Thread(target=lambda: made.append(model.forecast(SEEN, 200).probabilities), daemon=True)
        thread.start()
        thread.join(30)
        assert made and made[0].equals(expected) and torch.equal(state, torch.get_rng_state())


def test_a_long_video_of_short_actions(tmp_path):
    rng = np.random.default_rng(0)
    videos = {f"v{v}": np.repeat([f"a{k % 6}" for k in range(150)], rng.integers(27, 34, 150)) for v in range(6)}
    train, test = islands.load_dataset(write_folder(tmp_path, videos)).folds[0]
    model, labels = islands.fit(train, effort=0.3, calibrated=False, device="cpu"), videos["v5"]
    for length in (None, len(labels)):
        made = {cut: model.forecast(labels[:cut], 60, length).labels() for cut in range(500, 3500, 97)}
        assert np.mean([each[0] == labels[cut] for cut, each in made.items()]) > 0.9
        assert np.mean([each == labels[cut : cut + 60] for cut, each in made.items()]) > 0.75
    (future,) = model.forecast(labels[:100], len(labels) - 100, len(labels)).sample(1)
    assert np.sum(future[1:] != future[:-1]) > 100
    assert (
        islands.score(model, test)["moc"].mean() > islands.score(islands.fit(train, "repeat_last"), test)["moc"].mean()
    )


def test_the_stochastic_protocol_scores_the_very_samples_of_the_api(good_model):
    test = simulate().folds[0].test
    test = replace(test, videos=dict(list(test.videos.items())[:6]))
    row = islands.score(good_model, test, samples=7).iloc[0]
    right, best, total = (pd.Series(0.0, list(test.classes)) for _ in range(3))
    for video in test:
        start, end = int(0.2 * video.length), int((0.2 + 0.1) * video.length)
        truth = video.labels[start:end]
        drawn = good_model.forecast(video.labels[:start], end - start, video.length).sample(7)
        hits = pd.DataFrame((drawn == truth).T).groupby(truth).sum()  # classes × draws
        frames = pd.Series(truth).value_counts()
        top = hits[hits.div(frames, axis=0).mean().round(12).idxmax()]
        right, best, total = (
            x.add(y, fill_value=0) for x, y in ((right, hits.mean(axis=1)), (best, top), (total, frames))
        )
    assert [row["mean_moc"], row["top1_moc"]] == pytest.approx([100 * (x / total).mean() for x in (right, best)])


def test_the_rule_as_a_number(good_model):
    forecast = good_model.forecast(SEEN, 500, 900)
    assert forecast.labels(0) == forecast.labels() and forecast.labels(rule=1) == forecast.labels("balanced")
    assert forecast.labels(0.5) == (forecast.probabilities / forecast.shares**0.5).idxmax(axis=1).tolist()
