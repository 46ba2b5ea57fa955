"""An upper triangular factor R, with R'R = H, that gains and loses one variable at a time."""

import math

from foldwise.arrays import Floats
from foldwise.glm.kernels.operators import copy, dot
from foldwise.jit import callee

# Collinear columns make H singular. A pivot this small, relative to the diagonal, turns the Newton
# step into a long stride along the flat direction, which ends where a coefficient reaches zero.
DAMPING = 1e-11


@callee
def _forward(factor: Floats, size: int, vector: Floats) -> None:
    """vector <- R'^-1 vector, four rows at a time so that `vector` is rewritten less often."""
    for top in range(0, size, 4):
        bottom = top + 4 if top + 4 < size else size
        for i in range(top, bottom):
            vector[i] /= factor[i, i]
            for j in range(i + 1, bottom):
                vector[j] -= vector[i] * factor[i, j]
        if bottom < size:
            rest = vector[bottom:size]
            a, b, c, d = vector[top], vector[top + 1], vector[top + 2], vector[top + 3]
            row_a, row_b = factor[top][bottom:], factor[top + 1][bottom:]
            row_c, row_d = factor[top + 2][bottom:], factor[top + 3][bottom:]
            for j in range(len(rest)):
                rest[j] -= a * row_a[j] + b * row_b[j] + c * row_c[j] + d * row_d[j]


@callee
def solve(factor: Floats, size: int, vector: Floats) -> None:
    """vector <- H^-1 vector."""
    _forward(factor, size, vector)
    for i in range(size - 1, -1, -1):
        vector[i] = (vector[i] - dot(factor[i][i + 1 : size], vector[i + 1 :])) / factor[i, i]


@callee
def append(factor: Floats, size: int, row: Floats, diagonal: float) -> None:
    """Add a variable whose entries of H against the others are `row`, which is overwritten."""
    _forward(factor, size, row)
    for i in range(size):
        factor[i, size] = row[i]
    pivot = diagonal - dot(row[:size], row)
    factor[size, size] = math.sqrt(abs(pivot) + DAMPING * diagonal)


@callee
def remove(factor: Floats, size: int, position: int, carry: Floats) -> None:
    """Delete a variable: its row is rotated into each later row, and everything closes up."""
    for i in range(position):
        tail = factor[i][position:size]
        for j in range(len(tail) - 1):
            tail[j] = tail[j + 1]
    copy(carry[position:], factor[position][position:size])
    for i in range(position + 1, size):
        old, new, rest = factor[i][i:size], factor[i - 1][i - 1 :], carry[i:]
        length = math.sqrt(old[0] ** 2 + rest[0] ** 2)
        cosine, sine = old[0] / length, rest[0] / length
        for j in range(len(old)):
            new[j] = cosine * old[j] + sine * rest[j]
            rest[j] = cosine * rest[j] - sine * old[j]
