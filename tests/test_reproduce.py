"""The `islands` command, and the committed notebooks and figures."""

import json
import re
import threading
import time

import nbformat
import numpy as np
import pandas as pd
import pytest
from conftest import write_folder

from islands import DataError
from islands.cli import main
from islands.evaluation.results import VALUES
from islands.files import COMMITTED, EXPERIMENTS, HOME, NOTEBOOKS
from islands.reproduce.executing import Execution, NotebookError, execute, execute_side_by_side
from islands.reproduce.lab import Lab, stored
from islands.reproduce.notebooks import output_lock
from islands.reproduce.references import faults, key_numbers, references_from


def notebook(path, *sources):
    cells = [nbformat.v4.new_markdown_cell("# A title")]
    cells += [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"language_info": {"name": "python"}}), path)
    return path


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("1 / 0", r"(?s)03_x.ipynb failed in cell \[2\].*ZeroDivisionError"),
        ("import sys; sys.exit(0)", r"03_x.ipynb exited before cell \[3\]"),
    ],
)
def test_a_notebook_that_stops_early_is_named_with_its_cell(tmp_path, source, message):
    with pytest.raises(NotebookError, match=message):
        execute(notebook(tmp_path / "03_x.ipynb", "1", source, "3"), tmp_path / "copy.ipynb", {})


def test_a_notebook_runs_whatever_the_length_of_the_temporary_folder(tmp_path, monkeypatch):
    (deep := tmp_path / ("x" * 110)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    execute(notebook(tmp_path / "a.ipynb", "print(1)"), tmp_path / "copy.ipynb", {})
    assert nbformat.read(tmp_path / "copy.ipynb", 4).cells[1].outputs[0].text == "1\n"


def test_notebooks_side_by_side_keep_their_outputs_apart_and_a_failure_is_named(tmp_path):
    def execution(name, source):
        return Execution(notebook(tmp_path / f"{name}.ipynb", source), tmp_path / "copies" / f"{name}.ipynb", {})

    good = [execution(name, f"print('{name}')") for name in "ab"]
    execute_side_by_side(good, 2)
    assert [nbformat.read(each.copy, 4).cells[1].outputs[0].text for each in good] == ["a\n", "b\n"]
    with pytest.raises(NotebookError, match=r"c.ipynb failed in cell \[1\]"):
        execute_side_by_side([execution("c", "1 / 0"), good[0]], 2)


def test_faulty_data_stops_the_run_before_any_training(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ISLANDS_CACHE", str(tmp_path / "cache"))
    folder = write_folder(tmp_path / "data/50salads", {"a": list("xxy"), "b": list("xyy")})
    arguments = ["--data", str(tmp_path / "data"), "--out", str(tmp_path / "out")]
    assert main(arguments) == 1 and "frames in place of 577,595" in capsys.readouterr().err
    (folder / "groundTruth/b.txt").write_text("")
    assert main(arguments) == 1 and "b.txt: the file is empty" in capsys.readouterr().err
    assert main(["--data", str(tmp_path / "typo")]) == 1 and "no such data folder" in capsys.readouterr().err
    assert not (tmp_path / "cache").exists() and not (tmp_path / "out").exists()


def test_only_a_full_run_on_benchmarks_writes_to_figures(tmp_path, capsys):
    write_folder(tmp_path / "real/breakfast", {"a": list("xy"), "b": list("xy")})
    write_folder(tmp_path / "own/mine", {"a": list("xy"), "b": list("xy")})
    labs = [Lab(), Lab(str(tmp_path / "real"), quick=True), Lab(str(tmp_path / "own")), Lab(str(tmp_path / "real"))]
    assert [lab.folder for lab in labs] == [*(HOME / "build" / name for name in ("kitchen", "quick", "own")), COMMITTED]
    assert main(["--data", str(tmp_path / "real"), "--quick", "--out", str(COMMITTED)]) == 1
    assert "full runs" in capsys.readouterr().err
    write_folder(tmp_path / "own/kitchen", {"a": list("xy"), "b": list("xy")})
    with pytest.raises(DataError, match="rename"):
        Lab(str(tmp_path / "own")).datasets("own")


def test_a_users_data_set_gets_the_dense_experiments(tmp_path, kitchen, monkeypatch):
    monkeypatch.setenv("ISLANDS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("islands.reproduce.notebooks.workplace", lambda: tmp_path)
    folder = write_folder(tmp_path / "=my 50% data", {video.id: video.labels for video in kitchen})
    assert main(["--data", str(folder), "--out", str(tmp_path / "out"), "--only", "1", "--jobs", "1"]) == 0
    table = pd.read_csv(tmp_path / "out/ng_table5_6_baselines.csv")
    assert set(table["dataset"]) == {"'=my 50% data"} and len(table) == 4
    assert r"=my 50\% data" in (tmp_path / "out/ng_table5_6_baselines.tex").read_text()
    assert (tmp_path / "build/html/out/index.html").exists() and (tmp_path / "out/manifest.json").exists()


def test_an_input_that_a_run_lacks_keeps_its_results_and_their_provenance(tmp_path, kitchen):
    for inputs, value in ((["true", "recognised"], 1), (["true"], 2)):
        lab = Lab(str(tmp_path), out=str(tmp_path / "out"), effort=value)
        lab.store("x", kitchen, pd.DataFrame({"input": inputs} | dict.fromkeys(VALUES, value)))
    assert stored(lab.folder, "x").set_index("input")["value"].to_dict() == {"true": 2, "recognised": 1}
    records = json.loads((lab.folder / "results/x.kitchen.json").read_text())
    assert {input: record["effort"] for input, record in records.items()} == {"true": 2, "recognised": 1}


def test_the_references_tell_inputs_rules_and_methods_apart():
    def numbers(values):
        index = pd.MultiIndex.from_product([["A", "B"], ["true", "recognised"], ["likeliest", "balanced"]])
        rows = index.to_frame(index=False, name=["method", "input", "rule"])
        return rows.assign(minus="", **dict.fromkeys(VALUES, values))

    usual = np.array([60.0, 70, 30, 40, 61, 71, 31, 2])
    expected = references_from([key_numbers(numbers(usual + shift)) for shift in (-0.5, 0, 0.5)])
    assert len(expected) == 7 and not faults(numbers(usual + 1), expected)  # the last is too unsteady to count
    assert len(faults(numbers(usual[[2, 3, 0, 1, 4, 5, 6, 7]]), expected)) == 4  # the inputs have changed places
    assert len(faults(numbers(usual[[1, 0, 2, 3, 4, 5, 6, 7]]), expected)) == 2  # and here the rules
    assert faults(numbers(np.tile(usual[:4], 2)), expected) == ["A and B have the very same numbers"]


def test_a_second_run_waits_for_the_first(tmp_path):
    lab, events = Lab(out=str(tmp_path / "out")), []

    def second():
        with output_lock(lab):
            events.append("second")

    with output_lock(lab):
        (thread := threading.Thread(target=second)).start()
        time.sleep(0.3)
        events.append("first")
    thread.join()
    assert events == ["first", "second"]


@pytest.mark.parametrize(
    "path", sorted(NOTEBOOKS.rglob("[0-9]*.ipynb")), ids=lambda path: str(path.relative_to(NOTEBOOKS))
)
def test_a_committed_notebook_is_executed_quiet_and_small(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))  # nbval skips unexecuted cells
    assert sum("parameters" in cell.metadata.get("tags", []) for cell in cells) == (path.parent == EXPERIMENTS)
    assert not any(output.get("name") == "stderr" for cell in cells for output in cell.outputs)
    assert path.stat().st_size < 1_600_000


def test_the_gallery_lists_every_figure_and_table():
    linked = set(re.findall(r"\]\((\w+)\.(?:png|csv)\)", (COMMITTED / "README.md").read_text(encoding="utf-8")))
    assert linked == {path.stem for path in [*COMMITTED.glob("*.png"), *COMMITTED.glob("*.csv")]}


def test_a_quick_run_takes_a_few_videos_from_each_side_of_a_fold(tmp_path, kitchen, monkeypatch):
    monkeypatch.setattr("islands.reproduce.lab.QUICK_VIDEOS", 5)
    write_folder(tmp_path / "mine", {video.id: video.labels for video in kitchen})
    (whole,), (few,) = (Lab(str(tmp_path), quick=quick).datasets("own")[0].folds for quick in (False, True))
    assert (len(whole.train), len(few.train), len(few.test)) == (17, 5, 1)
    assert set(few.train.videos) < set(whole.train.videos)
