"""Saved models: one safetensors file with versioned, checksummed metadata. Nothing in it is executed.

A file holds the names of layers, constructor keywords, `Shape`'s fields and the calibration tables'
keys. To change one of those, raise `FORMAT` and add a migration.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from islands.api.migrations import MIGRATIONS, Description
from islands.arrays import Array
from islands.data.extraction import FeatureSource
from islands.errors import DataError
from islands.evaluation.calibration import Calibration
from islands.evaluation.clarity import Clarity
from islands.evaluation.leaks import TrainingVideos
from islands.evaluation.plausibility import Plausibility
from islands.evaluation.priors import TrainingPriors
from islands.files import PACKAGE, atomically
from islands.models.base import Predictor, Shape
from islands.models.catalogue import MODELS, RETIRED
from islands.models.look_up import LookUp
from islands.models.spec import ModelSpec

FORMAT = 2
SHIPPED = PACKAGE / "shipped"
PLAIN = ("hierarchy", "fps", "input", "background_is_action", "notes")  # stored as they are
GUARDS = {  # by input: the name in the file, and the class
    "true": ("plausibility", Plausibility),
    "recognised": ("recognised_plausibility", Plausibility),
    "features": ("clarity", Clarity),
}


@dataclass(eq=False, repr=False)
class ModelContents:
    """Everything that a saved model holds."""

    name: str
    spec: ModelSpec
    predictor: Predictor
    classes: tuple[str, ...]
    hierarchy: dict[str, str]
    fps: float | None
    input: str
    background_is_action: bool  # if not, that label marks gaps, which sequence models skip
    priors: TrainingPriors
    calibrated: Calibration
    look_up: LookUp | None  # the baseline of `backtest`, which holds the training videos' segments without their names
    trained_on: TrainingVideos | None  # None if they are unknown
    features: FeatureSource
    notes: dict[str, str] = field(default_factory=dict)  # its data, licence and so on


def checksum(description: str, arrays: dict[str, Array]) -> str:
    hasher = hashlib.sha256(description.encode())
    for name, array in sorted(arrays.items()):
        hasher.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return hasher.hexdigest()


def write(model: ModelContents, path: Path) -> None:
    if path.is_dir():
        raise DataError(f"{path} is a folder; give the model a file name")
    parts = {
        "weights": {name: tensor.numpy() for name, tensor in model.predictor.state_dict().items()},
        "habits": asdict(model.priors),
        "thresholds": model.calibrated.tables,
        **{GUARDS[input][0]: asdict(guard) for input, guard in model.calibrated.guards.items()},
        "look_up": {"segments": model.look_up.segments.numpy()} if model.look_up else {},
    }
    arrays = {f"{part}/{name}": np.ascontiguousarray(a) for part, named in parts.items() for name, a in named.items()}
    saved = {
        "model": model.name,
        # Defaults are written out, so that a later change to one does not change this model.
        "settings": model.spec.every_setting | {"members": model.spec.members, "holds_out": model.spec.holds_out},
        "shape": asdict(model.predictor.shape),
        "classes": model.classes,
        "features": model.features._asdict(),
        "trained_on": model.trained_on and asdict(model.trained_on),
    }
    description = json.dumps(saved | {name: getattr(model, name) for name in PLAIN}, default=lambda x: x.item())
    metadata = {"islands_format": str(FORMAT), "description": description, "sha256": checksum(description, arrays)}
    with atomically(path) as partial:
        partial.write_bytes(save(arrays, metadata))


def read_checked(path: Path) -> tuple[Description, dict[str, Array]]:
    """A whole file's description, in today's format, and its arrays."""
    try:
        with safe_open(path, "numpy") as file:
            metadata, arrays = file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version, description = int(metadata["islands_format"]), metadata.get("description", "")
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise DataError(f"{path}: damaged, or not a saved model ({error})") from None
    if version > FORMAT:
        raise DataError(f"{path}: saved in format {version}, newer than this version's {FORMAT}; upgrade islands")
    if version < 1 or metadata.get("sha256") != checksum(description, arrays):
        raise DataError(f"{path}: damaged; its checksum does not match")
    saved = json.loads(description)
    for older in range(version, FORMAT):
        saved, arrays = MIGRATIONS[older](saved, arrays)
    return saved, arrays


def read(path: Path) -> ModelContents:
    saved, arrays = read_checked(path)

    def part(name: str) -> dict[str, Array]:
        return {key.split("/", 1)[1]: array for key, array in arrays.items() if key.startswith(f"{name}/")}

    if saved["model"] not in (kinds := MODELS | RETIRED):
        raise DataError(f"{path}: holds a model named {saved['model']!r}, which this version of islands lacks")
    ensemble = [saved["settings"].pop(name) for name in ("members", "holds_out")]
    spec = ModelSpec(kinds[saved["model"]].kind, saved["settings"], *ensemble)  # not checked again: it was trained
    shape = Shape(**saved["shape"] | {"groups": tuple(saved["shape"]["groups"])})
    guards = {input: kind(**part(name)) for input, (name, kind) in GUARDS.items() if part(name)}
    look_up = LookUp(shape)
    look_up.segments = torch.tensor(part("look_up").get("segments", []))
    return ModelContents(
        name=saved["model"],
        spec=spec,
        predictor=spec.restore(shape, {name: torch.tensor(array) for name, array in part("weights").items()}),
        priors=TrainingPriors(**part("habits")),
        calibrated=Calibration(part("thresholds"), guards),
        look_up=look_up if part("look_up") else None,
        classes=tuple(saved["classes"]),
        features=FeatureSource(**saved["features"]),
        trained_on=saved["trained_on"] and TrainingVideos(**saved["trained_on"]),
        **{name: saved[name] for name in PLAIN},
    )
