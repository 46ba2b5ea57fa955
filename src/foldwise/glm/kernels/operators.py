"""A quadratic, as the two things that a solver asks of it.

`partial` reads one component of the gradient from a state vector; `move` updates the state when
one coefficient changes. The state is linear in the coefficients, whichever way it is stored.
"""

from typing import NamedTuple

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.jit import by_layout, callee

# A signed index is tested for being negative at every use, which slows short columns down.
unsigned = np.uint64


class Gram(NamedTuple):
    """The Hessian itself. The state is the gradient, padded with zeros as the rows are."""

    hessian: Floats


class Dense(NamedTuple):
    """Columns of `height` values, end to end."""

    values: Floats
    height: int


class Sparse(NamedTuple):
    """Compressed columns."""

    values: Floats
    rows: Ints
    starts: Ints


class Columns(NamedTuple):
    """The Hessian X'WX of some columns, never formed, with the intercepts minimised out.

    A coefficient multiplies `scale` times one `column` in one `output`. Across the outputs, row i
    has W = diag(diagonal[:, i]) - v v', where v = coupling[:, i] or, with no coupling, 0.
    The state is the gradient in the linear predictor, output after output, and then the whitened
    gradient in the intercepts; `projection` is the effect of each coefficient on the latter.
    """

    matrix: Dense | Sparse
    column: Ints
    output: Ints
    scale: Floats
    diagonal: Floats
    coupling: Floats
    projection: Floats


span = by_layout(
    Dense=lambda matrix, j: (unsigned(j * matrix.height), unsigned((j + 1) * matrix.height)),
    Sparse=lambda matrix, j: (unsigned(matrix.starts[j]), unsigned(matrix.starts[j + 1])),
)
row_of = by_layout(
    Dense=lambda matrix, first, entry: entry - first,
    Sparse=lambda matrix, first, entry: unsigned(matrix.rows[entry]),
)


@callee
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@callee
def add_multiple(target: Floats, multiple: float, source: Floats) -> None:
    for i in range(len(source)):
        target[i] += multiple * source[i]


@callee
def copy(target: Floats, source: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@callee
def clear(target: Floats) -> None:
    for i in range(len(target)):
        target[i] = 0.0


def _gram_move(gram: Gram, state: Floats, j: int, step: float) -> None:
    row = gram.hessian[j]
    for i in range(len(state)):
        state[i] += step * row[i]


def _columns_partial(columns: Columns, state: Floats, j: int) -> float:
    matrix, (n_outputs, n_rows) = columns.matrix, columns.diagonal.shape
    first, last = span(matrix, columns.column[j])
    own, product = unsigned(columns.output[j] * n_rows), state.dtype.type(0)
    for entry in range(first, last):
        product += matrix.values[entry] * state[own + row_of(matrix, first, entry)]
    whitened = unsigned(n_outputs * n_rows)
    total = product * columns.scale[j] - columns.projection[j, 0] * state[whitened]
    if n_outputs > 1:
        for k in range(1, n_outputs):
            total -= columns.projection[j, k] * state[whitened + unsigned(k)]
    return float(total)


def _columns_move(columns: Columns, state: Floats, j: int, step: float) -> None:
    matrix, (n_outputs, n_rows) = columns.matrix, columns.diagonal.shape
    first, last = span(matrix, columns.column[j])
    output, scaled = columns.output[j], state.dtype.type(step * columns.scale[j])
    own, whitened = unsigned(output * n_rows), unsigned(n_outputs * n_rows)
    for entry in range(first, last):
        i = row_of(matrix, first, entry)
        state[own + i] += scaled * matrix.values[entry] * columns.diagonal[output, i]
    state[whitened] += step * columns.projection[j, 0]
    if n_outputs > 1:
        for k in range(1, n_outputs):
            state[whitened + unsigned(k)] += step * columns.projection[j, k]
        for k in range(len(columns.coupling)):
            residual, mine, theirs = (
                state[k * n_rows :],
                columns.coupling[output],
                columns.coupling[k],
            )
            for entry in range(first, last):
                i = row_of(matrix, first, entry)
                residual[i] -= scaled * matrix.values[entry] * mine[i] * theirs[i]


Operator = Gram | Columns
partial = by_layout(Gram=lambda gram, state, j: state[j], Columns=_columns_partial)
move = by_layout(Gram=_gram_move, Columns=_columns_move)
