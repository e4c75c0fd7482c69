"""A model is not scored on its training videos by mistake, and unseen videos are not taken for them."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import fitted, real, write_folder, write_sheet

import islands
from islands import DataError
from islands.evaluation.leaks import SEEN, SHARED, UNDECLARED, UNKNOWN, TrainingVideos

TESTS = Path(__file__).parent


def test_training_videos_are_refused_unless_asked_for(kitchen, tmp_path):
    fitted("grammar").save(tmp_path / "model")
    model, (train, test) = islands.load_model(tmp_path / "model"), kitchen.folds[0]
    assert b"cook" not in (tmp_path / "model").read_bytes().replace(b'\\"cook\\"', b"")
    one_slipped_in = kitchen.subset([*test.videos, next(iter(train.videos))])
    with pytest.raises(DataError, match=r"trained on 1 of these 7 videos.*allow_seen=True"):
        islands.score(model, one_slipped_in)
    with pytest.raises(DataError, match="trained on"):
        islands.export_results(model, train, tmp_path)
    with pytest.raises(DataError, match="trained on"):
        islands.score(fitted("random"), train)
    assert set(islands.score(model, train, allow_seen=True)["caution"]) == {f"{SEEN}; {SHARED}"}
    assert "caution" not in islands.score(model, test)


@pytest.mark.parametrize("rate", [1, 6, 29.97 / 5, 0.5])
def test_a_copy_with_other_names_class_order_and_frame_rate_is_known(kitchen, tmp_path, rate):
    def copy(data, folder):
        videos = {
            f"clip{i}": v.labels[(np.arange(int(v.length * rate)) / rate).astype(int)] for i, v in enumerate(data)
        }
        return islands.load_dataset(write_folder(tmp_path / folder, videos))

    train, test = kitchen.folds[0]
    with pytest.raises(DataError, match="trained on"):
        islands.score(fitted("grammar"), copy(train, "train"))
    assert set(islands.score(fitted("grammar"), copy(test, "test"))["caution"]) == {UNDECLARED}


@pytest.mark.parametrize("script", ["ab", "abcdefghijkl"])
def test_plain_or_scripted_videos_with_equal_labels_are_told_apart(tmp_path, script):
    videos = {f"v{i}": np.repeat(list(script), 20) for i in range(5)}
    train, test = islands.load_dataset(write_folder(tmp_path, videos)).folds[0]
    assert TrainingVideos.of(train).among(test) == []
    assert TrainingVideos.of(train).among(train) == list(train.videos)


def test_a_split_that_parts_two_camera_views_gets_a_caution(kitchen, tmp_path):
    videos = {video.id: video.labels for video in kitchen}
    data = islands.load_dataset(write_folder(tmp_path, videos | {"view": videos["cook01_1"]}))
    assert set(islands.cross_validate(data, "repeat_last")["caution"]) == {f"{SEEN}; {UNDECLARED}"}


def test_shared_people_are_named_in_every_result(tmp_path):
    folder = shutil.copytree(TESTS / "inputs" / "split_shares_person", tmp_path / "data")
    assert set(islands.cross_validate(islands.load_dataset(folder), "random")["caution"]) == {SHARED}
    for path in folder.glob("groundTruth/*"):  # four frames are too few for the dense protocol
        path.write_text(path.read_text() * 10)
    data = islands.load_dataset(folder)
    islands.export_results(islands.fit(data.folds[0].train, "grammar"), data.folds[0].test, tmp_path / "split1")
    assert {*islands.score(tmp_path, data)["caution"], *islands.cross_validate(data, "grammar")["caution"]} == {SHARED}
    table = islands.compare({"files": tmp_path}, data, progress=False)
    assert all("People are shared" in text for text in (repr(table), table._repr_html_(), table.to_latex()))
    assert "not declared" in repr(islands.compare({"files": tmp_path}, replace(data, folds=undeclared(data))))


def undeclared(data):
    return tuple(fold._make(replace(side, people_declared=False) for side in fold) for fold in data.folds)


def test_a_model_of_format_1_says_that_it_cannot_tell(kitchen, tmp_path):
    islands.load_model(TESTS / "saved" / "format1" / "grammar.safetensors").save(tmp_path / "again")
    test = islands.load_dataset(write_sheet(tmp_path / "a.csv", kitchen))
    assert set(islands.score(islands.load_model(tmp_path / "again"), test)["caution"]) == {UNKNOWN}


@pytest.mark.parametrize("name", ["breakfast", "50salads"])
def test_a_shipped_model_knows_its_training_videos(name):
    model, (train, test) = islands.load_model(name), real(name).folds[0]
    assert model.trained_on == TrainingVideos.of(train) and not model.trained_on.among(test)
    with pytest.raises(DataError, match="trained on"):
        islands.score(model, real(name).folds[1].test)


@pytest.mark.parametrize("name", ["breakfast", "50salads", "charades", "mpii"])
def test_no_benchmark_fold_is_refused(name):
    assert not any(TrainingVideos.of(train).among(test) for train, test in real(name).folds)
