"""Where the project's own files are, and how any file gets written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from islands.errors import DataError

PACKAGE = Path(__file__).parent
INSTALLED = (PACKAGE / "bundled").is_dir()  # from a wheel, which carries the notebooks and results
HOME = PACKAGE / "bundled" if INSTALLED else PACKAGE.parent
NOTEBOOKS, COMMITTED = HOME / "notebooks", HOME / "figures"
EXPERIMENTS = NOTEBOOKS / "experiments"


def workplace() -> Path:
    """Where `figures/` and `build/` are written: the checkout, or else the working folder."""
    return Path.cwd() if INSTALLED else HOME


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path as a user gave it, in which `~` is the home folder."""
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"expected the path of a file or folder, not {type(path).__name__}")
    return Path(path).expanduser()


@contextmanager
def atomically(path: Path, staging: Path | None = None) -> Iterator[Path]:
    """A temporary name that becomes `path` once the block has written it whole."""
    staging = staging or path.parent
    for folder in (path.parent, staging):
        folder.mkdir(parents=True, exist_ok=True)
    partial = staging / f".{uuid.uuid4().hex}.partial{path.suffix}"
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
