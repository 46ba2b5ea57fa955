"""Minimise a penalized quadratic by whichever is cheaper: sweeps or a Newton step.

Sweeps find which coefficients are nonzero, and finish the job when columns are nearly unrelated.
Where they would crawl, a Newton step on the nonzero coefficients is exact. Its Cholesky factor is
kept from one penalty to the next, so along a lasso path it costs about as much as a sweep.
"""

import math

from foldwise.arrays import Floats, Ints
from foldwise.glm.kernels.momentum import BEGAN, coast, progress
from foldwise.glm.kernels.newton import newton_step
from foldwise.glm.kernels.operators import Operator, copy
from foldwise.glm.kernels.subproblem import (
    FACTOR_PENALTY,
    FACTOR_SIZE,
    PATIENCE,
    SETBACKS,
    SWEEP_PROGRESS,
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
def _shuffle(groups: Ints, seed: int) -> int:
    """Fisher and Yates's shuffle, on the minimal standard generator. Returns the next seed."""
    for i in range(1, len(groups)):
        seed = seed * 48271 % (2**31 - 1)
        other = seed * (i + 1) >> 31
        groups[i], groups[other] = groups[other], groups[i]
    return seed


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
    if memory[SETBACKS] < memory[PATIENCE]:
        memory[SETBACKS] *= 0.9
    negligible = 1e-6 * tolerance / (len(coef) + 1)
    everything, polished, trust, seed = True, False, 1.0, 1
    count = nonzero = 0
    previous = spent = 0.0
    for _ in range(MAX_SWEEPS):
        if everything:
            count = n_groups
            for g in range(n_groups):
                work.active[g] = g
        # Where many columns share one strong factor, as genes do, a fixed order chases it round in
        # circles and a random one is tens of times quicker. But it costs cache misses, and the
        # lasso should prefer the first of two equal columns, so it waits for signs of circling.
        shuffled = memory[SETBACKS] >= memory[PATIENCE]
        if shuffled:
            seed = _shuffle(work.active[:count], seed)
        if previous == 0:
            coast(operator, state, terms, coef, work, 0.0)
        copy(work.history[BEGAN], coef)
        change = sweep(operator, state, terms, lam, coef, work, count, negligible)
        if not change < math.inf:
            return False
        if everything:
            if change == 0:
                return True
            count, nonzero = _list_active(terms, coef, work)
        # Fast modes die first and flatter the progress, so it is quick to fall and slow to rise.
        if previous > 0 and change > 0:
            observed = 1 - math.sqrt(change / previous) if shuffled else progress(coef, work)
            observed = clip(observed, 5e-4, 0.7)
            memory[SWEEP_PROGRESS] = clip(
                0.8 * memory[SWEEP_PROGRESS] + 0.2 * observed, 0, observed
            )
        # Each plain sweep would change `rate` times what the last did: a geometric series is left.
        rate, root = (1 - memory[SWEEP_PROGRESS]) ** 2, math.sqrt(memory[SWEEP_PROGRESS])
        excess = change * rate / (1 - rate) / tolerance
        remaining = math.log(excess) / (-2 * math.log(1 - root)) if excess > 1 else 0.0
        # Sweeps already spent count too, so a wrong forecast at most doubles the cost.
        newton = _newton_in_sweeps(coef, work, nonzero, costs) < 4 + remaining + spent
        if excess <= 1 and everything and (polished or not newton):
            return True
        everything = newton or remaining <= 1 or costs[0] <= 1
        if newton:
            helped = newton_step(operator, state, terms, lam, coef, work, count)
            polished, previous, spent = excess <= 1, 0.0, 0.0 if helped else -10.0 - remaining
            if grouped or not helped:
                memory[FACTOR_SIZE] = 0
            continue
        # A little over Nesterov's share, as slower modes lie unseen. Sweeps are not symmetric, so
        # nothing guarantees it: each setback trims it.
        setback = change >= previous > 0
        trust *= 0.97 if setback else 1.0
        memory[SETBACKS] += setback
        share = 0.0 if setback else trust * clip(1 - 1.3 * root, 0, 1)
        coast(operator, state, terms, coef, work, share)
        previous, spent = change, spent + 1
    return False
