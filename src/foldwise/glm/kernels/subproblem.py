"""What the kernels are given: the penalty, the point, and room to work."""

from typing import NamedTuple

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.glm.matrix import INDEX, aligned_zeros
from foldwise.jit import inlined

# What a solver remembers between calls, as positions in `Work.memory`.
FACTOR_SIZE, FACTOR_PENALTY, SWEEP_PROGRESS, SETBACKS, PATIENCE = range(5)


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
    curvature: Floats
    probe: Floats
    last_state: Floats
    history: Floats
    active: Ints
    steepness: Floats
    target: Floats
    slope: Floats
    side: Floats
    right: Floats
    direction: Floats


def new_memory(*shape: int, sparse: bool = False) -> Floats:
    """The memory of a solver that has factored nothing and has yet to time a sweep."""
    memory = np.zeros((*shape, 5))
    memory[..., SWEEP_PROGRESS] = 0.3
    # The recent setbacks that call for a random order, which costs sparse columns far more.
    memory[..., PATIENCE] = 30 if sparse else 3
    return memory


def new_scratch(n_coefficients: int, state: Floats) -> tuple[Array, ...]:
    """The fields of `Work` from `curvature` on."""
    rows = np.zeros((10, n_coefficients))
    states = (aligned_zeros(state.shape, state.dtype) for _ in range(2))
    return rows[0], *states, rows[7:], np.empty(n_coefficients, INDEX), *rows[1:7]


@inlined
def clip(value: float, lower: float, upper: float) -> float:
    raised = lower if value < lower else value
    return upper if raised > upper else raised


@inlined
def continued(value: float, origin: float, lower: float, upper: float) -> float:
    """An extrapolated `value`, stopped at zero and at the limits. A zero `origin` stays zero."""
    return clip(value, lower, upper) if value * origin > 0 else 0.0
