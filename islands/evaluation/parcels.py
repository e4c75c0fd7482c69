"""Sending a user's function to a worker, as it is at this moment.

Workers outlive a call, and would keep the first version of any module that they import. So the user's own
modules travel by value, like the code of a notebook's cell, and a worker forgets those that it imports itself.
Every job unpacks its own copy, so that nothing which one fold has learned reaches another.
"""

import importlib
import io
import os
import pickle
import site
import sys
import sysconfig
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from islands.errors import DataError
from islands.files import PACKAGE

INTERPRETER = uuid.uuid4().hex


class Parcel(NamedTuple):
    content: bytes
    sender: tuple[str, int]  # the process that packed it


def own_modules() -> dict[str, ModuleType]:
    """The imported modules that the user may edit: Python source outside the installed libraries."""
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), str(PACKAGE)]
    folders = tuple(folder + os.sep for folder in installed)
    found = {}
    for name, module in list(sys.modules.items()):
        # Asking a lazy module for an attribute would make it import things.
        file = object.__getattribute__(module, "__dict__").get("__file__") if isinstance(module, ModuleType) else None
        if isinstance(file, str) and Path(file).is_absolute() and file.endswith(".py") and not file.startswith(folders):
            found[name] = module
    return {name: module for name, module in found.items() if name == module.__name__ != "__main__"}


class Packer(cloudpickle.Pickler):
    """cloudpickle fails on modules of a class of their own, like `torch.backends.cudnn`. These go by name.

    It meets them more often than one would think: `torch.classes`, whenever a function uses `train.classes`.
    """

    def __init__(self, file: io.BytesIO, check: Callable[[Any], None]) -> None:
        super().__init__(file)
        self.check = check

    def reducer_override(self, thing: Any) -> Any:
        self.check(thing)
        if isinstance(thing, ModuleType) and type(thing) is not ModuleType:
            for name, module in list(sys.modules.items()):
                if module is thing:
                    return importlib.import_module, (name,)
        return super().reducer_override(thing)


def pack(function: Callable[..., Any], check: Callable[[Any], None] = lambda thing: None) -> Parcel:
    """The function with everything that it uses. `check` sees each object among that, and may refuse it."""
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [module for name, module in own_modules().items() if name not in already]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        Packer(content := io.BytesIO(), check).dump(function)
        return Parcel(content.getvalue(), (INTERPRETER, os.getpid()))
    except DataError:
        raise
    except (pickle.PicklingError, TypeError, RuntimeError, ValueError) as error:
        raise DataError(
            f"each fold gets its own copy of the function, and something that it uses cannot be copied ({error}); "
            "create or import that inside the function"
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


@contextmanager
def unpacked(parcel: Parcel) -> Iterator[Callable[..., Any]]:
    """A copy of the function, for a worker only: unpacking rewrites a class that the process already has."""
    if parcel.sender == (INTERPRETER, os.getpid()):
        raise DataError("a function needs workers in processes of their own; start the cluster with processes=True")
    before = own_modules()
    try:
        yield pickle.loads(parcel.content)
    finally:
        for name in own_modules().keys() - before.keys():
            del sys.modules[name]
