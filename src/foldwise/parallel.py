"""Threads for work that releases the GIL, without nesting them inside BLAS's own."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from foldwise.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _blas() -> Any:
    import numpy  # noqa: F401  (its BLAS must be loaded before it can be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="foldwise")


class _BlasLimit:
    """Holds BLAS to one thread for as long as any fit, in any thread, is running."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self.holders = 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if self.holders == 0:
                self._limiter = _blas().limit(limits=1)
            self.holders += 1
        try:
            yield
        finally:
            with self._lock:
                self.holders -= 1
                if self.holders == 0:
                    self._limiter.restore_original_limits()


_blas_limit = _BlasLimit()
single_threaded_blas = _blas_limit.held

if hasattr(os, "register_at_fork"):  # A forked child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=_blas_limit.reset)


def worker_count(n_jobs: int | None) -> int:
    """The number of workers that `n_jobs` asks for. None and -1 mean all usable cores.

    The usable cores are the threads that BLAS is allowed. joblib, Dask and threadpoolctl lower
    that number inside their workers, so a fit within someone else's loop keeps to its share.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs={n_jobs!r} is not a number of cores. Use 1 or more, or -1.")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    allowed = (library.num_threads for library in _blas().lib_controllers)
    usable: int = min(allowed, default=os.cpu_count() or 1)
    return max(1, usable + 1 + (n_jobs or -1))


def thread_map(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> list[Result]:
    """`function` of each item, in order. An error or Ctrl-C abandons the items not yet begun."""
    if workers == 1 or len(items) <= 1:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def drain() -> None:
        try:
            for index in waiting:
                results[index] = function(items[index])
        finally:
            for _ in waiting:
                pass

    helpers = [_pool().submit(drain) for _ in range(min(workers, len(items)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results
