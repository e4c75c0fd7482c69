"""From a clip that is drawn here to a forecast."""

import shutil
from fractions import Fraction

import numpy as np
import pytest

import islands
from islands import DataError
from islands.data.clips import pictures, timing_of, upright

av = pytest.importorskip("av")
transformers = pytest.importorskip("transformers")

COLOURS = {"red": (220, 30, 30), "green": (30, 220, 30), "blue": (30, 30, 220)}


def write_clip(path, images, times=None, rate=10, codec=None, options=None, prepare=lambda container, stream: None):
    with av.open(path, "w") as container:
        codec, (height, width, _) = codec or ("ffv1" if path.suffix == ".mkv" else "mpeg4"), images[0].shape
        stream = container.add_stream(codec, rate=rate, width=width, height=height, options=options)
        prepare(container, stream)
        for image, time in zip(images, times or range(len(images)), strict=True):
            frame = av.VideoFrame.from_ndarray(image)
            frame.pts, frame.time_base = time, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def draw_clip(path, labels, times=None, **options):
    return write_clip(path, [np.full((48, 64, 3), COLOURS[label], np.uint8) for label in labels], times, **options)


def numbered_clip(path, times, **options):
    """Each frame's brightness tells its time."""
    return write_clip(path, [np.full((48, 64, 3), 20 * (t + 1), np.uint8) for t in times], times, **options)


def numbers_in(path, every):
    return [round(np.mean(picture) / 20) - 1 for picture in pictures(path, timing_of(path), every)]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """The default encoder's architecture, tiny and untrained, so that nothing is downloaded."""
    folder = tmp_path_factory.mktemp("encoder")
    transformers.set_seed(0)
    config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, image_size=28)
    transformers.Dinov2Model(config).save_pretrained(folder)
    transformers.BitImageProcessor(size={"shortest_edge": 28}, crop_size={"height": 28, "width": 28}).save_pretrained(
        folder
    )
    return str(folder)


@pytest.fixture(scope="module")
def clips(tmp_path_factory, encoder):
    """Six clips with their labels and features, at stride 2, and a model of them."""
    folder, rows = tmp_path_factory.mktemp("clips"), ["video,start,end,label"]
    for i in range(6):
        order = ["red", "green", "blue"] if i % 2 else ["green", "blue", "red"]
        draw_clip(folder / f"clip {i}.mp4", np.repeat(order, 20))
        rows += [f"clip {i},{20 * k},{20 * k + 20},{label}" for k, label in enumerate(order)]
    (folder / "segments.csv").write_text("\n".join(rows))
    islands.extract_features(folder, folder / "features", stride=2, encoder=encoder, batch=7, progress=False)
    model = islands.fit(islands.load_dataset(folder), "nearest_neighbour", input="features", effort=0.2, device="cpu")
    model.save(folder / "model")
    return folder


def test_every_way_to_show_a_clip_gives_one_forecast(clips, tmp_path):
    model, video = islands.load_model(clips / "model"), islands.load_dataset(clips, stride=2).videos["clip 1"]
    rows = np.load(clips / "features/clip 1.npy")
    assert rows.shape == (30, 16) and type(video.features.mean()) is np.float32
    for observed, stride in [
        (video.features[:26], None),
        (rows[:13], 2),
        (np.array(video.features[:26]), 1),
        (draw_clip(tmp_path / "so far.mp4", video.labels[:26]), None),
        (str(tmp_path / "so far.mp4"), None),
    ]:
        assert model.forecast(observed, 34, length=60, stride=stride).labels() == video.labels[26:].tolist()


def test_strided_rows_are_never_taken_for_frames(clips):
    model, rows = islands.load_model(clips / "model"), np.load(clips / "features/clip 1.npy")
    for count in (1, 5, 13):
        with pytest.raises(DataError, match=r"ambiguous.*stride=2"):
            model.forecast(rows[:count], 9)
    distinct = rows[:13] + np.arange(13)[:, None] / 1000
    assert model.forecast(np.repeat(distinct, 2, axis=0), 9).observed.ends.tolist() == [26]
    with pytest.raises(DataError, match="extracted at stride 2, not 3"):
        islands.load_dataset(clips, stride=3)


def test_features_of_two_kinds_are_never_mixed(clips, tmp_path):
    model, folder = islands.load_model(clips / "model"), shutil.copytree(clips, tmp_path / "copy")
    (folder / "features/clip 0.extraction.json").unlink()  # as an earlier release left them
    with pytest.raises(DataError, match=r"clip 0\.npy comes from another program.*clip 5\.npy"):
        islands.load_dataset(folder, stride=2)
    for path in folder.glob("features/*.npy"):
        np.save(path, np.load(path) + 1)  # the other records now describe other rows
    earlier = islands.load_dataset(folder, stride=2)
    with pytest.raises(DataError, match="in one way"):
        model.forecast(earlier.videos["clip 1"].features[:26], 9)
    with pytest.raises(DataError, match="in one way"):
        islands.score(model, earlier)
    with pytest.raises(DataError, match="cannot encode a clip"):
        islands.fit(earlier, "repeat_last", input="features", effort=0.01).forecast(clips / "clip 1.mp4", 9)


@pytest.mark.parametrize(("rate", "fps"), [(Fraction(119, 4), None), (Fraction(119, 4), 30), (31, None), (15, None)])
def test_a_clip_at_its_own_rate_stays_in_step_with_the_labels(tmp_path, encoder, rate, fps):
    """The colour changes at 18 s, which is labelled frame 540."""
    labels = ["red" if frame / rate < 18 else "blue" for frame in range(int(20 * rate))]
    (tmp_path / "segments.csv").write_text("video,start,end,label\nv,0,18.0,red\nv,18,20.0,blue")
    clip = draw_clip(tmp_path / "v.mp4", labels, rate=rate)
    islands.extract_features(clip, tmp_path / "features", stride=2, fps=fps, encoder=encoder, batch=300, progress=False)
    rows = islands.load_dataset(tmp_path, fps=30, unit="seconds").videos["v"].features
    first_blue = np.argmax(np.linalg.norm(rows - rows[-1], axis=1) < np.linalg.norm(rows - rows[0], axis=1))
    assert 540 <= first_blue <= 540 + 2 * 30 / rate + 1  # never early, and late by a row at most


def test_the_encoder_sees_the_edges_of_a_wide_frame(tmp_path, encoder):
    plain = np.zeros((36, 128, 3), np.uint8)
    marked = plain.copy()
    marked[:, :12] = 255
    (rows,) = map(
        np.load,
        islands.extract_features(
            write_clip(tmp_path / "v.mkv", [plain, marked]), tmp_path, encoder=encoder, progress=False
        ),
    )
    assert np.abs(rows[0] - rows[1]).max() > 1e-3


def test_a_row_knows_nothing_of_later_frames(tmp_path, encoder):
    clips = [draw_clip(tmp_path / f"{end}.mkv", ["red"] * 5 + [end] * 5) for end in ("green", "blue")]
    first, second = map(np.load, islands.extract_features(clips, tmp_path, encoder=encoder, progress=False))
    assert np.allclose(first[:5], second[:5], atol=1e-5) and not np.allclose(first[5], second[5], atol=1e-2)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mkv", "ffv1", {}),
        ("a.avi", "mpeg4", {"bf": "2"}),
        ("a.avi", "libx264", {"bf": "3", "x264-params": "b-adapt=0"}),
        ("a.mp4", "libx264", {"bf": "3", "x264-params": "b-adapt=0"}),
        ("a.mpg", "mpeg2video", {"bf": "2"}),
    ],
)
def test_each_row_is_the_picture_shown_at_its_time(tmp_path, name, codec, options):
    clip = numbered_clip(tmp_path / name, list(range(9)), rate=25, codec=codec, options=options)
    assert numbers_in(clip, 1 / 25) == list(range(9)) and numbers_in(clip, 2.5 / 25) == [0, 2, 5, 7]


@pytest.mark.parametrize("name", ["gap.mkv", "gap.avi"])
def test_dropped_frames_do_not_shift_later_rows(tmp_path, name):
    assert numbers_in(numbered_clip(tmp_path / name, [0, 1, 4]), 0.1) == [0, 1, 1, 1, 4]


def test_pictures_that_start_after_the_sound_keep_their_time(tmp_path):
    def add_sound(container, _):
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), layout="mono")
        sound.sample_rate, sound.pts = 8000, 0
        container.mux(container.add_stream("pcm_s16le", rate=8000, layout="mono").encode(sound))

    late = numbered_clip(tmp_path / "late.mkv", [5, 6, 7], prepare=add_sound)
    assert numbers_in(late, 0.1) == [-1, -1, -1, -1, -1, 5, 6, 7]  # black at first


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_picture_is_turned_and_mirrored_as_a_player_would(tmp_path, turns, mirrored):
    image = np.zeros((48, 64, 3), np.uint8)
    image[:16, :32] = 255
    clip = write_clip(tmp_path / "a.mp4", [image], prepare=lambda _, s: s.set_display_rotation(90 * turns, mirrored))
    expected = np.fliplr(np.rot90(image, turns)) if mirrored else np.rot90(image, turns)
    with av.open(clip) as container:
        assert np.array_equal(np.array(upright(next(container.decode(video=0)))) > 128, expected > 128)


def test_a_gpu_that_is_not_there_is_refused(tmp_path, encoder, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(DataError, match="not available"):
        islands.extract_features(draw_clip(tmp_path / "a.mkv", ["red"]), tmp_path, encoder=encoder, device="cuda")


def test_a_broken_video_is_named_and_writes_nothing(tmp_path, encoder):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    with pytest.raises(islands.DataError, match=r"broken\.mp4"):
        islands.extract_features(tmp_path, tmp_path / "features", encoder=encoder, progress=False)
    assert not list(tmp_path.rglob("*.npy"))
