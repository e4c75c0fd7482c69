"""CSV files as spreadsheets really save them."""

import numpy as np
import pytest
from conftest import BRIEF
from hypothesis import given
from hypothesis import strategies as st

import islands
from islands import DataError
from islands.data.prefix import weak_annotations

CLEAN = "video,start,end,label\n007,0,1.5,NA\n007,1.5,62.5,purée it\n1E5,0,2,None\n"
EXPECTED = {"007": [(0, 3, "NA"), (3, 125, "purée it")], "1E5": [(0, 4, "None")]}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def load(folder, text, **options):
    (folder / "mine.csv").write_bytes(text.encode())
    return islands.load_dataset(folder / "mine.csv", **options)


def segments(data):
    return {video.id: video.segments for video in data}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("video,start,end,label", "Video,START,End ,LABEL"),
        "My videos; start and end,,,\n\n" + CLEAN.replace("NA\n", "NA\n,,,\n\n") + ",,,\n",
        "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
        ',label,end,start,video,note\n0,None,2,0,1E5,\n1,purée it,62.5,1.5,007,"a,\nb"\n2,NA,1.5,0,007,\n',
        "video,start,end,label\n007,00:00:00,00:00:01.50,NA\n007,0:01.5,01:02.5,purée it\n1E5,0,00:00:02,None\n",
        CLEAN + CLEAN,
        CLEAN.replace("e it", "e\xa0 it").replace("62.5", "6.25E+01"),
    ],
)
def test_resaved_sheets_give_the_same_data(tmp_path, text):
    assert segments(load(tmp_path, text, fps=2)) == EXPECTED


def test_frames_and_other_column_names(tmp_path):
    text = "Clip,From,To,Action\n007,0,3,NA\n007,3.0,125,purée it\n1E5,0,4,None\n"
    columns = {"video": "clip", "start": "From", "end": "To", "label": "Action"}
    assert segments(load(tmp_path, text, columns=columns)) == EXPECTED
    assert segments(load(tmp_path, text, columns=columns, fps=2, unit="frames")) == EXPECTED
    assert load(tmp_path, text, columns=columns, fps=2, unit="seconds").videos["1E5"].length == 8


def test_gaps_are_background_and_the_later_start_wins(tmp_path):
    data = load(tmp_path, "video,start,end,label,coarse,person\nv,1,7,a,x,p\nv,3,4,b,x,\nv,1,2,c,y,p\nv,8,9,a,,p\n")
    assert data.videos["v"].labels.tolist() == ["background", *"cabaaa", "background", "a"]
    assert data.hierarchy == {"a": "x", "b": "x", "c": "y", "background": "background"}
    assert data.people == ["p"] and len(data.videos["v"].segments) == 4


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9), st.sampled_from("abc")), min_size=1, max_size=8),
    st.randoms(),
)
def test_the_order_of_rows_does_not_matter(tmp_path_factory, rows, random):
    expected = ["background"] * max(start + n for start, n, _ in rows)
    for start, n, label in sorted(rows, key=lambda row: (row[0], -row[1], row[2])):
        expected[start : start + n] = [label] * n
    random.shuffle(rows)
    text = "video,start,end,label\n" + "".join(f"v,{start},{start + n},{label}\n" for start, n, label in rows)
    assert load(tmp_path_factory.mktemp("d"), text, ends="exclusive").videos["v"].labels.tolist() == expected


HEAD = "video,start,end,label\n"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, {}, r"line 2.*fps="),
        (HEAD + "v,0,30,a\n", {"fps": 30}, "unit='frames' or unit='seconds'"),
        (HEAD + "v,0,30,a\n", {"unit": "seconds"}, "fps="),
        (HEAD + 'v,0,900,a\nv,900,"1,200",b\n', {"fps": 30}, r"line 3.*thousands"),
        (HEAD + "v,0,1.000,a\n", {}, r"line 2.*thousands"),
        ("title\n" + HEAD + "\nv,5,5,a\n", {}, r"line 4.*after the start"),
        (HEAD + "v,-1,5,a\n", {}, r"line 2.*'-1'"),
        (HEAD + "v,0,soon,a\n", {}, r"line 2.*'soon'"),
        (HEAD + "v,0,5,\n", {}, r"line 2.*label is missing"),
        (HEAD + "v,0,5,a\nv,5", {}, r"line 3.*end is missing"),
        (HEAD + "v,0,5,cut, dice\n", {}, r"line 2.*separator"),
        (HEAD + "v,0,5,1,5,a\nv,1,5,2,5,a\n", {"fps": 2}, r"line 2.*separator"),
        (HEAD + 'v,0,5,"a\nv,5,9,b\n', {}, "EOF|quot"),
        (HEAD + "v,0,99999999999,a\n", {}, r"line 2.*limit"),
        (HEAD + "".join(f"v,{i},{i + 1},c{i}\n" for i in range(5001)), {}, "classes.*limit"),
        (HEAD, {}, "no rows"),
        (HEAD + "v,0,5,stir\nv,5,9,Stir\n", {}, r"line 3.*letter case.*'Stir'"),
        (HEAD + "".join(f"v,{5 * i},{5 * i + 4},c{i}\n" for i in range(9)), {}, "exclusive"),
        ("", {}, "empty"),
        ("clip,start,end,label\nv,0,5,a\n", {}, "columns="),
        ("video,start,end,label,label\nv,0,5,a,b\n", {}, "2 columns are named 'label'"),
        ("video,start,end,label,person\nv,0,5,a,p\nv,5,9,a,q\n", {}, r"line 3.*another person"),
        ("video,start,end,label,coarse\nv,0,5,a,x\nv,5,9,b,\n", {}, "'b' has no coarse"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_a_faulty_or_ambiguous_sheet_names_the_cause(tmp_path, text, options, message):
    with pytest.raises(DataError, match=rf"mine\.csv.*({message})"):
        load(tmp_path, text, **options)


def test_a_folder_can_hold_the_sheet_and_its_options(tmp_path):
    (tmp_path / "segments.csv").write_text(CLEAN.replace("label", "Action"), encoding="utf-8")
    (tmp_path / "dataset.toml").write_text('fps = 2\ncolumns = {label = "Action"}')
    assert segments(islands.load_dataset(tmp_path)) == EXPECTED


@pytest.mark.parametrize("input", ["true", "features"])
def test_weak_annotations_train_the_weak_and_the_sequence_models(tmp_path, kitchen, input):
    names, rows = np.array(kitchen.classes), ["video,cut,length,before,after"]
    for video in kitchen:
        np.save(tmp_path / f"{video.id}.npy", video.features)
        rows += [
            f"{video.id},{c},{video.length},{'|'.join(names[a])},{' | '.join(names[b])}"
            for c, a, b in weak_annotations(video)
        ]
    data = load(tmp_path, "\n".join(rows), features=tmp_path)
    seen = video.labels[:50] if input == "true" else video.features[:50]
    dense = islands.fit(data, "weak", input=input, effort=BRIEF, device="cpu")
    assert len(dense.forecast(seen, 40).labels("balanced")) == 40
    assert len(islands.score(dense, kitchen, allow_seen=True)) == 8
    sequence = islands.fit(data, "seq2seq", input=input, effort=BRIEF, device="cpu")
    assert (
        sequence.forecast_sequence(seen)
        and "BLEU-1" in islands.score(sequence, data, allow_seen=True)["metric"].tolist()
    )
    with pytest.raises(DataError, match="weak annotations only"):
        islands.fit(data, input=input)
