"""Which inputs are streamed. Finding out imports nothing, since every fit asks."""

import os
import sys
from typing import Any

import numpy as np

#: A mapped array up to this size is fitted like any other, which may copy it.
LARGE_MAP_BYTES = 2**28


def is_dask(data: Any) -> bool:
    return hasattr(type(data), "__dask_graph__")


def is_dask_frame(data: Any) -> bool:
    return is_dask(data) and hasattr(type(data), "iloc") and data.ndim == 2


def computed(data: Any) -> Any:
    """A Dask collection in memory. Anything else is returned as it is."""
    return data.compute() if is_dask(data) else data


def is_streamed(X: Any) -> bool:
    """Whether X is the path of Parquet data, a Dask collection or a large, tall memory map."""
    if isinstance(X, np.ndarray):
        is_mapped = isinstance(X, np.memmap) and X.filename is not None
        return is_mapped and 8 * X.size > LARGE_MAP_BYTES and len(X) ** 2 > X.size
    return isinstance(X, str | os.PathLike) or is_dask(X)


def has_client() -> bool:
    """Whether this process is connected to a Dask cluster."""
    if (distributed := sys.modules.get("distributed")) is None:
        return False
    try:
        distributed.default_client()
    except ValueError:
        return False
    return True
