"""Rewrite the kitchen's reference numbers, which the notebooks check themselves against.

Another processor rounds differently, and over a training that acts like another seed. So the
tolerance of each number is measured: it comes from its spread over seeds.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from islands.files import NOTEBOOKS
from islands.reproduce.lab import read_results
from islands.reproduce.notebooks import execute
from islands.reproduce.report import REFERENCES, key_numbers

SEEDS = (0, 1, 2)


def main() -> None:
    by_seed = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as scratch:
            settings = {"out": f"{scratch}/out", "first_seed": seed, "checked": False}
            for notebook in sorted(NOTEBOOKS.glob("0[1-7]_*.ipynb")):
                execute(notebook, Path(scratch, notebook.name), {"settings": settings})
            paths = sorted(Path(scratch).glob("out/results/*.csv"))
            by_seed.append(pd.concat({path.name.split(".")[0]: key_numbers(read_results(path)) for path in paths}))
    values = pd.concat(by_seed, axis=1, keys=SEEDS).rename_axis(["experiment", "method", "metric"])
    spread = values.std(axis=1)
    # Three seeds can agree by luck, so a trained number gets at least its experiment's typical spread.
    typical = spread.where(spread > 0).groupby(["experiment", "metric"]).transform("mean")
    tolerance = (4 * np.maximum(spread, typical)).where(spread > 0, 0) + 0.002 * values[0].abs() + 1e-3
    pd.DataFrame({"value": values[0], "tolerance": tolerance}).round(4).to_csv(REFERENCES)


if __name__ == "__main__":
    main()
