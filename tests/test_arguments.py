"""Wrong settings and arguments are refused, and before any training."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import fitted

import islands
from islands import DataError
from islands.models.catalogue import MODELS, model_spec


@pytest.fixture(autouse=True)
def no_training(monkeypatch):
    fitted("repeat_last")
    monkeypatch.setattr("torch.optim.AdamW", lambda *_, **__: pytest.fail("a training began"))


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("islands", {"share": 2}, "share must be a number from 0 to 1, not 2"),
        ("islands", {"plan": -0.1}, "plan must be"),
        ("islands", {"members": 0}, "members must be a whole number from 1"),
        ("islands", {"members": 2.5}, "members must be"),
        ("islands", {"cross_fit": "no"}, "cross_fit must be True or False"),
        ("islands", {"cross_fit": True, "input": "labels"}, "unknown input"),
        ("islands", {"seed": -1}, "seed must be"),
        ("islands", {"seed": "0"}, "seed must be"),
        ("islands", {"calibrated": "false"}, "calibrated must be"),
        ("islands", {"effort": float("inf")}, "effort must be"),
        ("weak", {"gamma": float("nan")}, "gamma must be"),
        ("weak", {"gamma": 0, "observed_weight": 0}, "nothing to learn"),
        ("seq2seq", {"encoder": "atention"}, "one of 'attention', 'plain', 'mean', not 'atention'"),
        ("seq2seq", {"members": 3}, "members must be 1 for a sequence model"),
        ("seq2seq", {"likelihood": 0}, "nothing to learn"),
        ("seq2seq", {"context": 0}, "context must be"),
        ("rnn", {"width": 10**6}, "width must be"),
        ("rnn", {"width": True}, "width must be"),
        ("cycle_consistency", {"width": 30}, "multiple of 4"),
        (["rnn"], {}, "unknown model"),
    ],
)
def test_a_wrong_setting_is_refused(kitchen, model, settings, message):
    with pytest.raises(DataError, match=message):
        islands.fit(kitchen, model, **settings)


@pytest.mark.parametrize("model", MODELS)
def test_every_setting_takes_its_default_and_refuses_nonsense(model):
    for name, default in MODELS[model].every_setting.items():
        assert model_spec(model, **{name: default}).every_setting == MODELS[model].every_setting
        for wrong in (float("nan"), -1, "text", [1]):
            with pytest.raises(DataError, match=f"{model}: {name} must be"):
                model_spec(model, **{name: wrong})


def test_numpys_numbers_are_settings_too():
    assert model_spec("islands", share=np.float32(0.25), cross_fit=np.True_, members=np.int64(2)).members == 2


def test_cross_fitting_needs_its_inputs(kitchen):
    for missing, input, message in (
        ({"recognised": {}}, "true", "no recognised"),
        ({"source": None}, "features", "no features"),
    ):
        data = replace(kitchen, videos={video.id: replace(video, **missing) for video in kitchen})
        with pytest.raises(DataError, match=message):
            islands.fit(data, cross_fit=True, input=input)


def test_unknown_names_and_bare_strings_are_refused(kitchen):
    for call, message in [
        (lambda: kitchen.holding_out("cook01"), r"list of person names, like \['cook01'\]"),
        (lambda: kitchen.holding_out(["cook1"]), "unknown person 'cook1'.*'cook01'"),
        (lambda: kitchen.holding_out(3), "list of person names"),
        (lambda: kitchen.subset("cook01_1"), "list of video names"),
        (lambda: kitchen.subset(["cook01_1", "nope"]), "unknown video 'nope'"),
    ]:
        with pytest.raises(DataError, match=message):
            call()


@pytest.mark.parametrize("precision", [80, 0, -1, float("nan"), "0.8", None, True])
def test_a_precision_lies_between_0_and_1(precision):
    model = fitted("repeat_last")
    for ask in (model.calibration, model.forecast(["enter"], 9).islands):
        with pytest.raises(DataError, match="precision must be"):
            ask(precision)


def test_a_tilde_is_the_home_folder(tmp_path, kitchen, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    model, test = fitted("repeat_last"), kitchen.folds[0].test
    model.save("~/m")
    forecast = islands.load_model("~/m").forecast(["enter"], 9)
    forecast.to_csv("~/f.csv")
    forecast.to_mstcn("~/f.txt")
    islands.export_results(model, test, "~/results")
    assert len(islands.score("~/results", test)) == 8
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert {path.name for path in (tmp_path / "home").iterdir()} == {"m", "f.csv", "f.txt", "results"}
