"""Intervals over people and seeds, and differences between methods."""

import numpy as np
import pandas as pd
import pytest
from conftest import fitted
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import islands
from islands.data.kitchen import simulate
from islands.evaluation.dense_scores import pooled
from islands.evaluation.intervals import Jackknife, interval, mean_of
from islands.evaluation.predictions import hits, predict_dataset
from islands.evaluation.results import formatted, pick, summarise
from islands.metrics import ratio

NOISE = np.random.default_rng(0).normal(size=2000)


def mean(values, names=None):
    people = Jackknife([f"p{i}" for i in range(len(values))] if names is None else names)
    return people.estimate(ratio(people.sum(np.array(values)), people.sum(np.ones(len(values)))))


def students(values):
    return np.mean(values), *stats.ttest_1samp(values, 0).confidence_interval()


@given(st.integers(5, 40), st.integers(1, 4))
def test_for_a_plain_mean_it_is_students_interval_over_people_and_not_videos(people, videos):
    names = np.repeat([f"p{i}" for i in range(people)], videos)
    assert interval(mean(np.repeat(NOISE[:people], videos), names)) == pytest.approx(students(NOISE[:people]))


def test_folds_of_one_person_each_are_one_sample():
    folds = [mean([value], [f"p{i}"]) for i, value in enumerate(NOISE[:7])]
    assert interval(mean_of(folds)) == pytest.approx(students(NOISE[:7]))


def test_very_many_people_are_left_out_in_groups():
    estimate = mean(NOISE)
    assert len(estimate.people) <= 400 and interval(estimate) == pytest.approx(students(NOISE), abs=0.005)


def test_too_few_people_get_no_interval(kitchen):
    for values in (NOISE[:1], NOISE[:4], np.ones(9)):
        assert interval(mean(values)) == pytest.approx((np.mean(values), np.nan, np.nan), nan_ok=True)
    scores = islands.score(fitted("repeat_last"), kitchen.holding_out(["cook01"]).test)
    assert scores["moc"].notna().all() and scores[["moc_low", "moc_high"]].isna().all(axis=None)
    row = {"value": 4.0, "low": np.nan, "high": np.nan, "seed_sd": np.nan}
    assert formatted("{value:.1f} ±{seed_sd:.1f} ({low:.1f}–{high:.1f})", row) == "4.0"


@pytest.mark.parametrize("people", [5, 10, 25])
def test_the_interval_of_moc_covers_the_usual_score(people):
    """Groups of simulated cooks, none of whom is in two groups."""
    made = predict_dataset(fitted("repeat_last").predictor, simulate(3000, videos_each=1, seed=1), "true", [0.3])
    counts = made.counts(0.3)
    right, total = hits(made.probabilities.argmax(-1), counts), counts.sum(1)
    groups = [slice(first, first + people) for first in range(0, len(right), people)]
    value, low, high = np.transpose([interval(pooled(right[g], total[g], made.people[g])["MoC"]) for g in groups])
    given = ~np.isnan(low)
    assert given.mean() > 0.9 and 0.9 <= ((low <= value.mean()) & (value.mean() <= high))[given].mean() <= 0.99
    assert (low < value)[given].all() and (value < high)[given].all()


def scores_table(by_seed):
    """Two folds, of six and of eight people. Each person adds their own noise to every score."""
    folds = [(0, range(6)), (10, range(6, 14))]
    rows = [
        (method, fold, seed, mean(base + level + NOISE[who] * gain, [f"p{i}" for i in who]))
        for (method, gain), bases in by_seed.items()
        for seed, base in enumerate(bases)
        for fold, (level, who) in enumerate(folds)
    ]
    return pd.DataFrame(rows, columns=["method", "fold", "seed", "estimate"]).assign(metric="m")


def test_folds_are_unweighted_and_people_are_paired():
    results = summarise(scores_table({("a", 1): [3, 3], ("b", 1.01): [1]}), [("a", "b")])
    alone, gap = pick(results, method="a").iloc[0], pick(results, minus="b").iloc[0]
    assert alone["value"] == pytest.approx(8 + (NOISE[:6].mean() + NOISE[6:14].mean()) / 2)
    assert (alone["folds"], alone["seeds"], alone["seed_sd"]) == (2, 2, 0)
    assert gap["value"] == pytest.approx(2, abs=0.01)
    assert gap["high"] - gap["low"] == pytest.approx((alone["high"] - alone["low"]) / 100)


def test_seeds_pair_up_only_for_the_same_network():
    a, b = [3.0, 5, 10], [1.0, 3, 8]
    table = scores_table({("a", 1): a, ("b", 1.0001): b})
    apart = pick(summarise(table, [("a", "b")]), minus="b").iloc[0]
    assert (apart["low"], apart["high"]) == pytest.approx(
        stats.ttest_ind(a, b, equal_var=False).confidence_interval(), abs=1e-3
    )
    together = pick(summarise(table, same_network=[("a", "b")]), minus="b").iloc[0]
    assert (together["low"], together["high"]) == pytest.approx((2, 2), abs=1e-3)
