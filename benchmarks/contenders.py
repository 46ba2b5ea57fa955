"""Finding the contenders, and running each in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from benchmarks.peers import CORES, PYTHON_PEERS

GLMNET, GLMNET_PARALLEL = "glmnet, 1 core", f"glmnet, {CORES} cores"


def installed(folder: Path | None) -> dict[str, list[str]]:
    """The command that starts each contender. `folder` is one made by install_peers.sh."""
    commands = {"foldwise": [sys.executable, "-m", "benchmarks.worker", "foldwise"]}
    if folder is None:
        return commands
    for rscript in folder.absolute().glob("*/bin/Rscript"):
        commands[GLMNET_PARALLEL] = [str(rscript), "benchmarks/worker.R", str(CORES)]
        commands[GLMNET] = [str(rscript), "benchmarks/worker.R", "1"]
    for name, (module, _) in PYTHON_PEERS.items():
        for package in sorted(folder.absolute().glob(f"*/lib/python*/site-packages/{module}")):
            python = package.parents[3] / "bin" / "python"
            commands.setdefault(name, [str(python), "-m", "benchmarks.worker", name])
    return commands


def environment(name: str, scratch: Path) -> dict[str, str]:
    """Lets OpenBLAS choose its own kernels, and holds every contender to the same cores."""
    unset = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}
    threads = "1" if name == GLMNET_PARALLEL else str(CORES)
    limits = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], threads)
    if name in PYTHON_PEERS:  # joblib shares the cores among its workers unless these are set.
        limits = {"LOKY_MAX_CPU_COUNT": threads, "JOBLIB_TEMP_FOLDER": str(scratch)}
    return {key: value for key, value in os.environ.items() if key not in unset} | limits


class Contender:
    """A running worker.py or worker.R, with the job loaded."""

    def __init__(self, name: str, command: list[str], job: Path) -> None:
        self.name = name
        self.stopped = False
        self._log = job.with_name(f"{name}.log")
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*command, str(job)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                cwd=Path(__file__).parents[1],
                env=environment(name, job.parent),
                start_new_session=True,
            )

    def ready(self) -> bool:
        """Wait for the warm-up, and say whether it can do the job."""
        return bool(self._reply(timeout=300))

    def ask(self, request: str, timeout: float = 600):
        """The answer, or None if the contender failed or was stopped after `timeout` seconds."""
        if self._process.poll() is not None:
            return None
        print(request, file=self._process.stdin, flush=True)
        return self._reply(timeout)

    def _reply(self, timeout: float):
        timer = threading.Timer(timeout, self.close)
        timer.start()
        try:
            line = self._process.stdout.readline()
        finally:
            timer.cancel()
        if not line and not self.stopped:
            print(f"{self.name} failed:\n{self._log.read_text()[-1000:]}", file=sys.stderr)
        return json.loads(line) if line else None

    def close(self) -> None:
        """Stop the worker and the processes that it started."""
        if not self.stopped:
            self.stopped = True
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGTERM)
            self._process.wait()
