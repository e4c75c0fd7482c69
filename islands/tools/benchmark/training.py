"""The Sinkhorn loss beside geomloss, and what batches gain."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import islands
from islands.losses import sinkhorn_divergence
from islands.models.base import Shape
from islands.models.seq2seq import Seq2Seq
from islands.tools.benchmark.timing import Lines, seconds
from islands.training import seeded, train


def sinkhorn(scratch: Path) -> Lines:
    """Loss and gradient. Each is timed at its default, and with the least work that is as accurate as the other's.

    geomloss may never get there. It then has its finest scaling, 0.99.
    """
    from geomloss import SamplesLoss

    geomloss = partial(SamplesLoss, "sinkhorn", p=1, blur=0.2, diameter=2**0.5, backend="tensorized")
    for batch, steps, classes in [(8, 4, 19), (64, 12, 48), (256, 60, 157)]:
        with seeded(0):
            logits = (2 * torch.randn(batch, steps, classes)).requires_grad_()
            truth = torch.eye(classes)[torch.randint(classes, (batch, steps))]
            ours = partial(sinkhorn_divergence, mask=torch.ones(batch, steps, dtype=torch.bool))
            exact = ours(logits.double().softmax(-1), truth.double(), iterations=2000).detach()
            error = partial(_error, logits=logits, truth=truth, exact=exact)
            scalings = (0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
            our_error = error(ours)
            best = next((each for each in scalings if error(geomloss(scaling=each)) <= our_error), scalings[-1])
            their_error = error(geomloss())
            fewest = next(
                (count for count in range(1, 20) if error(partial(ours, iterations=count)) <= their_error), 20
            )
            losses = {"ours": ours, f"ours at {fewest} iterations": partial(ours, iterations=fewest)}
            losses |= {"geomloss": geomloss(), f"geomloss at scaling {best}": geomloss(scaling=best)}
            turns = [[seconds(partial(_step, loss, logits, truth)) for loss in losses.values()] for _ in range(11)]
            for (name, loss), taken in zip(losses.items(), np.median(turns, axis=0), strict=True):
                yield f"Sinkhorn, {batch} × {steps} steps, {name}: {1000 * taken:.2f} ms, error {error(loss):.1e}"


def _error(loss: Callable[..., Tensor], logits: Tensor, truth: Tensor, exact: Tensor) -> float:
    return float((loss(logits.detach().softmax(-1), truth) / exact - 1).abs().mean())


def _step(loss: Callable[..., Tensor], logits: Tensor, truth: Tensor) -> None:
    loss(logits.softmax(-1), truth).mean().backward()


def batching(scratch: Path) -> Lines:
    data = islands.load_dataset("kitchen")
    with seeded(0):
        model = Seq2Seq(Shape.of(data, "true"))
        run = partial(train, model, model.examples(data, "true"), model.loss)
        fast, slow = (seconds(partial(run, updates=640 // size, batch_size=size), 3) for size in (64, 1))
    yield f"training on 640 sequences: by 64 {fast:.2f} s, one at a time {slow:.2f} s, {slow / fast:.0f} times"
