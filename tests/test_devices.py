"""The GPU path, as far as it can be tested without a GPU."""

import random
from unittest.mock import Mock

import numpy as np
import pinned
import pytest
import torch
from conftest import BRIEF, fitted
from pretend_gpu import GPU, PretendGpu, move

import islands
from islands import DataError
from islands.cli import main
from islands.data.prefix import training_input
from islands.evaluation.jobs import Runner
from islands.models.base import Shape
from islands.models.catalogue import model_spec
from islands.models.rnn import RNN
from islands.models.spec import train_predictor
from islands.reproduce.lab import Lab
from islands.training import seeded


class NoOptimiser:
    """torch's own optimiser would take the pretence for real."""

    def __init__(self, *_, **__):
        self.param_groups, self.step, self.zero_grad = [{}], lambda: None, lambda: None


@pytest.fixture
def train_on_the_gpu(monkeypatch, kitchen):
    monkeypatch.setattr("torch.optim.AdamW", NoOptimiser)
    monkeypatch.setattr("torch.nn.utils.clip_grad_norm_", lambda *_, **__: None)

    def run(spec, input):
        train, test = kitchen.folds[0]
        with seeded(0):
            network = move(spec.build(Shape.of(train, input)), to_gpu=True)
        with seeded(0), PretendGpu():
            assert all(weight.device == GPU for weight in network.parameters())
            network.learn(train, training_input(input, train), effort=1e-9)
            return pinned.forecasts_of(move(network, to_gpu=False).eval().requires_grad_(False), train, test, input)

    return run


@pytest.mark.parametrize("case", pinned.CASES)
def test_a_model_trains_on_a_gpu_and_forecasts_on_the_cpu(train_on_the_gpu, case):
    forecasts = train_on_the_gpu(*pinned.CASES[case])
    assert forecasts and all(np.isfinite(values).all() for values in forecasts.values())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda loss: (loss[None] * torch.ones(2)).sum(), "mixes tensors"),
        (lambda loss: loss + float(loss.detach().numpy()), "NumPy"),
        (lambda loss: loss + torch.ones(2)[loss.long()[None] * 0].sum(), "mixes tensors"),
    ],
)
def test_a_planted_fault_is_caught(train_on_the_gpu, monkeypatch, fault, message):
    loss = RNN.loss
    monkeypatch.setattr(RNN, "loss", lambda self, batch: fault(loss(self, batch)))
    with pytest.raises(RuntimeError, match=message):
        train_on_the_gpu(*pinned.CASES["rnn"])


def test_every_random_state_stays_as_it_was(tmp_path, kitchen, monkeypatch):
    for seeder in ("cuda.manual_seed", "cuda.manual_seed_all", "mps.manual_seed"):
        monkeypatch.setattr(f"torch.{seeder}", lambda _: pytest.fail("another device's seed was reset"))

    def states():
        numpys = np.random.get_state()[1].tolist()  # noqa: NPY002
        return torch.get_rng_state().tolist(), torch.initial_seed(), numpys, random.getstate()

    before = states()
    islands.fit(kitchen, "dropout", effort=BRIEF, seed=5, calibrated=True, device="cpu").save(tmp_path / "model")
    islands.load_model(tmp_path / "model").forecast(["enter"] * 9, 50)
    islands.score(fitted("rnn"), kitchen.folds[0].test)
    assert states() == before


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_training_on_cuda_leaves_its_random_state(kitchen):
    torch.cuda.manual_seed(7)
    before = torch.cuda.get_rng_state()
    islands.fit(kitchen, "bayesian", effort=BRIEF, device="cuda")
    assert torch.equal(torch.cuda.get_rng_state(), before)


def test_a_card_that_torch_cannot_drive_is_passed_over(kitchen, monkeypatch):
    def ones(*args, real=torch.ones, **options):
        if options.get("device") == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore advice")
        return real(*args, **options)

    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", ones)
    with pytest.warns(UserWarning, match="no kernel image.*runs on the CPU"):
        assert islands.fit(kitchen, "grammar").predictor.durations.is_cpu
    with pytest.raises(DataError, match="no kernel image"):
        islands.fit(kitchen, "grammar", device="cuda")


@pytest.mark.parametrize(("gigabytes", "expected"), [(1, 1), (7, 3), (80, 16)])
def test_workers_are_limited_by_the_gpus_memory(monkeypatch, gigabytes, expected):
    monkeypatch.setattr("torch.cuda.mem_get_info", lambda: (gigabytes * 2**30, 80 * 2**30))
    assert Runner(None, workers=16, device="cuda").processes == expected and Runner(None, workers=16).processes == 16


def test_on_a_cluster_the_worker_picks_its_device(kitchen, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)  # as on a login node
    for device in ("auto", "cuda"):
        lab = Lab(device=device, scheduler="tcp://127.0.0.1:8786")
        assert lab.training(model_spec("grammar"), kitchen).arguments[-1] == device
    with pytest.raises(DataError, match="not available"):
        Lab(device="cuda")
    assert train_predictor(model_spec("grammar"), kitchen, device="auto").durations.is_cpu  # what the worker calls


def test_the_checks_obey_the_device(monkeypatch, capsys):
    environments = []
    monkeypatch.setattr("subprocess.run", lambda _, cwd, env: environments.append(env) or Mock(returncode=0))
    assert main(["--test", "--device", "cpu"]) == 0
    assert environments and all(env["CUDA_VISIBLE_DEVICES"] == "" for env in environments)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert main(["--test", "--device", "cuda"]) == 1 and "not available" in capsys.readouterr().err
