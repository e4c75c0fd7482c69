"""From each fold's scores to tidy rows with intervals.

A scores table has a row per fold, seed and measure. Its column `estimate` holds an `Estimate`, and
every other column is a name.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from islands.evaluation.intervals import Estimate, aligned, difference, interval, mean_of
from islands.metrics import ratio

VALUES = ["value", "low", "high", "seed_sd", "folds", "seeds"]
Pair = tuple[str, str]  # a method, and the one to subtract from it


def over_folds(table: pd.DataFrame) -> pd.DataFrame:
    """A row per measure. Its column `by_seed` holds the mean over folds for each seed."""
    names, rows = [column for column in table if column not in ("fold", "seed", "estimate")], []
    estimates, seeds, folds = table["estimate"].tolist(), table["seed"].to_numpy(), table["fold"].to_numpy()
    for key, at in table.groupby(names, sort=False, dropna=False).indices.items():
        by_seed = [mean_of([estimates[i] for i in at if seeds[i] == seed]) for seed in np.unique(seeds[at])]
        rows.append((at[0], *np.atleast_1d(np.array(key, dtype=object)), by_seed, len(set(folds[at]))))
    return pd.DataFrame(rows, columns=["order", *names, "by_seed", "folds"]).sort_values("order").drop(columns="order")


def pooled_ratio(parts: Sequence[Estimate], wholes: Sequence[Estimate]) -> Estimate:
    """The ratio of two sums over folds. Somebody who adds nothing to the whole says nothing of it, and is left out."""
    (people, part), (_, whole) = aligned(parts), aligned(wholes)
    part, whole = part.sum(0), whole.sum(0)
    counted = whole[1:] < whole[0]
    return Estimate(tuple(compress(people, counted)), ratio(part, whole)[np.append(True, counted)])


def pooled_over_folds(table: pd.DataFrame) -> pd.DataFrame:
    """From rows with the sums `part` and `whole` for each fold, to a scores table of their ratios, as of one fold."""
    names = [column for column in table if column not in ("fold", "part", "whole")]
    groups = table.groupby(names, sort=False)
    rows = [(*key, 0, pooled_ratio(list(rows["part"]), list(rows["whole"]))) for key, rows in groups]
    return pd.DataFrame(rows, columns=[*names, "fold", "estimate"])


def measure_names(means: pd.DataFrame) -> list[str]:
    return [column for column in means if column not in ("method", "by_seed", "folds")]


def beside(means: pd.DataFrame, method: str, other: str) -> pd.DataFrame:
    """One method's rows, with the other's `by_seed` for the same measure in the column `theirs`."""
    theirs = means[means["method"] == other].rename(columns={"by_seed": "theirs"})
    return means[means["method"] == method].merge(theirs[[*measure_names(means), "theirs"]])


def paired(means: pd.DataFrame, method: str, other: str) -> pd.DataFrame:
    """One method less another, seed by seed. That is right only if each seed gave both the same trained network."""
    both = beside(means, method, other)
    gaps = [
        [difference(*pair) for pair in zip(*row, strict=True)]
        for row in zip(both["by_seed"], both["theirs"], strict=True)
    ]
    return both.assign(by_seed=pd.Series(gaps, dtype=object))[means.columns]


def measured(by_seed: Sequence[Estimate], minus: Sequence[Estimate] = ()) -> tuple[float, ...]:
    """The mean over seeds, its interval, the spread over seeds and their number; of a difference, given `minus`.

    People are paired across the two sides. Seeds are not: seed 0 of one network has nothing to do with another's.
    """
    mean = difference(mean_of(by_seed), mean_of(minus)) if minus else mean_of(by_seed)
    scores = [[estimate.value for estimate in side] for side in (by_seed, minus) if len(side) > 1]
    spread = np.sqrt(sum(np.var(side, ddof=1) for side in scores)) if scores else np.nan
    return *interval(mean, *scores), spread, max(len(by_seed), len(minus))


def with_intervals(
    means: pd.DataFrame, contrasts: Iterable[Pair] = (), same_network: Iterable[Pair] = ()
) -> pd.DataFrame:
    """Each measure's value, its 95% interval over people and seeds, and its spread over seeds.

    For each (method, other) in `contrasts` there are also rows for their difference, with `other` in the
    column `minus`. The pairs in `same_network` are two uses of one trained network, so their seeds pair up too.
    """
    parts = [means.assign(minus="", theirs=None)]
    parts += [beside(means, method, other).assign(minus=other) for method, other in contrasts]
    parts += [paired(means, method, other).assign(minus=other, theirs=None) for method, other in same_network]
    rows = pd.concat([part for part in parts if len(part)], ignore_index=True)
    numbers = [measured(ours, theirs or ()) for ours, theirs in zip(rows["by_seed"], rows["theirs"], strict=True)]
    rows[["value", "low", "high", "seed_sd", "seeds"]] = pd.DataFrame(numbers)
    return rows[["method", "minus", *measure_names(means), *VALUES]]


def summarise(table: pd.DataFrame, contrasts: Iterable[Pair] = (), same_network: Iterable[Pair] = ()) -> pd.DataFrame:
    """From a scores table to tidy results."""
    return with_intervals(over_folds(table), contrasts, same_network)


def pick(results: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows whose columns have these values, or one of these lists. Differences only if `minus` is named."""
    keep = np.ones(len(results), dtype=bool)
    for column, value in (({"minus": ""} if "minus" in results else {}) | wanted).items():
        keep &= results[column].isin(value if isinstance(value, list | tuple) else [value]).to_numpy()
    return results[keep]


def within_percent(results: pd.DataFrame) -> pd.DataFrame:
    """Results that are percentages, with their intervals cut off at 0 and 100."""
    return results.assign(low=results["low"].clip(lower=0), high=results["high"].clip(upper=100))


def formatted(style: str, row: Mapping[str, Any]) -> str:
    """A row's numbers in this style. A spread or an interval that is missing is left out."""
    text = re.sub(r" ±nan| \(nan\D+nan\)", "", style.format(**row))
    return "–" if text.startswith("nan") else text


def pivot_results(results: pd.DataFrame, rows: list[str], columns: str, style: str = "{value:.1f}") -> pd.DataFrame:
    """A readable table, in the results' own order. `style` formats a cell from the row's numbers."""
    cells = [formatted(style, row) for row in results.to_dict("records")]
    wide = results.assign(text=cells).pivot_table("text", rows, columns, aggfunc="first", sort=False)
    order = pd.MultiIndex.from_frame(results[rows].drop_duplicates()) if len(rows) > 1 else results[rows[0]].unique()
    return wide.reindex(index=order, columns=results[columns].unique()).fillna("").rename_axis(index=rows, columns=None)
