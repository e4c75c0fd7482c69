"""What the explorer's second view shows: Scarafoni et al.'s selectors for many γ, on one fold."""

import numpy as np

from islands.arrays import Array, Runs
from islands.data.dataset import Dataset
from islands.data.folder import BENCHMARKS
from islands.data.hierarchy import grouping, memberships_of
from islands.evaluation.predictions import predict_dataset
from islands.evaluation.selection import Choices
from islands.metrics import moc
from islands.models.spec import ModelSpec
from islands.plots.selection_explorer import GAMMAS, Earned, Study
from islands.reproduce.experiments import examples, granularity
from islands.reproduce.lab import Lab

STOPPED_FOR = 0.25  # the β whose validation score chooses where a selector's training stops


def earned(choices: Choices, fine: Array) -> Earned:
    total = choices.counts.sum((0, 1))
    return Earned(*(100 * float(moc(right.sum(0), total)) for right in choices.right(fine)))


def study_of(lab: Lab, data: Dataset, model: ModelSpec) -> Study:
    """Fold 1's test people at the 20/50 cell, from true labels. The example is the middle one of their videos."""
    train, test = data.folds[0]
    job = granularity.selectors_job(lab, model, train, "true", data.hierarchy, gammas=GAMMAS)
    selectors = {gamma: by_beta[STOPPED_FOR][1] for gamma, by_beta in lab.runner.run([job])[0].items()}
    predictions = predict_dataset(lab.model(model, train), test, "true", [examples.OBSERVED], even=True)
    choices = Choices.of(predictions, memberships_of(data.classes, data.hierarchy))
    fine = {gamma: selector.answers_fine(choices) for gamma, selector in selectors.items()}
    always, row = np.ones(choices.fine.shape, dtype=bool), len(test) // 2
    video, edges = predictions.videos[row], predictions.edges[row]
    labels = choices.fine[row], len(data.classes) + choices.coarse[row]
    return Study(
        title=BENCHMARKS.get(data.name, "Simulated kitchen"),
        classes=data.classes,
        hierarchy=data.hierarchy,
        always_fine=earned(choices, always).fine,
        always_coarse=earned(choices, ~always).coarse,
        earned={gamma: earned(choices, answers) for gamma, answers in fine.items()},
        truth=video.runs.after(examples.cut_of(video)).before(edges[-1]),
        answers={gamma: Runs.merged(np.where(answers[row], *labels), edges[1:]) for gamma, answers in fine.items()},
        coarse_names=grouping(data.classes, data.hierarchy).names,
    )
