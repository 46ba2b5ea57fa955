"""A Newton step on the nonzero coefficients, for when sweeps crawl."""

import math

from foldwise.arrays import Floats
from foldwise.glm.kernels import cholesky
from foldwise.glm.kernels.operators import Operator, copy, move, partial
from foldwise.glm.kernels.subproblem import FACTOR_SIZE, Terms, Work
from foldwise.glm.kernels.sweep import hessian_row
from foldwise.jit import callee

# How a coefficient takes part in a Newton step, as values of `work.side`.
_FIXED, _FREE, _SIGNED = 0.0, 1.0, 2.0


@callee
def _attempt(
    operator: Operator, state: Floats, terms: Terms, lam: float, coef: Floats, work: Work
) -> bool:
    """Move to `work.target` if the objective is lower there.

    Along a line, a quadratic changes by the step times its gradient half way. No
    objectives are subtracted, so the comparison holds for steps of 1e-10.
    """
    target, halfway = work.target, work.probe
    copy(halfway, state)
    rise = 0.0
    for j in range(len(coef)):
        if target[j] != coef[j]:
            move(operator, halfway, j, (target[j] - coef[j]) / 2)
    for g in range(len(terms.l1)):
        before = after = growth = 0.0
        for position in range(terms.starts[g], terms.starts[g + 1]):
            j = terms.members[position]
            before, after, step = before + coef[j] ** 2, after + target[j] ** 2, target[j] - coef[j]
            if step != 0:
                gained = step * (target[j] + coef[j])
                growth += gained
                rise += step * partial(operator, halfway, j) + lam * terms.l2[j] * gained / 2
        if growth != 0:
            rise += lam * terms.l1[g] * growth / (math.sqrt(before) + math.sqrt(after))
    lower = -math.inf < rise < 0
    if lower:
        for i in range(len(state)):
            state[i] = 2 * halfway[i] - state[i]
        copy(coef, target[: len(coef)])
    return lower


@callee
def _forget(work: Work, size: int, position: int) -> None:
    cholesky.remove(work.factor, size, position, work.direction)
    for i in range(position, size - 1):
        work.order[i], work.right[i] = work.order[i + 1], work.right[i + 1]


@callee
def _factor_free_set(
    operator: Operator,
    state: Floats,
    terms: Terms,
    lam: float,
    coef: Floats,
    work: Work,
    count: int,
) -> int:
    """Bring the factor to the coefficients at which the objective is smooth; return their number.

    Their gradient, penalty included, is left in `work.slope`. A group of norm r adds
    (lambda * l1 / r) (I - b b' / r^2) to the Hessian, which is zero for a single coefficient.
    """
    size, known = int(work.memory[FACTOR_SIZE]), work.side
    for j in range(len(coef)):
        known[j] = _FIXED
    for position in range(size - 1, -1, -1):
        j = work.order[position]
        if coef[j] != 0 and terms.lower[j] < coef[j] < terms.upper[j]:
            known[j] = _FREE
        else:
            _forget(work, size, position)
            size -= 1
    for g in work.active[:count]:
        members = terms.members[terms.starts[g] : terms.starts[g + 1]]
        square, first = 0.0, size
        for j in members:
            square += coef[j] ** 2
        for j in members:
            if coef[j] == 0 or not terms.lower[j] < coef[j] < terms.upper[j]:
                continue
            bend, ridge = lam * terms.l1[g] / math.sqrt(square), lam * terms.l2[j]
            work.slope[j] = partial(operator, state, j) + (ridge + bend) * coef[j]
            if known[j] == _FIXED:
                hessian_row(operator, j, work.order[:size], work.direction, work.probe)
                diagonal = work.curvature[j] + ridge
                if len(members) > 1:
                    diagonal += bend * (1 - coef[j] ** 2 / square)
                    for i in range(first, size):
                        work.direction[i] -= bend * coef[j] * coef[work.order[i]] / square
                cholesky.append(work.factor, size, work.direction, diagonal)
                work.order[size] = j
                size += 1
            known[j] = _SIGNED if len(members) == 1 and bend > 0 else _FREE
    return size


@callee
def newton_step(
    operator: Operator,
    state: Floats,
    terms: Terms,
    lam: float,
    coef: Floats,
    work: Work,
    count: int,
) -> bool:
    """Minimise over the nonzero coefficients, letting go of each that meets a kink.

    Returns whether that lowered the objective. If not, nothing has moved.
    """
    size = _factor_free_set(operator, state, terms, lam, coef, work, count)
    target, order, direction = work.target, work.order, work.direction
    copy(target, coef)
    for i in range(size):
        work.right[i] = -work.slope[order[i]]
    while size > 0:
        copy(direction, work.right[:size])
        cholesky.solve(work.factor, size, direction)
        reach, blocked, wall = 1.0, -1, 0.0
        for i in range(size):
            j = order[i]
            limit = terms.upper[j] if direction[i] > 0 else terms.lower[j]
            if work.side[j] == _SIGNED and direction[i] * coef[j] < 0:
                limit = 0.0
            if abs(limit - target[j]) < reach * abs(direction[i]):
                reach, blocked, wall = abs((limit - target[j]) / direction[i]), i, limit
        for i in range(size):
            target[order[i]] += reach * direction[i]
            work.right[i] *= 1 - reach
        if blocked < 0:
            break
        target[order[blocked]] = wall
        _forget(work, size, blocked)
        size -= 1
    work.memory[FACTOR_SIZE] = size
    return _attempt(operator, state, terms, lam, coef, work)
