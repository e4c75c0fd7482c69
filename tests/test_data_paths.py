"""What the command makes of `--data` and `--download`, up to the point where the notebooks would run."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from islands import DataError, load_dataset
from islands.cli import main
from islands.data.folder import find_datasets

INPUTS = Path(__file__).with_name("inputs")


@pytest.fixture
def loaded(monkeypatch):
    """The names of the data sets that the notebooks would get."""
    names = []

    def reproduce(notebooks, data, refresh, **settings):
        names.extend(load_dataset(source).name for source in find_datasets(data).values())

    monkeypatch.delenv("ISLANDS_DATA", raising=False)
    monkeypatch.setattr("islands.reproduce.notebooks.reproduce", reproduce)
    return names


@pytest.mark.parametrize("path", ["start_end_label", "side_files/segments.csv", "capital_file_name/groundTruth"])
def test_any_path_of_a_data_set_is_taken(loaded, path):
    assert main(["--data", str(INPUTS / path)]) == 0
    assert loaded == [path.split("/")[0]]


def test_a_workbook_is_taken_alone_or_among_others(loaded, tmp_path, capsys):
    pd.read_csv(INPUTS / "subject_column.csv").to_excel(tmp_path / "labels.xlsx", index=False)
    assert main(["--data", str(tmp_path / "labels.xlsx")]) == 0
    for name in ("side_files", "start_end_label"):
        shutil.copytree(INPUTS / name, tmp_path / name)
    assert main(["--data", str(tmp_path)]) == 0
    assert loaded == ["labels", "labels", "side_files"] and "Passed over" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["labels.eaf", "absent.csv", "."])
def test_a_path_that_is_not_understood_is_an_error(loaded, tmp_path, capsys, name):
    (tmp_path / "labels.eaf").write_text("<xml/>")
    assert main(["--data", str(tmp_path / name)]) == 1
    assert str(tmp_path) in capsys.readouterr().err and not loaded


def test_the_way_out_works_at_the_command_line(loaded, tmp_path, capsys):
    folder = shutil.copytree(INPUTS / "headerless", tmp_path / "kits")
    assert main(["--data", str(folder)]) == 1
    advice = "columns={start = 0, end = 1, label = 2}"
    message = capsys.readouterr().err
    assert advice in message and "dataset.toml" in message
    (folder / "dataset.toml").write_text(advice)
    assert main(["--data", str(folder)]) == 0 and loaded == ["kits"]


@pytest.mark.parametrize("arrived", [["side_files"], []])
def test_the_run_goes_on_with_the_downloads_that_arrived(loaded, tmp_path, capsys, monkeypatch, arrived):
    def download(root):
        for name in arrived:
            shutil.copytree(INPUTS / name, root / name)
        raise DataError("50salads_lea did not arrive")

    monkeypatch.setattr("islands.data.download.download", download)
    assert main(["--download", "--data", str(tmp_path)]) == 1
    assert loaded == arrived and capsys.readouterr().err.endswith("50salads_lea did not arrive\n")
