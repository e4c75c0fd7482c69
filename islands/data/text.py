"""Reading the small text files that every layout has."""

import os
import unicodedata
from pathlib import Path

from islands.errors import DataError


def read_text(path: Path, encoding: str | None = None) -> str:
    """Text with plain newlines and composed accents. Pass `encoding` where the user can choose it; else it is UTF-8."""
    undecoded = f"{path}: not {(encoding or 'utf-8').upper()} text; save it as UTF-8"
    if encoding:
        undecoded += ", or pass the encoding that it has, like encoding='cp1252' or encoding='utf-16'"
    try:
        text = path.read_text(encoding=encoding or "utf-8").removeprefix("\ufeff")
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise DataError(undecoded) from None
    if "\0" in text:
        raise DataError(undecoded)
    if not text.strip():
        raise DataError(f"{path}: the file is empty")
    return composed(text)


def composed(text: str) -> str:
    """One spelling for an accented letter, and for a space, however the system stored it."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " "))


def read_lines(path: Path, encoding: str | None = None) -> list[tuple[int, str]]:
    """The lines that say something, stripped, with their numbers."""
    return numbered_lines(read_text(path, encoding))


def numbered_lines(text: str) -> list[tuple[int, str]]:
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return [(number, line) for number, line in lines if line]


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208  (a Path for each entry is slow)
    except OSError as error:
        raise DataError(f"{folder}: {error.strerror}") from None


def visible(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files and the lock files of Excel."""
    return [folder / name for name in sorted(_names_in(folder)) if not name.startswith((".", "~$"))]


def files_in(folder: Path, *suffixes: str) -> dict[str, Path]:
    """A folder's visible files with these suffixes, by name without the suffix."""
    return {composed(path.stem): path for path in visible(folder) if path.suffix.lower() in suffixes}


def named(folder: Path | None, *names: str) -> Path | None:
    """The one file or folder that has any of these names, in any letter case."""
    if folder is None:
        return None
    wanted = {name.casefold() for name in names}
    found = sorted(name for name in _names_in(folder) if name.casefold() in wanted)
    if len(found) > 1:
        raise DataError(f"{folder}: both {found[0]} and {found[1]} are there; keep one")
    return folder / found[0] if found else None
