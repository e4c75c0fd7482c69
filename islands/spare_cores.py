"""Putting idle cores to work within one call. torch's thread count says how many there are: in a job it is one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing import current_process

import torch
from joblib.externals.loky import ProcessPoolExecutor

MAX_THREADS = 4  # with more, they wait for the interpreter's lock


def in_threads[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`. It gains where the work is mostly in large tensors."""
    threads = min(torch.get_num_threads(), len(items), MAX_THREADS)
    if threads < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as executor:
        yield from executor.map(work, items, buffersize=2 * threads)


@contextmanager
def meanwhile[Result](work: Callable[[], Result], wanted: bool) -> Iterator[Callable[[], Result]]:
    """Gives a function that returns the work's result.

    If `wanted`, and a core is spare, another process starts on the work now. If not, the first call does it.
    """
    if not wanted or torch.get_num_threads() < 2 or current_process().daemon:  # a daemon may start no process
        yield cache(work)
        return
    executor = ProcessPoolExecutor(1)  # unlike Python's own, it does not run the caller's script again
    try:
        yield executor.submit(work).result
    finally:
        executor.shutdown(wait=False)
