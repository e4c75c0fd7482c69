"""A job is a function call whose result is cached under everything that it depends on."""

import hashlib
import os
import pickle
import struct
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor
from platformdirs import user_cache_path
from tqdm import tqdm

from islands.data.dataset import Dataset
from islands.devices import workers_that_fit
from islands.evaluation.fingerprint import fingerprint
from islands.files import INSTALLED, atomically, user_path, workplace

SECONDS = struct.Struct("<d")  # a cache entry is a SHA-256, the seconds that the job took, and its pickled result

Call = Callable[[], tuple[str, bytes]]  # gives a job's key and its entry
Finished = Generator[tuple[str, bytes]]


class Job:
    """`function(*arguments)`. An argument that is a job stands for its result."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(repr(describe([self.function, self.arguments])).encode()).hexdigest()


class UncachedJob(Job):
    """A job that depends on something which no key can cover, such as a user's files. It runs every time."""

    @cached_property
    def key(self) -> str:
        return uuid.uuid4().hex


class IsolatedJob(UncachedJob):
    """A job that runs a user's code: never in the caller's process, nor in a local worker left from an earlier run."""


def cache_folder(beside_results: bool = False) -> Path:
    """`$ISLANDS_CACHE`, or else the checkout's `build/cache`.

    An installed package uses the user's cache folder, unless it writes `build/` into the working folder anyway.
    """
    if chosen := os.environ.get("ISLANDS_CACHE"):
        return user_path(chosen)
    return (
        user_cache_path("islands", appauthor=False)
        if INSTALLED and not beside_results
        else workplace() / "build" / "cache"
    )


def describe(value: Any) -> Any:
    """Plain data that changes whenever the value, or the code behind it, does."""
    if isinstance(value, Job):
        return value.key
    if isinstance(value, Dataset):
        return value.digest
    if callable(value):
        return fingerprint(value)
    if is_dataclass(value):
        return [describe(getattr(value, part.name)) for part in fields(value)]
    if isinstance(value, dict):
        return sorted((key, describe(inner)) for key, inner in value.items())
    if isinstance(value, list | tuple):
        return [describe(inner) for inner in value]
    if isinstance(value, int | float):
        return float(value)
    if value is None or isinstance(value, str):
        return str(value)
    raise TypeError(f"a job cannot be cached under a {type(value).__name__}")


def _call(key: str, function: Callable[..., Any], arguments: Sequence[Any]) -> tuple[str, bytes]:
    start = time.perf_counter()
    result = pickle.dumps(function(*arguments))
    return key, SECONDS.pack(time.perf_counter() - start) + result


def _on_executor(executor: Executor, calls: Iterable[Call]) -> Finished:
    for future in as_completed([executor.submit(call) for call in calls]):
        yield future.result()


@dataclass
class Runner:
    """Runs jobs on `workers` local processes, or on a Dask scheduler. Only this process writes the cache.

    Without a cache folder, results are kept in memory, as those of uncached jobs always are.
    """

    cache: Path | None
    workers: int = -1
    scheduler: str | None = None
    progress: bool = False
    device: str = "cpu"  # on which the local processes will train
    asked: list[Job] = field(default_factory=list, init=False)
    in_memory: dict[str, bytes] = field(default_factory=dict, init=False)

    @cached_property
    def processes(self) -> int:
        """How many jobs run at once. On a GPU each local process opens a context of its own."""
        return self.workers if self.scheduler else workers_that_fit(joblib.effective_n_jobs(self.workers), self.device)

    def stored(self, job: Job) -> bytes | None:
        """The job's entry without its hash, unless it is absent or damaged."""
        if self.cache is None or isinstance(job, UncachedJob):
            return self.in_memory.get(job.key)
        path = self.cache / job.key
        content = path.read_bytes() if path.exists() else b""
        return content[32:] if hashlib.sha256(content[32:]).digest() == content[:32] else None

    def store(self, job: Job, content: bytes) -> None:
        if self.cache is None or isinstance(job, UncachedJob):
            self.in_memory[job.key] = content
            return
        with atomically(self.cache / job.key) as unfinished:
            unfinished.write_bytes(hashlib.sha256(content).digest() + content)

    def result(self, job: Any) -> Any:
        return pickle.loads((self.stored(job) or b"")[SECONDS.size :]) if isinstance(job, Job) else job

    def cost(self, jobs: Sequence[Job]) -> dict[str, float]:
        """The seconds that each of these jobs, and each job behind them, took when it ran."""
        seconds, waiting = {}, list(jobs)
        while waiting:
            if (job := waiting.pop()).key not in seconds and (entry := self.stored(job)):
                seconds[job.key] = SECONDS.unpack_from(entry)[0]
                waiting += [needed for needed in job.arguments if isinstance(needed, Job)]
        return seconds

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        self.asked += jobs
        self.complete(jobs)
        return [self.result(job) for job in jobs]

    def complete(self, jobs: Sequence[Job]) -> None:
        """Run those of the jobs, and of the jobs behind them, that have no result yet."""
        if any(isinstance(job, IsolatedJob) for job in jobs):
            with self._new_workers() as executor:
                self._complete(jobs, partial(_on_executor, executor))
        else:
            self._complete(jobs, self._on_joblib)

    def _complete(self, jobs: Sequence[Job], run: Callable[[Iterable[Call]], Finished]) -> None:
        missing = [job for job in {job.key: job for job in jobs}.values() if self.stored(job) is None]
        if not missing:
            return
        self._complete([needed for job in missing for needed in job.arguments if isinstance(needed, Job)], run)
        left = {job.key: job for job in missing if self.stored(job) is None}
        calls = (partial(_call, j.key, j.function, [self.result(a) for a in j.arguments]) for j in left.values())
        name = ", ".join(dict.fromkeys(job.function.__name__ for job in left.values()))
        with closing(run(calls)) as finished:
            for key, content in tqdm(finished, name, len(left), leave=False, disable=not self.progress):
                self.store(left[key], content)

    def _on_joblib(self, calls: Iterable[Call]) -> Finished:
        """On workers that are kept between runs, or in this process if there is only one."""
        with ExitStack() as stack, warnings.catch_warnings():
            # joblib replaces a worker that has grown by 300 MB, as one that trains may. No job is lost by that.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)
            if self.scheduler is not None:
                stack.enter_context(self._client())
                stack.enter_context(joblib.parallel_config("dask"))
            parallel = joblib.Parallel(self.processes, return_as="generator_unordered", batch_size=1, max_nbytes=None)
            yield from parallel(joblib.delayed(call)() for call in calls)

    @contextmanager
    def _new_workers(self) -> Iterator[Executor]:
        """The cluster, or new local processes, even if there is only one."""
        if self.scheduler is not None:
            with self._client() as client:
                yield client.get_executor(pure=False)
            return
        threads = os.environ.get("OMP_NUM_THREADS", str(max(joblib.cpu_count() // self.processes, 1)))
        executor = ProcessPoolExecutor(self.processes, env={"OMP_NUM_THREADS": threads})
        try:
            yield executor
        finally:
            executor.shutdown(kill_workers=True)  # after an error, nothing trains on

    def _client(self) -> Any:
        from distributed import Client

        return Client(self.scheduler)
