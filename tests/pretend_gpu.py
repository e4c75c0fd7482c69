"""A GPU for machines without one. Tensors stay on the CPU, but carry a tag, and obey CUDA's rules about mixing."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

GPU = torch.device("meta")  # any name but "cpu" will do; no tensor really goes there
MAY_MIX = ("copy_", "__set__", "_has_compatible_shallow_copy_type")


def on_gpu(tensor):
    return getattr(tensor, "tagged", False)


def tensors_in(*things):
    return [leaf for leaf in tree_leaves(things) if isinstance(leaf, Tensor)]


def move(module, to_gpu):
    """What `module.to` does: it takes the parameters and the buffers, and nothing else."""
    for tensor in [*module.parameters(), *module.buffers()]:
        tensor.tagged = to_gpu
    return module


def check_mixing(name, args, kwargs):
    """CUDA lets a CPU tensor join in only if it is a single number, or an index into a GPU tensor."""
    tensors = tensors_in(args, kwargs)
    if name in ("__getitem__", "__setitem__") and on_gpu(args[0]):
        tensors = tensors_in(args[0], args[2:])
    if name not in MAY_MIX and any(map(on_gpu, tensors)) and any(t.ndim and not on_gpu(t) for t in tensors):
        raise RuntimeError(f"{name} mixes tensors of the GPU and the CPU")
    if name in ("numpy", "__array__") and on_gpu(args[0]):
        raise RuntimeError("a tensor on the GPU cannot become a NumPy array")


class PretendGpu(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = func.__name__, dict(kwargs or {})
        if name == "__get__" and func.__self__.__name__ in ("device", "is_cpu") and on_gpu(args[0]):
            return GPU if func.__self__.__name__ == "device" else False
        if name == "cpu" or (name == "to" and len(args) > 1 and isinstance(args[1], torch.device | str)):
            moved = args[0].clone()
            moved.tagged = name == "to" and torch.device(args[1]) == GPU
            return moved
        check_mixing(name, args, kwargs)
        tagged = any(map(on_gpu, tensors_in(args, kwargs)))
        if kwargs.get("device") is not None:
            tagged, kwargs["device"] = torch.device(kwargs["device"]) == GPU, "cpu"
        result = func(*args, **kwargs)
        for tensor in tensors_in(result):
            tensor.tagged = on_gpu(tensor) if name == "copy_" else tagged
        return result
