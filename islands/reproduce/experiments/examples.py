"""Single videos for the papers' qualitative figures. They are spaced through the test list, not chosen."""

from collections.abc import Mapping

import numpy as np

from islands.arrays import Array, Runs
from islands.data.dataset import Dataset, Video
from islands.data.protocol import MAX_HORIZON, window
from islands.evaluation.predictions import predict_dataset
from islands.evaluation.selection import Choices, Selector
from islands.metrics import floored
from islands.models.base import Predictor

OBSERVED = 0.2


def spaced(test: Dataset, count: int) -> Dataset:
    ids = list(test.videos)
    return test.subset(ids[int((i + 0.5) * len(ids) / count)] for i in range(count))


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


def selections(
    predictor: Predictor, selectors: list[Selector], videos: Dataset, groups: Array
) -> dict[str, tuple[Runs, Array, Array, Array]]:
    """For each video: the true future, the steps, where the fine label is right, and each selector's answers."""
    predictions, made = predict_dataset(predictor, videos, "true", [OBSERVED]), {}
    choices = Choices.of(predictions, groups)
    answers = np.stack([selector.answers_fine(choices) for selector in selectors], 1)
    for row, video in enumerate(predictions.videos):
        edges = predictions.edges[row]
        made[video.id] = (
            video.runs.after(cut_of(video)).before(edges[-1]),
            edges,
            choices.fine_is_right[row] > 0.5,
            answers[row],
        )
    return made
