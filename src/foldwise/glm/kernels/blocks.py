"""Blocks of X and of its products, each handled in one pass over memory."""

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.glm.kernels.operators import Sparse, span, unsigned
from foldwise.jit import kernel

LANES = 6


@kernel
def place_rows(X: Floats, centre: Floats, positions: Ints, block: Floats) -> None:
    """block[positions[i], :p] = X[i] - centre.

    X is read in row order, so that in either memory layout each cache line is fetched once.
    """
    for i in range(X.shape[0]):
        row = block[positions[i]]
        for j in range(X.shape[1]):
            row[j] = X[i, j] - centre[j]


@kernel
def standardize_products(
    products: Floats, n_outputs: int, shift: Floats, scale: Floats, damping: float, out: Floats
) -> None:
    """From each model's cross-products of [z 1], those of [(z - shift) * scale, 1].

    There is a block of them for each pair of outputs. The diagonal grows by the share `damping`.
    """
    p = shift.shape[1]
    for m in range(len(products)):
        shifts, scales = shift[m], scale[m]
        for top in range(0, n_outputs * (p + 1), p + 1):
            for left in range(0, n_outputs * (p + 1), p + 1):
                sums = products[m, top + p][left:]
                for i in range(p + 1):
                    row, new = products[m, top + i][left:], out[m, top + i][left:]
                    own_shift, own_scale = (shifts[i], scales[i]) if i < p else (0.0, 1.0)
                    total = np.float64(row[p]) - own_shift * sums[p]
                    for j in range(p):
                        new[j] = (row[j] - own_shift * sums[j] - shifts[j] * total) * (
                            own_scale * scales[j]
                        )
                    new[p] = total * own_scale
                    if top == left:
                        new[i] *= 1 + damping


@kernel
def sparse_products(matrix: Sparse, columns: Ints, across: Floats, out: Floats) -> None:
    """out[:, s] = across' column columns[s], for a multiple of `LANES` vectors `across`."""
    for s in range(len(columns)):
        first, last = span(matrix, columns[s])
        for lane in range(0, len(out), LANES):
            a = b = c = d = e = f = out.dtype.type(0)
            for entry in range(first, last):
                value, row = matrix.values[entry], across[matrix.rows[entry], unsigned(lane) :]
                a, b, c = a + value * row[0], b + value * row[1], c + value * row[2]
                d, e, f = d + value * row[3], e + value * row[4], f + value * row[5]
            for i, total in enumerate((a, b, c, d, e, f)):
                out[lane + i, s] = total
