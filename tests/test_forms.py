"""Labels in the forms that annotation tools and data sets have. The files in inputs/ are made up."""

import cProfile
import json
import pstats
import shutil
import tracemalloc
from datetime import datetime, time, timedelta
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from islands import DataError, load_dataset

INPUTS = Path(__file__).with_name("inputs")
BY_POSITION = {"start": 0, "end": 1, "label": 2}
BORIS = {"video": "Observation id", "start": "Start (s)", "end": "Stop (s)", "label": "Behavior"}
GRAZING = [(15, 80, "graze"), (80, 200, "rest")]
HEAD = "video,start,end,label\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("source", "options", "video", "segments", "length"),
    [
        ("start_end_label", {}, "knit_a", [(10, 40, "cast"), (40, 95, "purl"), (95, 120, "bind")], 120),
        ("seconds_per_line", {"fps": 10}, "a", [(0, 45, "take cup"), (45, 310, "boil")], 310),
        ("frame_and_label", {}, "op1-phase", [(0, 50, "0"), (50, 125, "1"), (125, 150, "2")], 150),
        ("time_of_day.csv", {"fps": 30, "origin": "first"}, "v0", [(0, 1800, "a"), (1800, 3600, "b")], 7200),
        ("inclusive_ends.csv", {"ends": "inclusive"}, "a", [(0, 10, "x"), (10, 20, "y")], 71),
        ("headerless", {"columns": BY_POSITION}, "kit_a", [(100, 220, "attach"), (220, 400, "detach")], 400),
        ("point_events.csv", {"fps": 10, "unit": "seconds", "columns": BORIS}, "pen1", GRAZING, 200),
        ("point_events.csv", {"fps": 10, "columns": {"length": "Total length"}}, "pen1", GRAZING, 300),
        ("skipped_step.csv", {"fps": 10}, "r1", [(5, 40, "whisk"), (40, 95, "fry")], 95),
        ("activitynet.json", {"fps": 10}, "clip1", [(10, 45, "run"), (45, 70, "jump")], 120),
    ],
)
def test_each_form_gives_its_segments(source, options, video, segments, length):
    found = load_dataset(INPUTS / source, **options).videos[video]
    assert found.segments[: len(segments)] == segments and found.length == length


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("time_of_day.csv", {"fps": 30}, r"line 2.*origin='first'"),
        ("inclusive_ends.csv", {}, r"line 3.*ends='inclusive'"),
        ("unclosed_quote.csv", {}, r"line 2.*quote"),
        ("segments_with_mapping", {}, r"line 8.*'typo'.*mapping.txt"),
        ("people_case_twins", {}, r"people.csv, line 3.*letter case.*'ann'"),
        ("label_case_twins", {}, r"d.txt, line 1.*letter case.*'X'"),
        ("weak_case_twins.csv", {}, r"line 2.*letter case.*'stir'"),
        ("multiline_cell.csv", {}, r"line 5.*after the start"),
        ("toml_wrong_type", {}, r"dataset.toml.*columns=\{label = 'Action'\}"),
        ("headerless", {}, r"kit_a.csv.*positions"),
        ("seconds_per_line", {}, r"a.txt, line 1.*fps="),
        ("activitynet.json", {}, r"'clip1', annotation 1.*fps="),
    ],
)
def test_each_faulty_input_is_refused(source, options, message):
    with pytest.raises(DataError, match=message):
        load_dataset(INPUTS / source, **options)


XY = [(0, 20, "x"), (20, 50, "y")]
ELAN = "tier\t\t00:00:00.000\t0.0\t00:00:02.000\t2.0\tx\ntier\t\t00:00:02.000\t2.0\t00:00:05.000\t5.0\ty\n"
EPIC = (
    "narration_id,participant_id,video_id,start_timestamp,stop_timestamp,start_frame,stop_frame,verb,all_nouns\n"
    "v_1,P01,v,00:00:02.00,00:00:05.00,20,50,y,\"['a', 'b']\"\nv_0,P01,v,00:00:00.00,00:00:02.00,0,20,x,['a']\n"
)
EPIC_COLUMNS = {"start": "start_timestamp", "end": "stop_timestamp", "label": "verb"}
EVERY_FRAME = [(frame, "xy"[frame >= 20]) for frame in range(50)]


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("v.txt", "1 20 x \r\n21 50 y \r\n", {}),
        ("v.txt", "0 19 x\n20 49 y\n", {}),
        ("v.txt", "000000000\t000000020\tx\t\n000000020\t000000050\ty\t\n", {}),
        ("v.txt", "# by Ann\nfrom to what\n21 50 y\n\n1 20 x\n", {}),
        ("v.txt", "1 - 20 x\n21 - 50 y\n", {}),
        ("v.txt", "0:00-0:02 x\n0:02-0:05 y\n", {"fps": 10}),
        ("v.txt", "0,000000\t2,000000\tx\n\\\t10.0\t99.0\n2,000000\t5,000000\ty\n", {"fps": 10}),
        ("v.txt", "0.000000\t2.000000\tx\n3.000000\t3.000000\tclick\n2.000000\t5.000000\ty\n", {"fps": 10}),
        ("v.txt", "Frame\tPhase\n" + "".join(f"{f}\t{label}\n" for f, label in EVERY_FRAME), {"fps": 25}),
        ("v.txt", "Frame\tPhase\n" + "".join(f"00:00:{f / 10:05.2f}\t{c}\n" for f, c in EVERY_FRAME), {"fps": 10}),
        ("v.txt", "".join(f"{f / 10:.1f} {label}\n" for f, label in EVERY_FRAME), {"fps": 10}),
        ("v.txt", "".join(f"{f + 1} {label}\n" for f, label in EVERY_FRAME), {}),
        ("v.txt", '"0"\t"20"\t"x"\n20\t50\t"y"\n', {}),
        ("v.txt", "Label\n" + "x\n" * 20 + "y\n" * 30, {}),
        ("a.csv", "Video,A,B,C\nv,0,20,x\nv,20,50,y\n", {"columns": {"start": 1, "end": 2, "label": 3}}),
        ("v.txt", "0 x\n20 y\n50 End\n", {}),
        ("v.txt", ELAN, {"fps": 10, "columns": {"start": 2, "end": 4, "label": 6}}),
        ("v.txt", "video\tstart\tend\tlabel\nv\t0\t20\tx\nv\t20\t50\ty\n", {}),
        (
            "v.csv",
            "Notes\nfrom;to;what\n0,0;2,0;x\n2,0;5,0;y\n",
            {"fps": 10, "unit": "seconds", "columns": BY_POSITION},
        ),
        ("v.csv", "start,end,label\n0,20,x\n20,50,y\n", {}),
        ("v.csv", "Start (ms),Stop (ms),Action\n0,2000,x\n2000,5000,y\n", {"fps": 10}),
        ("a.csv", EPIC, {"fps": 10, "columns": EPIC_COLUMNS}),
        ("a.csv", HEAD + "v,1,20,x\nv,21,50,y\n", {"ends": "inclusive"}),
        ("a.csv", HEAD + "v,1,21,x\nv,21,51,y\n", {"first_frame": 1}),
        ("a.csv", HEAD + "v,0,1,x\nv,2,4,y\n", {"ends": "inclusive", "fps": 10, "unit": "seconds"}),
        ("a.csv", HEAD + "v,0,1.9,x\nv,2,4.9,y\n", {"ends": "inclusive", "fps": 10}),
        (
            "a.csv",
            HEAD + "v,2024-01-31 23:59:58,2024-02-01 00:00:00,x\nv,2024-02-01T00:00,2024-02-01T00:00:03,y",
            {"fps": 10},
        ),
        ("a.csv", "video,time,label,notes\nv,0:02,y,late\nv,0:00,x,\nv,0:05,,\n", {"fps": 10}),
        ("a.csv", "video,start,label,all\nv,0,x,50\nv,20,y,50\n", {"columns": {"length": "all"}}),
        ("a.csv", "video,start,label,n\nv,0,x,1\nv,20,y,2\nv,50,z,3\n", {"columns": {"end": False}}),
        ("a.csv", (HEAD + "v,0,20,x\nv,20,50,y\n").encode("utf-16"), {"encoding": "utf-16"}),
    ],
    ids=lambda value: repr(value)[-28:] if isinstance(value, str | bytes) else "",
)
def test_the_same_two_actions_in_many_habits(tmp_path, name, text, options):
    write(tmp_path, {name: text})
    assert load_dataset(tmp_path, **options).videos["v"].segments == XY


FRAMES = "x\n" * 9 + "y\n" * 9


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"a.txt": FRAMES, "README.txt": "Our labels.\n"}, {}, r"README.txt.*move it"),
        ({"a.txt": FRAMES, "about.txt": "Our labels.\nAsk Ann.\n"}, {}, r"about.txt, line 1.*Move"),
        ({"a.txt": FRAMES, "classes.txt": "x\ny\n"}, {}, r"classes.txt, line 1.*Move"),
        ({"a.txt": FRAMES, "classes.txt": "0 x\n1 y\n"}, {}, r"classes.txt, line 1.*Move"),
        ({"a.txt": FRAMES, "a.labels": FRAMES}, {}, "same video"),
        ({"a.txt": ELAN, "b.txt": ELAN}, {}, r"a.txt, line 1.*columns="),
        ({"a.txt": "x 0 5\ny 5 9\n", "b.txt": "x 0 5\ny 5 9\n"}, {}, r"a.txt, line 2.*columns="),
        ({"a.txt": "0,x\n5,y\n", "b.txt": "0,x\n5,y\n"}, {}, r"a.txt, line 2.*columns="),
        ({"a.txt": "0 5\n5 9\n"}, {}, r"a.txt, line 1.*add each one's label"),
        ({"a.txt": "Frame\tGrasper\tHook\tClipper\n0\t1\t0\t0\n25\t1\t1\t0\n"}, {}, r"line 2.*more columns"),
        ({"a.txt": "1 5 x\n6 9\n10 12 y\n"}, {}, r"line 2.*expected 'start end label'"),
        ({"a.txt": "l 5 x\n6 9 z\n10 12 y\n"}, {}, r"line 1.*expected 'start end label'"),
        ({"a.txt": "#REF! 5 x\n6 9 z\n10 12 y\n"}, {}, r"line 1.*expected 'start end label'"),
        ({"a.txt": "NaN x\n5 x\n10 y\n"}, {}, r"line 1.*expected 'frame label'"),
        ({"a.csv": HEAD + "v,0,5,stir\nv,5,9,ｓｔｉｒ.\n"}, {}, r"line 3.*width or a full stop"),
        ({"a.csv": "video,start,label\nV,0,x\nv,5,y\nv,9,end\n"}, {}, r"line 3.*letter case"),
        ({"a.txt": "x x x y y y\n", "b.txt": "x x x y y y\n"}, {}, r"line 1.*one line"),
        (dict.fromkeys(["a.txt", "b.txt"], "".join(f"f{i}.jpg x\n" for i in range(40))), {}, r"line 1.*new class"),
        ({"a.csv": "0,5,x,v\n5,9,y,v\n0,7,y,w\n"}, {"columns": BY_POSITION}, r"columns=\{'video': 3\}"),
        (dict.fromkeys(["a.csv", "b.csv"], "clip,start,end,label\nv,0,5,x\nw,0,7,y\n"), {}, "'video': 'clip'"),
        ({"a.csv": HEAD + "v,0," + "9" * 400 + ",x\n"}, {}, r"line 2.*limit"),
        ({"a.json": "[" * 500_000 + "]" * 500_000}, {}, "expected.*database"),
        ({"a.txt": "1 5 x\n16 19 y\n"}, {}, r"line 1.*ends='inclusive'"),
        ({"a.csv": HEAD + "".join(f"v,{i},{i + 1},note {i}\n" for i in range(40))}, {}, r"line 2.*new class"),
        ({"a.csv": HEAD + "v,14:00,14:05,x\nv,14:05,14:20,y\n"}, {"fps": 5}, r"line 2.*origin="),
        ({"a.csv": HEAD + "v,1700000000.5,1700000009,x\n"}, {"fps": 5}, r"line 2.*origin="),
        ({"a.csv": HEAD + "v,23:59:00,23:59:59,x\nv,0:00:00,0:01:00,y\n"}, {"fps": 5, "origin": "first"}, "midnight"),
        ({"a.csv": HEAD + "v,01/02/2024 14:00,01/02/2024 14:05,x\n"}, {"fps": 5}, r"line 2.*2024-01-31"),
        ({"a.csv": HEAD + "v,2024-01-02 14:00Z,2024-01-02 14:05,x\n"}, {"fps": 5}, r"line 2.*time zone"),
        ({"a.csv": HEAD + "v,0:00,0:09,x\nv,0:10,0:19,y\nv,0:20,0:29,x\n"}, {"fps": 5}, r"line 3.*ends="),
        ({"a.csv": HEAD + "v,0,0.01,x\nv,0.01,0.02,y\nv,0.02,1,x\n"}, {"fps": 5}, r"line 2.*shorter than a frame"),
        ({"a.csv": HEAD + "v,2,5,Background\n"}, {}, r"line 2.*second class"),
        ({"a.csv": 'video,start,end,label,note\nv,0,5,x,"hm\nv,5,9,y,\n'}, {}, r"line 2.*quote"),
        ({"a.csv": "video,start,until,label\nv,0,5,x\nv,7,9,y\n"}, {}, r"columns=\{'end': 'until'\}"),
        ({"a.csv": "video,Time,Behavior,Status\nv,0,x,START\nv,7,x,STOP\n"}, {}, "aggregated events"),
        ({"a.csv": "video,start,label\nv,0,x\nv,0,y\nv,9,end\n"}, {}, r"line 2.*same frame"),
        ({"a.csv": "video,start_frame,end (s),label\nv,0,5,x\n"}, {}, "different units"),
        ({"a.csv": EPIC}, {"columns": {"label": "verb"}}, "both 'start_timestamp' and 'start_frame'"),
        ({"a.csv": HEAD + "v,0,5,x\n"}, {"columns": {"person": "Who"}}, "unknown column 'Who'"),
        ({"a.csv": (HEAD + "v,0,5,é\n").encode("cp1252")}, {}, "encoding='cp1252'"),
        ({"a.xlsx": "not a workbook"}, {}, "save it again"),
        ({"a.json": '{"database": {\n"v": }}'}, {}, r"line 2: not JSON"),
        ({"a.json": '[{"video": "v"}]'}, {}, "expected.*database"),
        ({"a.json": '{"v": {"annotations": [{"label": "x", "segment": 3}]}}'}, {}, r"annotation 1.*segment"),
        ({"a.json": '{"v": {}, "v": {}}'}, {}, "'v' is given twice"),
        ({"a.eaf": "<xml/>"}, {}, "no label files"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_what_cannot_be_meant_is_refused(tmp_path, files, options, message):
    with pytest.raises(DataError, match=message):
        load_dataset(write(tmp_path, files), **options)


def test_labels_that_start_with_a_number_stay_labels(tmp_path):
    labels = ["2 hands"] * 3 + ["1 hand"] * 2 + ["idle"]
    assert load_dataset(write(tmp_path, {"v.txt": "\n".join(labels)})).videos["v"].labels.tolist() == labels


def test_the_last_action_of_a_log_needs_an_end():
    log = pd.DataFrame({"video": "v", "start": [0, 20, 40], "label": list("xyz")})
    assert load_dataset(log.assign(all=99), columns={"length": "all"}).videos["v"].segments[-1] == (40, 99, "z")
    data = load_dataset(log.assign(start=[0, 20, 50]))
    assert data.videos["v"].segments == XY and sum(data.left_out.values()) == 1


def test_files_of_different_forms_share_a_folder(tmp_path):
    files = {"a.txt": "1-20 x\n21-50 y\n", "b.txt": "x\n" * 20 + "y\n" * 30}
    files["c.txt"] = "start\tend\tlabel\tcoarse\n0\t20\tx\tz\n20\t50\ty\tz\n"
    data = load_dataset(write(tmp_path, files))
    assert [video.segments for video in data] == [XY] * 3 and data.hierarchy == {"x": "z", "y": "z"}


def test_frames_that_a_sheet_of_frames_lacks_are_background(tmp_path):
    text = "video,frame,label\n" + "".join(f"v,{frame},x\n" for frame in [*range(5), *range(20, 25)])
    assert load_dataset(write(tmp_path, {"a.csv": text})).videos["v"].segments == [(0, 5, "x"), (20, 25, "x")]


ACTIONS = st.lists(st.tuples(st.sampled_from(["007", "NA", "é x", "=1"]), st.integers(2, 40)), min_size=2, max_size=6)


@settings(max_examples=10)
@given(ACTIONS)
def test_every_form_of_one_video_gives_the_same_frames(tmp_path_factory, actions):
    frames = [label for label, length in actions for _ in range(length)]
    ends = pd.Series([length for _, length in actions]).cumsum().tolist()
    rows = list(zip([0, *ends], ends, [label for label, _ in actions], strict=False))
    annotations = [{"label": label, "segment": [start / 4, end / 4]} for start, end, label in rows]
    files = {
        "inclusive/v.txt": "".join(f"{start + 1} {end} {label}\n" for start, end, label in rows),
        "exclusive/v.txt": "".join(f"{start}\t{end}\t{label}\n" for start, end, label in rows),
        "samples/v.txt": "".join(f"{frame}\t{label}\n" for frame, label in enumerate(frames)),
        "log/v.csv": "start,label\n"
        + "".join(f"{start},{label}\n" for start, _, label in [*rows, (ends[-1], 0, "end")]),
        "json/all.json": json.dumps({"database": {"v": {"annotations": annotations}}}),
        "json/dataset.toml": "fps = 4",
    }
    folder = write(tmp_path_factory.mktemp("forms"), files)
    table = pd.DataFrame(rows, columns=["start", "end", "label"]).assign(video="v")
    for source in [*folder.iterdir(), table]:
        assert load_dataset(source).videos["v"].labels.tolist() == frames


@given(st.lists(st.sampled_from([*'0159.,:-"\t \n\n', "x", "y", HEAD, "v,", "1 5 x\n", "v,0,5,x\n"]), max_size=14))
def test_any_text_gives_a_data_set_or_a_data_error(tmp_path_factory, pieces):
    folder = tmp_path_factory.mktemp("noise")
    for name, text in (("a.txt", "".join(pieces)), ("a.csv", HEAD + "".join(pieces))):
        try:
            data = load_dataset(write(folder, {name: text}) / name)
        except DataError as error:
            assert name in str(error)
        else:
            assert repr(data) and all(len(video.labels) == video.length > 0 for video in data)


def test_a_workbook_with_typed_cells(tmp_path):
    header = ["Video", "Start", "End", "Label"]
    rows = [["Our study"], [], header, [7, time(0), timedelta(seconds=2), "x"], [7, 2, 5.0, "y"]]
    path = workbook(tmp_path / "a.xlsx", notes=[["nothing"]], labels=rows)
    assert load_dataset(path, fps=10).videos["7"].segments == XY
    dated = [header, ["v", datetime(2024, 1, 1, 9), datetime(2024, 1, 1, 9, 0, 2), "x"]]
    path = workbook(path, first=dated, second=[header, ["v", 0, 5.5, None]])
    assert load_dataset(path, fps=10, sheet="first").videos["v"].segments == XY[:1]
    for sheet, message in [(None, "sheet='first'"), ("second", "'second', row 2.*missing"), ("3", "unknown sheet")]:
        with pytest.raises(DataError, match=message):
            load_dataset(path, fps=10, sheet=sheet)


@pytest.mark.parametrize(
    "typed",
    [
        lambda seconds: seconds + 0.001,
        lambda seconds: pd.to_timedelta(seconds, unit="s"),
        lambda seconds: pd.to_datetime(seconds + 1_700_000_000, unit="s", utc=True),
    ],
)
def test_a_data_frame_with_typed_columns(typed):
    table = pd.DataFrame({"video": 7.0, "start": [0, 2], "end": [2, 5], "label": pd.Categorical(["x", "y"])})
    table = table.assign(start=typed(table["start"]), end=typed(table["end"]), person=None)
    before = table.copy()
    for source in (table, table.set_index("video"), table.set_axis([5, 5])):
        assert load_dataset(source, fps=10).videos["7"].segments == XY
    assert table.equals(before)
    with pytest.raises(DataError, match="the DataFrame, row b: the label is missing"):
        load_dataset(table.assign(label=["x", None]).set_axis(["a", "b"]), fps=10)


def test_the_docs_lines_for_elan(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs/own-data.md").read_text(encoding="utf-8")
    code = next(block.removeprefix("python") for block in page.split("```") if 'Path("elan")' in block)
    row = "{}\t\t{}\t{}\t{}\n"
    text = row.format("action", 0, 800, "x") + row.format("gaze", 0, 90, "up") + row.format("action", 800, 2000, "y")
    monkeypatch.chdir(write(tmp_path, {"elan/v.txt": text}))
    exec(code, names := {})
    assert names["data"].videos["v"].segments == XY


def test_activitynet_as_it_is_published(tmp_path):
    def video(subset, *segments):
        return {"subset": subset, "duration": 5.0, "annotations": [{"label": "x", "segment": s} for s in segments]}

    database = {"a": video("training", [1, 5.04], [6, 7]), "b": video("validation", [0, 2]), "c": video("testing")}
    data = load_dataset(write(tmp_path, {"a.json": json.dumps({"version": 1, "database": database})}), fps=25)
    assert data.videos["a"].segments == [(25, 125, "x")] and sum(data.left_out.values()) == 2
    assert [list(side.videos) for side in data.folds[0]] == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("values", "folds"),
    [
        (["Train", "val", "TEST"], [["a", "c"]]),
        (["training", "training", "validation"], [["ab", "c"]]),
        (["10", "2", "2"], [["a", "bc"], ["bc", "a"]]),
        (["train"] * 3, [["bc", "a"], ["ac", "b"], ["ab", "c"]]),
        (["train", "", "test"], None),
        (["left", "right", "left"], None),
    ],
)
def test_a_split_column(values, folds):
    table = pd.DataFrame({"video": list("abc"), "start": 0, "end": 5, "label": "x", "split": values})
    if folds is None:
        with pytest.raises(DataError, match="'split': False"):
            load_dataset(table)
        assert len(load_dataset(table, columns={"split": False}).folds) == 3
    else:
        assert [["".join(side.videos) for side in fold] for fold in load_dataset(table).folds] == folds


@pytest.mark.parametrize(
    ("source", "people", "declared"),
    [
        ("subject_column.csv", 3, True),
        ("capital_file_name", 2, True),
        ("capital_file_name/groundTruth", 2, True),
        ("split_shares_person", 2, True),
        ("side_files/segments.csv", 2, True),
        ("start_end_label", 2, False),
    ],
)
def test_people(source, people, declared):
    data = load_dataset(INPUTS / source)
    assert len(data.people) == people
    assert data.people_declared == data.folds[0].test.people_declared == declared


@pytest.mark.parametrize("ids", [("P03_a", "P03_b"), ("Suturing_B001", "Knot_Tying_B002")])
def test_benchmark_ids_name_the_person(ids):
    data = load_dataset(pd.DataFrame({"video": ids, "start": 0, "end": 5, "label": "x"}))
    assert len(data.people) == 1 and data.people_declared


def test_side_files_count_by_any_path_and_in_any_case(tmp_path):
    expected = load_dataset(INPUTS / "side_files")
    assert expected.videos["a"].length == 600
    for path in (INPUTS / "side_files").iterdir():
        shutil.copy(path, tmp_path / path.name.upper())
    assert load_dataset(tmp_path).digest == load_dataset(tmp_path / "SEGMENTS.CSV").digest == expected.digest
    assert load_dataset((tmp_path / "SEGMENTS.CSV").rename(tmp_path / "mine.csv")).digest == expected.digest


def test_a_sheet_has_a_mapping_and_recognised_labels_like_any_folder(tmp_path):
    folder = shutil.copytree(INPUTS / "segments_with_decoded", tmp_path / "copy")
    data = load_dataset(write(folder, {"Mapping.TXT": "0 y\n1 x\n"}))
    assert data.classes == ("y", "x") and data.videos["a"].recognised[0.2].actions.tolist() == [1]
    with pytest.raises(DataError, match=r"b\.txt has 3 labels"):
        load_dataset(write(folder, {"decoded/split1/obs-0.2/b.txt": "x\nx\nx\n"}))


def test_a_data_set_prints_what_was_understood():
    assert repr(load_dataset(INPUTS / "skipped_step.csv", fps=10)).splitlines() == [
        "Dataset('skipped_step': 1 video, 1 person, 3 classes, 0 folds)",
        "  videos:     'r1'; median 95 frames (9.5 s), from 95 to 95",
        "  people:     not declared, so a video counts as its own person",
        "  classes:    'background', 'fry', 'whisk'",
        "  actions:    2; median 45 frames (4.5 s), from 35 to 55",
        "  background: 5.3% of the frames",
        "  times:      seconds from 0, ends exclusive",
        "  left out:   1 × a skipped step, with negative times",
    ]
    assert "1 × a point event" in repr(load_dataset(INPUTS / "point_events.csv", fps=10))


@pytest.mark.parametrize("value", [3.5j, b"x", ["x"], {"x": 1}, pd.Series([1, 2]), -1], ids=lambda v: type(v).__name__)
def test_a_wrong_type_of_argument_is_a_data_error(value):
    names = "source fps unit columns ends first_frame origin encoding sheet features stride root"
    for name in names.split():
        with pytest.raises(DataError):
            load_dataset(**{"source": INPUTS / "subject_column.csv", name: value})


def test_memory_follows_the_file_and_not_its_widest_row(tmp_path):
    rows = "".join(f"v{i // 20},{i % 20 * 5},{i % 20 * 5 + 5},a{i % 7},\n" for i in range(2000))
    write(tmp_path, {"a.csv": f'video,start,end,label,note\nw,0,5,a0,"{"," * 4000}"\n{rows}'})
    tracemalloc.start()
    try:
        assert len(load_dataset(tmp_path / "a.csv")) == 101
        assert tracemalloc.get_traced_memory()[1] < 8e6  # a cell for each comma in each row would take 64 MB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("file_of", [lambda video: "all.csv", lambda video: f"{video}.csv"])
def test_ten_times_the_labels_take_at_most_twelve_times_the_calls(tmp_path, file_of):
    def calls(videos):  # unlike seconds, they do not depend on what else the machine does
        files = dict.fromkeys(map(file_of, range(videos)), HEAD)
        for video in range(videos):
            files[file_of(video)] += "".join(f"v{video},{5 * i},{5 * i + 5},a{i % 7}\n" for i in range(20))
        with cProfile.Profile() as profile:
            load_dataset(write(tmp_path / str(videos), files))
        return pstats.Stats(profile).total_calls

    assert calls(300) <= 12 * calls(30)
