"""One Python contender in its own process: `python -m benchmarks.worker NAME JOB`.

It warms up and answers true (or false, if it cannot do the job). Then it answers each request on
stdin with one line of JSON. worker.R does the same for glmnet.
"""

import json
import os
import sys
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.jobs import read_job
from benchmarks.peers import CORES, PYTHON_PEERS, Unsupported


def seconds(run):
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def peak_bytes(run):
    """The most memory that the run holds at once. NumPy and numba report to tracemalloc."""
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def curve_error(run):
    """The largest distance from the converged curve, in standard errors.

    The accuracy rule allows 0.05 standard errors or 1e-4 of the mean, whichever is larger, so a
    standard error counts as at least 2e-3 of the mean.
    """
    fit = run()
    exact = run(tol=1e-10, lambdas=fit.lambdas).curve
    unit = np.maximum(exact.se, 2e-3 * np.abs(exact.mean))
    return float(np.max(np.abs(fit.curve.mean - exact.mean) / unit))


def foldwise_requests(job):
    import foldwise as fw
    from benchmarks.workloads import Workload

    X, y, family, folds = (job.pop(name) for name in ("X", "y", "family", "folds"))
    arguments = Workload(X, y, family, folds.astype(int), job).arguments()
    run = partial(fw.cv_glm, X, y, **arguments, n_jobs=CORES, progress=False)
    run()
    return {
        "time": lambda: seconds(run),
        "memory": lambda: peak_bytes(run),
        "error": lambda: curve_error(run),
        "grid": lambda: run().lambdas.tolist(),
    }


def peer_requests(name, job):
    _, prepare = PYTHON_PEERS[name]
    run = prepare(job)
    # A token job finishes the imports and starts the library's own worker processes.
    token = {"X": job["X"][:, :3], "lambdas": job["lambdas"][:3]}
    if "column_groups" in job:
        token["column_groups"] = np.arange(3)
    prepare(job | token | {"folds": np.arange(len(job["y"])) % 4})()
    return {"time": lambda: seconds(run)}


def main(name, path):
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Whatever a library prints must not pass for a reply.
    warnings.simplefilter("ignore")
    job = read_job(Path(path))
    try:
        requests = foldwise_requests(job) if name == "foldwise" else peer_requests(name, job)
    except Unsupported:
        requests = {}
    print(json.dumps(bool(requests)), file=replies)
    for request in sys.stdin:
        print(json.dumps(requests[request.strip()]()), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
