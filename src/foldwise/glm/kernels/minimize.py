"""Minimise a penalized quadratic by whichever is cheaper: sweeps or a Newton step.

Sweeps find which coefficients are nonzero, and finish the job when columns are nearly unrelated.
Where they would crawl, a Newton step on the nonzero coefficients is exact. Its Cholesky factor is
kept from one penalty to the next, so along a lasso path it costs about as much as a sweep.
"""

import math

from foldwise.arrays import Floats
from foldwise.glm.kernels.leaps import aim_by_anderson, aim_by_newton, attempt
from foldwise.glm.kernels.operators import Operator, copy
from foldwise.glm.kernels.subproblem import (
    ANDERSON_DEPTH,
    FACTOR_PENALTY,
    FACTOR_SIZE,
    SWEEP_RATE,
    Terms,
    Work,
    clip,
)
from foldwise.glm.kernels.sweep import sweep
from foldwise.jit import callee

MAX_SWEEPS = 20_000


@callee
def _list_active(terms: Terms, coef: Floats, work: Work) -> tuple[int, int]:
    """Put the groups in use first in `work.active`; count them and their coefficients."""
    count = nonzero = 0
    for g in range(len(terms.l1)):
        used = 0
        for position in range(terms.starts[g], terms.starts[g + 1]):
            used += coef[terms.members[position]] != 0
        work.active[count] = g
        count += used > 0
        nonzero += used
    return count, nonzero


@callee
def _newton_in_sweeps(coef: Floats, work: Work, nonzero: int, costs: tuple[float, float]) -> float:
    """What a Newton step would cost, in sweeps, given the costs of `partial` and `move`."""
    if nonzero > len(work.factor):
        return math.inf
    kept = 0.0
    for j in work.order[: int(work.memory[FACTOR_SIZE])]:
        kept += coef[j] != 0
    reading, moving = costs
    size = float(nonzero)
    entries = (size - kept) * moving + (size**2 - kept**2) / 2 * (reading + 16)
    factoring = (size**3 - kept**3) / 6 + size**2 * (1 + float(work.memory[FACTOR_SIZE]) - kept)
    return 1.5 + (entries + factoring) / (size * (reading + moving + 64) + 1)


@callee
def minimize(
    operator: Operator,
    state: Floats,
    terms: Terms,
    lam: float,
    coef: Floats,
    work: Work,
    tolerance: float,
    costs: tuple[float, float],
) -> bool:
    """Move `coef` and `state` to within `tolerance` of the minimum, in the squared Hessian norm.

    Returns whether that was reached. `costs` are the multiply-adds in a `partial` and a `move`.
    """
    memory, n_groups = work.memory, len(terms.l1)
    grouped = n_groups < len(coef)
    if lam != memory[FACTOR_PENALTY]:
        for j in work.order[: int(memory[FACTOR_SIZE])]:
            if terms.l2[j] > 0:
                memory[FACTOR_SIZE] = 0
        memory[FACTOR_PENALTY] = lam
    negligible = 1e-6 * tolerance / (len(coef) + 1)
    everything, polished = True, False
    count = nonzero = remembered = 0
    previous = spent = 0.0
    for _ in range(MAX_SWEEPS):
        if everything:
            count = n_groups
            for g in range(n_groups):
                work.active[g] = g
        change = sweep(operator, state, terms, lam, coef, work, count, negligible)
        if not change < math.inf:
            return False
        if everything:
            if change == 0:
                return True
            count, nonzero = _list_active(terms, coef, work)
        # If each sweep changes `rate` times what the last did, a geometric series is left to do.
        # Fast modes die first and flatter the rate, so it is quick to rise and slow to fall.
        if 0 < change < previous:
            observed = clip(change / previous, 0.1, 0.999)
            memory[SWEEP_RATE] = clip(0.8 * memory[SWEEP_RATE] + 0.2 * observed, observed, 1.0)
        rate = memory[SWEEP_RATE]
        excess = change * rate / (1 - rate) / tolerance
        remaining = math.log(excess) / -math.log(rate) if excess > 1 else 0.0
        # Sweeps already spent count too, so a wrong forecast at most doubles the cost.
        newton = _newton_in_sweeps(coef, work, nonzero, costs) < 4 + remaining / 2 + spent
        if excess <= 1 and everything and (polished or not newton):
            return True
        previous, spent = change, spent + 1
        everything = remaining <= 1 or costs[0] <= 1
        copy(work.history[remembered], coef)
        remembered += 1
        if newton:
            aim_by_newton(operator, state, terms, lam, coef, work, count)
            polished = excess <= 1
            if grouped:
                memory[FACTOR_SIZE] = 0
        elif remembered > ANDERSON_DEPTH:
            aim_by_anderson(terms, coef, work)
        else:
            continue
        helped = attempt(operator, state, terms, lam, coef, work)
        if newton:
            spent = 0.0 if helped else -2.0 * ANDERSON_DEPTH - remaining / 2
            if not helped:
                memory[FACTOR_SIZE] = 0
        everything, remembered, previous = True, 0, 0.0
    return False
