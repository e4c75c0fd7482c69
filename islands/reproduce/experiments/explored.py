"""What the explorer's second view shows: Scarafoni et al.'s selectors for many γ, on one fold."""

import numpy as np

from islands.arrays import Array, Runs
from islands.data.dataset import Dataset
from islands.data.folder import BENCHMARKS
from islands.data.hierarchy import grouping, memberships_of
from islands.evaluation.jobs import Job
from islands.evaluation.predictions import Predictions, predict_dataset
from islands.evaluation.selection import Choices, Selector, selector_states
from islands.metrics import moc
from islands.models.spec import ModelSpec
from islands.plots.selection_explorer import GAMMAS, Earned, Study
from islands.reproduce.experiments import examples
from islands.reproduce.experiments.uncertainty import held_out_job
from islands.reproduce.lab import Lab


def trained_to_the_end(unseen: Predictions, hierarchy: dict[str, str], effort: float) -> dict[float, Selector]:
    """By γ. Where to stop early depends on β, which the reader is yet to choose."""
    choices = Choices.of(unseen, memberships_of(unseen.videos[0].classes, hierarchy))
    return {gamma: selector_states(choices, True, gamma, effort)[-1] for gamma in GAMMAS}


def earned(choices: Choices, fine: Array) -> Earned:
    total = choices.counts.sum((0, 1))
    return Earned(*(100 * float(moc(right.sum(0), total)) for right in choices.right(fine)))


def study_of(lab: Lab, data: Dataset, model: ModelSpec) -> Study:
    """Fold 1's test people at the 20/50 cell, from true labels. The example is where γ changes the most."""
    train, test = data.folds[0]
    job = Job(trained_to_the_end, held_out_job(lab, model, train, "true"), data.hierarchy, lab.effort)
    (selectors,) = lab.runner.run([job])
    predictions = predict_dataset(lab.model(model, train), test, "true", [examples.OBSERVED], even=True)
    choices = Choices.of(predictions, memberships_of(data.classes, data.hierarchy))
    fine = {gamma: selector.answers_fine(choices) for gamma, selector in selectors.items()}
    always = np.ones(choices.fine.shape, dtype=bool)
    distinct_answers = [len({answers[row].tobytes() for answers in fine.values()}) for row in range(len(always))]
    row = int(np.argmax(distinct_answers))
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
