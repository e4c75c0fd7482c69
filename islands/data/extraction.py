"""The record that `extract_features` leaves beside each feature file, so that unlike features are never mixed."""

import json
from pathlib import Path
from statistics import median
from typing import NamedTuple

from islands.data.dataset import Dataset
from islands.data.text import read_text
from islands.errors import DataError
from islands.files import atomically

SUFFIX = ".extraction.json"


class Extraction(NamedTuple):
    encoder: str
    stride: int
    fps: float  # at which the stride counts frames
    sha256: str  # of the rows, since the file may be replaced by another program's

    def stride_at(self, fps: float | None) -> float:
        """Frames in a row for labels at this rate. Labels without a rate count the clip's own frames."""
        return self.stride if fps is None else self.stride * (fps / self.fps)


class FeatureSource(NamedTuple):
    """What a model remembers of the features that it was trained on."""

    encoder: str | None = None  # if `extract_features` made them
    stride: float = 1  # frames in a row

    @classmethod
    def of(cls, data: Dataset) -> FeatureSource:
        sources = [video.source for video in data if video.source]
        return cls(sources[0].encoder, median(source.stride for source in sources)) if sources else cls()

    def check_encoder(self, encoder: str | None, what: str) -> None:
        if encoder != self.encoder:
            raise DataError(
                f"{what} come from {made_by(encoder)}, and the model's from {made_by(self.encoder)}. "
                "Extract them all in one way, and fit again"
            )


def write_extraction(features: Path, record: Extraction) -> None:
    with atomically(features.with_name(features.stem + SUFFIX)) as partial:
        partial.write_text(json.dumps(record._asdict(), indent=1) + "\n", encoding="utf-8")


def read_extraction(features: Path) -> Extraction | None:
    """The record beside a feature file, if there is one."""
    path = features.with_name(features.stem + SUFFIX)
    if not path.is_file():
        return None
    try:
        saved = Extraction(**json.loads(read_text(path)))
        return saved._replace(stride=int(saved.stride), fps=float(saved.fps))
    except TypeError, ValueError:
        raise DataError(f"{path}: damaged; extract this video's features again") from None


def made_by(encoder: str | None) -> str:
    """Where features came from, for a message."""
    if encoder is None:
        return "another program, or an earlier extract_features that cropped the frames"
    return f"extract_features with {encoder}"
