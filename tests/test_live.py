"""`backtest`, the look-up baseline, and a recogniser's labels of whole videos."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from conftest import BRIEF, fitted, write_folder, write_sheet

import islands
from islands import DataError
from islands.arrays import Runs
from islands.data.dataset import spans_of
from islands.data.kitchen import simulate
from islands.evaluation import live
from islands.evaluation.calls import Cut, prefixes_at
from islands.evaluation.forecasting import Asked
from islands.futures import Futures


def test_the_event_scores_by_hand(kitchen):
    video = replace(next(iter(kitchen)), classes=tuple("abc"), length=20, spans=np.array([[0, 12, 0], [12, 20, 1]]))
    futures = Futures(np.array([[0, 1], [0, 1], [0, 2]]), np.array([[1.0, 6], [3, 7], [4, 30]]))
    assert live.event_tally(futures, Cut(video, 10), soon=5) == {
        live.NEXT: (100, 1),
        live.REMAINING: (3, 1),
        live.INSIDE: (100, 1),
        live.START: (1, 2),  # b: 3 against 2; c: 5 against 5, both capped
        live.BRIER: (pytest.approx(200 / 9), 2),
    }
    assert live.event_tally(futures, Cut(video, 12), soon=5)[live.NEXT] == (100, 1)  # b starts at the very cut
    assert live.event_tally(futures, Cut(video, 13), soon=5)[live.NEXT] == (0, 1)


def test_the_look_up_answers_from_the_segments_that_lasted_longer(tmp_path):
    lasted = {2: "x", 3: "x", 6: "y", 8: "y", 10: "z", 12: "y", 99: "x"}  # the last video is the test video
    data = islands.load_dataset(write_folder(tmp_path, {f"v{n}": ["a"] * n + [c] * 5 for n, c in lasted.items()}))
    forecast = islands.fit(data.folds[0].train, "look_up").forecast(["a"] * 4, 9)
    assert forecast.next_action().to_dict() == {"a": 0, "x": 0, "y": 0.75, "z": 0.25}
    assert forecast.remaining()["frames"].tolist() == [7, 9, 13]


def test_backtest(good_model, tmp_path):
    test = simulate().folds[0].test
    test = test.subset(list(test.videos)[::3])
    table = islands.backtest(good_model, test)
    assert list(table) == ["unit", "model", "low", "high", "look_up", "repeat_last"] and len(table) == 12
    assert table.loc[live.REMAINING, "model"] < table.loc[live.REMAINING, "look_up"]
    assert table.loc["frame right, H ahead", "model"] > table.loc["frame right, H ahead", "repeat_last"]
    errors = [
        abs(good_model.forecast(video.labels[:cut], 1).remaining()["seconds"][0.5] - (video.length - cut) / 5)
        for video in test
        for cut in (int(share * video.length) for share in live.SHARES)
    ]
    assert table.loc[live.REMAINING, ["unit", "model"]].tolist() == [
        "seconds",
        pytest.approx(np.mean(errors), abs=0.02),
    ]
    good_model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(islands.backtest(islands.load_model(tmp_path / "model"), test), table)
    good_model.replay(next(iter(test))).savefig(tmp_path / "replay.png")


def test_backtest_of_other_models_and_wrong_calls(kitchen):
    train, test = kitchen.folds[0]
    table = islands.backtest(fitted("repeat_last"), test)
    assert np.isnan(table.loc[live.NEXT, "model"]) and table.loc[live.NEXT, "look_up"] > 30
    assert table.loc[list(live.AHEAD), "model"].equals(table.loc[list(live.AHEAD), "repeat_last"])
    assert (
        islands.backtest(fitted("islands", "features"), test.subset(list(test.videos)[:2]))["model"][live.REMAINING] > 0
    )
    for call, message in [
        (lambda: islands.backtest(fitted("islands"), train), "was trained on"),
        (lambda: islands.backtest(fitted("seq2seq"), test), "without times"),
        (lambda: islands.backtest(fitted("islands"), test, input="recognised"), "two cuts only"),
        (lambda: islands.backtest(fitted("islands"), test, precision=80), "precision"),
        (lambda: islands.backtest("islands", test), "expected a model"),
    ]:
        with pytest.raises(DataError, match=message):
            call()


@pytest.mark.parametrize("input", ["true", "recognised"])
def test_nothing_after_the_cut_changes_a_future_not_even_the_length(good_model, input):
    video = next(iter(recognised_kitchen().folds[0].test))
    other = Runs.merged([*video.runs.before(100).actions, 3], [*video.runs.before(100).ends, 5000])
    shown = video.recognised_whole.before(100)
    changed = replace(
        video,
        length=5000,
        spans=spans_of(other),
        recognised_whole=Runs.merged([*shown.actions, 3], [*shown.ends, 5000]),
    )
    one, two = (
        next(
            Asked(good_model.predictor, prefixes_at([Cut(v, 100)], input), good_model.priors).frames(
                [300], to_the_end=True
            )
        )
        for v in (video, changed)
    )
    assert all(np.array_equal(a, b) for a, b in zip([*one[:3], *one.futures], [*two[:3], *two.futures], strict=True))


def recognised_rows(data):
    """A recogniser that always calls `fry_egg` `boil_water`, and flickers on every tenth second."""
    rng, rows = np.random.default_rng(0), []
    for video in data:
        labels = np.where(video.labels == "fry_egg", "boil_water", video.labels)
        for start in range(45, video.length, 50):
            labels[start : start + 5] = rng.choice(data.classes)
        runs = Runs.of(pd.Index(data.classes).get_indexer(labels))
        rows += [(video.id, start, end, data.classes[c]) for start, end, c in spans_of(runs)]
    return pd.DataFrame(rows, columns=["video", "start", "end", "label"])


@cache
def recognised_kitchen():
    return islands.load_dataset("kitchen", recognised=recognised_rows(simulate()), unit="frames")


def test_a_model_learns_a_recognisers_habits_and_is_calibrated_at_every_cut(good_model):
    train, test = recognised_kitchen().folds[0]
    model = islands.fit(train, input="recognised", effort=0.4, device="cpu")
    assert model.calibration(0.8)["situation"].str.startswith("recognised").sum() == 2 * 6
    test = test.subset(list(test.videos)[::3])
    learned, strict = (islands.backtest(m, test, input="recognised") for m in (model, good_model))
    row = "next frame right"
    assert learned.loc[row, "model"] > max(strict.loc[row, "model"], learned.loc[row, "repeat_last"]) + 5
    assert learned.loc["fine precision", "model"] > 77 and strict.loc["fine coverage", "model"] == 0


def test_recognised_labels_in_each_form(tmp_path, kitchen):
    truth, rows = write_sheet(tmp_path / "truth.csv", kitchen), recognised_rows(kitchen)
    expected = islands.load_dataset(truth, recognised=rows)
    video = next(iter(expected.folds[0].test))
    assert len(video.recognised_labels) == video.length and "recognised" in expected.inputs
    rows.to_csv(tmp_path / "said.csv", index=False)
    (tmp_path / "said").mkdir()
    for each in expected:  # two frames short, as from a stride
        (tmp_path / "said" / f"{each.id}.txt").write_text("\n".join(each.recognised_labels[:-2]))
    for source in (tmp_path / "said.csv", tmp_path / "said"):
        found = islands.load_dataset(truth, recognised=source).videos[video.id].recognised_labels
        assert len(found) == video.length and np.array_equal(found[:-2], video.recognised_labels[:-2])
    own_names = rows.rename(columns={"label": "said"})
    loaded = islands.load_dataset(own_names, columns={"label": "said"})
    in_seconds = pd.read_csv(truth).eval("start = start / 5").eval("end = end / 5").rename(columns={"label": "Step"})
    options = {"fps": 5, "unit": "seconds", "columns": {"label": "Step"}}
    for source in (loaded, rows.rename(columns={"start": "start_frame", "end": "end_frame"}), tmp_path / "said"):
        found = islands.load_dataset(in_seconds, recognised=source, **options).videos[video.id].recognised_labels
        assert np.array_equal(found[:-2], video.recognised_labels[:-2])
    assert "% of the frames right" in repr(expected)
    assert expected.digest != islands.load_dataset(truth).digest
    islands.fit(expected.folds[0].train, "supervised", input="recognised", effort=BRIEF, device="cpu")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows[rows["video"] != "cook01_1"], "'cook01_1' has no recognised labels"),
        (lambda rows: rows.replace("take_cup", "take_mug"), "'take_mug'.*'take_cup'"),
        (lambda rows: rows.assign(start=rows["start"] * 6, end=rows["end"] * 6), "same frame rate"),
        (lambda rows: "nowhere.csv", "no such file"),
        (lambda rows: 3, "a DataFrame or a data set"),
        (lambda rows: rows[rows["start"] > 60], "no recognised label before"),
    ],
)
def test_recognised_labels_that_do_not_fit_are_refused(tmp_path, kitchen, spoil, message):
    with pytest.raises(DataError, match=message):
        islands.load_dataset(write_sheet(tmp_path / "truth.csv", kitchen), recognised=spoil(recognised_rows(kitchen)))
