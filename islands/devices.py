"""Where to train, and how many trainings a GPU can hold."""

import warnings

import torch

from islands.errors import DataError

DEVICES = ("auto", "cpu", "cuda")
WORKER_BYTES = 2 * 2**30  # set aside on a GPU for each process: its CUDA context, its examples and its network


def cuda_failure() -> str | None:
    """Why the GPU cannot compute, if it cannot. torch reports a card as available even if it has no code for it."""
    try:
        torch.ones(2, device="cuda").sum().item()
    except RuntimeError as error:
        return str(error).strip().split("\n")[0]
    return None


def check_device(device: str) -> None:
    if not isinstance(device, str) or device not in DEVICES:
        raise DataError(f"device must be 'auto', 'cpu' or 'cuda', not {device!r}")


def pick_device(device: str) -> str:
    """This machine's "cpu" or "cuda". With "auto" it is a GPU that works, if there is one."""
    check_device(device)
    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return "cpu"
    failure = cuda_failure() if torch.cuda.is_available() else "torch finds no GPU"
    if failure and device == "cuda":
        raise DataError(f"device 'cuda' is not available here ({failure}); use 'auto' or 'cpu'")
    if failure:
        warnings.warn(
            f"torch {torch.__version__} cannot use the GPU ({failure}), so this runs on the CPU", stacklevel=1
        )
    return "cpu" if failure else "cuda"


def device_for_jobs(device: str, scheduler: str | None) -> str:
    """On a cluster each worker picks its own device, so that a machine without a GPU can drive those with one."""
    check_device(device)
    return device if scheduler else pick_device(device)


def workers_that_fit(wanted: int, device: str) -> int:
    """Of the processes wanted, as many as the device's free memory holds."""
    if device != "cuda":
        return wanted
    free, _ = torch.cuda.mem_get_info()
    return max(min(wanted, free // WORKER_BYTES), 1)
