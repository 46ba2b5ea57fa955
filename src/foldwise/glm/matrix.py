"""The few operations on X that differ between dense and sparse storage."""

import math

import numpy as np
from numpy.typing import DTypeLike

from foldwise.arrays import Floats, Ints, Matrix

#: Positions that the kernels read. Being unsigned, they need no test for a negative index.
INDEX = np.uint32


def is_sparse(X: Matrix) -> bool:
    return not isinstance(X, np.ndarray)


def spans(length: int, step: int) -> list[slice]:
    """Equal slices, none longer than `step`, that cover range(length)."""
    count = -(-length // max(step, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def padded(length: int) -> int:
    """The next length that a vectorised loop covers without a remainder."""
    return -(-length // 32) * 32


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Floats:
    """Zeros that start on a cache line. Loops over unaligned vectors take half as long again."""
    size = math.prod(shape)
    spare: Floats = np.zeros(size + 16, dtype)
    start = -spare.__array_interface__["data"][0] % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


def normalised(X: Matrix) -> Matrix:
    """X as floats, dense or compressed without duplicates. It is copied only if it must be."""
    if not is_sparse(X):
        return np.asarray(X, X.dtype if X.dtype in (np.float32, np.float64) else float)
    from scipy import sparse

    X = (sparse.csc_array if X.format == "csc" else sparse.csr_array)(X, dtype=float)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def size_in_bytes(X: Matrix) -> int:
    return int(X.data.nbytes + X.indices.nbytes if is_sparse(X) else X.nbytes)


def dense(X: Matrix) -> Floats:
    """A small block as an array."""
    return np.asarray(X.toarray() if is_sparse(X) else X)


def typical(sample: Floats) -> Floats:
    """Of nine rows, the median of three medians of three. NaN is passed over.

    Unlike a mean it ignores an outlier, is exactly the value of a constant column, and is zero for
    a sparse one. Subtracting it is all the centring that the arithmetic needs.
    """
    for _ in range(2):
        a, b, c = sample.reshape(3, len(sample) // 3, -1)
        sample = np.fmax(np.fmin(a, b), np.fmin(np.fmax(a, b), c))
    return np.asarray(sample[0], float)


def shifted(X: Matrix, centre: Floats) -> Matrix:
    """Sparse X - centre, where centre is nonzero only for columns that are mostly nonzero."""
    if not centre.any():
        return X
    from scipy import sparse

    return X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(centre[None])


def take(X: Matrix, rows: Ints | None, columns: Ints | None) -> Matrix:
    """X[rows][:, columns], gathered along the contiguous axis last. None takes all."""
    by_column = X.format == "csc" if is_sparse(X) else X.flags.f_contiguous
    steps = [(rows, 0), (columns, 1)]
    for index, axis in reversed(steps) if by_column else steps:
        if index is None:
            continue
        if is_sparse(X):
            X = X[:, index] if axis else X[index]
        elif by_column:
            X = X.T.take(index, axis=1 - axis).T
        else:
            X = (
                X.take(index, axis=axis)
                if X.flags.c_contiguous
                else X[(slice(None),) * axis + (index,)]
            )
    return X


def predictors(X: Matrix, intercepts: Floats, coefs: Floats, fill: Floats | None = None) -> Floats:
    """eta (..., outputs, rows) from coefs (..., outputs, columns). NaN in X becomes `fill`."""
    if fill is not None and not is_sparse(X):
        X = np.where(np.isnan(X), fill, X)
    lines = coefs.reshape(intercepts.size, X.shape[1])
    eta = np.ascontiguousarray((X @ lines.T).T) if is_sparse(X) else lines @ X.T
    eta += intercepts.reshape(-1, 1)
    return np.asarray(eta.reshape(*intercepts.shape, X.shape[0]))


def linear_predictor(
    X: Matrix,
    intercept: Floats,
    coef: Floats,
    fill: Floats | None = None,
    offset: Floats | None = None,
) -> Floats:
    """eta (outputs, rows) of one model, whose `coef` is (columns, outputs)."""
    eta = predictors(normalised(X), intercept, coef.T, fill)
    return eta if offset is None else eta + offset
