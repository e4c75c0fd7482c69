"""The benchmarks' known facts. These run when ISLANDS_DATA holds the data."""

import os
from pathlib import Path

import numpy as np
import pytest
from conftest import real

import islands
from islands.data.download import SOURCES, content_hash
from islands.data.folder import check_complete, find_datasets
from islands.evaluation.results import pick
from islands.files import COMMITTED
from islands.reproduce.lab import stored

REPEAT_LAST = {
    ("breakfast", "true"): [63.69, 50.29, 43.79, 34.70, 68.35, 54.21, 44.29, 36.03],
    ("breakfast", "recognised"): [18.26, 14.67, 12.98, 11.32, 22.25, 18.93, 16.99, 14.48],
    ("50salads", "true"): [37.21, 24.33, 18.51, 8.27, 39.32, 18.76, 11.44, 5.56],
    ("50salads", "recognised"): [22.80, 15.23, 12.69, 7.06, 28.96, 14.55, 9.86, 5.98],
}


@pytest.mark.parametrize(("name", "input"), REPEAT_LAST)
def test_the_committed_repeat_last_rows_are_the_known_answers(name, input):
    rows = pick(
        stored(COMMITTED, "baselines"), dataset=name, input=input, method="Repeat last", metric="MoC", rule="likeliest"
    )
    assert rows["value"].tolist()[:8] == pytest.approx(REPEAT_LAST[name, input], abs=0.01)


@pytest.mark.parametrize(("name", "input"), REPEAT_LAST)
def test_repeat_last_gives_the_known_answers(name, input):
    cells = (
        islands.cross_validate(real(name), "repeat_last", input=input).groupby(["observed", "predicted"])["moc"].mean()
    )
    assert cells.tolist() == pytest.approx(REPEAT_LAST[name, input], abs=0.01)


@pytest.mark.parametrize(
    ("name", "facts", "tests", "recognised"),
    [
        ("breakfast", (1712, 52, 48, 3_590_899, 11_656, 15, 4), [252, 451, 433, 576], [37.3, 42.9]),
        ("50salads", (50, 25, 19, 577_595, 999, 30, 5), [10] * 5, [66.6, 67.5]),
    ],
)
def test_the_dense_benchmarks(name, facts, tests, recognised):
    data = real(name)
    frames, segments = sum(video.length for video in data), sum(len(video.segments) for video in data)
    assert (
        len(data),
        len(data.people),
        len(data.classes),
        frames,
        segments,
        data.fps,
        len(set(data.hierarchy.values())),
    ) == facts
    assert [len(test) for _, test in data.folds] == tests
    assert not any(set(train.people) & set(test.people) for train, test in data.folds)
    for share, expected in zip((0.2, 0.3), recognised, strict=True):
        times = [np.arange(int(share * video.length)) for video in data]
        agrees = [v.recognised[share].at(t) == v.runs.at(t) for v, t in zip(data, times, strict=True)]
        assert 100 * np.concatenate(agrees).mean() == pytest.approx(expected, abs=0.06)


def test_leas_features():
    data = real("50salads_lea")
    assert (len(data), len(data.classes), data.fps, len(data.folds[0].test)) == (50, 18, 3, 10)
    assert next(iter(data)).features.shape[1] == 128
    assert np.mean(np.concatenate([video.labels for video in data]) == "background") == pytest.approx(0.05, abs=0.01)
    assert data.videos["rgb-01-1"].segments[0].label == "cut_tomato"


def test_charades():
    data = real("charades")
    assert [len(side) for side in data.folds[0]] == [7985, 1863] and len(data.classes) == 157 and "07E49" in data.videos
    counts = [len(video.segments) for video in data]
    assert (sum(counts), counts.count(0)) == (66_500, 223)


def test_mpii():
    data = real("mpii")
    assert (len(data), len(data.classes), len(data.folds)) == (44, 65, 7)
    assert round(np.mean([len(video.segments) for video in data])) == 85
    assert all({"11", "12", "13", "14", "15"} <= set(train.people) for train, _ in data.folds)


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name)
def test_the_download_hashes_are_those_of_the_real_data(source):
    data, root = real(source.name), Path(os.environ["ISLANDS_DATA"])
    if source.name not in find_datasets(root):
        pytest.skip("not every fold is there")
    check_complete(data, root)
    assert content_hash(root / source.name) == source.sha256


@pytest.mark.parametrize("name", ["breakfast", "50salads"])
def test_the_shipped_models_beat_repeat_last_on_their_unseen_fold(name):
    train, test = real(name).folds[0]
    ours, floor = (
        islands.score(model, test) for model in (islands.load_model(name), islands.fit(train, "repeat_last"))
    )
    assert (
        ours["moc"].mean() > floor["moc"].mean() and ours["frame_accuracy"].mean() > floor["frame_accuracy"].mean() + 5
    )
