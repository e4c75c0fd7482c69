"""A hash of the code that a function or class depends on.

It covers the module of the definition, every module of the package that this imports, directly or
through others, and the versions of the numerical libraries. So moving a module or editing a loss
changes the hash of the models that use it, and editing a plot, a comment or a docstring changes none.
"""

import ast
import hashlib
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any, NamedTuple

from islands.files import PACKAGE

LIBRARIES = ("torch", "numpy", "scipy", "pandas", "POT", "nltk")


class Module(NamedTuple):
    code: str  # without comments, docstrings or layout
    imports: list[str]


def _is_module(name: str) -> bool:
    try:
        return find_spec(name) is not None
    except ModuleNotFoundError:  # a name inside a module
        return False


@cache
def _read(name: str) -> Module:
    """A module's code, and what it imports from its own package or from ours."""
    spec = find_spec(name)
    assert spec and spec.origin, f"{name} has no source file"
    tree, named = ast.parse(Path(spec.origin).read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            named += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), spec.parent)
            named += [f"{origin}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    ours = [each for each in named if each.split(".")[0] in (PACKAGE.name, name.split(".")[0])]
    return Module(ast.unparse(tree), [each if _is_module(each) else each.rpartition(".")[0] for each in ours])


@cache
def fingerprint(thing: Any) -> str:
    code: dict[str, str] = {}
    waiting = [thing.__module__]
    while waiting:
        if (name := waiting.pop()) not in code:
            code[name] = _read(name).code
            waiting += _read(name).imports
    described = thing.__module__, thing.__qualname__, sorted(code.items()), list(map(version, LIBRARIES))
    return hashlib.sha256(repr(described).encode()).hexdigest()


@cache
def package_hash() -> str:
    """A hash of all the package's source, for the record of a run."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))).hexdigest()[:16]
