"""Each network's losses, gradients and forecasts at fixed weights. Nothing is trained, so any processor agrees.

After a deliberate change to a network, `python tests/pinned.py` rewrites the stored values.
"""

import json
import sys
import zlib
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from islands import training
from islands.data.kitchen import simulate
from islands.data.prefix import observe, sequence_examples
from islands.evaluation.forecasting import Asked, forecast_sequences
from islands.evaluation.predictions import predict_dataset
from islands.evaluation.priors import priors_of
from islands.evaluation.selection import Choices, Selector
from islands.losses import granularity_loss
from islands.models.base import Shape
from islands.models.catalogue import MODELS, model_spec

STORED = Path(__file__).with_suffix(".json")
CASES = {name: (model_spec(name, members=1), "true") for name in MODELS} | {
    "islands, cross-fitted": (model_spec("islands", members=1, cross_fit=True), "recognised"),
    "islands, features": (model_spec("islands", members=2), "features"),
    "seq2seq, sampled": (model_spec("seq2seq", sampled=True), "true"),
    "seq2seq, plain": (model_spec("seq2seq", encoder="plain"), "true"),
    "seq2seq, mean": (model_spec("seq2seq", encoder="mean"), "features"),
    "seq2seq, Eq. 11": (model_spec("seq2seq", past=True, future=True, transport=0.5), "true"),
    "seq2seq, next action": (model_spec("seq2seq", ahead=1, context=3), "true"),
    "seq2seq, classification": (model_spec("seq2seq", classify=True), "true"),
    "next_action, LSTM": (model_spec("next_action", recurrent=True), "features"),
    "weak, monotonic": (model_spec("weak", alignment="monotonic"), "features"),
    "weak, equal": (model_spec("weak", alignment="equal", bidirectional=False), "true"),
    "weak, Eq. 7": (model_spec("weak", uncertainty=True, alignment="uniform"), "true"),
    "bayesian, Dirichlet": (model_spec("bayesian", sampled=0, dirichlet=1), "true"),
}


def pattern(name, shape):
    """Gaussian numbers that depend on a name alone."""
    return np.random.default_rng(zlib.crc32(name.encode())).normal(size=shape)


def fix_weights(network):
    for name, weight in network.named_parameters():
        scale = 1.3 / weight.shape[-1] ** 0.5 if weight.ndim > 1 else 0.3
        weight.data = torch.tensor(scale * pattern(name, weight.shape), dtype=torch.float32)


def gradients(network, loss):
    """The loss, then each parameter's gradient along a fixed direction."""
    network.zero_grad()
    loss.backward()
    moved = [(name, weight.grad) for name, weight in network.named_parameters() if weight.grad is not None]
    return {
        "loss": [loss.item()],
        "gradients": [(grad.numpy() * pattern("d" + n, grad.shape)).sum() for n, grad in moved],
    }


def portable_dropout(x, p=0.5, training=True, inplace=False):
    """torch's own masks differ between processors; its uniform numbers do not."""
    return x * (torch.rand_like(x) >= p) / (1 - p) if training else x


def trainings_of(network, data, input):
    """What each call of `train` is asked to do, with its loss on some of its examples. No weight changes."""
    found = {}

    def record(trained, examples, loss, **schedule):
        batch = {name: x[:: len(x) // 24 + 1] for name, x in training.tensors(examples).items()}
        measured = gradients(trained, loss(batch)) | {"schedule": [schedule[key] for key in sorted(schedule)]}
        number = len(found) // len(measured) + 1
        found.update({f"training {number}, {name}": values for name, values in measured.items()})

    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if name.startswith("islands.models") and getattr(module, "train", None) is training.train:
                stack.enter_context(patch.object(module, "train", record))
        network.learn(data, "features" if input == "features" else "true", 1)
    return found


def forecasts_of(network, train, test, input):
    """Each forecast distribution along a fixed direction."""
    found, direction, videos = {}, pattern("classes", len(test.classes)), list(test)[:3]
    if network.forecasts_frames:
        prefixes = [next(observe(video, [int(0.3 * video.length)], input)) for video in videos]
        for case, guess in (("with", None), ("without", priors_of(train))):
            made = Asked(network, prefixes, guess).frames([video.length // 2 for video in videos])
            found[f"forecast {case} length"] = np.concatenate([each.probabilities[::12] @ direction for each in made])
    if network.forecasts_sequences:
        made = forecast_sequences(network, sequence_examples(test, input)[0][:8])
        found["forecast of sequences"] = [*made.first @ direction, *made.total @ direction, *map(len, made.actions)]
    return found


@patch("torch.nn.functional.dropout", portable_dropout)
def measure(case):
    (spec, input), (train, test) = CASES[case], simulate(people=9, videos_each=2).folds[0]
    with training.seeded(0):
        network = spec.build(Shape.of(train, input))
        start = {"initial weights": [sum(weight.square().sum().item() for weight in network.parameters())]}
        fix_weights(network)
        trainings = trainings_of(network, train, input)
    return start | trainings | forecasts_of(network.eval().requires_grad_(False), train, test, input)


def measure_selector(temporal):
    train, test = simulate(people=9, videos_each=2).folds[0]
    shape = Shape.of(train, "true")
    choices = Choices.of(
        predict_dataset(MODELS["repeat_last"].build(shape), test, "true", even=True), shape.memberships().numpy()
    )
    fix_weights(selector := Selector(choices.inputs.shape[-1], temporal))
    batch = training.tensors({"inputs": choices.inputs, "right": choices.fine_is_right})
    return gradients(selector, granularity_loss(selector(batch["inputs"]), batch["right"], gamma=2))


MEASURES = {case: lambda case=case: measure(case) for case in CASES}
MEASURES |= {"selector, TCN": lambda: measure_selector(True), "selector, MLP": lambda: measure_selector(False)}

if __name__ == "__main__":
    lines = [
        f"{json.dumps(case)}: {json.dumps({k: [float(f'{x:.6g}') for x in v] for k, v in made().items()})}"
        for case, made in MEASURES.items()
    ]
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
