"""Building the book with Sphinx. Nothing is executed: it shows the outputs that the notebooks hold."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from islands.files import COMMITTED
from islands.reproduce.book.pages import gather


class BookError(Exception):
    pass


def write_book(folder: Path, executed: Path | None = None, figures: Path = COMMITTED) -> Path:
    """Write the site into `folder`, in place of what was there, and return its front page.

    executed: a folder of notebooks, which stand in for the committed ones of the same names.
    """
    with tempfile.TemporaryDirectory() as work:
        sources, site = Path(work, "sources"), Path(work, "site")
        gather(sources, executed, figures)
        settings = ["--conf-dir", str(Path(__file__).parent), "--doctree-dir", str(Path(work, "doctrees"))]
        command = [sys.executable, "-m", "sphinx", "--quiet", *settings, str(sources), str(site)]
        if subprocess.run(command).returncode:
            raise BookError("Sphinx could not build the book; its message is above")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(site, folder)
    return folder / "index.html"
