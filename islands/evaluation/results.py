"""From each fold's bootstrap draws to tidy rows with intervals.

A draws table has a row per fold, seed and measure. Its `draws` hold a vector (see `bootstrap`), its
`weight` the fold's weight in each draw, and every other column is a name.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from islands.evaluation.bootstrap import interval

NOT_NAMES = ["fold", "seed", "draws", "weight"]
VALUES = ["value", "low", "high", "seed_sd", "folds", "seeds"]


def over_folds(table: pd.DataFrame) -> pd.DataFrame:
    """One row of draws per measure: the mean over folds, then over seeds."""
    names, rows = [column for column in table if column not in NOT_NAMES], []
    draws, weights, seeds, folds = (
        np.stack(table["draws"]),
        np.stack(table["weight"]),
        table["seed"].to_numpy(),
        table["fold"].to_numpy(),
    )
    for key, at in table.groupby(names, sort=False, dropna=False).indices.items():
        per_seed = np.array(
            [np.average(draws[i], 0, weights[i]) for s in np.unique(seeds[at]) for i in [at[seeds[at] == s]]]
        )
        rows.append((at[0], *key, per_seed, len(set(folds[at]))))
    return pd.DataFrame(rows, columns=["order", *names, "draws", "folds"]).sort_values("order").drop(columns="order")


def paired(means: pd.DataFrame, method: str, other: str) -> pd.DataFrame:
    """One method less another, on the same people. It takes and returns rows like those of `over_folds`."""
    keys = [column for column in means if column not in ("method", "draws", "folds")]
    pair = means[means["method"] == method].merge(means[means["method"] == other][[*keys, "draws"]], on=keys)
    gaps = [a - (b if len(a) == len(b) else b.mean(0)) for a, b in zip(pair["draws_x"], pair["draws_y"], strict=True)]
    return pair.assign(draws=pd.Series(gaps, dtype=object))[means.columns]


def with_intervals(means: pd.DataFrame, contrasts: Iterable[tuple[str, str]] = ()) -> pd.DataFrame:
    """Each measure's value, 95% interval over people, and spread over seeds.

    For each (method, other) in `contrasts` there are also rows for their paired difference, with `other`
    in the column `minus`.
    """
    parts = [means.assign(minus=""), *(paired(means, a, b).assign(minus=b) for a, b in contrasts)]
    rows = pd.concat([part for part in parts if len(part)], ignore_index=True)
    measured = [(*interval(d.mean(0)), d[:, 0].std(ddof=1) if len(d) > 1 else np.nan, len(d)) for d in rows["draws"]]
    rows[["value", "low", "high", "seed_sd", "seeds"]] = pd.DataFrame(measured)
    keys = [column for column in means if column not in ("method", "draws", "folds")]
    return rows[["method", "minus", *keys, *VALUES]]


def summarise(table: pd.DataFrame, contrasts: Iterable[tuple[str, str]] = ()) -> pd.DataFrame:
    """From a draws table to tidy results."""
    return with_intervals(over_folds(table), contrasts)


def pick(results: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows whose columns have these values, or one of these lists. Differences only if `minus` is named."""
    keep = np.ones(len(results), dtype=bool)
    for column, value in (({"minus": ""} if "minus" in results else {}) | wanted).items():
        keep &= results[column].isin(value if isinstance(value, list | tuple) else [value]).to_numpy()
    return results[keep]


def pivot_results(results: pd.DataFrame, rows: list[str], columns: str, style: str = "{value:.1f}") -> pd.DataFrame:
    """A readable table, in the results' own order. `style` formats a cell from the row's numbers."""
    texts = (style.format(**row).replace(" ±nan", "") for row in results.to_dict("records"))
    cells = ["–" if text.startswith("nan") else text for text in texts]
    wide = results.assign(text=cells).pivot_table("text", rows, columns, aggfunc="first", sort=False)
    order = pd.MultiIndex.from_frame(results[rows].drop_duplicates()) if len(rows) > 1 else results[rows[0]].unique()
    return wide.reindex(index=order, columns=results[columns].unique()).fillna("").rename_axis(index=rows, columns=None)
