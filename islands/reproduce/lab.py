"""A notebook's settings: which data sets and folds it runs, where jobs run, and where results go."""

import json
import math
import platform
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from islands.data.dataset import Dataset, Fold
from islands.data.folder import BENCHMARKS, find_datasets
from islands.data.load import load_dataset
from islands.devices import device_for_jobs
from islands.evaluation.fingerprint import package_hash
from islands.evaluation.folds import Measurement, collect, training_job
from islands.evaluation.jobs import Job, Runner, cache_folder
from islands.evaluation.results import VALUES
from islands.files import COMMITTED, atomically, user_path, workplace
from islands.models.spec import ModelSpec

SIMULATED_EFFORT, QUICK_EFFORT = 0.15, 0.05
QUICK_VIDEOS = 150  # on each side of a fold, at most


def available(data: Dataset, inputs: Sequence[str]) -> list[str]:
    """Those of the inputs that the data set has."""
    return [input for input in data.inputs if input in inputs]


def thinned(data: Dataset) -> Dataset:
    """The data set, with evenly spaced videos on each side of its folds."""

    def few(side: Dataset) -> Dataset:
        return side.subset(list(side.videos)[:: math.ceil(len(side) / QUICK_VIDEOS)])

    return replace(data, folds=tuple(Fold(few(train), few(test)) for train, test in data.folds))


def read_results(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    return table.assign(**{name: pd.to_numeric(table[name].replace("", None)) for name in VALUES})


def stored(folder: Path, experiment: str) -> pd.DataFrame:
    """An experiment's results on every data set that `folder` has them for, the benchmarks first."""
    paths = {path.name[len(experiment) + 1 : -4]: path for path in sorted(folder.glob(f"results/{experiment}.*.csv"))}
    order = [name for name in BENCHMARKS if name in paths] + [name for name in paths if name not in BENCHMARKS]
    tables = [read_results(paths[name]).assign(dataset=name) for name in order]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


@dataclass
class Lab:
    """data: a data folder, or None for the simulated kitchen. quick: part of one fold, one seed, short training."""

    data: str | None = None
    out: str | None = None
    quick: bool = False
    device: str = "auto"
    jobs: int = -1
    scheduler: str | None = None
    progress: bool = False
    effort: float | None = None
    first_seed: int = 0
    checked: bool = True  # the default run compares itself with the committed references
    made: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.device = device_for_jobs(self.device, self.scheduler)
        self.full = self.data is not None and not self.quick
        self.effort = self.effort or (1 if self.full else QUICK_EFFORT if self.quick else SIMULATED_EFFORT)
        self.runner = Runner(cache_folder(beside_results=True), self.jobs, self.scheduler, self.progress, self.device)
        self._load = cache(load_dataset)

    @cached_property
    def found(self) -> dict[str, Path | str]:
        return find_datasets(user_path(self.data), every_fold=self.full) if self.data else {}

    @property
    def reproduces(self) -> bool:
        """Whether this is a full run on benchmarks. No other may write to `figures/`."""
        return self.full and not set(self.found).isdisjoint(BENCHMARKS)

    @cached_property
    def folder(self) -> Path:
        """Where this run writes."""
        if self.out:
            return user_path(self.out)
        if self.reproduces:
            return workplace() / "figures"
        return workplace() / "build" / ("kitchen" if self.data is None else "quick" if self.quick else "own")

    @property
    def staging(self) -> Path:
        """Beside the output folder, so that a killed run leaves nothing unfinished in it."""
        return self.folder.with_name(f".{self.folder.name}.staging")

    @property
    def benchmarks(self) -> Path:
        """The folder with the results on the benchmarks: this run's if it makes them, or the committed ones."""
        return self.folder if self.reproduces else COMMITTED

    @property
    def hardware(self) -> str:
        """What the jobs train on, for the record."""
        if self.scheduler:
            return f"{self.device}, on a cluster"
        return torch.cuda.get_device_name() if self.device == "cuda" else f"cpu ({platform.machine()})"

    def datasets(self, *names: str) -> list[Dataset]:
        """Those that are present; "own" stands for the user's. Without a data folder, the kitchen."""
        if self.data is None:
            return [load_dataset("kitchen")]
        own = [name for name in self.found if name not in BENCHMARKS] if "own" in names else []
        loaded = [self._load(self.found[name], root=self.data) for name in [*names, *own] if name in self.found]
        return [thinned(data) for data in loaded] if self.quick else loaded

    def each[Choice](self, choices: Mapping[str, Choice]) -> Iterator[tuple[Dataset, Choice]]:
        """The data sets of `choices` that this run has, each with what was chosen for it."""
        for name, choice in choices.items():
            if (name == "kitchen") == (self.data is None):
                yield from ((data, choice) for data in self.datasets(name))

    def folds(self, data: Dataset, validation: int = 0) -> Sequence[Fold]:
        """The test folds, or as many validation folds: each holds out a quarter of fold 1's training people."""
        folds = data.folds[0].train.by_person(4)[:validation] if validation else data.folds
        return folds if self.full else folds[:1]

    def seeds(self, count: int = 1) -> range:
        return range(self.first_seed, self.first_seed + (count if self.full else 1))

    def scaled(self, effort: float) -> float:
        """An experiment's effort in this run, which may be a quick one."""
        return effort * (self.effort or 1)

    def training(
        self, spec: ModelSpec, train: Dataset, input: str = "true", seed: int | None = None, effort: float = 1
    ) -> Job:
        """The job that gives a trained model, at this run's effort and on its device."""
        seed = self.first_seed if seed is None else seed
        return training_job(spec, train, input, seed, self.scaled(effort), self.device)

    def model(self, spec: ModelSpec, train: Dataset, input: str = "true") -> Any:
        """One trained predictor, from the cache if it is there."""
        return self.runner.run([self.training(spec, train, input)])[0]

    def collect(self, measurements: Iterable[Measurement]) -> pd.DataFrame:
        """Run the jobs, and join their scores tables."""
        return collect(self.runner, measurements)

    def store(self, experiment: str, data: Dataset, results: pd.DataFrame) -> None:
        """Write one experiment's results on one data set, and beside them where each input's rows came from."""
        path = self.folder / "results" / f"{experiment}.{data.name}.csv"
        record = {
            "code": package_hash(),
            "data": data.digest,
            "seeds": list(self.seeds(int(results["seeds"].max()))),
            "effort": self.effort,
            "device": self.hardware,
            "torch": torch.__version__,
            "job_seconds": round(sum(self.runner.cost(self.runner.asked).values())),
        }
        self.runner.asked.clear()
        provenance: dict[str, Any] = dict.fromkeys(results["input"], record)
        if self.full and path.exists():  # an input that this run lacks keeps its rows, and their record
            earlier, records = read_results(path), json.loads(path.with_suffix(".json").read_text())
            kept = earlier[~earlier["input"].isin(results["input"])]
            provenance |= {input: records.get(input) for input in kept["input"]}
            results = pd.concat([results, kept]) if len(kept) else results
        with atomically(path, self.staging) as table, atomically(path.with_suffix(".json"), self.staging) as beside:
            results.round(4).to_csv(table, index=False, lineterminator="\n")
            beside.write_text(json.dumps(provenance, indent=1) + "\n")
        self.made.append(experiment)
