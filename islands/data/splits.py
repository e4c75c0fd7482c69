"""Split lists, and who is in a video."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from islands.data.dataset import Dataset, Fold
from islands.data.rows import lookup, refuse
from islands.data.text import read_lines, visible
from islands.errors import DataError

PERSON = re.compile(
    r"(P\d+)_"  # Breakfast, EPIC-KITCHENS
    r"|(S\d+)_"  # GTEA
    r"|rgb-(\d+)-\d$"  # 50Salads
    r"|(?:Suturing|Knot_Tying|Needle_Passing)_([B-I])\d{3}"  # JIGSAWS
)
SIDES = (("train", "training"), ("val", "valid", "validation", "dev"), ("test", "testing"))
FOLD = re.compile(r"(?:fold|split)?[ _-]?(\d{1,9})")


def person_in(id: str) -> str:
    """The person that a benchmark's video id names. Any other video is its own person."""
    match = PERSON.match(id)
    return match[match.lastindex or 0] if match else id


def read_list(path: Path, known: Collection[str], encoding: str | None) -> set[str]:
    """The videos of a split list, with or without a `#bundle` header, folders and `.txt`."""
    ids = set()
    for number, line in read_lines(path, encoding):
        name = re.split(r"[/\\]", line)[-1]
        id = name if name in known else re.sub(r"\.(txt|labels|csv|npy)$", "", name, flags=re.I)
        if id in known:
            ids.add(id)
        elif not line.startswith("#"):
            raise DataError(f"{path}, line {number}: video {id!r} is listed, but it has no labels")
    if not ids:
        raise DataError(f"{path}: lists no videos")
    return ids


def read_split(
    train: Path, test: Path, known: Collection[str], complete: bool, encoding: str | None = None
) -> tuple[set[str], set[str]]:
    """`complete`: every video must be on one side, as in the benchmarks."""
    ids = read_list(train, known, encoding), read_list(test, known, encoding)
    if both := ids[0] & ids[1]:
        raise DataError(f"{test}: video {min(both)!r} is also in {train.name}")
    if complete and (neither := set(known) - ids[0] - ids[1]):
        raise DataError(f"{train} and {test.name}: video {min(neither)!r} is in neither; is one of them cut off?")
    return ids


def read_folds(folder: Path, data: Dataset, complete: bool, encoding: str) -> tuple[Fold, ...]:
    """The folds of `{train,test}.splitN.bundle`."""
    paths = {path.name.casefold(): path for path in visible(folder)}
    names = [re.fullmatch(r"(?:train|test)\.split(\d+)\.bundle", name) for name in paths]
    numbers = [int(match[1]) for match in names if match]
    if not numbers:
        raise DataError(f"{folder}: no lists named like train.split1.bundle and test.split1.bundle")
    folds = []
    for n in range(min(1, *numbers), max(numbers) + 1):
        train, test = (paths.get(name, folder / name) for name in (f"train.split{n}.bundle", f"test.split{n}.bundle"))
        folds.append(Fold(*map(data.subset, read_split(train, test, data.videos, complete, encoding))))
    return tuple(folds)


def folds_from_column(table: pd.DataFrame, data: Dataset) -> tuple[Fold, ...]:
    """The folds of a `split` column, which names sides or numbers folds. A single value gives none."""
    if "split" not in table:
        return ()
    table = table.assign(split=table["split"].str.casefold())
    ignore = "to leave that column unread, pass columns={'split': False}"
    parts = lookup(table, "video", "split", f"a video lies on one side. Correct one of them; {ignore}")
    values = set(parts.values())
    if len(values) < 2 and len(parts) in (0, len(data)):
        return ()
    refuse(table, ~table["video"].isin(parts), f"this video has no split; give it one, or, {ignore}", "video")

    def videos_in(wanted: Collection[str]) -> Dataset:
        return data.subset(id for id, part in parts.items() if part in wanted)

    numbers = {value: int(match[1]) for value in values if (match := FOLD.fullmatch(value))}
    if len(numbers) == len(values):
        return tuple(
            Fold(videos_in(values - {held}), videos_in({held})) for held in sorted(numbers, key=numbers.__getitem__)
        )
    known = {"", *(name for side in SIDES for name in side)}
    cause = f"a split must be train, validation or test in every row, or a fold's number in every row; {ignore}"
    refuse(table, ~table["split"].isin(known), cause, "split")
    present = [side for side in SIDES if values.intersection(side)]
    return (Fold(videos_in(present[0]), videos_in(present[-1])),) if len(present) > 1 else ()
