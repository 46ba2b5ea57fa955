"""Coordinate descent: one pass that minimises over each group in turn."""

import math

from foldwise.arrays import Floats, Ints
from foldwise.glm.kernels.operators import Operator, clear, move, partial
from foldwise.glm.kernels.subproblem import Terms, Work, clip
from foldwise.jit import callee


@callee
def hessian_row(operator: Operator, j: int, others: Ints, out: Floats, probe: Floats) -> None:
    """H[j, others]: the gradient after a unit move in j from a zero state."""
    clear(probe)
    move(operator, probe, j, 1.0)
    for i in range(len(others)):
        out[i] = partial(operator, probe, others[i])


@callee
def _steepness(operator: Operator, members: Ints, work: Work) -> float:
    """Gershgorin's bound on the largest curvature within a group."""
    bound = 1e-300
    for j in members:
        hessian_row(operator, j, members, work.right, work.probe)
        total = 0.0
        for i in range(len(members)):
            total += abs(work.right[i])
        bound = total if total > bound else bound
    return bound


@callee
def _shrink(terms: Terms, members: Ints, pull: Floats, curvature: float, weight: float) -> float:
    """The factor t for which clip(t * pull) minimises c|b|^2/2 - pull.b + weight |b|.

    Without limits |b| = (|pull| - weight) / c. With them, |b| solves
    |b| = |clip(pull / (c + weight / |b|))|, and the unlimited value brackets it from above.
    """
    size = 0.0
    for i in range(len(members)):
        size += pull[i] ** 2
    if size <= weight**2:
        return 0.0
    low, high = 0.0, (math.sqrt(size) - weight) / curvature
    radius = high
    for _ in range(60):
        factor, reached = 1 / (curvature + weight / radius), 0.0
        for i in range(len(members)):
            reached += clip(factor * pull[i], terms.lower[members[i]], terms.upper[members[i]]) ** 2
        if reached < radius**2 * (1 - 1e-14):
            high = radius
        else:
            low = radius
        if low == high:
            break
        radius = (low + high) / 2
    return factor


@callee
def _propose_group(
    operator: Operator, state: Floats, terms: Terms, lam: float, coef: Floats, work: Work, g: int
) -> None:
    """Leave in `work.direction` the minimiser of a spherical majorant over group g."""
    members = terms.members[terms.starts[g] : terms.starts[g + 1]]
    pull, weight = work.direction, lam * terms.l1[g]
    size = 0.0
    for i in range(len(members)):
        pull[i] = -partial(operator, state, members[i])
        size += math.inf if coef[members[i]] != 0 else pull[i] ** 2
    if size > weight**2 and work.steepness[g] == 0:
        work.steepness[g] = _steepness(operator, members, work)
    for i in range(len(members)):
        j = members[i]
        pull[i] += work.steepness[g] * coef[j]
        if clip(pull[i], terms.lower[j], terms.upper[j]) == 0:
            pull[i] = 0.0
    curvature = work.steepness[g] + lam * terms.l2[members[0]] + 1e-300
    factor = _shrink(terms, members, pull, curvature, weight)
    for i in range(len(members)):
        pull[i] = clip(factor * pull[i], terms.lower[members[i]], terms.upper[members[i]])


@callee
def sweep(
    operator: Operator,
    state: Floats,
    terms: Terms,
    lam: float,
    coef: Floats,
    work: Work,
    count: int,
    negligible: float,
) -> float:
    """Update the first `count` groups of `work.active`; return the sum of curvature * step^2."""
    change = 0.0
    for g in work.active[:count]:
        first, size = terms.starts[g], terms.starts[g + 1] - terms.starts[g]
        if size > 1:
            _propose_group(operator, state, terms, lam, coef, work, g)
        for i in range(size):
            j = terms.members[first + i]
            if size > 1:
                new, curvature = work.direction[i], work.steepness[g] + lam * terms.l2[j]
            else:
                pull = work.curvature[j] * coef[j] - partial(operator, state, j)
                excess, curvature = (
                    abs(pull) - lam * terms.l1[g],
                    work.curvature[j] + lam * terms.l2[j],
                )
                if excess <= 0 and coef[j] == 0:
                    continue
                new = math.copysign(excess, pull) / curvature if excess > 0 else 0.0
                new = clip(new, terms.lower[j], terms.upper[j])
            step = new - coef[j]
            if curvature * step**2 > negligible or (new == 0 and step != 0):
                move(operator, state, j, step)
                coef[j] = new
                change += curvature * step**2
    return change
