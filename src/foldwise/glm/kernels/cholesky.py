"""An upper triangular factor R, with R'R = H, that gains and loses one variable at a time."""

import math

from foldwise.arrays import Floats
from foldwise.glm.kernels.operators import copy, dot, unsigned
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
            value = vector[i] = vector[i] * (1 / factor[i, i])  # The division need not wait.
            for j in range(unsigned(i + 1), unsigned(bottom)):
                vector[j] -= value * factor[i, j]
        if bottom < size:
            a, b, c, d = vector[top], vector[top + 1], vector[top + 2], vector[top + 3]
            for j in range(unsigned(bottom), unsigned(size)):
                upper = a * factor[top, j] + b * factor[top + 1, j]
                vector[j] -= upper + c * factor[top + 2, j] + d * factor[top + 3, j]


@callee
def _backward(factor: Floats, size: int, vector: Floats) -> None:
    """vector <- R^-1 vector, likewise."""
    for top in range((size - 1) // 4 * 4, -1, -4):
        bottom = top + 4 if top + 4 < size else size
        if bottom < size:
            a = b = c = d = 0.0
            for j in range(unsigned(bottom), unsigned(size)):
                a, b = a + factor[top, j] * vector[j], b + factor[top + 1, j] * vector[j]
                c, d = c + factor[top + 2, j] * vector[j], d + factor[top + 3, j] * vector[j]
            for i, known in enumerate((a, b, c, d)):
                vector[top + i] -= known
        for i in range(bottom - 1, top - 1, -1):
            value = vector[i] = vector[i] * (1 / factor[i, i])
            for j in range(unsigned(top), unsigned(i)):
                vector[j] -= value * factor[j, i]


@callee
def solve(factor: Floats, size: int, vector: Floats) -> None:
    """vector <- H^-1 vector."""
    _forward(factor, size, vector)
    _backward(factor, size, vector)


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
