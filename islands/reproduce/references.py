"""The kitchen's reference numbers, against which the experiments check themselves.

Another processor rounds differently, and over a training that acts like another seed. So each
tolerance is measured, from the spread over seeds. That finds a broken experiment. Smaller changes to
a network are found by the tests at fixed weights.
"""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from islands.evaluation.results import VALUES, pick

REFERENCES = Path(__file__).with_name("references.csv")
LOOSEST = 0.2  # a number whose tolerance would be a larger share of it is no reference
MANY = 0.25  # of a method's numbers; among hundreds, a few leave their tolerance by chance


def key_numbers(results: pd.DataFrame) -> pd.Series:
    """An experiment's values by method and measure. Single cells, bins and differences follow from these."""
    rows = pick(results, **{column: kept for column, kept in (("cell", "mean"), ("at", "")) if column in results})
    measure = rows.drop(columns=["method", "minus", *VALUES]).agg(lambda row: " / ".join(filter(None, row)), axis=1)
    return rows.assign(measure=measure).set_index(["method", "measure"])["value"]


def references_from(by_seed: Sequence[pd.Series]) -> pd.DataFrame:
    """The value and tolerance of each key number of one experiment that is steady enough to check."""
    values = pd.concat(by_seed, axis=1).dropna()
    value, spread = values.mean(axis=1), values.std(axis=1).round(6)
    # A few seeds can agree by luck, so a trained number gets at least its measure's typical spread.
    typical = spread.where(spread > 0).groupby("measure").transform("mean")
    tolerance = (4 * np.maximum(spread, typical)).where(spread > 0, 0) + 0.002 * value.abs() + 1e-4
    return pd.DataFrame({"value": value, "tolerance": tolerance})[tolerance <= LOOSEST * value.abs()].round(4)


def faults(results: pd.DataFrame, expected: pd.DataFrame) -> list[str]:
    """The numbers of each method that has moved, and each pair of methods that should differ and do not."""
    found = key_numbers(results)
    compared = expected.assign(found=found)
    outside = ~((compared["found"] - compared["value"]).abs() <= compared["tolerance"])
    moved = compared[outside & (outside.groupby("method").transform("mean") >= MANY)]
    messages = [f"{name}: {row.found} is not {row.value} ± {row.tolerance}" for name, row in moved.iterrows()]
    if "predictor" in results:  # its methods choose among one predictor's labels, and may well choose alike
        return messages
    now, before = found.unstack("method"), expected["value"].unstack("method")
    for one, other in combinations(before.columns.intersection(now.columns), 2):
        if now[one].equals(now[other]) and ((before[one] / before[other] - 1).abs() > 0.01).any():
            messages.append(f"{one} and {other} have the very same numbers")
    return messages
