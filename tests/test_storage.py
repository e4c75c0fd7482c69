import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import DENSE, fitted
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import islands
from islands.api.storage import SHIPPED
from islands.models.catalogue import MODELS

SEEN = ["enter"] * 25 + ["take_pan"] * 40
KEPT = Path(__file__).parent / "saved"


@pytest.mark.parametrize("input", ["true", "features"])
@pytest.mark.parametrize("name", [name for name in MODELS if name != "random"])
def test_every_model_survives_saving(tmp_path, kitchen, name, input):
    model, seen = fitted(name, input), SEEN if input == "true" else next(iter(kitchen)).features[:65]
    model.save(tmp_path / "new folder" / "model")
    loaded = islands.load_model(tmp_path / "new folder" / "model")
    if name in DENSE:
        before, after = model.forecast(seen, 200, 600), loaded.forecast(seen, 200, 600)
        assert before.probabilities.equals(after.probabilities) and before.islands(0.4).equals(after.islands(0.4))
        assert before.labels("balanced") == after.labels("balanced")
    else:
        assert model.forecast_sequence(seen) == loaded.forecast_sequence(seen)


def test_a_new_process_gives_the_same_forecast(tmp_path):
    fitted("islands").save(tmp_path / "model")
    code = f"import islands, numpy; numpy.save('p', islands.load_model('model').forecast({SEEN}, 200).probabilities)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert np.array_equal(np.load(tmp_path / "p.npy"), fitted("islands").forecast(SEEN, 200).probabilities)


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[: len(b) // 2],
        lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:],
        lambda b: b.replace(b"enter", b"entry"),
        lambda b: b"not a model at all",
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage):
    path = tmp_path / "mine.safetensors"
    fitted("islands").save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(islands.DataError, match=r"mine\.safetensors: damaged"):
        islands.load_model(path)


def test_a_newer_format_is_refused(tmp_path):
    with safe_open(KEPT / "format1.safetensors", "numpy") as file:
        save_file(load_file(KEPT / "format1.safetensors"), tmp_path / "m", file.metadata() | {"islands_format": "99"})
    with pytest.raises(islands.DataError, match=r"format 99.*upgrade"):
        islands.load_model(tmp_path / "m")


def test_a_file_of_format_1_still_gives_its_forecast():
    """Never regenerate these two files: they stand for what users have saved."""
    expected = json.loads((KEPT / "format1.json").read_text())
    forecast = islands.load_model(KEPT / "format1.safetensors").forecast(SEEN, 250, 600)
    assert np.abs(forecast.probabilities.to_numpy()[::50] - expected["probabilities"]).max() < 0.01
    assert forecast.islands(0.8)["level"].tolist() == expected["levels"]


@pytest.mark.parametrize("path", sorted((KEPT / "format1").glob("*.safetensors")), ids=lambda path: path.stem)
def test_every_kind_of_model_in_format_1_still_gives_its_forecast(tmp_path, path):
    """Never regenerate these files either. Each is tried as it is, and after saving it again."""
    expected = json.loads(path.with_suffix(".json").read_text())
    islands.load_model(path).save(tmp_path / "again")
    # torch draws other dropout masks on other processors.
    tolerance = 0.3 if path.stem == "dropout" else 0.01
    for model in map(islands.load_model, (path, tmp_path / "again")):
        seen = ["enter"] * 33 + ["cut_tomato"] * 97
        if model.input == "features":
            seen = np.load(path.with_name("observed_features.npy"))
        if "sequence" in expected:
            assert model.forecast_sequence(seen) == expected["sequence"]
        for case, length in (("with length", 574), ("without length", None)):
            if case in expected:
                forecast = model.forecast(seen, 300, length)
                gap = forecast.probabilities.to_numpy()[::60] - expected[case]["probabilities"]
                assert np.abs(gap).max() < tolerance and np.abs(gap).mean() < tolerance / 30
                found = forecast.islands(0.6)[["start", "end", "level"]].to_numpy().tolist()
                # Without the length, format 1's thresholds named frames after the video's end.
                assert found == (expected[case]["islands"] if length else [[0, 300, "unknown"]])


def test_the_thresholds_of_format_1_hold_only_where_they_were_measured():
    model = islands.load_model(KEPT / "format1.safetensors")

    def levels(seen, length):
        return set(model.forecast(seen, 3, length).islands(0.8)["level"])

    assert levels(SEEN, 600) == {"fine"}
    assert levels(SEEN, 68) == levels(SEEN, 6000) == levels(SEEN, None) == {"unknown"}
    assert levels(["enter", "take_cup"] * 10 + SEEN[20:], 600) == {"unknown"}
    with pytest.raises(islands.DataError, match="Fit model='islands'"):
        model.forecast(SEEN, 9).next_action()


@pytest.mark.parametrize(
    ("name", "fps", "first"),
    [("breakfast", 15, "SIL"), ("50salads", 30, "action_start"), ("multibypass140", 1, "s2_trocar_placement")],
)
def test_the_shipped_models(name, fps, first):
    model = islands.load_model(name)
    assert (SHIPPED / f"{name}.safetensors").stat().st_size <= 2_000_000
    assert model.fps == fps and "CC BY" in model.notes["licence"] and model.notes["rebuild"]
    assert model.forecast([first] * 10, 300).labels()[0] == first
