"""The public interface: forecasts, islands, scores and exports."""

import csv

import numpy as np
import pandas as pd
import pytest
from conftest import BRIEF, fitted, write_folder, write_sheet

import islands
from islands import DataError
from islands.data.exports import write_latex
from islands.data.kitchen import simulate
from islands.data.protocol import CELLS, window
from islands.reproduce.showing import show

SEEN = ["enter"] * 25 + ["take_pan"] * 40 + ["take_bowl"] * 35 + ["crack_egg"] * 30


@pytest.mark.parametrize(
    ("horizon", "length"), [(1, None), (7, 140), (350, None), (350, 900), (770, 900), (50_000, None)]
)
def test_a_forecast_covers_its_horizon(good_model, horizon, length):
    forecast = good_model.forecast(SEEN, horizon, length)
    p, found = forecast.probabilities, forecast.islands(0.8)
    assert list(p) == list(good_model.classes) and np.allclose(p.sum(axis=1), np.ones(horizon), atol=1e-5)
    assert forecast.labels() == p.idxmax(axis=1).tolist() and len(forecast.labels("balanced")) == horizon
    assert np.allclose(forecast.coarse_probabilities["idle"], p["enter"] + p["leave"], atol=1e-6)
    assert list(found) == ["start", "end", "level", "label", "confidence"]
    assert [0, *found["end"]] == [*found["start"], horizon] and (found["end"] > found["start"]).all()


def test_the_forms_of_a_label_list_agree(good_model):
    expected = good_model.forecast(SEEN, 200).probabilities
    for form in (
        tuple,
        np.array,
        lambda s: pd.Series(s, index=range(5, 135)),
        pd.Categorical,
        lambda s: [f"{x} " for x in s],
    ):
        assert good_model.forecast(form(SEEN), np.int64(200)).probabilities.equals(expected)


def test_islands_reach_their_precision_on_new_people(good_model):
    right, called = dict.fromkeys(["fine", "coarse"], 0), dict.fromkeys(["fine", "coarse"], 0)
    for video in simulate().folds[0].test:
        cut = video.length // 4
        found = good_model.forecast(video.labels[:cut], video.length // 2, video.length).islands(0.8)
        for start, end, level, label, _ in found[found["level"] != "unknown"].itertuples(index=False):
            truth = video.labels[cut + start : cut + end]
            right[level] += sum(label in (name, good_model.hierarchy[name]) for name in truth)
            called[level] += end - start
    assert all(called[level] > 1000 and right[level] / called[level] > 0.75 for level in called)


def test_nothing_is_promised_that_was_not_measured(good_model, tmp_path, kitchen):
    def levels(model, horizon=200, **options):
        return set(model.forecast(SEEN, horizon, 900, **options).islands(0.5)["level"])

    assert "fine" in levels(good_model)
    assert good_model.forecast(SEEN, 700, 900).islands(0.5).iloc[-1][["start", "level"]].tolist() == [450, "unknown"]
    assert set(good_model.forecast(SEEN, 200).islands(1)["level"]) == {"unknown"}
    without_recogniser = islands.load_dataset(write_sheet(tmp_path / "a.csv", kitchen))
    model = islands.fit(without_recogniser, effort=0.2, device="cpu")
    assert "fine" in levels(model) and levels(model, input="recognised") == {"unknown"}
    few = without_recogniser.holding_out(kitchen.people[:4]).test
    assert levels(islands.fit(few, effort=BRIEF, device="cpu")) == {"unknown"}


def test_without_a_hierarchy_islands_are_fine_or_unknown(tmp_path, kitchen):
    data = islands.load_dataset(write_folder(tmp_path, {video.id: video.labels for video in kitchen}))
    forecast = islands.fit(data, effort=0.2, device="cpu").forecast(SEEN, 600, 900)
    assert set(forecast.islands(0.5)["level"]) == {"fine", "unknown"}
    assert forecast.coarse_probabilities.shape == (600, 0)


def test_the_balanced_rule_trades_frames_for_classes(good_model):
    likeliest, balanced = (
        islands.score(good_model, simulate().folds[0].test, rule=r) for r in ("likeliest", "balanced")
    )
    assert balanced["moc"].mean() > likeliest["moc"].mean()
    assert balanced["frame_accuracy"].mean() < likeliest["frame_accuracy"].mean()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["enter", "crack_eggs"], 9), "'crack_eggs'.*nearest.*'crack_egg'"),
        ((["enter", None], 9), "unknown observed label"),
        (([], 9), "empty"),
        (("enter", 9), "one entry per frame"),
        ((np.zeros((9, 12)), 9), "not features"),
        ((SEEN, 0), "horizon"),
        ((SEEN, -5), "horizon"),
        ((SEEN, 2.5), "whole number"),
        ((SEEN, float("nan")), "horizon"),
        ((SEEN, 10**9), "limit"),
        ((np.broadcast_to("enter", 10**8), 9), "limit"),
        ((SEEN, 100, 150), "exceed the length"),
        ((SEEN, 100, None, 0), "fps"),
        ((SEEN, 100, None, None, "features"), "cannot take"),
    ],
)
def test_wrong_input_is_refused(good_model, arguments, message):
    with pytest.raises(DataError, match=message):
        good_model.forecast(*arguments)


def test_other_wrong_calls_are_refused(kitchen):
    reads_features, forecast = fitted("islands", "features"), fitted("islands").forecast(SEEN, 9)
    for call, message in [
        (lambda: reads_features.forecast(np.zeros((9, 13)), 9), r"\(frames, 12\), not \(9, 13\)"),
        (lambda: reads_features.forecast(np.full((9, 12), np.nan), 9), "NaN"),
        (lambda: reads_features.forecast(SEEN, 9), "reads features"),
        (lambda: forecast.islands(90), "precision"),
        (lambda: forecast.labels("best"), "rule"),
        (lambda: forecast.labels(-1), "rule"),
        (lambda: forecast.labels(True), "rule"),
        (lambda: fitted("seq2seq").forecast(SEEN, 9), "forecast_sequence"),
        (lambda: fitted("rnn").forecast_sequence(SEEN), "use forecast"),
        (lambda: islands.fit(kitchen, "baysian"), "'bayesian'"),
        (lambda: islands.fit(kitchen, "rnn", widht=3), "'width'"),
        (lambda: islands.fit(kitchen, input="labels"), "unknown input"),
        (lambda: islands.cross_validate(kitchen.folds[0].train), "no folds"),
    ]:
        with pytest.raises(DataError, match=message):
            call()


@pytest.mark.parametrize("length", [None, 900])
@pytest.mark.parametrize("model", ["islands", "grammar", "supervised", "bayesian"])
def test_ten_times_the_frame_rate_gives_the_same_forecast(model, length):
    slow = fitted(model).forecast(SEEN, 300, length)
    fast = fitted(model).forecast(np.repeat(SEEN, 10), 3000, length and 10 * length, fps=50)
    assert np.abs(fast.probabilities.to_numpy()[5::10] - slow.probabilities.to_numpy()).mean() < 2e-3


@pytest.mark.parametrize("model", ["islands", "trigram"])
def test_ten_times_the_frame_rate_gives_the_same_score(tmp_path, model):
    scores = []
    for times in (1, 10):
        train, test = islands.load_dataset(write_sheet(tmp_path / "a.csv", simulate(), times)).folds[0]
        scores.append(
            islands.score(islands.fit(train, model, effort=0.15, calibrated=False, device="cpu"), test)["moc"].mean()
        )
    assert scores[0] == pytest.approx(scores[1], abs=1.5)


def test_scoring_matches_labels_by_name(tmp_path, kitchen):
    test = kitchen.folds[0].test
    sorted_classes = islands.load_dataset(write_sheet(tmp_path / "a.csv", test))
    assert sorted_classes.classes != test.classes
    pd.testing.assert_frame_equal(
        islands.score(fitted("islands"), sorted_classes), islands.score(fitted("islands"), test)
    )
    with pytest.raises(DataError, match="unknown label"):
        islands.score(fitted("islands"), islands.load_dataset(write_sheet(tmp_path / "b.csv", test, rename=str.upper)))


@pytest.mark.parametrize("input", ["true", "recognised", "features"])
def test_exported_results_score_as_the_model_does(tmp_path, kitchen, input):
    model, test = fitted("grammar", input), kitchen.folds[0].test
    islands.export_results(model, test, tmp_path)
    from_files = islands.score(tmp_path, test)
    assert np.allclose(from_files, islands.score(model, test)[list(from_files)], equal_nan=True)


def test_short_or_missing_results_are_never_scored(tmp_path, kitchen):
    for number, (train, test) in enumerate(kitchen.folds, 1):
        with pytest.raises(DataError, match=f"split{number}.*missing"):
            islands.score(tmp_path, kitchen)
        islands.export_results(islands.fit(train, "repeat_last"), test, tmp_path / f"split{number}")
    expected = islands.cross_validate(kitchen, "repeat_last")
    assert np.allclose(islands.score(tmp_path, kitchen)["moc"], expected["moc"])
    victim = tmp_path / "split2" / "obs0.3-pred0.5" / "cook02_1.txt"
    victim.write_text(victim.read_text().rsplit(" ", 4)[0])
    with pytest.raises(DataError, match=r"cook02_1\.txt.*need"):
        islands.score(tmp_path, kitchen)
    victim.unlink()
    with pytest.raises(DataError, match="cook02_1"):
        islands.score(tmp_path, kitchen)


NASTY = ["=1+1", r"$\frac$ 5%", "<b>a_b</b>", "_x & y", "label", "frame"]


def test_labels_stay_text(tmp_path, monkeypatch):
    videos = {f"v{i}": np.repeat(NASTY, 40 + i) for i in range(3)}
    data = islands.load_dataset(write_folder(tmp_path / "data", videos))
    model = islands.fit(data.folds[0].train, "trigram")
    forecast = model.forecast(NASTY[:1] * 20, 220)
    figure = forecast.plot(truth=videos["v0"][20:])
    figure.savefig(tmp_path / "plot.png")
    drawn = [text for text in figure.axes[1].texts if text.get_text() == NASTY[1]]
    assert drawn and not any(text.get_parse_math() for text in drawn)

    forecast.to_csv(tmp_path / "forecast.csv")
    header, *rows = csv.reader((tmp_path / "forecast.csv").read_text().splitlines())
    assert "'=1+1" in header and {row[1] for row in rows} == {"'=1+1", *NASTY[1:]}

    table = pd.DataFrame({"a_b": NASTY[:4]})
    write_latex(table, tmp_path / "table.tex")
    latex = (tmp_path / "table.tex").read_text()
    assert all(
        x in latex for x in (r"a\_b \\", r"\$\textbackslash{}frac\$ 5\%", r"\textless{}b\textgreater{}", r"\_x \& y")
    )

    pages = []
    monkeypatch.setattr("islands.reproduce.showing.display", lambda shown: pages.append(shown._repr_html_()))
    show(table)
    assert "&lt;b&gt;a_b" in pages[0] and "tex2jax_ignore" in pages[0]

    islands.export_results(model, data.folds[0].test, tmp_path / "results")
    assert np.allclose(
        islands.score(tmp_path / "results", data.folds[0].test).moc, islands.score(model, data.folds[0].test).moc
    )


@pytest.mark.parametrize("name", ["islands", "weak"])
def test_each_exported_file_is_that_of_a_forecast_for_its_own_window(name, kitchen, tmp_path):
    model, test = fitted(name), kitchen.folds[0].test
    video = next(iter(test))
    islands.export_results(model, test.subset([video.id]), tmp_path, rule="balanced")
    for observed, predicted in CELLS:
        start, end = window(video.length, observed, predicted)
        model.forecast(video.labels[:start], end - start, video.length).to_mstcn(tmp_path / "one.txt", "balanced")
        exported = tmp_path / f"obs{observed}-pred{predicted}" / f"{video.id}.txt"
        assert exported.read_text() == (tmp_path / "one.txt").read_text()
