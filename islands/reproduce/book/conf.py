"""Sphinx's settings. The site must work from a folder on a disk, with no network."""

import re
from typing import Any

project = html_title = "islands"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx-mathjax-offline"]
default_role = "code"  # docstrings put code between single backticks
highlight_language = "text"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_output_stderr = "remove"  # progress bars
nb_merge_streams = True

autodoc_typehints = "none"
autodoc_member_order = "bysource"
add_module_names = False

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["book.css"]
html_copy_source = html_show_copyright = html_use_index = html_domain_indices = False
html_show_search_summary = False  # the summaries are fetched, which a browser forbids for files on a disk


def list_arguments(_app: Any, _kind: str, _name: str, _thing: Any, _options: Any, lines: list[str]) -> None:
    """A docstring's lines of `name: meaning` become a list."""
    in_list = False
    for i, line in enumerate(lines):
        if in_list and line.startswith(" "):
            lines[i] = "  " + line.lstrip()  # the meaning goes on, and must line up under the bullet
        else:
            lines[i] = re.sub(r"^([a-z_]+(?:, [a-z_]+)*): ", r"* `\1`: ", line)
            in_list = lines[i] != line


def setup(app: Any) -> None:
    app.connect("autodoc-process-docstring", list_arguments)
