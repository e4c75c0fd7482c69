"""Finding, checking and aligning `.npy` feature files."""

import hashlib
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from islands.arrays import Array
from islands.data.dataset import Features, Video
from islands.data.extraction import Extraction, made_by, read_extraction
from islands.data.text import files_in
from islands.errors import DataError


def open_rows(path: Path, transposed: bool = False) -> Array:
    """The file as a memory-mapped matrix."""
    try:
        array = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise DataError(f"{path}: cut off, or not a NumPy array of numbers ({error})") from None
    if array.ndim > 2 and set(array.shape[1:-1]) == {1}:
        array = array.reshape(array.shape[0], array.shape[-1])
    if array.ndim != 2 or array.size == 0 or array.dtype.kind not in "fiub":
        raise DataError(f"{path}: expected numbers as (frames, dims), found {array.dtype} {array.shape}")
    return array.T if transposed else array


def fits(rows: int, frames: int, stride: float) -> bool:
    """Feature extractors lose or add a few rows at the end: allow 1%, or 16 frames, or two rows."""
    return abs(rows * stride - frames) <= max(0.01 * frames, min(16, 0.1 * frames), 2 * stride)


def checked(rows: Array, where: object) -> str:
    """The hash of finite rows."""
    if not np.isfinite(rows).all():
        first = np.flatnonzero(~np.isfinite(rows).all(axis=1))[0]
        raise DataError(f"{where}: feature row {first} holds NaN or infinity")
    return hashlib.sha256(rows.ravel(order="K").data).hexdigest()


def record_of(path: Path) -> Extraction | None:
    """How `extract_features` made this file, unless another program has written it since."""
    record = read_extraction(path)
    return record if record and record.sha256 == checked(open_rows(path), path) else None


def recorded(paths: dict[str, Path]) -> dict[str, Extraction]:
    """By video, how `extract_features` made its file; or nothing, if it made none. All must be of one kind."""
    records = {id: record_of(path) for id, path in paths.items()}
    kinds = {record and record.encoder: id for id, record in records.items()}
    if len(kinds) > 1:
        (one, first), (other, second) = list(kinds.items())[:2]
        raise DataError(
            f"{paths[first]} comes from {made_by(one)}, and {paths[second].name} from {made_by(other)}. "
            "Extract the features of all videos again, in one way"
        )
    return {id: record for id, record in records.items() if record}


def stride_of(path: Path, record: Extraction | None, given: float, fps: float | None) -> float:
    """Labelled frames in a row. A record gives that by time, so a clip at its own rate stays in step."""
    if record is None:
        return given
    if given not in (1, record.stride) and not same_stride(given, record.stride_at(fps)):
        raise DataError(f"{path}: extracted at stride {record.stride}, not {given:g}; leave stride= out")
    return record.stride_at(fps)


def same_stride(one: float, other: float) -> bool:
    """Clips that are meant to have one frame rate differ by a percent or so."""
    return abs(one / other - 1) < 0.02


def with_features(videos: dict[str, Video], folder: Path, stride: float, fps: float | None) -> dict[str, Video]:
    """The videos with `folder/<id>.npy` attached. Every file is read once, to check it."""
    paths = files_in(folder, ".npy")
    if not paths:
        raise DataError(f"{folder}: no .npy files in the feature folder")
    if missing := [id for id in videos if id not in paths]:
        raise DataError(f"{folder / missing[0]}.npy: missing, though video {missing[0]!r} has labels")
    records = recorded({id: paths[id] for id in videos})
    strides = {id: stride_of(paths[id], records.get(id), stride, fps) for id in videos}
    readings = {}  # by video, the ways to read its file: {(dims, transposed)}
    for id, video in videos.items():
        shape = open_rows(paths[id]).shape
        readings[id] = {(shape[1 - t], bool(t)) for t in (0, 1) if fits(shape[t], video.length, strides[id])}
        if not readings[id]:
            advice = (
                "Label it to its end, and check fps=" if records else "If there is one row per N frames, pass stride=N"
            )
            raise DataError(
                f"{paths[id]}: shape {shape} does not fit {video.length} labelled frames at stride "
                f"{strides[id]:g}. {advice}"
            )
    # A nearly square file can be read both ways. The other files settle it.
    votes = Counter(way for ways in readings.values() for way in sorted(ways))
    dims = votes.most_common(1)[0][0][0]
    attached = {}
    for id, video in videos.items():
        ways = [way for way in readings[id] if way[0] == dims]
        if not ways:
            raise DataError(f"{paths[id]}: {min(readings[id])[0]} features per frame, others have {dims}")
        rows = partial(open_rows, paths[id].resolve(), max(sorted(ways), key=votes.__getitem__)[1])
        encoder = records[id].encoder if records else None
        attached[id] = replace(video, source=Features(rows, dims, checked(rows(), paths[id]), strides[id], encoder))
    return attached
