"""The book's sources, laid out as in the repository so that links between them hold."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd

import islands
from islands.files import HOME, NOTEBOOKS
from islands.plots.explorer import MIME_TYPE, Explorer

CONTENTS = {
    "Lessons": ["notebooks/*"],
    "Look up": ["docs/glossary", "docs/equations", "docs/departures", "figures/README"],
    "Manual": [
        *(f"docs/{name}" for name in ("data", "own-data", "live", "compare", "api")),
        "reference",
        *(f"docs/{name}" for name in ("performance", "extending")),
        "CHANGELOG",
    ],
    "Experiments": ["notebooks/experiments/*"],
}
FOLDED = {"setup": "set-up", "parameters": "settings", "injected-parameters": "settings", "solution": "solution"}
INNER = "accepts, rate, shown_of, explorer_entry, view, candidates, timeline, runs, digest"  # members not for users
RESULT_LINK = re.compile(r"(?<!!)(\[([^\]]+)\]\([\w./]*?(\w+))\.(?:csv|png)\)")  # groups: to the dot, text, name


def with_page_links(markdown: str) -> str:
    """A link to a table or a figure leads to its page, and not to a download."""
    return RESULT_LINK.sub(r"\1.md)", markdown)


def front_page() -> str:
    lists = [
        "\n".join(["```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", "", *pages, "```"])
        for caption, pages in CONTENTS.items()
    ]
    return "\n\n".join([(HOME / "README.md").read_text(encoding="utf-8"), *lists])


def reference_page() -> str:
    lines = ["API reference", "=============", "", ".. automodule:: islands", ""]
    for name in sorted(islands.__all__, key=lambda name: (name[0].isupper(), name)):
        if isinstance(getattr(islands, name), type):
            options = ["members:", "inherited-members: BaseException", f"exclude-members: {INNER}"]
            lines += [f".. autoclass:: {name}()", *(f"   :{option}" for option in options), ""]
        else:
            lines += [f".. autofunction:: {name}", ""]
    return "\n".join(lines)


def result_page(figures: Path, name: str, title: str, numbers: Sequence[str] = ()) -> str:
    """A figure or a table, with its files, and links to the lessons and experiments of these numbers."""
    parts = ["---\norphan: true\n---", f"# {title}"]
    for number in numbers:
        file = next(NOTEBOOKS.glob(f"{number}_*.ipynb")).name
        lesson, experiment = f"../notebooks/{file}", f"../notebooks/experiments/{file}"
        parts.append(f"[Lesson {number}]({lesson}) gives the ideas, and [its experiment]({experiment}) the details.")
    if (figures / f"{name}.png").exists():
        parts.append(f"![{title}]({name}.png)")
    if (table := figures / f"{name}.csv").exists():
        text = pd.read_csv(table, dtype=str, keep_default_na=False).map(lambda cell: cell.removeprefix("'"))
        html = text.to_html(index=False, classes="mathjax_ignore", justify="left")
        parts.append(f'<div class="table-wrapper">\n{html}\n</div>')
    files = [f"{{download}}`{path.name}`" for path in sorted(figures.glob(f"{name}.*"))]
    return "\n\n".join([*parts, f"Files: {', '.join(files)}. Back to [the gallery](README.md)."])


def gallery_entries(gallery: str) -> dict[str, tuple[str, list[str]]]:
    """By file name, from its last row in the gallery: a title, and the numbers of its notebooks.

    The title is the paper, the row's first cell, and what the link adds to that.
    """
    entries = {}
    for section in gallery.split("\n## ")[1:]:
        for row in re.findall(r"^\| .*", section, re.M):
            what, *_, numbers = (cell.strip() for cell in row.strip("|").split("|"))
            paper = f"{section.splitlines()[0]}, " if what.startswith(("Fig.", "Table")) else ""
            for _, words, name in RESULT_LINK.findall(row):
                if words in ("table", "figure"):
                    words = "beside the published numbers" if name.startswith("beside_") else ""
                entries[name] = f"{paper}{what} · {words}".removesuffix(" · "), numbers.split(", ")
    return entries


def notebook_page(path: Path) -> str:
    """The notebook with its alt texts and folds as MyST-NB wants them, and with explorers as HTML."""
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = with_page_links(cell.source)
            continue
        settings: dict[str, Any] = {"image": {"alt": cell.metadata.get("alt", "")}}
        for tag in FOLDED.keys() & cell.metadata.get("tags", []):
            cell.metadata["tags"] = ["hide-cell"]
            settings |= {"code_prompt_show": f"Show the {FOLDED[tag]}", "code_prompt_hide": f"Hide the {FOLDED[tag]}"}
        cell.metadata["mystnb"] = settings
        for output in cell.get("outputs", []):
            if spec := output.get("data", {}).get(MIME_TYPE):
                output["data"] = {"text/html": Explorer(spec).fragment()}
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "python"}
    return nbformat.writes(notebook)


def gather(sources: Path, executed: Path | None, figures: Path) -> None:
    shutil.copytree(figures, sources / "figures", ignore=shutil.ignore_patterns("results"))
    texts = {"index.md": front_page()}
    for path in [HOME / "CHANGELOG.md", HOME / "figures/README.md", *HOME.glob("docs/*.md")]:
        texts[path.relative_to(HOME).as_posix()] = path.read_text(encoding="utf-8")
    pages = {name: with_page_links(text) for name, text in texts.items()} | {"reference.rst": reference_page()}
    for name, (title, numbers) in gallery_entries(texts["figures/README.md"]).items():
        pages[f"figures/{name}.md"] = result_page(figures, name, title, numbers)
    for path in [*NOTEBOOKS.glob("[0-9]*.ipynb"), *NOTEBOOKS.glob("experiments/[0-9]*.ipynb")]:
        copy = executed / path.relative_to(NOTEBOOKS) if executed else path
        pages[path.relative_to(HOME).as_posix()] = notebook_page(copy if copy.exists() else path)
    for name, text in pages.items():
        (sources / name).parent.mkdir(parents=True, exist_ok=True)
        (sources / name).write_text(text, encoding="utf-8")
