"""Hands a problem to another interpreter, Python or R, as JSON beside files of raw numbers."""

import json
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse


def write_job(path: Path, job: dict[str, Any]) -> None:
    names = (path.with_suffix(f".{number}.bin") for number in count())

    def describe(array: Any) -> dict[str, Any]:
        if sparse.issparse(array):
            matrix = sparse.csc_matrix(array)
            parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr")}
            return {"shape": matrix.shape, **parts}
        array = np.asarray(array, dtype=np.float32 if array.dtype == np.float32 else float)
        order, file = "F" if array.flags.f_contiguous else "C", next(names)
        array.ravel(order).tofile(file)
        return {"shape": array.shape, "file": str(file), "order": order, "bytes": array.itemsize}

    path.write_text(json.dumps(job, default=describe))


def read_job(path: Path) -> dict[str, Any]:
    def restore(entry: dict[str, Any]) -> Any:
        if "indptr" in entry:
            parts = entry["data"], entry["indices"].astype("i4"), entry["indptr"].astype("i4")
            return sparse.csc_matrix(parts, shape=entry["shape"])
        if "file" in entry:
            numbers = np.fromfile(entry["file"], f"f{entry['bytes']}")
            return numbers.reshape(entry["shape"], order=entry["order"])
        return entry

    return json.loads(path.read_text(), object_hook=restore)
