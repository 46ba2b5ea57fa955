"""X by columns, centred and in working precision: the one copy that all models share."""

import math

import numpy as np

from foldwise.arrays import Floats, Ints, Matrix
from foldwise.glm import matrix
from foldwise.glm.kernels.blocks import LANES, sparse_products
from foldwise.glm.kernels.operators import Dense, Sparse
from foldwise.glm.problem import Problem
from foldwise.glm.solvers.base import ROWS_TO_AVERAGE
from foldwise.parallel import thread_map

_BATCH = 32


def _for_kernels(lines: Matrix) -> Sparse:
    indices = lines.indices, lines.indptr
    return Sparse(lines.data, *(i.astype(np.int32, copy=False).view(matrix.INDEX) for i in indices))


class ColumnStore:
    """Columns are padded with zeros to `height`. A gap holds 0, and `_gaps` marks it."""

    def __init__(self, problem: Problem, dtype: type, workers: int) -> None:
        X, self._missing = problem.rows.X, problem.missing
        self.dtype, self._workers, self._sparse = dtype, workers, matrix.is_sparse(X)
        (n_rows, self._n_columns), self.height = X.shape, matrix.padded(X.shape[0])
        centre = problem.centre * problem.centred
        self._uncentring = problem.centre - centre
        #: The order in which to sweep. Sparse columns go by length, which makes loops predictable.
        self.order: Ints = np.arange(self._n_columns)
        if self._sparse:
            X = matrix.shifted(X, centre)
            X = type(X)((X.data.astype(dtype, copy=False), X.indices, X.indptr), X.shape).tocsc()
            self._lines = type(X)((X.data, X.indices, X.indptr), (self.height, X.shape[1])).T
            self._stored = _for_kernels(self._lines)
            self.order = np.argsort(-np.diff(X.indptr), kind="stable")
        else:
            self._lines = matrix.aligned_zeros((matrix.padded(self._n_columns), self.height), dtype)

            def copy(span: slice) -> None:
                out = self._lines[span, :n_rows]
                np.subtract(X[:, span].T, centre[span, None], out=out, casting="same_kind")

            thread_map(copy, matrix.spans(self._n_columns, max(2**18 // n_rows, 16)), workers)
            self._gaps = np.isnan(self._lines[self._missing])
            self._lines[self._missing] = np.where(self._gaps, 0, self._lines[self._missing])
        #: The work of a `partial` and of a `move`, for each value in a column.
        self._costs = np.array([1, 1 if problem.family.quadratic else problem.n_outputs + 0.5])
        #: The squared error that each coefficient's updates leave in the residuals, as their share.
        self.rounding = 8 * float(np.finfo(dtype).eps) ** 2
        #: The most variables that a Cholesky factor may hold, so that it stays small beside X.
        room = math.isqrt(self._lines.size) // 2
        least = 200 if self._sparse and n_rows > ROWS_TO_AVERAGE else 520
        self.largest_factor = min(max(room, least), 4100)

    def lines(self, columns: Ints, mean: Floats) -> Matrix:
        """A copy of some columns, as lines, with the gaps filled by one model's `mean`."""
        lines = self._lines[columns]
        if len(self._missing):
            _, own, which = np.intersect1d(columns, self._missing, True, return_indices=True)
            lines[own] += (mean + self._uncentring)[columns[own], None] * self._gaps[which]
        return lines

    def select(
        self, model: Ints, columns: Ints, means: Floats
    ) -> tuple[Dense | Sparse, Ints, Floats]:
        """Storage for these coefficients' columns, their positions in it, and each model's costs.

        Short sparse columns are read faster once they lie together, so the models share a copy of
        those that any of them uses. Dense ones are copied only if each model must fill their gaps.
        """
        stored: Dense | Sparse
        positions: Ints
        reading = np.full(len(means), float(self.height))
        if self._sparse:
            used = np.zeros(self._n_columns, bool)
            used[columns] = True
            copied, position = self.order[used[self.order]], np.empty(len(used), matrix.INDEX)
            position[copied] = np.arange(len(copied))
            stored, positions = _for_kernels(self._lines[copied]), position[columns]
            entries = np.bincount(model, np.diff(stored.starts)[positions], len(means))
            counts = np.bincount(model, minlength=len(means))
            reading = 10 * entries / np.maximum(counts, 1) + 100  # Scattered reads are slow.
        elif len(self._missing):
            keys, positions = np.unique(model * self._n_columns + columns, return_inverse=True)
            owner, own = np.divmod(keys, self._n_columns)
            parts = [self.lines(own[owner == m], mean) for m, mean in enumerate(means)]
            stored = Dense(np.concatenate(parts).ravel(), self.height)
        else:
            stored, positions = Dense(self._lines.ravel(), self.height), columns
        return stored, positions.astype(matrix.INDEX, copy=False), reading[:, None] * self._costs

    def _sparse_products(self, columns: Ints, lines: Floats, workers: int) -> Floats:
        across: Floats = np.zeros((self.height, -(-len(lines) // LANES) * LANES), self.dtype)
        across[:, : len(lines)] = lines.T

        def multiply(own: Ints) -> Floats:
            out: Floats = np.empty((across.shape[1], len(own)), self.dtype)
            sparse_products(self._stored, own.astype(matrix.INDEX), across, out)
            return out[: len(lines)]

        parts = np.array_split(columns, 1 if workers == 1 else 8 * workers)
        return np.concatenate(thread_map(multiply, parts, workers), axis=1)

    def some_products(self, columns: Ints, residuals: Floats, mean: Floats) -> Floats:
        """These columns times one model's residuals (..., rows)."""
        lines = residuals.reshape(-1, self.height)
        if self._sparse:
            products = self._sparse_products(columns, lines, workers=1)
        else:
            products = np.ascontiguousarray((self.lines(columns, mean) @ lines.T).T)
        return products.reshape(*residuals.shape[:-1], -1)

    def products(self, residuals: Floats, means: Floats) -> Floats:
        """Every column times each model's residuals (models, outputs, rows), in one pass over X."""
        lines = residuals.reshape(-1, self.height)
        if self._sparse:
            products = self._sparse_products(np.arange(self._n_columns), lines, self._workers)
            return products.reshape(*residuals.shape[:2], -1)
        # Small batches stay in cache, which spares BLAS from repacking X.
        batches, across = self._lines.reshape(-1, _BATCH, self.height), lines.T.copy()
        products = np.empty((len(batches), _BATCH, len(lines)), self.dtype)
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
