"""Which files of a folder hold labels, and which reader each one takes."""

from pathlib import Path

from islands.data.activitynet import read_activitynet
from islands.data.grids import text_grids
from islands.data.header import find_header, only_header
from islands.data.label_sheet import label_columns, read_labels
from islands.data.lines import NOT_LABELS, read_line_file, repeats_itself
from islands.data.options import Options
from islands.data.rows import Report, Rows
from islands.data.sheet import WORKBOOKS, grids_of
from islands.data.text import composed, named, read_text, visible
from islands.errors import DataError

LINE_FILES = (".txt", ".labels")
SHEETS = (".csv", ".tsv", *WORKBOOKS)
SUFFIXES = (*LINE_FILES, *SHEETS, ".json")
PEOPLE, HIERARCHY = ([f"{name}{suffix}" for suffix in SHEETS] for name in ("people", "hierarchy"))
SIDE_FILES = {"mapping.txt", "dataset.toml", *PEOPLE, *HIERARCHY}
PROSE = ("readme", "license", "licence", "changelog")  # file names, without the suffix


def own_labels(folder: Path) -> Path | None:
    """The sheet `segments` or the folder `groundTruth`, which make a folder one data set."""
    return named(folder, *(f"segments{suffix}" for suffix in (*SHEETS, ".json"))) or named(folder, "groundTruth")


def home_of(path: Path) -> Path | None:
    """The folder whose side files count for this path. Those of a folder with other labels of its own do not."""
    if path.is_dir() and path.resolve().name.casefold() != "groundtruth":
        return path
    folder = path.resolve().parent if path.is_dir() else path.parent
    labels = own_labels(folder)
    return folder if labels is None or labels.resolve() == path.resolve() else None


def whole_of(path: Path) -> Path:
    """The data set's folder for the path of its `segments` or `groundTruth`. Any other path stands for itself."""
    home = home_of(path)
    return home if home and own_labels(home) else path


def name_of(path: Path) -> str:
    whole = whole_of(path)
    return whole.resolve().name if whole.is_dir() else whole.stem


def candidates(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The files with these suffixes that are no side files."""
    files = [path for path in visible(folder) if path.suffix.lower() in suffixes]
    return [path for path in files if path.name.casefold() not in SIDE_FILES]


def label_files(path: Path, options: Options) -> list[Path]:
    """The file itself; or a folder's `segments`, or its files of one kind."""
    if path.is_dir():
        path = own_labels(path) or path
    if not path.is_dir():
        if path.suffix.lower() not in SUFFIXES:
            raise DataError(f"{path}: labels are read from {', '.join(SUFFIXES)} files; export or save it as a CSV")
        return [path]
    kinds = [SHEETS, LINE_FILES] if options.columns else [LINE_FILES, SHEETS]
    files = next((found for kind in [*kinds, (".json",)] if (found := candidates(path, kind))), [])
    if not files:
        raise DataError(f"{path}: no label files ({', '.join(SUFFIXES)}); give the folder in which they lie")
    seen: dict[str, Path] = {}
    for file in files:
        if file.stem.casefold() in PROSE:
            raise DataError(f"{file}: this would be read as the labels of a video. {NOT_LABELS}")
        if (twin := seen.setdefault(composed(file.stem).casefold(), file)) != file:
            raise DataError(f"{file}: {twin.name} names the same video; keep one")
    return files


def read_files(paths: list[Path], options: Options, report: Report) -> list[Rows]:
    return [rows for path in paths for rows in _read_file(path, len(paths) == 1, options, report)]


def _read_file(path: Path, alone: bool, options: Options, report: Report) -> list[Rows]:
    suffix, video, wanted = path.suffix.lower(), composed(path.stem), label_columns(options)
    if suffix == ".json":
        return read_activitynet(path, options, report)
    if suffix in SHEETS or (options.columns and suffix in LINE_FILES):
        header = only_header(str(path), grids_of(path, options.encoding, options.sheet), wanted)
        return [read_labels(header, video, alone, options)]
    text = read_text(path, options.encoding)
    for grid in [] if repeats_itself(text) else text_grids(path, text):  # a spreadsheet's "save as text"
        if found := find_header(grid, wanted):
            return [read_labels(found, video, alone, options)]
    return [read_line_file(path, text, video)]
