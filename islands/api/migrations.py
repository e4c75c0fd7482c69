"""From each format of saved models to the next."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from islands.arrays import Array
from islands.evaluation.calibration import situation
from islands.evaluation.plausibility import rough_plausibility
from islands.models.base import Shape

Description = dict[str, Any]
Arrays = dict[str, Array]

# Format 1's thresholds hold around the cuts at which they were measured. Those for an unknown length are not here:
# they did not count the frames after a video's end, and were far too bold.
MEASURED_IN_FORMAT_1 = {
    "true, early": situation("true", (0.1, 0.45)),
    "true, late": situation("true", (0.45, 0.81)),
    "features, early": situation("features", (0.1, 0.45)),
    "features, late": situation("features", (0.45, 0.81)),
    "recognised, early": situation("recognised", (0.15, 0.35)),
}


def from_format_1(saved: Description, arrays: Arrays) -> tuple[Description, Arrays]:
    """Format 1 forecast in even steps, took every `background` frame for a gap, and did not know its training videos.

    Two of its models have other names today.
    """
    kept = {name: array for name, array in arrays.items() if not name.startswith("thresholds/")}
    for old, new in MEASURED_IN_FORMAT_1.items():
        if f"thresholds/{old}" in arrays:
            kept[f"thresholds/{new}"] = arrays[f"thresholds/{old}"]
    kept |= {f"plausibility/{name}": x for name, x in asdict(rough_plausibility(Shape(**saved["shape"]))).items()}
    changes = {
        "model": {"weak": "weak_clocked", "islands": "islands_0.1"}.get(saved["model"], saved["model"]),
        "settings": saved["settings"] | {"holds_out": True},
        "shape": saved["shape"] | {"even_grid": True},
        "background_is_action": False,
        "trained_on": None,
        "features": {"encoder": None, "stride": 1},
    }
    return saved | changes, kept


MIGRATIONS: dict[int, Callable[[Description, Arrays], tuple[Description, Arrays]]] = {1: from_format_1}
