"""Time a mixed CSV from file to Gaussian result, against polars' read plus the array fit.

Run: python benchmarks/tables.py [ROWS ...]
"""

import resource
import sys
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import foldwise as fw
from foldwise.tables import build_design, read_table


def write_table(path: Path, n_rows: int) -> None:
    """30 columns: a target, 14 decimals (4 with gaps), 6 counts, 7 categories, an id and a date."""
    rng = np.random.default_rng(0)
    decimals = rng.normal(size=(14, n_rows)).round(5)
    columns = {"y": pl.Series(decimals[:5].sum(axis=0) + rng.normal(size=n_rows))}
    decimals[10:][rng.random((4, n_rows)) < 0.05] = np.nan
    columns |= {f"x{j}": pl.Series(x, nan_to_null=True) for j, x in enumerate(decimals)}
    columns |= {f"count{j}": pl.Series(rng.poisson(10**j, n_rows)) for j in range(6)}
    for j, n_levels in enumerate([2, 2, 3, 4, 5, 8, 12]):
        levels = pl.Series([f"level {letter}" for letter in "ABCDEFGHIJKL"])
        columns[f"kind{j}"] = levels.gather(rng.integers(n_levels, size=n_rows))
    columns["policy"] = "P" + pl.Series(rng.permutation(n_rows)).cast(pl.String)
    columns["start"] = pl.Series(rng.integers(15_000, 19_000, n_rows)).cast(pl.Date)
    pl.DataFrame(columns).write_csv(path)


def best_times(*jobs: Callable[[], object]) -> list[float]:
    """Each job's shortest of five runs, in seconds. Taking turns spreads any other load evenly."""
    rounds = [[timeit.timeit(job, number=1) for job in jobs] for _ in range(5)]
    return list(np.min(rounds, axis=0))


def measure(path: Path) -> None:
    """Print one row of the results. The first fit is alone in the process, for its peak memory."""

    def from_file() -> str:
        return str(fw.cv_glm(read_table(path), "y", progress=False))

    from_file()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e6)
    design = build_design(read_table(path), "y")
    X, y = np.nan_to_num(design.X, copy=False), design.targets[0]
    read, fit, whole = best_times(
        lambda: pl.read_csv(path), lambda: fw.cv_glm(X, y, progress=False), from_file
    )
    print(
        f"| {len(y):,} | {read:.2f} s | {fit:.2f} s | {whole:.2f} s "
        f"| {whole / (read + fit):.1f} | {gigabytes:.2f} GB |",
        flush=True,
    )


def main(arguments: list[str]) -> None:
    print("| Rows | polars read | Array fit | File to result | Ratio | Peak memory |")
    print("|---|---|---|---|---|---|", flush=True)
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with fresh, tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "mixed.csv"
        for n_rows in map(int, arguments or ["100000", "1000000"]):
            fresh.submit(write_table, path, n_rows).result()
            fresh.submit(measure, path).result()


if __name__ == "__main__":
    main(sys.argv[1:])
