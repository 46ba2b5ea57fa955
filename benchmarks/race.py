"""One workload, run by every contender."""

import math
import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.contenders import GLMNET, Contender
from benchmarks.jobs import write_job
from benchmarks.workloads import Workload

ALLOWED_ERROR = 0.05
"""The accuracy rule, in standard errors."""
PATIENCE = 1.5
"""A Python peer is abandoned when it has taken this many times as long as the fastest peer."""
ENOUGH_SECONDS = 8
"""A peer that has run for this long in all is not run again."""


@dataclass(frozen=True)
class Result:
    shape: tuple[int, int]
    seconds: float
    error: float
    peak_bytes: int
    input_bytes: int
    peers: dict[str, float]
    """The best time of each peer that can do the job; infinite if it was abandoned."""

    @property
    def ratio(self) -> float:
        """How many times as long the fastest peer took."""
        return min(filter(math.isfinite, self.peers.values()), default=math.nan) / self.seconds


def size(X) -> int:
    return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes if sparse.issparse(X) else X.nbytes


def automatic_grid(commands: dict[str, list[str]], job: Path) -> np.ndarray:
    """glmnet's own grid; foldwise's where R is missing or cannot do the job."""
    for name in (GLMNET, "foldwise"):
        if name in commands:
            with closing(Contender(name, commands[name], job)) as contender:
                if contender.ready():
                    return np.array(contender.ask("grid"))
    raise SystemExit("No contender could make the grid.")


def time_peers(peers: list[Contender], runs: int, timeout: float) -> dict[str, float]:
    """Run each once; then again those that might still prove the fastest."""
    best: dict[str, float] = {}
    for done in range(runs):
        for peer in peers:
            fastest = min(best.values(), default=math.inf)
            own = best.get(peer.name, 0)
            if peer.stopped or own > 1.15 * fastest or done * own > ENOUGH_SECONDS:
                continue
            limit = timeout if peer.name.startswith("glmnet") else max(1, PATIENCE * fastest)
            taken = peer.ask("time", min(limit, timeout)) or math.inf
            if peer.stopped or math.isfinite(taken):  # A peer that failed has no time at all.
                best[peer.name] = min(taken, best.get(peer.name, math.inf))
    return best


def race(
    workload: Workload,
    commands: dict[str, list[str]],
    *,
    runs: int,
    timeout: float,
    alone: bool,
    check: bool = True,
) -> Result:
    job = {"X": workload.X, "y": workload.y, "family": workload.family, "folds": workload.folds}
    job |= workload.options
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as running:
        path = Path(scratch, "job.json")
        write_job(path, job)
        if len(commands) > 1:
            write_job(path, job | {"lambdas": automatic_grid(commands, path)})
        foldwise, *peers = (
            running.enter_context(closing(Contender(name, commands[name], path)))
            for name in (["foldwise"] if alone else commands)
        )
        # All of them warm up at once; none is timed until the last has gone quiet.
        peers = [peer for peer in peers if peer.ready()]
        if not foldwise.ready():
            raise SystemExit(1)
        return Result(
            shape=workload.X.shape,
            seconds=min(foldwise.ask("time") for _ in range(runs)),
            error=foldwise.ask("error") if check else math.nan,
            peak_bytes=foldwise.ask("memory"),
            input_bytes=size(workload.X),
            peers=time_peers(peers, runs, timeout),
        )
