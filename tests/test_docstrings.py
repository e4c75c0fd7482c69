"""The API reference's examples run as they are printed."""

import doctest
from importlib import import_module
from pkgutil import walk_packages

import pytest

import islands

MODULES = [import_module(found.name) for found in walk_packages(islands.__path__, "islands.") if "__" not in found.name]
EXAMPLES = [example for module in MODULES for example in doctest.DocTestFinder().find(module) if example.examples]


def run(example):
    report = []
    assert not doctest.DocTestRunner(verbose=False).run(example, out=report.append, clear_globs=False).failed, report[0]
    return example.globs


@pytest.fixture(scope="module")
def opening_names():
    """Those of the package's own docstring, on which the others build."""
    return run(doctest.DocTestParser().get_doctest(islands.__doc__, {}, "islands", None, 0))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_gives_what_it_shows(example, opening_names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example.globs = dict(opening_names)
    run(example)


def test_every_public_function_has_an_example():
    """Extracting features needs a video and a pretrained network."""
    shown = {example.name.split(".")[-1] for example in EXAMPLES}
    assert {name for name in islands.__all__ if name.islower()} - shown == {"extract_features"}
