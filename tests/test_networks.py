"""Regression tests of the networks that do not depend on the processor."""

import json
from itertools import groupby

import numpy as np
import pinned
import pytest
import torch
from conftest import write_folder

import islands
from islands import Model
from islands.models.catalogue import MODELS
from islands.models.spec import with_settings
from islands.training import seeded, train

STORED = json.loads(pinned.STORED.read_text())


@pytest.mark.parametrize("case", pinned.MEASURES)
def test_losses_gradients_and_forecasts_at_fixed_weights(case):
    found, expected = pinned.MEASURES[case](), STORED[case]
    assert list(found) == list(expected)
    for name, values in expected.items():
        if name.startswith("forecast"):  # rounding may tip one sampled future, so the mean gap counts
            assert np.abs(np.subtract(found[name], values)).mean() < 1e-3, name
        else:
            floor = 1e-3 * np.median(np.abs(values)) if name.endswith("gradients") else 0
            assert list(found[name]) == pytest.approx(values, rel=1e-3, abs=floor), name


def test_the_training_loop_follows_its_schedule():
    """Under a constant gradient Adam moves by the learning rate, so the steps trace the schedule."""
    network, seen, places = torch.nn.Linear(1, 1, bias=False), [], [0.0]
    torch.nn.init.zeros_(network.weight)

    def loss(batch):
        seen.extend(batch["number"].tolist())
        return -network.weight.sum()

    with seeded(0):
        options = {"updates": 20, "batch_size": 3, "lr": 0.1, "weight_decay": 0}
        train(
            network, {"number": range(6)}, loss, **options, after_update=lambda _: places.append(network.weight.item())
        )
    assert np.diff(places) == pytest.approx([0.025, 0.075, *np.linspace(17.5, 0.5, 18) / 180], abs=1e-5)
    assert all(sorted(seen[i : i + 6]) == list(range(6)) for i in range(0, 60, 6)) and seen[:6] != seen[6:12]
    assert not network.training


BY_HEART = {
    "v1": ["a"] * 30 + ["d"] * 50 + ["e"] * 50 + ["f"] * 50 + ["z"] * 20,
    "v2": ["b"] * 40 + ["f"] * 60 + ["d"] * 30 + ["e"] * 50 + ["z"] * 20,
    "v3": ["c"] * 20 + ["e"] * 70 + ["f"] * 30 + ["d"] * 60 + ["z"] * 20,
}
NETWORKS = [name for name in MODELS if "training 1, loss" in STORED[name]]
EFFORT = {"seq2seq": 0.3, "next_action": 0.3, "supervised": 0.2, "weak": 0.3, "weak_clocked": 0.2, "rnn": 0.7}


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_learns_three_videos_by_heart(tmp_path, name):
    data = islands.load_dataset(write_folder(tmp_path, BY_HEART))
    model = islands.fit(data, name, members=1, calibrated=False, device="cpu", effort=EFFORT.get(name, 1))
    for video in data:
        seen, future = video.labels[:60], video.labels[60:]
        actions = [action for action, _ in groupby(future)]
        if model.predictor.forecasts_sequences:
            made = model.forecast_sequence(seen)
            assert made == (actions[1:2] if name == "next_action" else actions[1:])
        elif not model.predictor.needs_frame_labels:  # it was never told a time, so only the order is its to learn
            ordered = with_settings(model.predictor, model.spec.but(alignment="equal"))
            made = Model(**vars(model) | {"predictor": ordered}).forecast(seen, 100, 200).labels()
            assert [action for action, _ in groupby(made)] == actions[:3]
        else:
            made = model.forecast(seen, 140, 200).labels()
            assert [action for action, _ in groupby(made)][:3] == actions[:3]
            assert np.mean(made == future) > 0.75  # a boundary may be a few frames off; repeat-last gets 0.3 at most
