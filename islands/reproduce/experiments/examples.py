"""Single videos for the papers' qualitative figures. Unless it says so, they are spaced through the test list."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from islands.api.model import Model
from islands.arrays import Array, Runs
from islands.data.dataset import Dataset, Video
from islands.data.protocol import MAX_HORIZON, window
from islands.evaluation.calls import cuts_at
from islands.evaluation.predictions import predict_dataset
from islands.evaluation.selection import Choices, Selector
from islands.metrics import floored
from islands.models.base import Predictor

OBSERVED = 0.2


def spaced(test: Dataset, count: int) -> Dataset:
    ids = list(test.videos)
    return test.subset(ids[int((i + 0.5) * len(ids) / count)] for i in range(count))


def as_sheet(videos: Dataset) -> pd.DataFrame:
    """The videos' segments, in the columns that `load_dataset` reads."""
    rows = [(video.id, *segment, videos.hierarchy[segment.label]) for video in videos for segment in video.segments]
    return pd.DataFrame(rows, columns=["video", "start", "end", "label", "coarse"]).set_index("video")


def with_a_far_island(model: Model, test: Dataset, precision: float) -> tuple[Video, int]:
    """The video and the cut with the clearest fine island that is right, and lies behind a stretch of doubt.

    This one is chosen, to show that such islands occur. The closing action does not count.
    """

    def clarity(video: Video, cut: int) -> float:
        """The shorter of an island and the doubt before it, as a share of the video. Wrong frames count against it."""
        labels, doubt, best = video.labels, 0, 0
        found = model.forecast(labels[:cut], video.length // 2, video.length).islands(precision)
        for start, end, level, label, _ in found.itertuples(index=False):
            if level == "fine" and label not in (labels[cut - 1], labels[-1]):
                right = (labels[cut + start : cut + end] == label).sum()
                best = max(best, min(doubt, 2 * right - (end - start)))
            doubt = 0 if level == "fine" else doubt + end - start
        return best / video.length

    return max(cuts_at(spaced(test, min(len(test), 120)), [0.1, 0.2, 0.3, 0.4, 0.5]), key=lambda cut: clarity(*cut))


def cut_of(video: Video) -> int:
    return window(video.length, OBSERVED, MAX_HORIZON)[0]


def timelines(
    predictors: Mapping[str, Predictor], videos: Dataset, input: str
) -> dict[str, dict[str, tuple[float, Runs]]]:
    """For each video, what happened and each model's likeliest labels."""
    panels = {v.id: {"what happened": (0.0, v.runs.before(window(v.length, OBSERVED, MAX_HORIZON)[1]))} for v in videos}
    for name, predictor in predictors.items():
        predictions = predict_dataset(predictor, videos, input, [OBSERVED])
        for row, video in enumerate(predictions.videos):
            panels[video.id][name] = (
                cut_of(video),
                Runs.merged(predictions.probabilities[row].argmax(1), predictions.edges[row][1:]),
            )
    return panels


def surprises(predictor: Predictor, videos: Dataset) -> dict[str, tuple[Array, Array, Array]]:
    """For each video: seconds after the cut, the NLL of the model's choice, and that of the true label."""
    predictions, curves = predict_dataset(predictor, videos, "true", [OBSERVED]), {}
    for row, video in enumerate(predictions.videos):
        edges, nll = predictions.edges[row], -np.log(floored(predictions.probabilities[row]))
        middles = (edges[:-1] + edges[1:]) / 2
        truth = video.runs.at(cut_of(video) + middles)
        curves[video.id] = middles / (videos.fps or 1), nll.min(1), nll[np.arange(len(nll)), truth]
    return curves


class Selection(NamedTuple):
    truth: Runs  # the future
    edges: Array  # (G + 1,)
    labels: Array  # (G,) the predictor's fine labels
    fine: Array  # (selectors, G) where each selector answers fine


def selections(predictor: Predictor, selectors: list[Selector], videos: Dataset, groups: Array) -> dict[str, Selection]:
    """By video."""
    predictions, made = predict_dataset(predictor, videos, "true", [OBSERVED], even=True), {}
    choices = Choices.of(predictions, groups)
    answers = np.stack([selector.answers_fine(choices) for selector in selectors], 1)
    for row, video in enumerate(predictions.videos):
        edges = predictions.edges[row]
        made[video.id] = Selection(
            video.runs.after(cut_of(video)).before(edges[-1]),
            edges,
            choices.fine[row],
            answers[row],
        )
    return made
