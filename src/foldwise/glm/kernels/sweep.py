"""Coordinate descent: one pass that minimises over each group in turn."""

import math

from foldwise.arrays import Floats, Ints
from foldwise.glm.kernels.operators import Operator, clear, move, partial
from foldwise.glm.kernels.subproblem import Terms, Work, clip
from foldwise.jit import callee, inlined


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


@inlined
def _step_to(
    operator: Operator,
    state: Floats,
    coef: Floats,
    j: int,
    new: float,
    curvature: float,
    negligible: float,
) -> float:
    step: float = new - coef[j]
    if curvature * step**2 <= negligible and (new != 0 or step == 0):
        return 0.0
    move(operator, state, j, step)
    coef[j] = new
    return curvature * step**2


@callee
def _update_group(
    operator: Operator,
    state: Floats,
    terms: Terms,
    lam: float,
    coef: Floats,
    work: Work,
    g: int,
    negligible: float,
) -> float:
    """Minimise a spherical majorant over group g."""
    members = terms.members[terms.starts[g] : terms.starts[g + 1]]
    pull, weight = work.direction, lam * terms.l1[g]
    size = 0.0
    for i in range(len(members)):
        pull[i] = -partial(operator, state, members[i])
        size += math.inf if coef[members[i]] != 0 else pull[i] ** 2
    if size <= weight**2:
        return 0.0
    if work.steepness[g] == 0:
        work.steepness[g] = _steepness(operator, members, work)
    for i in range(len(members)):
        j = members[i]
        pull[i] += work.steepness[g] * coef[j]
        if clip(pull[i], terms.lower[j], terms.upper[j]) == 0:
            pull[i] = 0.0
    curvature = work.steepness[g] + lam * terms.l2[members[0]] + 1e-300
    factor, change = _shrink(terms, members, pull, curvature, weight), 0.0
    for i in range(len(members)):
        j = members[i]
        new = clip(factor * pull[i], terms.lower[j], terms.upper[j])
        change += _step_to(operator, state, coef, j, new, curvature, negligible)
    return change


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
    for position in range(count):
        g = work.active[position]
        first = terms.starts[g]
        if terms.starts[g + 1] > first + 1:
            change += _update_group(operator, state, terms, lam, coef, work, g, negligible)
            continue
        j = terms.members[first]
        old, curvature = coef[j], work.curvature[j] + lam * terms.l2[j]
        inverse = 1 / curvature  # Done here, the division need not wait for the gradient.
        pull = work.curvature[j] * old - partial(operator, state, j)
        threshold = lam * terms.l1[g]
        if old == 0 and abs(pull) <= threshold:
            continue
        new = (pull - clip(pull, -threshold, threshold)) * inverse
        new = clip(new, terms.lower[j], terms.upper[j])
        change += _step_to(operator, state, coef, j, new, curvature, negligible)
    return change
