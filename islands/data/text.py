"""Reading the small text files that every layout has."""

import unicodedata
from pathlib import Path

from islands.errors import DataError

HIERARCHIES = Path(__file__).with_name("hierarchies")


def read_text(path: Path) -> str:
    """UTF-8 text with plain newlines and composed accents."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise DataError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    if "\0" in text:
        raise DataError(f"{path}: not UTF-8 text; save it as UTF-8")
    if not text.strip():
        raise DataError(f"{path}: the file is empty")
    return composed(text)


def composed(text: str) -> str:
    """One spelling for an accented letter, and for a space, however the system stored it."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " "))


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that say something, stripped, with their numbers."""
    lines = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line]


def files_in(folder: Path, *suffixes: str) -> dict[str, Path]:
    """A folder's visible files with these suffixes, by name without the suffix."""
    found = sorted(folder.iterdir()) if folder.is_dir() else []
    return {composed(p.stem): p for p in found if p.suffix.lower() in suffixes and p.name[0] != "."}
