"""Running many fits here, in worker processes, or on whatever joblib backend is active."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from joblib.parallel import LokyBackend, get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from foldwise.parallel import worker_count

Result = TypeVar("Result")

# A worker takes a second or two to start and import scikit-learn. Less work than this stays here.
WORTH_WORKERS_SECONDS = 5.0
_PROBE_SECONDS = 0.2


def run_tasks(
    function: Callable[[Any, Any], Result], shared: Any, tasks: Sequence[Any], n_jobs: int | None
) -> Iterator[Result]:
    """`function(shared, task)` for each task, in order.

    `shared` is the same object in every call, which is what lets joblib map its arrays into
    memory, or scatter it to a Dask cluster, once.
    """
    backend, configured_jobs = get_active_backend()
    is_default = isinstance(backend, LokyBackend) and configured_jobs is None
    is_chosen = not (is_default or backend.nesting_level)
    if is_chosen and n_jobs in (None, -1):
        workers = n_jobs or configured_jobs or -1
    else:
        workers = min(worker_count(n_jobs), len(tasks))
    done = 0
    if workers == 1 or (n_jobs is None and not is_chosen):
        started = time.perf_counter()
        for done, task in enumerate(tasks, 1):
            yield function(shared, task)
            if workers != 1 and _is_long(time.perf_counter() - started, done, len(tasks) - done):
                break
    if done < len(tasks):
        calls = (delayed(function)(shared, task) for task in tasks[done:])
        if backend.supports_return_generator:
            yield from Parallel(workers, return_as="generator")(calls)
        else:
            yield from Parallel(workers)(calls)


def _is_long(elapsed: float, done: int, left: int) -> bool:
    return elapsed > _PROBE_SECONDS and left > 1 and elapsed / done * left > WORTH_WORKERS_SECONDS
