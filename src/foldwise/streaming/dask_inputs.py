"""Dask arrays and frames as blocks. Like inputs in memory, they are matched by position."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import dask
import numpy as np

from foldwise.arrays import Array
from foldwise.errors import InputError
from foldwise.streaming.source import Source
from foldwise.tables.frames import check_distinct


class DaskArray(Source):
    """An array, or a series."""

    def __init__(self, data: Any) -> None:
        if hasattr(data, "chunks"):
            if data.ndim not in (1, 2):
                raise InputError(f"A Dask array has shape {data.shape}. Give one row per case.")
            data = data.rechunk({1: -1}) if data.ndim == 2 and data.numblocks[1] > 1 else data
            self._tasks, self.row_shape = list(data.to_delayed().ravel()), data.shape[1:]
            is_known = not np.isnan(data.shape[0])
            self.lengths = data.chunks[0] if is_known else _lengths(self._tasks)
        else:
            self._tasks = _partitions(data)
            self.lengths = _lengths(self._tasks)

    def blocks(self, columns: Sequence[str] | None) -> list[Any]:
        return self._tasks

    def cut(self, spans: Sequence[slice]) -> list[Any]:
        """A task for the values in each span of rows."""
        ends = [0, *accumulate(self.lengths)]
        tasks = []
        for span in spans:
            first, last = (
                np.searchsorted(ends, span.start, "right") - 1,
                np.searchsorted(ends, span.stop),
            )
            cuts = [
                slice(max(span.start - start, 0), min(span.stop, stop) - start)
                for start, stop in pairwise(ends[first : last + 1])
            ]
            tasks.append(dask.delayed(_joined)(cuts, *self._tasks[first:last]))
        return tasks


class DaskFrame(Source):
    is_numeric: dict[str, bool]

    def __init__(self, frame: Any) -> None:
        check_distinct([str(name) for name in frame.columns])
        self._frame, self._labels = frame, {str(name): name for name in frame.columns}
        self.is_numeric = {str(name): dtype.kind in "iuf" for name, dtype in frame.dtypes.items()}
        self._whole = _partitions(frame)
        self.lengths = _lengths(self.blocks(list(self._labels)[:1]))

    def blocks(self, columns: Sequence[str] | None) -> list[Any]:
        if columns is None:
            return self._whole
        # Selecting first lets Dask read only those columns, unless it then partitions otherwise.
        labels = [self._labels[name] for name in columns]
        narrow = _partitions(self._frame[labels])
        return narrow if len(narrow) == len(self._whole) else [part[labels] for part in self._whole]


def _partitions(frame: Any) -> list[Any]:
    # Tuning merges partitions, and does so differently for each selection of columns.
    with dask.config.set({"optimization.tune.active": False}):
        return list(frame.to_delayed())


def _lengths(tasks: list[Any]) -> list[int]:
    return list(dask.delayed(tuple)([dask.delayed(len)(task) for task in tasks]).compute())


def _joined(cuts: list[slice], *blocks: Any) -> Array:
    parts = (np.asarray(block)[cut] for cut, block in zip(cuts, blocks, strict=True))
    return np.concatenate([part for part in parts if len(part)])
