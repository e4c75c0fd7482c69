"""Coarse labels: each class belongs to one."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from islands.arrays import Array


class Grouping(NamedTuple):
    """A hierarchy in numbers. Both parts are empty without a hierarchy."""

    names: tuple[str, ...]  # the coarse labels
    groups: tuple[int, ...]  # each class's number among them


def grouping(classes: Sequence[str], hierarchy: Mapping[str, str]) -> Grouping:
    parents = [hierarchy[name] for name in classes] if hierarchy else []
    names = tuple(dict.fromkeys(parents))
    return Grouping(names, tuple(names.index(parent) for parent in parents))


def membership_matrix(groups: Sequence[int], classes: int) -> Array:
    """(C, coarse labels) of 0 and 1, so that `probabilities @ matrix` gives the coarse probabilities.

    Without a hierarchy it has no columns.
    """
    matrix = np.zeros((classes, max(groups, default=-1) + 1), dtype=np.float32)
    matrix[np.arange(len(groups)), list(groups)] = 1
    return matrix


def memberships_of(classes: Sequence[str], hierarchy: Mapping[str, str]) -> Array:
    """The membership matrix of a hierarchy that is given by names."""
    return membership_matrix(grouping(classes, hierarchy).groups, len(classes))


def by_verb(classes: Sequence[str]) -> dict[str, str]:
    """A harder hierarchy than the one by dish: `take_cup` and `take_bowl` are both `take`."""
    return {name: name.split("_")[0] for name in classes}
