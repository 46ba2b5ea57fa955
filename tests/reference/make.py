"""Makes numbers.json with R:

    PYTHONPATH=tests python -m reference.make [--rscript PATH] [CASE ...]

R needs glmnet 5.0, survival, statmod and jsonlite; benchmarks/install_peers.sh installs them.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.jobs import write_job

from .cases import CASES, NUMBERS, numbers

ROOT = Path(__file__).parents[2]


def job_for_r(case):
    job = case.job() | {"depth": case.depth}
    if "penalty_factor" in job:
        # An infinite factor drops the column here; glmnet would still count it when rescaling.
        kept = np.flatnonzero(np.isfinite(job["penalty_factor"]))
        job |= {"X": job["X"][:, kept], "penalty_factor": job["penalty_factor"][kept]}
    return job


def run_r(rscript, names):
    with tempfile.TemporaryDirectory() as folder:
        jobs = [Path(folder, f"{name}.json") for name in names]
        for job in jobs:
            write_job(job, job_for_r(CASES[job.stem]))
        subprocess.run([rscript, "tests/reference/make.R", *jobs], check=True, cwd=ROOT)
        return {job.stem: json.loads(job.with_suffix(".out").read_text()) for job in jobs}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--rscript", default="Rscript")
    arguments = parser.parse_args()
    results = (numbers() if NUMBERS.exists() else {}) | run_r(arguments.rscript, arguments.cases)
    lines = (f'"{name}":{json.dumps(results[name], separators=(",", ":"))}' for name in CASES)
    NUMBERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
