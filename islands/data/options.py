"""How to read a user's labels: the arguments of `load_dataset`, over those saved in `dataset.toml`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from islands.data.text import read_text
from islands.errors import DataError, positive, unknown

COLUMNS = ("video", "start", "end", "label", "person", "coarse", "split", "length", "cut", "before", "after")
CHOICES: dict[str, tuple[object, ...]] = {
    "unit": ("frames", "seconds", "milliseconds"),
    "ends": ("exclusive", "inclusive"),
    "origin": ("zero", "first"),
    "first_frame": (0, 1),
}
Columns = Mapping[str, str | int | None]  # ours → the file's name or position; False or None for no such column


@dataclass(frozen=True)
class Options:
    """`load_dataset` says what each means. None leaves the matter to the files."""

    fps: float | None = None
    unit: str | None = None
    columns: Columns = field(default_factory=dict)
    ends: str | None = None
    first_frame: int | None = None
    origin: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    stride: float = 1

    def __post_init__(self) -> None:
        if self.fps is not None:
            positive(self.fps, "fps")
        positive(self.stride, "stride")
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value is not None and (not isinstance(value, str | Integral) or value not in choices):
                raise DataError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
        if not isinstance(self.sheet, str | None):
            raise DataError(f"sheet must be the name of a worksheet, not {self.sheet!r}")
        try:
            "".encode(self.encoding)
        except LookupError, TypeError, ValueError:
            raise DataError(f"encoding must be a name like 'cp1252' or 'utf-16', not {self.encoding!r}") from None
        _check_columns(self.columns)

    def updated(self, given: Mapping[str, Any]) -> Options:
        return replace(self, **{name: value for name, value in given.items() if value is not None})


NAMES = [option.name for option in fields(Options)]


def _check_columns(columns: object) -> None:
    if not isinstance(columns, Mapping):
        raise DataError(f"columns must pair our names with yours, like columns={{'label': 'Action'}}, not {columns!r}")
    for ours, theirs in columns.items():
        if ours not in COLUMNS:
            raise DataError(f"columns= takes {', '.join(COLUMNS)} as keys, not {ours!r}")
        is_position = isinstance(theirs, Integral) and theirs is not True and int(theirs) >= 0
        if not (is_position or isinstance(theirs, str | None)):
            raise DataError(f"columns= needs a name, a position from 0, or False for {ours!r}, not {theirs!r}")


def saved_options(path: Path | None) -> Options:
    """The options of a `dataset.toml`, if there is one."""
    if path is None:
        return Options()
    text = read_text(path)
    try:
        saved = tomllib.loads(text)
        if stray := set(saved) - set(NAMES):
            raise DataError(unknown("option", min(stray), NAMES))
        return Options(**saved)
    except tomllib.TOMLDecodeError as error:
        raise DataError(f'{path}: {error}. Write lines like fps = 30 and columns = {{label = "Action"}}') from None
    except DataError as error:
        raise DataError(f"{path}: {in_toml(str(error))}") from None


def in_toml(message: str) -> str:
    """A message with its examples of `columns=` spelt as in `dataset.toml`."""

    def respelt(example: re.Match[str]) -> str:
        return re.sub(r"'(\w+)': ", r"\1 = ", example[0]).replace("False", "false")

    return re.sub(r"columns=\{.*?\}", respelt, message)


def for_command_line(message: str) -> str:
    """The command has no arguments like `fps=`, so a message that names one must say where it goes."""
    if not re.search(rf"\b({'|'.join(NAMES)})=", message):
        return message
    return f"{in_toml(message)}\nWrite such an option on a line of a file dataset.toml, in the folder of the labels."
