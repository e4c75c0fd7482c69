"""An HTML edition of executed notebooks that needs no network."""

import re
from html import escape
from pathlib import Path

import nbformat
from latex2mathml.converter import convert
from nbconvert import HTMLExporter

from islands.files import atomically

MATH = re.compile(r"`[^`]*`|\$\$(.+?)\$\$|\$([^$\n]+)\$", re.S)
SCRIPT = re.compile(r"<script\b.*?</script>", re.S)
LOOK = """<style>
main { max-width: 1080px; margin: auto }
math[display=block] { margin: 1em 0; font-size: 115% }
.highlight pre { font-family: monospace !important }
</style></head>"""


def with_mathml(markdown: str) -> str:
    """Browsers draw MathML themselves, where MathJax would be fetched from elsewhere."""

    def drawn(match: re.Match[str]) -> str:
        return convert(match[1], display="block") if match[1] else convert(match[2]) if match[2] else match[0]

    return re.sub(r"(\]\([\w./]*\d\d_\w+)\.ipynb", r"\1.html", MATH.sub(drawn, markdown))


def write_edition(notebooks: Path, folder: Path) -> Path:
    """A page for each notebook in or below a folder, and the index, whose path is returned."""
    exporter, entries = HTMLExporter(exclude_input_prompt=True, exclude_output_prompt=True), []
    for path in sorted(notebooks.rglob("*.ipynb")):
        name = path.relative_to(notebooks).with_suffix(".html")
        home = f'<main><a href="{"../" * (len(name.parts) - 1)}index.html">All notebooks</a>'
        notebook = nbformat.read(path, 4)
        for i, cell in enumerate(notebook.cells):
            if cell.cell_type == "markdown":
                cell.source = with_mathml(cell.source)
            elif "solution" in cell.metadata.get("tags", []):
                folded = f"<details><summary>Solution</summary><pre>{escape(cell.source)}</pre></details>"
                notebook.cells[i] = nbformat.v4.new_raw_cell(folded, metadata={"raw_mimetype": "text/html"})
            elif cell.cell_type == "code":  # progress bars
                cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        title = notebook.cells[0].source.split("\n")[0].lstrip("# ")
        entries.append(f'<li><a href="{name.as_posix()}">{escape(title)}</a></li>')
        page = SCRIPT.sub("", exporter.from_notebook_node(notebook, {"metadata": {"name": title}})[0])
        with atomically(folder / name) as partial:
            partial.write_text(page.replace("</head>", LOOK).replace("<main>", home), "utf-8")
    with atomically(folder / "index.html") as partial:
        body = '<body style="font: 18px/1.8 sans-serif; max-width: 44em; margin: 3em auto"><h1>islands</h1>'
        partial.write_text(
            f'<!doctype html><meta charset="utf-8"><title>islands</title>{body}<ul>{"".join(entries)}</ul>', "utf-8"
        )
    return folder / "index.html"
