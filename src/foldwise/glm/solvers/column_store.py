"""X by columns, centred and in working precision: the one copy that all models share."""

import math

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.glm import matrix
from foldwise.glm.kernels.operators import Dense, Sparse
from foldwise.glm.problem import Problem
from foldwise.parallel import thread_map


class ColumnStore:
    """Gaps hold 0, and each column that has any is followed, at the end, by its indicator."""

    def __init__(self, problem: Problem, dtype: type, workers: int) -> None:
        X, self._missing, self.dtype, self._workers = (
            problem.rows.X,
            problem.missing,
            dtype,
            workers,
        )
        self._n_rows, self._n_columns = X.shape
        centre = problem.centre * problem.centred
        self._uncentring = problem.centre - centre
        if matrix.is_sparse(X):
            X = matrix.shifted(X, centre)
            X = type(X)((X.data.astype(dtype, copy=False), X.indices, X.indptr), X.shape).tocsc()
            rows = X.indices.astype(np.int32, copy=False).view(np.uint32)
            self._lines, self._stored = X.T, Sparse(X.data, rows, X.indptr.astype(np.int64))
        else:
            self._lines = np.empty((self._n_columns + len(self._missing), self._n_rows), dtype)
            thread_map(
                lambda span: np.subtract(
                    X[:, span].T, centre[span, None], out=self._lines[span], casting="same_kind"
                ),
                matrix.spans(self._n_columns, max(2**16 // self._n_rows, 16)),
                workers,
            )
            gaps = np.isnan(self._lines[self._missing])
            self._lines[self._n_columns :] = gaps
            self._lines[self._missing] = np.where(gaps, 0, self._lines[self._missing])
            self._stored = Dense(self._lines.ravel(), self._n_rows)
        #: The most variables that a Cholesky factor may hold, so that it stays small beside X.
        self.largest_factor = min(max(math.isqrt(len(self._stored.values)) // 2, 520), 4100)

    def select(self, columns: Ints, mean: Floats) -> tuple[Dense | Sparse, Ints, float]:
        """Storage for one model's columns, their positions in it, and the work to read one.

        Only columns with gaps differ between models, and only they call for a copy.
        """
        if isinstance(self._stored, Sparse):
            starts = self._stored.starts
            entries = (starts[columns + 1] - starts[columns]).sum() / max(len(columns), 1)
            return self._stored, columns, 6.0 * float(entries) + 64  # Scattered reads are slower.
        gapped = (
            np.flatnonzero(np.isin(self._missing, columns)) if len(self._missing) else self._missing
        )
        if not len(gapped):
            return self._stored, columns, float(self._n_rows)
        lines, which = self._lines[columns], self._missing[gapped]
        fill = (mean + self._uncentring)[which, None]
        lines[np.searchsorted(columns, which)] += fill * self._lines[self._n_columns + gapped]
        return Dense(lines.ravel(), self._n_rows), np.arange(len(columns)), float(self._n_rows)

    def products(self, residuals: Floats) -> Floats:
        """Every stored column times every line of `residuals`, in one pass over X."""
        if isinstance(self._stored, Sparse):
            batches = matrix.spans(len(residuals), 24)
            parts = thread_map(
                lambda some: (self._lines @ residuals[some].T).T, batches, self._workers
            )
            return np.concatenate(parts)
        products = np.empty((len(residuals), len(self._lines)), self.dtype)
        thread_map(
            lambda span: np.matmul(residuals, self._lines[span].T, out=products[:, span]),
            matrix.spans(len(self._lines), max(2**20 // self._n_rows, 64)),
            self._workers,
        )
        return products

    def imputed(self, products: Floats, mean: Floats) -> Floats:
        """From `products`, those of one model's columns with their gaps filled."""
        own = products[..., : self._n_columns]
        if len(self._missing):
            own[..., self._missing] += (mean + self._uncentring)[self._missing] * products[
                ..., self._n_columns :
            ]
        return own
