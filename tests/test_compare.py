"""`islands.compare`: its entries, its options, and the forms of its result."""

import importlib
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import fitted, small_kitchen

import islands
from islands import DataError
from islands.api.function_scores import blind_horizon, function_answers, score_trained
from islands.api.returned import form_of, understood
from islands.data.protocol import CELLS, window
from islands.evaluation import jobs
from islands.evaluation.dense_scores import Scoring
from islands.evaluation.parcels import pack, unpacked
from islands.evaluation.results import pick
from islands.files import COMMITTED
from islands.reproduce.lab import stored
from islands.reproduce.tables import moc_without_length

compare = partial(islands.compare, seeds=1, jobs=1, cache=False, progress=False)
ODD = r"<b>α_1</b> & $\x 切 ą 5%"


def repeating(train):
    return lambda observed, horizon, length: [observed[-1]] * horizon


def guessing(train):
    torch.backends.cudnn.benchmark = False  # as many scripts do; this module and torch.classes are hard to pickle

    def forecast(observed, horizon, length):
        return torch.randint(len(train.classes), (3, 1)).expand(3, horizon)

    return forecast


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    for number, (train, test) in enumerate(small_kitchen().folds, 1):
        islands.export_results(islands.fit(train, "repeat_last"), test, folder / f"split{number}")
    return folder


@pytest.fixture(scope="module")
def table(results):
    entries = {"name": "repeat_last", "function": repeating, "files": results, ODD: guessing, "again": guessing}
    entries |= {"grammar": "grammar", "fitted": lambda train, seed: islands.fit(train, "grammar", seed=seed)}
    return compare(entries, small_kitchen(), seeds=2)


def test_a_name_a_function_and_a_folder_give_one_answer(table, kitchen):
    frame = table.to_frame().droplevel("input")
    expected = islands.cross_validate(kitchen, "repeat_last").groupby(["observed", "predicted"])["moc"].mean()
    for name in ("name", "function", "files"):
        assert np.allclose(frame.loc[name].iloc[:9], [*expected, expected.mean()])
    shared = ["MoC low", "frame accuracy", "edit", "F1@10", "F1@50"]
    assert np.allclose(frame.loc[["function", "files"], shared], frame.loc["name", shared])
    assert frame.loc["fitted"].equals(frame.loc["grammar"])
    assert frame["difference"]["grammar"] == pytest.approx(frame["MoC"]["grammar"] - frame["MoC"]["name"])
    assert frame["difference low"]["grammar"] < frame["difference"]["grammar"] < frame["difference high"]["grammar"]


def test_each_form_of_forecast_gets_its_own_metrics(table):
    frame = table.to_frame().droplevel("input")
    assert list(frame["Top-1 MoC"].dropna().index) == [ODD, "again"]
    assert list(frame["NLL"].dropna().index) == ["name", "grammar", "fitted"]
    assert frame["Top-1 MoC"][ODD] > frame["Mean MoC"][ODD] == frame["MoC"][ODD]


def test_seeds_differ_and_repeat(table):
    rows = pick(table.results, method=[ODD, "again"], metric="MoC", cell="mean")
    assert rows["value"].nunique() == 1 and (rows["seed_sd"] > 0).all() and set(rows["seeds"]) == {2}


def test_files_are_not_taken_to_have_seen_true_labels(table, results, kitchen):
    assert table.to_frame().index[-1] == ("not stated", "files") and "Inputs differ" in table.notes[0]
    named = compare({"a": results, "b": "most_frequent"}, kitchen, input={"a": "I3D", "b": "recognised"})
    assert list(named.to_frame().index) == [("I3D", "a"), ("recognised", "b")] and "Inputs differ" in named.notes[0]
    assert compare({"a": results, "b": "most_frequent"}, kitchen, input="true").notes == []


@pytest.mark.filterwarnings("ignore:.*font")
def test_names_stay_text(table):
    assert "&lt;b&gt;α_1" in table._repr_html_() and "tex2jax_ignore" in table._repr_html_()
    assert "nan" not in repr(table).lower()
    label = table.plot().axes[0].get_yticklabels()[2]
    assert label.get_text().startswith(ODD) and not label.get_parse_math()
    with pytest.raises(DataError, match="unknown metric"):
        table.plot("moc")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(table, tmp_path):
    assert table.to_latex(tmp_path / "table.tex") == (tmp_path / "table.tex").read_text(encoding="utf-8")
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    (tmp_path / "page.tex").write_text(page)
    done = subprocess.run(["pdflatex", "-halt-on-error", "page"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("with_length", [True, False])
@pytest.mark.parametrize("input", ["true", "recognised", "features"])
def test_a_function_is_shown_nothing_after_the_cut(kitchen, input, with_length):
    calls, video = [], next(iter(kitchen))

    def forecast(observed, horizon, length):
        calls.append((len(observed), observed.base, horizon, length))
        return [0] * horizon

    list(function_answers(forecast, kitchen.subset([video.id]), Scoring(input, with_length)))
    windows = [window(video.length, observed, 0.5) for observed in (0.2, 0.3)]
    told = [(end - cut, video.length) if with_length else (blind_horizon(cut), None) for cut, end in windows]
    assert calls == [(cut, None, *rest) for (cut, _), rest in zip(windows, told, strict=True)]


def test_the_blind_horizon_covers_every_window():
    windows = [window(length, *cell) for length in range(5, 3000) for cell in CELLS]
    assert all(end - cut <= blind_horizon(cut) for cut, end in windows)


def test_the_forms_of_a_forecast():
    read = partial(understood, horizon=3, classes=("a", "b"))
    for labels in (["a", "b", "b"], np.array([0, 1, 1]), torch.tensor([0, 1, 1]), pd.Series(list("abb"))):
        assert read(labels).draws[0].at(np.arange(3)).tolist() == [0, 1, 1] and form_of(read(labels)) == "labels"
    assert [draw.actions.tolist() for draw in read([list("aab"), ["b", None, None]]).draws] == [[0, 1], [1, -1]]
    wanting_gradients = torch.tensor([[0.25, 0.75]] * 3, requires_grad=True)
    for probabilities in (wanting_gradients, list(wanting_gradients), pd.DataFrame({"b": [0.75] * 3, "a": 0.25})):
        assert read(probabilities).probabilities.tolist() == [[0.25, 0.75]] * 3


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (["a", "b"], r"expected 3 labels.*shape \(2,\)"),
        (None, "not NoneType"),
        ([0.0, 1.0, 1.0], "expected 3 labels"),
        (["a", "b", "bb"], "unknown label 'bb'"),
        ([0, 1, -1], "-1 is neither"),
        ([0, 1, 2], "2 is neither"),
        ([[2.0, -1.0]] * 3, "softmax"),
        ([[0.9, 0.9]] * 3, "softmax"),
        ([[np.nan, 1]] * 3, "NaN"),
        ([[0, 1, 1], [0]], "differ in length"),
        (pd.DataFrame({"c": [1.0] * 3}), "unknown column 'c'"),
    ],
)
def test_a_wrong_forecast_is_refused(returned, message):
    with pytest.raises(DataError, match=message):
        understood(returned, 3, ("a", "b"))


def test_a_function_that_returns_the_wrong_thing_is_refused(kitchen):
    samples = iter(range(1, 99))
    for trained, message in [
        (None, "must return forecast"),
        (fitted("grammar"), "trained on"),
        (fitted("grammar").forecast, "trained on"),
        (lambda observed, horizon, length: [[0] * horizon] * next(samples), "video 'cook02_2'.*2 sampled futures"),
    ]:
        with pytest.raises(DataError, match=message):
            score_trained(trained, kitchen.folds[1], Scoring())
    model = fitted("grammar")
    with pytest.raises(DataError, match=r"wrapped: .*trained on"):
        compare({"wrapped": lambda train: lambda *shown: model.forecast(*shown).labels()}, kitchen)
    with (COMMITTED / "README.md").open("rb") as file, pytest.raises(DataError, match="inside the function"):
        pack(lambda train: file)
    with pytest.raises(DataError, match="processes of their own"), unpacked(pack(repeating)):
        pass


@pytest.mark.parametrize(
    ("entries", "options", "message"),
    [
        (["rnn"], {}, "entries by name"),
        ({"a": "rnnn"}, {}, "a: rnnn: no such folder.*'rnn'"),
        ({"a": "seq2seq"}, {}, "no MoC"),
        ({"a": 3}, {}, "a: expected a model's name"),
        ({"a": [".", "."]}, {}, "listed twice"),
        ({"a": "rnn", "b": "."}, {}, "split1.*missing"),
        ({"a": "rnn"}, {"input": "I3D"}, "unknown input"),
        ({"a": "rnn"}, {"input": {"b": "true"}}, "unknown entry"),
        ({"a": "rnn"}, {"seeds": 0}, "seeds must be"),
        ({"a": "rnn"}, {"jobs": 0}, "jobs must be"),
        ({"a": "rnn"}, {"leave_out": "entr"}, "unknown label 'entr'"),
        ({"a": "rnn"}, {"quoted": True}, "not for kitchen"),
        ({"a": "repeat_last"}, {"leave_out": small_kitchen().classes}, "no frame to score"),
    ],
)
def test_wrong_arguments_are_refused(kitchen, entries, options, message):
    with pytest.raises(DataError, match=message):
        compare(entries, kitchen, **options)


def test_quoted_rows_follow_the_protocol(results, kitchen):
    pretend = replace(kitchen, name="50salads")
    for with_length, futr in ((True, 24.77), (False, 18.41)):
        frame = compare({"files": results}, pretend, input="I3D", quoted=True, with_length=with_length).to_frame()
        assert frame["MoC"]["I3D", "FUTR (quoted)"] == pytest.approx(futr, abs=0.01)
        assert np.all(np.diff(pd.factorize(frame.index.get_level_values("input"))[0]) >= 0)
    assert moc_without_length(stored(COMMITTED, "without_length"))["mean"]["50salads", "I3D", "FUTR (quoted)"] == "18.4"
    with pytest.raises(DataError, match="count every class"):
        compare({"files": results}, pretend, quoted=True, leave_out="enter")


def test_most_frequent_names_the_commonest_class(kitchen):
    commonest = pd.Series(np.concatenate([video.labels for video in kitchen.folds[0].train])).mode()[0]
    assert set(fitted("most_frequent").forecast(["enter"] * 9, 90).labels()) == {commonest}


def test_our_trainings_are_cached_and_files_are_read_anew(results, kitchen, tmp_path):
    folder, cache = shutil.copytree(results, tmp_path / "results"), tmp_path / "cache"
    run = partial(compare, {"ours": "grammar", "files": folder}, kitchen, cache=cache)
    before, written = run().to_frame()["MoC"], {path: path.stat().st_mtime_ns for path in cache.iterdir()}
    for path in folder.glob("split1/*/*.txt"):
        path.write_text("leave " * 5000)
    after = run().to_frame()["MoC"]
    assert after.iloc[0] == before.iloc[0] and after.iloc[1] < before.iloc[1]
    assert written and written == {path: path.stat().st_mtime_ns for path in cache.iterdir()}


def test_an_installed_package_keeps_its_cache_out_of_the_working_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("ISLANDS_CACHE", raising=False)
    monkeypatch.setattr(jobs, "INSTALLED", True)
    monkeypatch.chdir(tmp_path)
    assert not jobs.cache_folder().is_relative_to(tmp_path) and "islands" in jobs.cache_folder().parts


CELL = """
import torch, helper

class Net(torch.nn.Module):
    folds = 0

    def forward(self):
        return SHIFT + helper.NUMBER

net = Net()

def mine(train):
    import late
    net.folds += 1
    late.folds += 1
    assert net.folds == late.folds == 1, "another fold has trained this network"
    return lambda observed, horizon, length: [net() + late.NUMBER] * horizon
"""


@pytest.fixture(params=["local", "dask"])
def where(request, tmp_path, monkeypatch):
    """Options for `compare`, with workers that can import from `tmp_path`."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    if request.param == "local":
        yield {}
    else:
        options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with pytest.importorskip("distributed").LocalCluster(**options) as cluster:
            yield {"scheduler": cluster.scheduler_address}
    sys.modules.pop("helper", None)


def test_no_edit_is_missed_and_no_fold_reaches_another(where, kitchen, tmp_path):
    (tmp_path / "helper.py").write_text("NUMBER = 0")
    (tmp_path / "late.py").write_text("NUMBER = folds = 0")
    importlib.invalidate_caches()
    exec(CELL, notebook := {"__name__": "__main__", "SHIFT": 1})

    def gap_to(number):
        entries = {"expected": lambda train: lambda o, horizon, _: [number] * horizon, "mine": notebook["mine"]}
        table = compare(entries, kitchen, cache=tmp_path / "cache", **where)
        return pick(table.results, minus="expected")["value"].abs().max()

    assert gap_to(1) == 0
    notebook["SHIFT"], notebook["helper"].NUMBER = 2, 2
    (tmp_path / "late.py").write_text("NUMBER, folds = 4, 0")
    assert gap_to(8) == 0 and notebook["net"].folds == 0
