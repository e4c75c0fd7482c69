"""The dense scorer and its metrics: cases worked by hand, properties, and result files."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import write_folder
from hypothesis import given
from hypothesis import strategies as st

import islands
from islands import DataError
from islands.arrays import Runs
from islands.data.exports import cell_folder, write_result
from islands.data.protocol import CELLS, OBSERVED
from islands.evaluation.dense_scores import Answer, Distributions, Scorer, Scoring, Timelines
from islands.evaluation.priors import priors_of
from islands.metrics import best_draw, edit_score, frames_right, segment_matches, segments

INPUTS = Path(__file__).parent / "inputs"
PAIRS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(1, 6)), min_size=1, max_size=12)


def runs(letters):
    return Runs.of(np.array(["abc".index(letter) for letter in letters]))


def both_sides(pairs):
    true, guessed, frames = np.transpose(pairs)
    return np.repeat(true, frames), np.repeat(guessed, frames)


@given(PAIRS)
def test_frames_right_counts_frame_by_frame(pairs):
    truth, guess = both_sides(pairs)
    expected = np.bincount(truth[truth == guess], minlength=4)
    assert np.array_equal(frames_right(Runs.of(truth), Runs.of(np.append(guess, [0, 1])), 4), expected)


@given(PAIRS, st.integers(2, 9))
def test_segmental_scores_are_bounded_and_ignore_the_frame_rate(pairs, times):
    truth, guess = (segments(Runs.of(side)) for side in both_sides(pairs))
    faster = [segments(Runs.of(np.repeat(side, times))) for side in both_sides(pairs)]
    assert 0 <= edit_score(truth, guess) == edit_score(guess, truth) == edit_score(*faster) <= 1
    loose, middle, strict = segment_matches(truth, guess)
    assert min(len(truth), len(guess)) >= loose >= middle >= strict >= 0
    assert segment_matches(*faster).tolist() == [loose, middle, strict]
    assert edit_score(truth, truth) == 1 and set(segment_matches(truth, truth)) == {len(truth)}


@pytest.mark.parametrize(
    ("truth", "guess", "ignored", "edit", "matches"),
    [
        ("aaaaabbbbb", "abbbbbbbbb", (), 1, [2, 1, 1]),  # overlaps of 1/5 and 5/9
        ("aaaaaaaaaa", "aaaaabaaaa", (), 1 / 3, [1, 1, 1]),  # a true segment is found once, here at exactly 1/2
        ("aaccaabbbb", "aaaaaabbbb", (2,), 2 / 3, [2, 2, 1]),  # what an ignored class parts stays apart
        ("aabb", "bbaa", (), 0, [0, 0, 0]),
        ("cc", "ca", (2,), 0, [0, 0, 0]),
    ],
)
def test_segmental_scores_by_hand(truth, guess, ignored, edit, matches):
    sides = segments(runs(truth), ignored), segments(runs(guess), ignored)
    assert edit_score(*sides) == pytest.approx(edit) and segment_matches(*sides).tolist() == matches


def test_the_best_draw_has_the_best_mean_recall_and_the_first_wins_a_tie():
    total = np.array([8, 2, 0])
    assert best_draw(np.array([[8, 0, 0], [2, 2, 0]]), total) == 1
    assert best_draw(np.array([[0, 2, 0], [8, 0, 0]]), total) == 0


@pytest.fixture
def two_videos(tmp_path):
    """Twenty frames each. Their 20/50 windows are aaaaaaaabb and bbbbbccccc."""
    videos = {"v": "aaaa" + "aaaaaaaabb" + "bbbbbb", "w": "aaaa" + "bbbbbccccc" + "cccccc"}
    return islands.load_dataset(write_folder(tmp_path / "data", videos)).subset(videos)


def scores_at_20_50(data, forecasts, **options):
    answers = [Answer(video, cell, forecasts[video.id]) for video in data for cell in CELLS]
    table = Scorer(data.classes, Scoring(every_metric=True, **options), priors_of(data)).table(answers)
    return {row.metric: row.estimate.value for row in table.itertuples() if row.cell == "20/50"}


def test_labels_by_hand(two_videos):
    forecasts = {"v": Timelines([runs("a")]), "w": Timelines([runs("bbbbbbbccc")])}
    # a: 8 of 8 frames; b: 5 of 7; c: 3 of 5. Three forecast segments each find one of the four true ones.
    found = {"edit": 75} | dict.fromkeys(["F1@10", "F1@25", "F1@50"], 100 * 6 / 7)
    expected = {"MoC": 100 * (1 + 5 / 7 + 3 / 5) / 3, "frame accuracy": 80} | found
    assert scores_at_20_50(two_videos, forecasts) == pytest.approx(expected)
    without_c = scores_at_20_50(two_videos, forecasts, leave_out=("c",))
    assert [without_c[name] for name in ("MoC", "frame accuracy", "F1@50")] == pytest.approx([600 / 7, 1300 / 15, 80])


def test_probabilities_by_hand(two_videos):
    forecast = Distributions(np.array([[0.5, 0.25, 0.25]]), np.array([0, 10]))
    scores = scores_at_20_50(two_videos, {"v": forecast, "w": forecast})
    assert scores["NLL"] == pytest.approx((8 * np.log(2) + 12 * np.log(4)) / 20, abs=1e-3)
    assert scores["calibration error"] == pytest.approx(50 - 40)


def test_sampled_result_files_by_hand(two_videos, tmp_path):
    draws = {"v": ["aaaaaaaaaa", "aabbbbbbbb"], "w": ["bbbbbbbbbb", "cccccccccc"]}
    for id, futures in draws.items():
        for number, future in zip((2, 10), futures, strict=True):
            for observed in OBSERVED:
                path = cell_folder(tmp_path, observed, 0.5) / f"sample{number}" / f"{id}.txt"
                write_result("a" * int(20 * observed) + future, two_videos.classes, path)
    row = islands.score(tmp_path, two_videos).iloc[3]
    assert row["mean_moc"] == row["moc"] == pytest.approx(100 * (10 / 16 + 7 / 14 + 5 / 10) / 3)
    assert row["top1_moc"] == pytest.approx(100 * (2 / 8 + 7 / 7 + 0 / 5) / 3)  # v's second draw, and w's first
    shutil.rmtree(tmp_path / "obs0.3-pred0.5" / "sample10")
    with pytest.raises(DataError, match="1 sample folders, and another has 2"):
        islands.score(tmp_path, two_videos)


def test_files_that_rounding_left_short_are_scored():
    scores = islands.score(INPUTS / "short_results/results", islands.load_dataset(INPUTS / "short_results/data"))
    assert scores["moc"].tolist() == [100] * 8


def test_the_last_label_is_held_over_three_frames_and_no_more(two_videos, tmp_path):
    def score(labels):
        write_result(labels, two_videos.classes, tmp_path / "obs0.2-pred0.5" / "v.txt")
        write_result("a" * 20, two_videos.classes, tmp_path / "obs0.3-pred0.5" / "v.txt")
        return islands.score(tmp_path, two_videos.subset(["v"]))["frame_accuracy"][3]

    assert score("a" * 11) == 80 and score("a" * 10 + "b") == 80 and score(["a"] * 12 + ["b", "NONE"]) == 90
    with pytest.raises(DataError, match=r"v\.txt: 10 labels.*need 14"):
        score("a" * 10)
    with pytest.raises(DataError, match=r"v\.txt: unknown label 'd'"):
        score("a" * 13 + "d")
    (tmp_path / "obs0.2-pred0.5" / "v.recog").write_text("a")
    with pytest.raises(DataError, match="keep one"):
        score("a" * 14)


def test_odd_names_export_and_score(tmp_path):
    data = islands.load_dataset(INPUTS / "odd_names.csv")
    model, test = islands.fit(data.subset(["v1"]), "grammar"), data.subset([".hid", "v.2", "视频"])
    islands.export_results(model, test, tmp_path, allow_seen=True)  # all these videos have the same labels
    assert np.allclose(islands.score(tmp_path, test)["moc"], islands.score(model, test, allow_seen=True)["moc"])


def test_a_label_like_a_heading_stays_a_label(tmp_path):
    data = islands.load_dataset(write_folder(tmp_path / "data", dict.fromkeys("vw", ["###"] * 9 + ["b"] * 11)))
    for observed, between in zip(OBSERVED, " \n", strict=True):
        cell_folder(tmp_path, observed, 0.5).mkdir()
        (cell_folder(tmp_path, observed, 0.5) / "w").write_text(between.join(data.videos["w"].labels))
    assert set(islands.score(tmp_path, data.folds[0].test)["moc"]) == {100}
