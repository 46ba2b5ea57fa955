"""What the kernels are given: the penalty, the point, and room to work."""

from typing import NamedTuple

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.glm.matrix import aligned_zeros
from foldwise.jit import callee

ANDERSON_DEPTH = 5

# What a solver remembers between calls, as positions in `Work.memory`.
FACTOR_SIZE, FACTOR_PENALTY, SWEEP_RATE = range(3)


class Terms(NamedTuple):
    """lambda * (sum over groups of l1 * |b_group| + sum of l2 * b^2 / 2), lower <= b <= upper.

    Group g is members[starts[g]:starts[g + 1]]. For the lasso every group has one member.
    """

    starts: Ints
    members: Ints
    l1: Floats
    l2: Floats
    lower: Floats
    upper: Floats


class Work(NamedTuple):
    """`factor`, `order` and `memory` outlive a call; the rest is scratch."""

    factor: Floats
    order: Ints
    memory: Floats
    probe: Floats
    history: Floats
    active: Ints
    curvature: Floats
    steepness: Floats
    target: Floats
    slope: Floats
    side: Floats
    right: Floats
    direction: Floats


def new_memory(*shape: int) -> Floats:
    """The memory of a solver that has factored nothing and has yet to time a sweep."""
    memory = np.zeros((*shape, 3))
    memory[..., SWEEP_RATE] = 0.5
    return memory


def new_scratch(n_coefficients: int, state_size: int) -> tuple[Array, ...]:
    """The fields of `Work` from `probe` on."""
    rows = np.zeros((ANDERSON_DEPTH + 8, max(n_coefficients, ANDERSON_DEPTH**2)))
    return aligned_zeros((state_size,)), rows[7:], np.empty(n_coefficients, np.int64), *rows[:7]


@callee
def clip(value: float, lower: float, upper: float) -> float:
    return lower if value < lower else upper if value > upper else value


@callee
def continued(value: float, origin: float, lower: float, upper: float) -> float:
    """An extrapolated `value`, stopped at zero and at the limits. A zero `origin` stays zero."""
    return clip(value, lower, upper) if value * origin > 0 else 0.0
