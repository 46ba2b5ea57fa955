"""The inputs of a fit, cut at the same rows, and a pass over them: on threads here, or on Dask."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, islice
from typing import Any, TypeVar

import numpy as np

from foldwise.arrays import Array
from foldwise.errors import InputError
from foldwise.folds.labels import one_per_row
from foldwise.parallel import single_threaded_blas, thread_map
from foldwise.streaming.detection import has_client, is_dask, is_dask_frame
from foldwise.streaming.parquet import Parquet
from foldwise.streaming.source import Sliced, Source
from foldwise.tables.frames import to_polars

Result = TypeVar("Result")

# Each thread holds a piece and its working copies, so this bounds the memory of a pass.
_MOST_THREADS = 4
_MERGED_AT_ONCE = 8


@dataclass(frozen=True)
class Piece:
    """Consecutive rows: a polars frame or an array, and the vectors that were given beside it."""

    number: int
    first_row: int
    n_rows: int
    X: Any
    vectors: Mapping[str, Array]


def open_source(X: Any) -> Source:
    if isinstance(X, str | os.PathLike):
        return Parquet(X)
    if not is_dask(X):
        return Sliced(X)
    from foldwise.streaming.dask_inputs import DaskArray, DaskFrame

    return DaskFrame(X) if is_dask_frame(X) else DaskArray(X)


def changed(where: str) -> InputError:
    return InputError(
        f"The rows from {where} on changed between two passes. Leave the data as they are while "
        "the fit is in use. If Dask samples or shuffles them, call persist() first."
    )


class Pieces:
    """The blocks of `source` that have rows, each with its part of every vector."""

    def __init__(self, source: Source, vectors: Mapping[str, Any], threads: int) -> None:
        self.source, self.n_rows = source, sum(source.lengths)
        if not self.n_rows:
            raise InputError(
                "The data have no rows. Check the files, or the filter that made them."
            )
        ends = accumulate(source.lengths)
        self._spans = {
            block: slice(end - length, end)
            for block, (end, length) in enumerate(zip(ends, source.lengths, strict=True))
            if length
        }
        self._threads = min(threads, _MOST_THREADS)
        is_lazy = not isinstance(source, Parquet) or any(map(is_dask, vectors.values()))
        self._on_dask = not isinstance(source, Sliced) and (is_lazy or has_client())
        self._vectors = {name: self._cut(name, values) for name, values in vectors.items()}

    def _cut(self, name: str, values: Any) -> list[Any]:
        spans = list(self._spans.values())
        if self._on_dask and is_dask(values):
            from foldwise.streaming.dask_inputs import DaskArray

            if values.ndim == 2 and values.shape[1] == 1:
                values = values.iloc[:, 0] if is_dask_frame(values) else values[:, 0]
            elif values.ndim == 2 and name != "offset":
                raise InputError(f"{name} has {values.shape[1]} columns. Give one value per row.")
            vector = DaskArray(values)
            if (length := sum(vector.lengths)) != self.n_rows:
                raise InputError(
                    f"There are {self.n_rows} rows but {name} has {length}. Give one for each row."
                )
            return vector.cut(spans)
        array = np.asarray(values)
        if array.ndim == 0:
            array = np.broadcast_to(array, self.n_rows)
        elif not (name == "offset" and array.ndim == 2 and len(array) == self.n_rows):
            array = one_per_row(array, self.n_rows, name)
        if not (self._on_dask and has_client()):
            return [array[span] for span in spans]
        import dask

        # Sent once. Unlike scattered data, a task's result can be made again if a worker dies.
        return list(dask.persist(*(dask.delayed(np.asarray)(array[span]) for span in spans)))

    def each(
        self, work: Callable[[Piece], Result], columns: Sequence[str] | None = None
    ) -> Iterable[Result]:
        """One pass: the result for each piece, in order. It reads only `columns` of a table."""
        if not self._on_dask:
            return self._on_threads(work, columns)
        import dask

        return self._computed(dask.delayed(list)(self._tasks(work, columns)))  # type: ignore[no-any-return]

    def merged(
        self,
        work: Callable[[Piece], Result],
        merge: Callable[[Result, Result], Result],
        columns: Sequence[str] | None = None,
    ) -> Result:
        """One pass, whose results are merged in order. On a cluster, the workers merge them."""
        if not self._on_dask:
            return reduce(merge, self._on_threads(work, columns))
        import dask

        tasks, fold = self._tasks(work, columns), dask.delayed(partial(reduce, merge))
        while len(tasks) > 1:
            starts = range(0, len(tasks), _MERGED_AT_ONCE)
            tasks = [fold(tasks[start : start + _MERGED_AT_ONCE]) for start in starts]
        return self._computed(tasks[0])  # type: ignore[no-any-return]

    def _arguments(self, columns: Sequence[str] | None) -> Iterator[tuple[Any, ...]]:
        is_needed = columns is None or len(columns) > 0
        blocks = self.source.blocks(columns) if is_needed else None
        for number, (block, span) in enumerate(self._spans.items()):
            vectors = {name: parts[number] for name, parts in self._vectors.items()}
            yield number, span.start, span.stop - span.start, blocks and blocks[block], vectors

    def _tasks(self, work: Callable[[Piece], Any], columns: Sequence[str] | None) -> list[Any]:
        import dask

        # Were the work a task of its own, the pieces would crowd onto the worker that held it.
        visit = dask.delayed(partial(_visit, work, self.source.place))
        return [visit(*arguments) for arguments in self._arguments(columns)]

    def _computed(self, task: Any) -> Any:
        return task.compute() if has_client() else task.compute(num_workers=self._threads)

    def _on_threads(
        self, work: Callable[[Piece], Result], columns: Sequence[str] | None
    ) -> Iterator[Result]:
        visit = partial(_visit, work, self.source.place)
        waiting = self._arguments(columns)
        while batch := list(islice(waiting, 4 * self._threads)):
            yield from thread_map(lambda arguments: visit(*arguments), batch, self._threads)


def _visit(
    work: Callable[[Piece], Result],
    place: Callable[[int], str],
    number: int,
    first_row: int,
    n_rows: int,
    X: Any,
    vectors: Mapping[str, Array],
) -> Result:
    """Read a piece and work on it, in whichever process this runs."""
    X = X() if callable(X) else X
    if X is not None and X.shape[0] != n_rows:
        raise changed(place(first_row))
    X = to_polars(X) if hasattr(X, "iloc") and X.ndim == 2 else X
    with single_threaded_blas():
        return work(Piece(number, first_row, n_rows, X, vectors))
