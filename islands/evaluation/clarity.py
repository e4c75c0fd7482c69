"""Whether a prefix's features show its actions as clearly as those on which the thresholds were measured.

Features from a network that was trained on the training videos are far clearer there than on any new video, and
thresholds that were measured on them promise too much. Linear discriminant analysis scores each class at each pooled
step. A prefix's clarity is the mean of log(1 + the best score's lead over the second).

Shapes: N prefixes, S steps, D features, C classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from islands.arrays import Array
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix, on_grid, step_labels
from islands.evaluation.calls import Cut, prefixes_at

SHRINKAGE = 0.1  # of the covariance towards a sphere, since features can be copies of each other
REFUSED = 0.05  # this share of the held-out prefixes falls below the limit


@dataclass(frozen=True)
class Clarity:
    """Saved models hold these fields by name."""

    weights: Array  # (D, C)
    biases: Array  # (C,)
    limit: Array  # (1,) the least clarity that gets islands

    def of(self, features: Array) -> float:
        """features: (S, D) of one prefix."""
        scores = np.sort(features @ self.weights + self.biases)[:, -2:]
        return float(np.log1p(scores[:, -1] - scores[:, 0]).mean())

    def allows(self, prefix: Prefix) -> bool:
        return prefix.features is not None and bool(self.of(prefix.features) >= self.limit[0])


def discriminant(features: Array, labels: Array, classes: int) -> Clarity:
    """From features (N, S, D) and their labels (N, S), with no limit yet."""
    rows, labels = features.reshape(-1, features.shape[-1]), labels.ravel()
    centre, spread = rows.mean(0, dtype=float), rows.std(0, dtype=float) + 1e-6
    rows = (rows - centre.astype(np.float32)) / spread.astype(np.float32)
    counts, means = np.bincount(labels, minlength=classes), np.zeros((classes, len(centre)), np.float32)
    np.add.at(means, labels, rows / counts[labels, None].astype(np.float32))
    rows -= means[labels]
    covariance = rows.T @ rows / len(rows)
    ridge = SHRINKAGE * covariance.diagonal().mean() + 1e-4
    weights = np.linalg.solve(covariance + ridge * np.eye(len(centre)), means.T)
    biases = np.log(counts + 1e-9) - (means.T * weights).sum(0) / 2
    return Clarity(weights / spread[:, None], biases - centre / spread @ weights, np.zeros(1))


def clarity_of(data: Dataset, cuts: Sequence[Cut]) -> Clarity:
    """A discriminant from all the cuts, with a limit from how clear a third of the people are to the others."""
    features = on_grid(prefixes_at(cuts, "features"))
    labels = np.array([step_labels(video, frame) for video, frame in cuts])
    held_out = []
    for fold in data.by_person(3):
        unseen = np.array([cut.video.id in fold.test.videos for cut in cuts])
        if not unseen.all():
            others = discriminant(features[~unseen], labels[~unseen], len(data.classes))
            held_out += [others.of(each) for each in features[unseen]]
    return replace(discriminant(features, labels, len(data.classes)), limit=np.quantile(held_out or [0], [REFUSED]))
