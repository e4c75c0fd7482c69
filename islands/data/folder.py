"""What a data folder holds."""

from pathlib import Path

from islands.data.benchmarks import TABLE, names_in
from islands.data.dataset import Dataset
from islands.errors import DataError

BENCHMARKS = {name: benchmark.title for name, benchmark in TABLE.items()}


def is_dataset(path: Path) -> bool:
    if path.is_dir():
        return (path / "groundTruth").is_dir() or (path / "segments.csv").is_file()
    return path.suffix.lower() == ".csv" and path.is_file()


def find_datasets(root: Path, every_fold: bool = True) -> dict[str, Path | str]:
    """By name, what to pass to `load_dataset(..., root=root)`. The root may itself be one data set.

    With `every_fold`, Lea's features count only if all five folds are there.
    """
    inside = [root] if is_dataset(root) else sorted(root.iterdir()) if root.is_dir() else []
    found: dict[str, Path | str] = {}
    for path in inside:
        name = path.stem if path.is_file() else path.resolve().name
        sharing = names_in(name)
        if len(sharing) > 1:  # their one path would not tell them apart
            if not every_fold or TABLE[name].has_every_fold(path):
                found |= {each: each for each in sharing}
        elif not name.startswith(".") and (is_dataset(path) or (name in BENCHMARKS and path.is_dir())):
            if name in found or (name in BENCHMARKS and path.is_file()) or name == "kitchen":
                raise DataError(f"{path}: the name {name!r} is taken by another data set; rename it")
            found[name] = path.resolve()
    return found


def check_complete(data: Dataset, folder: Path) -> None:
    """A benchmark must have its known size. A file that was cut at the end of a line shows in no other way."""
    for size in TABLE[data.name].sizes if data.name in TABLE else ():
        if (found := size.count(data)) != size.expected:
            raise DataError(
                f"{folder / size.file}: {found:,} {size.unit} in place of {size.expected:,}; is a file cut off?"
            )
