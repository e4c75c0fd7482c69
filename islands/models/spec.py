"""From a model's class and settings to a trained model."""

from dataclasses import dataclass, field, replace
from typing import Any

import torch

from islands.data.dataset import Dataset
from islands.data.prefix import training_input
from islands.devices import pick_device
from islands.errors import DataError
from islands.models.base import Predictor, Shape
from islands.models.ensemble import Ensemble
from islands.models.recogniser import Recognising
from islands.models.settings import check_settings, defaults_of
from islands.training import seeded

WIDE = 512  # features from which on a model is worth all the cores
CALIBRATION_MEMBERS = 3


@dataclass(frozen=True)
class ModelSpec:
    """A model's class and settings. Several `members` each hold out their share of the people, if `holds_out`."""

    kind: type[Predictor]
    settings: dict[str, Any] = field(default_factory=dict)
    members: int = 1
    holds_out: bool = True

    def __repr__(self) -> str:
        settings = self.settings | ({"members": self.members} if self.members > 1 else {})
        settings |= {} if self.holds_out else {"holds_out": False}
        return f"{self.kind.__name__}({', '.join(f'{name}={value!r}' for name, value in settings.items())})"

    def but(self, **changes: Any) -> ModelSpec:
        """The same model with other settings. This is where every setting is checked."""
        check_settings(self.kind, changes)
        members, holds_out = changes.pop("members", self.members), changes.pop("holds_out", self.holds_out)
        changed = ModelSpec(self.kind, self.settings | changes, members, holds_out)
        if members > 1 and not self.kind.forecasts_frames:
            raise DataError("members must be 1 for a sequence model: only forecasts of frames can be averaged")
        if self.kind.loss_weights and not any(changed.every_setting[name] for name in self.kind.loss_weights):
            raise DataError(f"{' and '.join(self.kind.loss_weights)} are all 0, which leaves nothing to learn")
        return changed

    @property
    def every_setting(self) -> dict[str, Any]:
        """The settings, with the defaults written out."""
        return defaults_of(self.kind) | self.settings

    def as_trained(self) -> ModelSpec:
        """Without the settings that change only the forecast. Models that agree in this can share a training."""
        kept = {name: value for name, value in self.settings.items() if name not in self.kind.forecast_settings}
        return replace(self, settings=kept)

    def for_calibration(self) -> ModelSpec:
        """An ensemble of this model, whose members can each forecast for people whom they have not seen."""
        if self.members > 1 and self.holds_out:
            return self
        return ModelSpec(self.kind, self.settings | dict(self.kind.calibration_settings), CALIBRATION_MEMBERS)

    def build(self, shape: Shape) -> Predictor:
        """An untrained model."""
        if self.members > 1:
            members = [replace(self, members=1).build(shape) for _ in range(self.members)]
            return Ensemble(shape, members, self.holds_out)
        if shape.dims and not self.kind.reads_features:
            return Recognising(shape, self.kind(replace(shape, dims=0), **self.settings))
        return self.kind(shape, **self.settings)

    def restore(self, shape: Shape, weights: dict[str, torch.Tensor]) -> Predictor:
        """A model with these trained weights."""
        with seeded(0):  # building draws random numbers, which are the caller's
            predictor = self.build(shape)
        for name, buffer in predictor.named_buffers():
            if name in weights:  # a baseline's tables take their size from its data
                buffer.data = weights[name]
        predictor.load_state_dict(weights)
        return predictor.eval().requires_grad_(False)


def train_predictor(
    spec: ModelSpec, data: Dataset, input: str = "true", seed: int = 0, effort: float = 1, device: str = "cpu"
) -> Predictor:
    """Train on `device`, for this input. The model comes back on the CPU, where forecasts are made."""
    shape, device = Shape.of(data, input), pick_device(device)
    with seeded(seed, torch.get_num_threads() if shape.dims >= WIDE else 1, device):
        predictor = spec.build(shape).to(device)
        predictor.check(data)
        predictor.learn(data, training_input(input, data), effort)
    return predictor.cpu().eval().requires_grad_(False)


def with_settings(predictor: Predictor, spec: ModelSpec) -> Predictor:
    """A model that was trained as `spec.as_trained()`, now with all of the settings."""
    return spec.restore(predictor.shape, predictor.state_dict())
