"""The one training loop."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

Batch = dict[str, Tensor]
_GLOBAL_GENERATOR = threading.RLock()
_SHOWING_PROGRESS = ContextVar("showing progress", default=False)


@contextmanager
def with_threads(threads: int) -> Iterator[None]:
    """Set how many threads torch uses for this one's work.

    Small networks gain nothing from more than one, and the count changes the order of sums.
    """
    before = torch.get_num_threads()
    if before != threads:
        torch.set_num_threads(threads)
    try:
        yield
    finally:
        if before != threads:
            torch.set_num_threads(before)


@contextmanager
def seeded(seed: int, threads: int = 1, device: str = "cpu") -> Iterator[None]:
    """Fix torch's random numbers on the CPU and on `device`, and its thread count. Restore them after the block.

    Those numbers are global, so one such block runs at a time. Forecasts do not use them, and need not wait.
    """
    gpus = [torch.cuda.current_device()] if device == "cuda" else []
    with _GLOBAL_GENERATOR, torch.random.fork_rng(gpus, device_type="cuda"), with_threads(threads):
        torch.default_generator.manual_seed(int(seed))  # `torch.manual_seed` would reseed every other device too
        if gpus:
            torch.cuda.manual_seed(seed)
        yield


@contextmanager
def showing_progress(shown: bool) -> Iterator[None]:
    token = _SHOWING_PROGRESS.set(shown)
    try:
        yield
    finally:
        _SHOWING_PROGRESS.reset(token)


def with_bar[Item](items: Collection[Item], doing: str) -> Iterable[Item]:
    """Inside `showing_progress`, a loop that takes over a second gets a progress bar."""
    return tqdm(items, doing, leave=False, delay=1) if _SHOWING_PROGRESS.get() else items


def draw_seed() -> int:
    """A seed for NumPy that follows from torch's."""
    return int(torch.randint(2**31, ()))


def tensors(arrays: Mapping[str, Any]) -> Batch:
    batch = {name: torch.as_tensor(np.asarray(array)) for name, array in arrays.items()}
    return {name: x.float() if x.is_floating_point() else x for name, x in batch.items()}


def training_updates(actions: float) -> float:
    """How long a network trains on a data set of so many annotated actions.

    It grows with the cube root of the data. A model whose validation score is still rising there declares a multiple
    of it, as `training_length`. The experiments' learning curves show what half and twice as many updates would give.
    """
    return 400 * max(actions / 1000, 1) ** (1 / 3)


def lr_for(width: int) -> float:
    """The peak learning rate that suits a hidden width."""
    return min(1e-2, 0.64 / width)


def train(
    network: nn.Module,
    examples: Mapping[str, Any],
    loss: Callable[[Batch], Tensor],
    *,
    updates: float,
    batch_size: int = 64,
    lr: float = 1e-2,
    weight_decay: float = 0.05,
    after_update: Callable[[int], None] | None = None,
) -> None:
    """Minimise `loss` over batches of `examples` with AdamW, on the network's device.

    Examples move to the device once. Those named `*_count` stay on the host, where they set the
    batch's padding without making the host wait.
    """
    device, updates = next(network.parameters()).device, max(round(updates), 1)
    data = {name: x if name.endswith("_count") else x.to(device) for name, x in tensors(examples).items()}
    count = len(next(iter(data.values())))
    size = min(batch_size, count)
    epochs = torch.cat([torch.randperm(count) for _ in range(updates * size // count + 1)])
    order = epochs[: updates * size].view(updates, size)
    optimiser = torch.optim.AdamW(network.parameters(), lr, (0.9, 0.98), weight_decay=weight_decay, fused=True)
    order_there = order.to(device)
    for update in with_bar(range(updates), "training"):
        rows, rows_there = order[update], order_there[update]
        done = (update + 0.5) / updates  # the rate rises for a tenth of the time, then falls to zero
        optimiser.param_groups[0]["lr"] = lr * min(done / 0.1, (1 - done) / 0.9)
        network.train()
        loss({name: x[rows if x.is_cpu else rows_there] for name, x in data.items()}).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        if after_update:
            after_update(update + 1)
    network.eval()
