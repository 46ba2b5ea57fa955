"""Passes, time and peak memory of 10-fold fits streamed from a Parquet file of 50 predictors.

Run: python benchmarks/large_data.py [ROWS ...]

The default is 2 and 20 million rows, for which the temporary folder needs 9 GB.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import foldwise as fw
from foldwise.streaming.parquet import Parquet

N_COLUMNS = 50
GROUP_ROWS = 125_000
FAMILIES = ("gaussian", "poisson")


def write_file(path: Path, n_rows: int) -> None:
    """Predictors with correlation 0.3, of which ten matter, and a response for each family."""
    rng = np.random.default_rng(0)
    names = [*(f"x{j}" for j in range(N_COLUMNS)), *FAMILIES]
    schema = pa.schema(dict.fromkeys(names, pa.float64()))
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for start in range(0, n_rows, GROUP_ROWS):
            size = min(GROUP_ROWS, n_rows - start)
            X = 0.7**0.5 * rng.normal(size=(N_COLUMNS, size)) + 0.3**0.5 * rng.normal(size=size)
            eta = 0.3 * (-0.7) ** np.arange(10) @ X[:10]
            responses = eta + rng.normal(size=size), rng.poisson(np.exp(eta - 1)).astype(float)
            writer.write_table(pa.table([*X, *responses], schema=schema))


def measure(path: Path, warm_up: Path, family: str) -> tuple[int, int, float, float]:
    """The passes over the predictors, the penalties, the seconds and the peak gigabytes."""
    options = {"family": family, "drop": set(FAMILIES) - {family}, "progress": False}
    fw.cv_glm(warm_up, family, **options)  # Loads the compiled kernels.
    with mock.patch.object(Parquet, "blocks", autospec=True, side_effect=Parquet.blocks) as reads:
        started = time.perf_counter()
        fit = fw.cv_glm(path, family, **options)
        str(fit)
        seconds = time.perf_counter() - started
    passes = sum("x0" in call.args[1] for call in reads.call_args_list)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return passes, len(fit.lambdas), seconds, peak / (1e9 if sys.platform == "darwin" else 1e6)


def alone(function: Any, *arguments: Any) -> Any:
    """Call in a new process, whose peak memory is then that of the call."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main(sizes: list[int]) -> None:
    print("| Family | Rows | Penalties | Passes | Time | Per million rows | Peak memory |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path, warm_up = Path(folder, "rows.parquet"), Path(folder, "few.parquet")
        write_file(warm_up, 20_000)
        for n_rows in sizes:
            alone(write_file, path, n_rows)
            for family in FAMILIES:
                passes, penalties, seconds, peak = alone(measure, path, warm_up, family)
                print(
                    f"| {family.title()} | {n_rows:,} | {penalties} | {passes} | {seconds:.1f} s "
                    f"| {seconds / n_rows * 1e6:.1f} s | {peak:.2f} GB |",
                    flush=True,
                )


if __name__ == "__main__":
    main([int(float(size)) for size in sys.argv[1:]] or [2_000_000, 20_000_000])
