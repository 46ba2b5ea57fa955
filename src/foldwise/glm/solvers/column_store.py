"""X by columns, centred and in working precision: the one copy that all models share."""

import math

import numpy as np

from foldwise.arrays import Floats, Ints, Matrix
from foldwise.glm import matrix
from foldwise.glm.kernels.operators import Dense, Sparse
from foldwise.glm.problem import Problem
from foldwise.parallel import thread_map

_BATCH = 32


class ColumnStore:
    """Columns are padded with zeros to `height`. A gap holds 0, and `_gaps` marks it."""

    def __init__(self, problem: Problem, dtype: type, workers: int) -> None:
        X, self._missing, self.dtype, self._workers = (
            problem.rows.X,
            problem.missing,
            dtype,
            workers,
        )
        (n_rows, self._n_columns), self.height = X.shape, matrix.padded(X.shape[0])
        centre = problem.centre * problem.centred
        self._uncentring = problem.centre - centre
        self._stored: Dense | Sparse
        if matrix.is_sparse(X):
            X = matrix.shifted(X, centre)
            X = type(X)((X.data.astype(dtype, copy=False), X.indices, X.indptr), X.shape).tocsc()
            self._lines = type(X)((X.data, X.indices, X.indptr), (self.height, X.shape[1])).T
            rows = X.indices.astype(np.int32, copy=False).view(np.uint32)
            self._stored = Sparse(X.data, rows, X.indptr.astype(np.int64))
        else:
            self._lines = matrix.aligned_zeros((matrix.padded(self._n_columns), self.height), dtype)

            def copy(span: slice) -> None:
                out = self._lines[span, :n_rows]
                np.subtract(X[:, span].T, centre[span, None], out=out, casting="same_kind")

            thread_map(copy, matrix.spans(self._n_columns, max(2**16 // n_rows, 16)), workers)
            self._gaps = np.isnan(self._lines[self._missing])
            self._lines[self._missing] = np.where(self._gaps, 0, self._lines[self._missing])
            self._stored = Dense(self._lines.ravel(), self.height)
        #: The most variables that a Cholesky factor may hold, so that it stays small beside X.
        self.largest_factor = min(max(math.isqrt(len(self._stored.values)) // 2, 520), 4100)

    def lines(self, columns: Ints, mean: Floats) -> Matrix:
        """A copy of some columns, as lines, with the gaps filled by one model's `mean`."""
        lines = self._lines[columns]
        if len(self._missing):
            _, own, which = np.intersect1d(columns, self._missing, True, return_indices=True)
            lines[own] += (mean + self._uncentring)[columns[own], None] * self._gaps[which]
        return lines

    def select(self, columns: Ints, mean: Floats) -> tuple[Dense | Sparse, Ints, float]:
        """Storage for one model's columns, their positions in it, and the work to read one.

        Only columns with gaps differ between models, and only they call for a copy.
        """
        if isinstance(self._stored, Sparse):
            starts = self._stored.starts
            entries = (starts[columns + 1] - starts[columns]).sum() / max(len(columns), 1)
            return self._stored, columns, 10.0 * float(entries) + 100  # Scattered reads are slow.
        if not len(self._missing):
            return self._stored, columns, float(self.height)
        own = Dense(self.lines(columns, mean).ravel(), self.height)
        return own, np.arange(len(columns)), float(self.height)

    def products(self, residuals: Floats, means: Floats) -> Floats:
        """Every column times each model's residuals (models, outputs, rows), in one pass over X."""
        across = np.ascontiguousarray(residuals.reshape(-1, self.height).T)
        if isinstance(self._stored, Sparse):
            products = self._lines @ across
        else:
            # Small batches stay in cache, which spares BLAS from repacking X.
            batches = self._lines.reshape(-1, _BATCH, self.height)
            products = np.empty((len(batches), _BATCH, across.shape[1]), self.dtype)
            thread_map(
                lambda span: np.matmul(batches[span], across, out=products[span]),
                matrix.spans(len(batches), 2**20 // batches[0].size),
                self._workers,
            )
        by_model = products.reshape(-1, *residuals.shape[:2])[: self._n_columns].transpose(1, 2, 0)
        if len(self._missing):
            fills = (means + self._uncentring)[:, None, self._missing]
            by_model[..., self._missing] += fills * (residuals @ self._gaps.T)
        return np.asarray(by_model)
