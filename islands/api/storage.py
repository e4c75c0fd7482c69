"""Saved models: one safetensors file with versioned, checksummed metadata. Nothing in it is executed."""

import hashlib
import json
from dataclasses import asdict
from inspect import signature
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from islands.api.model import Model
from islands.arrays import Array
from islands.errors import DataError
from islands.evaluation.protocol import TrainingPriors
from islands.files import PACKAGE, atomically
from islands.models.base import Shape
from islands.models.catalogue import model_spec
from islands.training import seeded

FORMAT = 1
SHIPPED = PACKAGE / "shipped"


def checksum(description: str, arrays: dict[str, Array]) -> str:
    hasher = hashlib.sha256(description.encode())
    for name, array in sorted(arrays.items()):
        hasher.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return hasher.hexdigest()


def save_model(model: Model, path: Path) -> None:
    parts = {
        "weights": {name: tensor.numpy() for name, tensor in model.predictor.state_dict().items()},
        "habits": asdict(model.priors),
        "thresholds": model.thresholds,
    }
    arrays = {f"{part}/{name}": np.ascontiguousarray(a) for part, named in parts.items() for name, a in named.items()}
    # Defaults are written out, so that a later change to one does not change this model.
    defaults = {p.name: p.default for p in signature(model.recipe.kind).parameters.values() if p.name != "shape"}
    description = json.dumps(
        {
            "model": model.name,
            "settings": defaults | model.recipe.settings | {"members": model.recipe.members},
            "shape": asdict(model.predictor.shape),
            **{name: getattr(model, name) for name in ("classes", "hierarchy", "fps", "input", "notes")},
        },
        default=lambda number: number.item(),  # NumPy's
    )
    metadata = {
        "islands_format": str(FORMAT),
        "description": description,
        "sha256": checksum(description, arrays),
    }
    if path.is_dir():
        raise DataError(f"{path} is a folder; give the model a file name")
    with atomically(path) as partial:
        partial.write_bytes(save(arrays, metadata))


def load_model(source: str | Path) -> Model:
    """Open a saved model, or one that ships with the package: "breakfast" or "50salads"."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.safetensors")}
    path = Path(source).expanduser()
    if not path.is_file():
        if source not in shipped:
            raise DataError(f"{source}: no such file. The shipped models are {', '.join(sorted(shipped))}")
        path = shipped[str(source)]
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

    def part(name: str) -> dict[str, Array]:
        return {key.split("/", 1)[1]: array for key, array in arrays.items() if key.startswith(f"{name}/")}

    saved = json.loads(description)
    made_from = model_spec(saved["model"], **saved["settings"])
    with seeded(0):
        predictor = made_from.build(Shape(**saved["shape"] | {"groups": tuple(saved["shape"]["groups"])}))
    weights = {name: torch.tensor(array) for name, array in part("weights").items()}
    for name, buffer in predictor.named_buffers():
        if name in weights:  # a baseline's tables take their size from its data
            buffer.data = weights[name]
    predictor.load_state_dict(weights)
    return Model(
        saved["model"],
        made_from,
        predictor.eval().requires_grad_(False),
        tuple(saved["classes"]),
        saved["hierarchy"],
        saved["fps"],
        saved["input"],
        TrainingPriors(**part("habits")),
        part("thresholds"),
        saved["notes"],
    )
