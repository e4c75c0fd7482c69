"""A hash of the source that a function or class depends on.

It follows names from definition to definition through the package. So editing a loss changes the
hash of the models that use it, and editing a plot, a comment or a docstring changes none.
"""

import ast
import hashlib
import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

Name = tuple[str, str]  # module, and a top-level name in it


@cache
def _definitions(module: str) -> tuple[dict[str, list[ast.stmt]], dict[str, Name]]:
    """A module's top-level statements by the names they bind, and the names it takes from its package."""
    spec = importlib.util.find_spec(module)
    assert spec and spec.origin, f"{module} has no source file"
    tree = ast.parse(Path(spec.origin).read_text(encoding="utf-8"))
    defined: dict[str, list[ast.stmt]] = {}
    imported: dict[str, Name] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] in (
            "islands",
            module.split(".")[0],
        ):
            imported |= {alias.asname or alias.name: (node.module or "", alias.name) for alias in node.names}
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names = [statement.name]
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            names = [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
        else:
            continue
        for name in names:
            defined.setdefault(name, []).append(statement)
    return defined, imported


@cache
def _source(module: str, name: str) -> tuple[str, list[Name]]:
    """One definition's text, and the definitions that it names."""
    defined, imported = _definitions(module)
    if name in imported:
        return "", [imported[name]]
    if name not in defined:  # a submodule: all of it counts
        return "", [(f"{module}.{name}", inner) for inner in _definitions(f"{module}.{name}")[0]]
    used = {node.id for statement in defined[name] for node in ast.walk(statement) if isinstance(node, ast.Name)}
    text = "\n".join(map(ast.unparse, defined[name]))
    return text, [(module, other) for other in used if other in defined or other in imported]


@cache
def fingerprint(thing: Any) -> str:
    texts: dict[Name, str] = {}
    waiting = [(thing.__module__, thing.__name__)]
    while waiting:
        if (name := waiting.pop()) not in texts:
            texts[name], used = _source(*name)
            waiting += used
    return hashlib.sha256(repr((thing.__name__, sorted(filter(None, texts.values())))).encode()).hexdigest()


@cache
def package_hash() -> str:
    """A hash of all the package's source, for the record of a run."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
