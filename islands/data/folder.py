"""What a data folder holds."""

from pathlib import Path

from islands.data.benchmarks import TABLE, benchmark_at, names_in
from islands.data.dataset import Dataset
from islands.data.header import only_header
from islands.data.label_files import PROSE, SHEETS, SIDE_FILES, SUFFIXES, candidates, name_of, own_labels
from islands.data.label_sheet import label_columns
from islands.data.options import saved_options
from islands.data.sheet import grids_of
from islands.data.text import named, visible
from islands.errors import DataError

BENCHMARKS = {name: benchmark.title for name, benchmark in TABLE.items()}


def is_dataset(path: Path) -> bool:
    """Whether this entry of a data folder is plainly a data set, and so is read without being named."""
    if path.is_dir():
        return bool(own_labels(path) or benchmark_at(path, path.name) or (_has_side_files(path) and _has_labels(path)))
    return path.suffix.lower() in SHEETS and path.name.casefold() not in SIDE_FILES


def _has_side_files(folder: Path) -> bool:
    return any(path.name.casefold() in SIDE_FILES for path in visible(folder))


def _has_labels(folder: Path) -> bool:
    return any(path.stem.casefold() not in PROSE for path in candidates(folder, SUFFIXES))


def _is_one_dataset(root: Path) -> bool:
    """Whether the data folder is itself a data set, and not a collection of them."""
    if root.is_file() or own_labels(root) or benchmark_at(root, root.resolve().name):
        return True
    if any(path.is_dir() and is_dataset(path) for path in visible(root)):
        return False
    sheets = candidates(root, SHEETS)
    if not sheets:
        return _has_labels(root)
    options = saved_options(named(root, "dataset.toml"))  # a sheet per video, or a sheet per data set?
    header = only_header(str(sheets[0]), grids_of(sheets[0], options.encoding, options.sheet), label_columns(options))
    return "video" not in header.positions


def find_datasets(root: Path, every_fold: bool = True) -> dict[str, Path | str]:
    """By name, what to pass to `load_dataset(..., root=root)`. The root may itself be one data set, or one file.

    With `every_fold`, Lea's features count only if all five folds are there.
    """
    found: dict[str, Path | str] = {}
    for path in [root] if _is_one_dataset(root) else filter(is_dataset, visible(root)):
        name = name_of(path)
        sharing = names_in(name)
        if name in found or (name in BENCHMARKS and path.is_file()) or name == "kitchen":
            raise DataError(f"{path}: the name {name!r} is taken by another data set; rename it")
        if len(sharing) <= 1:
            found[name] = path.resolve()
        elif not every_fold or TABLE[name].has_every_fold(path):  # their one path would not tell them apart
            found |= {each: each for each in sharing}
    return found


def passed_over(root: Path) -> list[str]:
    """The entries of a data folder that may hold labels, but that `find_datasets` does not take."""
    if _is_one_dataset(root):
        return []
    folders = [path for path in visible(root) if path.is_dir() and _has_labels(path)]
    files = [path for path in candidates(root, SUFFIXES) if path.stem.casefold() not in PROSE]
    return [path.name for path in [*folders, *files] if not is_dataset(path)]


def check_complete(data: Dataset, folder: Path) -> None:
    """A benchmark must have its known size. A file that was cut at the end of a line shows in no other way."""
    for size in TABLE[data.name].sizes if data.name in TABLE else ():
        if (found := size.count(data)) != size.expected:
            raise DataError(
                f"{folder / size.file}: {found:,} {size.unit} in place of {size.expected:,}; is a file cut off?"
            )
