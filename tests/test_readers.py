"""Folders as people really save them."""

import unicodedata

import numpy as np
import pytest
from conftest import BRIEF, write_folder
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import islands
from islands import DataError, load_dataset
from islands.data.mpii import FILE, TEST_SUBJECTS
from islands.evaluation.results import summarise
from islands.models.base import Shape
from islands.models.catalogue import model_spec
from islands.reproduce.experiments import dense
from islands.reproduce.lab import Lab

VIDEOS = {
    "007": ["purée it"] * 6 + ["NA"] * 4,
    "a b": ["NA"] * 7 + ["stir"] * 5,
    "é.1": ["stir"] * 9 + ["purée it"] * 2,
}


def content(data):
    folds = [[list(side.videos) for side in fold] for fold in data.folds]
    return {video.id: video.labels.tolist() for video in data}, data.classes, folds


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "my data", VIDEOS)


RESAVINGS = {
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "bom": lambda t: "\ufeff" + t,
    "no final newline": str.rstrip,
    "blank last lines": lambda t: t + "\n \n\n",
    "trailing spaces": lambda t: t.replace("\n", " \t\n", 3),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", t),
}


@pytest.mark.parametrize("files", ["mapping.txt", "splits/*", "groundTruth/*"])
@pytest.mark.parametrize("how", RESAVINGS)
def test_resaved_files_give_the_same_data(folder, files, how):
    for path in folder.glob(files):
        path.write_bytes(RESAVINGS[how](path.read_text(encoding="utf-8")).encode())
    assert content(load_dataset(folder)) == (VIDEOS, ("NA", "purée it", "stir"), [[["007", "a b"], ["é.1"]]])


@pytest.mark.parametrize(
    "text",
    ["#bundle\n./data/groundTruth/007.txt\n./data/groundTruth/a b.txt", "007\na b", "C:\\d\\007.txt\n\na b.txt\n"],
)
def test_split_lists_in_their_usual_forms(folder, text):
    (folder / "splits/train.split1.bundle").write_text(text)
    assert list(load_dataset(folder).folds[0].train.videos) == ["007", "a b"]


def test_mapping_and_splits_are_optional(folder):
    for path in [folder / "mapping.txt", *folder.glob("splits/*")]:
        path.unlink()
    (folder / "splits").rmdir()
    (folder / "groundTruth/._007.txt").write_bytes(b"\0\5")
    (folder / "people.csv").write_text("video,person\n007,x\na b,y\né.1,x\n", encoding="utf-8")
    assert content(load_dataset(folder)) == (
        VIDEOS,
        ("NA", "purée it", "stir"),
        [[["a b"], ["007", "é.1"]], [["007", "é.1"], ["a b"]]],
    )


names = (
    st.text("abé$%_<>= #-1", min_size=1, max_size=6).map(str.strip).filter(lambda name: name and not name[0].isdigit())
)


@given(st.lists(st.tuples(names, st.integers(1, 9)), min_size=1, max_size=6))
def test_labels_survive_both_text_formats(tmp_path_factory, runs):
    folder, ends = tmp_path_factory.mktemp("d"), np.cumsum([n for _, n in runs])
    expected = [name for name, n in runs for _ in range(n)]
    (folder / "frames.txt").write_text("\n".join(expected), encoding="utf-8")
    ranges = "".join(f"{end - n + 1}-{end} {name} \n" for (name, n), end in zip(runs, ends, strict=True))
    (folder / "ranges.avi.labels").write_text(ranges, encoding="utf-8")
    assert [video.labels.tolist() for video in load_dataset(folder)] == [expected, expected]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("groundTruth/007.txt", None, r"train.split1.bundle, line 1.*'007'"),
        ("groundTruth/007.txt", b"", r"007.txt.*empty"),
        ("groundTruth/007.txt", b"stir\nsti", r"007.txt, line 2.*'sti'.*'stir'"),
        ("groundTruth/007.txt", b"stir\n\nstir", r"007.txt, line 2.*blank"),
        ("groundTruth/007.txt", b"1-5 stir\n6 to 9 NA", r"007.txt, line 2.*start-end label"),
        ("groundTruth/007.txt", b"1-99999999999 stir", r"007.txt.*limit"),
        ("groundTruth/007.txt", "stir".encode("utf-16"), r"007.txt.*UTF-8"),
        ("mapping.txt", b"0 NA\n1 stir\n", r"purée it.*mapping.txt"),
        ("mapping.txt", b"0 NA\n0 stir\n", r"mapping.txt, line 2.*twice"),
        ("mapping.txt", b"0 NA\n1", r"mapping.txt, line 2"),
        ("splits/test.split1.bundle", None, r"test.split1.bundle"),
        ("splits/test.split1.bundle", b"#bundle\n", r"test.split1.bundle.*no videos"),
        ("splits/test.split1.bundle", b"007.txt\n", r"'007' is also in train"),
        ("hierarchy.csv", b"fine,coarse\nstir,x\n", r"hierarchy.csv.*'NA' has no coarse"),
        ("dataset.toml", b"fsp = 3", r"dataset.toml.*'fps'"),
        ("decoded/split1/obs-0.5/007.txt", b"stir\n", r"obs-0.5.007.txt has 1 labels.*cut off"),
    ],
)
def test_a_faulty_file_is_named(folder, file, text, message):
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (folder / file).unlink() if text is None else (folder / file).write_bytes(text)
    with pytest.raises(DataError, match=message):
        load_dataset(folder)


def test_a_benchmarks_split_list_may_not_lose_a_video(tmp_path):
    folder = write_folder(tmp_path / "breakfast", VIDEOS)
    (folder / "splits/train.split1.bundle").write_text("007.txt\n")
    with pytest.raises(DataError, match=r"train\.split1\.bundle.*'a b'.*cut off"):
        load_dataset("breakfast", root=tmp_path)


def with_rows(tmp_path, rows, frames=1000):
    return write_folder(tmp_path, dict.fromkeys("ab", ["x"] * frames), dict.fromkeys("ab", rows))


def numbered(rows, dims=6):
    return np.arange(rows * dims, dtype=np.float32).reshape(rows, dims)


@pytest.mark.parametrize("shaped", [lambda x: x, lambda x: x.T.copy(), lambda x: x.T, lambda x: x[:, None, None]])
def test_features_in_any_layout(tmp_path, shaped):
    assert np.array_equal(
        load_dataset(with_rows(tmp_path, shaped(numbered(1000)))).videos["a"].features, numbered(1000)
    )


@pytest.mark.parametrize(("rows", "stride"), [(993, None), (1008, None), (62, 16), (63, 16)])
def test_features_are_aligned_from_the_first_frame(tmp_path, rows, stride):
    features = load_dataset(with_rows(tmp_path, numbered(rows)), stride=stride).videos["a"].features
    assert np.array_equal(features, numbered(rows)[np.minimum(np.arange(1000) // (stride or 1), rows - 1)])


def test_a_square_file_is_read_like_the_others(tmp_path):
    folder = write_folder(
        tmp_path, {"a": ["x"] * 64, "b": ["x"] * 200}, {"a": numbered(64, 64).T, "b": numbered(200, 64).T}
    )
    assert np.array_equal(load_dataset(folder).videos["a"].features, numbered(64, 64))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda p: np.save(p, numbered(500)), r"b.npy.*1000.*stride="),
        (lambda p: np.save(p, numbered(1700)), r"b.npy.*1000.*stride="),
        (lambda p: np.save(p, numbered(1000, 7)), r"b.npy: 7 features"),
        (lambda p: np.save(p, np.where(numbered(1000) == 44, np.nan, 1)), r"b.npy: feature row 7 holds NaN"),
        (lambda p: p.write_bytes(p.read_bytes()[:-40]), r"b.npy: cut off"),
        (lambda p: p.write_bytes(b""), r"b.npy: cut off"),
        (lambda p: p.unlink(), r"b.npy: missing"),
        (lambda p: [each.unlink() for each in p.parent.iterdir()], r"features: no .npy"),
    ],
)
def test_faulty_features_are_refused_on_loading(tmp_path, damage, message):
    damage(with_rows(tmp_path, numbered(1000)) / "features/b.npy")
    with pytest.raises(DataError, match=message):
        load_dataset(tmp_path)
    assert load_dataset(tmp_path, features=False).inputs == ["true"]


def test_wide_features_get_the_papers_widths_and_their_own_rows(tmp_path, monkeypatch):
    monkeypatch.setenv("ISLANDS_CACHE", str(tmp_path / ".cache"))
    rng, labels = np.random.default_rng(0), ["x"] * 30 + ["y"] * 30
    data = load_dataset(
        write_folder(tmp_path, dict.fromkeys("abc", labels), {v: rng.random((2048, 60), "f") for v in "abc"})
    )
    assert model_spec("seq2seq").build(Shape.of(data, "features")).decoder.cell.hidden_size == 512
    assert model_spec("weak").build(Shape.of(data, "features")).pseudo_decoder.cell.hidden_size == 2048
    lab = Lab(str(tmp_path), device="cpu", jobs=1, effort=BRIEF / 2)
    rows = summarise(dense.compare(lab, data, {"Grammar": model_spec("grammar")}))
    assert set(rows["input"]) == {"true", "features"} and rows["value"].between(0, 100).all()


def test_charades(tmp_path):
    (tmp_path / "Charades_v1_classes.txt").write_text("c000 Sit down\nc001 Eat\nc002 Leave\n")
    header = "id,subject,script,actions,length\n"
    (tmp_path / "Charades_v1_train.csv").write_text(
        header + '07E49,S1,"a, b",c002 2.0 9.0;c001 1.0 0.5;c000 1.0 2.0,3.0\n'
    )
    (tmp_path / "Charades_v1_test.csv").write_text(header + "1E100,S2,x,,2.0\n")
    data = load_dataset(tmp_path)
    assert data.videos["07E49"].segments == [(24, 24, "Eat"), (24, 48, "Sit down"), (48, 72, "Leave")]
    assert list(data.folds[0].test.videos) == ["1E100"]
    with pytest.raises(DataError, match="only sequence models"):
        islands.fit(data)
    (tmp_path / "Charades_v1_test.csv").write_text(header + "1E100,S2,x,c001 1.")
    with pytest.raises(DataError, match=r"Charades_v1_test\.csv, line 2"):
        load_dataset(tmp_path)


def test_mpii(tmp_path):
    text = "".join(f"{s},s{s},3,4,2,cut\n{s},s{s},1,2,1,Background activity\n" for s in TEST_SUBJECTS)
    (tmp_path / FILE).write_text(text)
    data = load_dataset(tmp_path)
    assert data.videos["s8"].segments == [(2, 4, "cut")] and len(data.folds) == 7
    assert data.videos["s8"].labels.tolist() == ["background"] * 2 + ["cut"] * 2
    (tmp_path / FILE).write_text(text[:-5])
    with pytest.raises(DataError, match=f"{FILE}, line 14"):
        load_dataset(tmp_path)


def test_leas_files(tmp_path):
    folder = tmp_path / "50salads_lea"
    for part in ("features", "splits"):
        (folder / part / "Split_1").mkdir(parents=True)
    for side, id in (("train", "01-1"), ("test", "02-1")):
        (folder / f"splits/Split_1/{side}.txt").write_text(id)
        path = folder / f"features/Split_1/rgb-{id}.avi.mat"
        savemat(path, {"A": numbered(4, 128), "S": numbered(4, 30).T, "Y": np.array([[1], [0], [17], [17]])})
    for name, dims in (("50salads_lea", 128), ("50salads_accelerometers", 30)):
        (video,) = load_dataset(name, root=tmp_path).folds[0].test
        assert video.labels.tolist() == ["add_dressing", "background", *["serve_salad_onto_plate"] * 2]
        assert video.person == "02" and np.array_equal(video.features, numbered(4, dims))
    whole = path.read_bytes()
    for size in (0, 100, 900, len(whole) - 8):
        path.write_bytes(whole[:size])
        with pytest.raises(DataError, match=r"rgb-02-1\.avi\.mat"):
            load_dataset(folder)
