"""JSON in the style of ActivityNet: each video with its duration and its annotations, in seconds."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from islands.data.grids import as_text
from islands.data.header import is_name_for, tidy
from islands.data.options import Options
from islands.data.rows import Report, Rows
from islands.data.text import read_text
from islands.errors import DataError

SHAPE = '{"database": {"VIDEO": {"duration": 12.0, "annotations": [{"label": "run", "segment": [1.0, 4.5]}]}}}'
KEYS = {"label": "label", "length": "duration", "split": "subset", "person": "person", "coarse": "coarse"}


def read_activitynet(path: Path, options: Options, report: Report) -> list[Rows]:
    """The rows of each video. `columns` may name other keys, of a video or of an annotation."""
    files = []
    for id, video in _database(path, options.encoding).items():
        annotations = video.get("annotations", video.get("annotation", []))
        if not isinstance(annotations, list):
            raise DataError(f"{path}, video {id!r}: expected a list of annotations, as in {SHAPE}")
        if annotations:
            files.append(_rows(f"{path}, video {id!r}, annotation", id, video, annotations, options))
        else:
            report.left_out["a video without annotations"] += 1
    if not files:
        raise DataError(f"{path}: no video has annotations. Expected {SHAPE}; save other forms as a CSV")
    return files


def _database(path: Path, encoding: str) -> dict[str, dict[str, Any]]:
    def without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        content = dict(pairs)
        if len(content) < len(pairs):
            twin = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise DataError(f"{path}: {twin!r} is given twice in one object; keep one")
        return content

    try:
        content = json.loads(read_text(path, encoding), object_pairs_hook=without_twins, parse_int=str)
    except json.JSONDecodeError as error:
        raise DataError(f"{path}, line {error.lineno}: not JSON ({error.msg}); correct it there") from None
    except RecursionError:
        content = None
    database = content.get("database", content) if isinstance(content, dict) else None
    if not isinstance(database, dict) or not all(isinstance(video, dict) for video in database.values()):
        raise DataError(f"{path}: expected {SHAPE}; save other forms as a CSV")
    return database


def _rows(where: str, id: str, video: dict[str, Any], annotations: list[Any], options: Options) -> Rows:
    keys = {name: options.columns.get(name, key) for name, key in KEYS.items()}
    if "person" not in options.columns:
        keys["person"] = next((key for key in video if is_name_for("person", key)), None)
    records = []
    for number, annotation in enumerate(annotations, 1):
        segment = annotation.get("segment") if isinstance(annotation, dict) else None
        if not isinstance(segment, list) or len(segment) != 2:
            raise DataError(f'{where} {number}: expected "segment": [start, end]')
        if keys["label"] not in annotation:
            raise DataError(f"{where} {number}: no {keys['label']!r}; name yours, like columns={{'label': 'step'}}")
        record = {name: annotation.get(key, video.get(str(key))) for name, key in keys.items()}
        records.append(record | {"video": id, "start": segment[0], "end": segment[1]})
    cells = {name: [tidy(as_text(record[name])) for record in records] for name in records[0]}
    if not any(cells["length"]):
        del cells["length"]
    return Rows(where, range(1, len(records) + 1), cells, unit="seconds")
