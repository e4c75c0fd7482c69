"""Rewrite the kitchen's reference numbers, from a run of the experiments with each of three seeds.

python -m islands.tools.references [NN ...] redoes only these experiments, and keeps the others' numbers.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import pandas as pd

from islands.files import EXPERIMENTS
from islands.reproduce.executing import execute
from islands.reproduce.lab import read_results
from islands.reproduce.references import REFERENCES, key_numbers, references_from

SEEDS = (0, 1, 2)


def main() -> None:
    by_experiment = defaultdict(list)
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as scratch:
            settings = {"out": f"{scratch}/out", "first_seed": seed, "checked": False}
            for notebook in sorted(EXPERIMENTS.glob("*.ipynb")):
                if notebook.name[:2] in (sys.argv[1:] or [notebook.name[:2]]):
                    execute(notebook, Path(scratch, notebook.name), {"settings": settings})
            for path in sorted(Path(scratch).glob("out/results/*.csv")):
                by_experiment[path.name.split(".")[0]].append(key_numbers(read_results(path)))
    tables = {name: references_from(by_seed) for name, by_seed in by_experiment.items()}
    if sys.argv[1:]:
        kept = pd.read_csv(REFERENCES, index_col=[0, 1, 2])
        tables = {name: kept.loc[name] for name in kept.index.unique(0)} | tables
    pd.concat(tables, names=["experiment"]).to_csv(REFERENCES, lineterminator="\n")


if __name__ == "__main__":
    main()
