"""Input that is worse than what the thresholds were measured on gets no islands."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import islands
from islands.arrays import Runs
from islands.data.kitchen import simulate
from islands.data.recognised import with_whole_videos
from islands.evaluation.clarity import discriminant


def share_with_islands(model, prefixes):
    return np.mean(
        [set(model.forecast(seen, 100, length).islands(0.5)["level"]) != {"unknown"} for seen, length in prefixes]
    )


def memorised(video, rng):
    """The features of a network that has learned this video by heart, or with `rng` of one that has not seen it."""
    numbers = np.repeat(video.runs.actions, video.runs.lengths)
    rows = np.eye(len(video.classes), dtype=np.float32)[numbers]
    if rng:
        rows = (rows + rng.permutation(rows[::10]).repeat(10, 0)[: len(rows)]) / 2
    return rows + np.random.default_rng(video.length).normal(0, 0.1, rows.shape).astype(np.float32)


def test_features_of_a_network_that_memorised_the_training_videos(tmp_path):
    train, test = simulate(people=12).folds[0]
    sources = {v.id: replace(v.source, rows=partial(memorised, v, None), dims=len(v.classes)) for v in train}
    train = replace(train, videos={video.id: replace(video, source=sources[video.id]) for video in train})
    islands.fit(train, input="features", effort=0.15, device="cpu").save(tmp_path / "model")
    model = islands.load_model(tmp_path / "model")
    for rng, expected in [(None, 0.95), (np.random.default_rng(0), 0)]:
        prefixes = [(memorised(video, rng)[: video.length // 2], video.length) for video in test]
        assert share_with_islands(model, prefixes) == pytest.approx(expected, abs=0.15)


def test_labels_of_a_recogniser_that_memorised_the_training_videos(tmp_path):
    data, rng = simulate(people=12), np.random.default_rng(0)
    train, test = with_whole_videos(data, {video.id: video.runs for video in data}).folds[0]
    islands.fit(train, input="recognised", effort=0.15, device="cpu").save(tmp_path / "model")
    model = islands.load_model(tmp_path / "model")
    for errors, expected in [(0, 0.95), (0.05, 0)]:
        halves = [(video.labels[: video.length // 2], video.length) for video in test]
        prefixes = [(np.where(rng.random(len(x)) < errors, rng.choice(data.classes, len(x)), x), n) for x, n in halves]
        assert share_with_islands(model, prefixes) == pytest.approx(expected, abs=0.15)


def test_a_recogniser_that_always_flickers_keeps_its_islands():
    data, rng = simulate(people=12), np.random.default_rng(0)
    numbers = {video.id: np.repeat(video.runs.actions, video.runs.lengths) for video in data}
    noisy = {id: Runs.of(np.where(rng.random(len(x)) < 0.05, rng.permutation(x), x)) for id, x in numbers.items()}
    train, test = with_whole_videos(data, noisy).folds[0]
    model = islands.fit(train, input="recognised", effort=0.15, device="cpu")
    assert share_with_islands(model, [(v.recognised_labels[: v.length // 2], v.length) for v in test]) > 0.8


def test_the_discriminant_is_scikit_learns(monkeypatch):
    monkeypatch.setattr("islands.evaluation.clarity.SHRINKAGE", 0)
    rng = np.random.default_rng(0)
    labels = rng.choice(3, (50, 20), p=[0.6, 0.3, 0.1])
    features = ((rng.normal(size=(3, 4))[labels] + rng.normal(size=(50, 20, 4))) * [1, 10, 100, 0.1] + 5).astype("f")
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(features.reshape(-1, 4).astype(float), labels.ravel())
    scores = np.sort(theirs.decision_function(features[0]))
    expected = np.log1p(scores[:, 2] - scores[:, 1]).mean()
    assert discriminant(features, labels, 3).of(features[0]) == pytest.approx(expected, rel=0.01)


def test_constant_features_and_a_single_class_are_not_clear():
    features, labels = np.ones((5, 20, 3), "f"), np.arange(100).reshape(5, 20) % 2
    assert discriminant(features, labels, 2).of(features[0]) == pytest.approx(0)
    assert discriminant(features, 0 * labels, 1).of(features[0]) == 0
