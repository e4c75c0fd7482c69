"""What the lessons and their index promise a reader."""

import re
from pkgutil import resolve_name

import nbformat
import pandas as pd
import pytest

from islands.files import HOME, NOTEBOOKS
from islands.reproduce.showing import spread_across

LESSONS = sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))
PAGES = [*NOTEBOOKS.rglob("[0-9]*.ipynb"), *HOME.glob("*.md"), *HOME.glob("docs/*.md"), HOME / "figures/README.md"]
PAGES = sorted(page for page in PAGES if ".ipynb_checkpoints" not in page.parts)


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def is_image(output):
    return "image/png" in output.get("data", {})


@pytest.mark.parametrize("path", [page for page in PAGES if page.suffix == ".ipynb"], ids=lambda path: path.stem)
def test_every_image_has_alt_text(path):
    for cell in code_cells(path):
        if any(map(is_image, cell.outputs)):
            assert len(cell.metadata.get("alt", "").split()) >= 6, cell.source


def test_nbval_compares_most_printed_results_exactly():
    """Shown source is compared too, but it is no result."""
    printing = [
        cell
        for path in LESSONS
        for cell in code_cells(path)
        if not all(map(is_image, cell.outputs)) and not cell.source.startswith("source(")
    ]
    exact = [cell for cell in printing if "nbval-ignore-output" not in cell.metadata.get("tags", [])]
    assert len(exact) >= 0.6 * len(printing)
    assert all("assert " in cell.source for cell in printing if cell not in exact)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(HOME)))
def test_every_link_within_the_project_leads_somewhere(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        text = "\n".join(cell.source for cell in nbformat.reads(text, 4).cells if cell.cell_type == "markdown")
    targets = re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]+)?\)", text)
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_index_names_real_code_for_every_equation():
    ng, scarafoni, others = (HOME / "docs/equations.md").read_text(encoding="utf-8").split("\n## ")[1:]
    for section, count in ((ng, 16), (scarafoni, 10)):
        numbers = ", ".join(re.findall(r"^\| ([\d, ]+) \|", section, re.M)).split(", ")
        assert numbers == [str(n) for n in range(1, count + 1)]
    assert all(resolve_name(f"islands.{name}") for name in re.findall(r"`([\w.]+)`", ng + scarafoni + others))


def test_a_column_that_is_spread_across_keeps_each_number_under_its_own_name():
    index = pd.MultiIndex.from_tuples([("z", "b"), ("z", "a"), ("y", "a")], names=["dataset", "method"])
    table = spread_across(pd.Series(["1", "2", "3"], index), ["dataset"])
    assert table.to_numpy().tolist() == [["1", ""], ["2", "3"]]
    assert (list(table.index), list(table.columns)) == ([("b",), ("a",)], [("z",), ("y",)])
