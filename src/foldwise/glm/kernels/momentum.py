"""Momentum between sweeps, which takes about the square root of their number."""

from foldwise.arrays import Floats
from foldwise.glm.kernels.operators import Operator, copy, move
from foldwise.glm.kernels.subproblem import Terms, Work, continued
from foldwise.jit import callee

# The rows of `work.history`: where this sweep began, and where the one before began and ended.
BEGAN, LAST_BEGAN, LAST_ENDED = range(3)


@callee
def progress(coef: Floats, work: Work) -> float:
    """The share of the error that a sweep removes, along the direction of travel.

    A sweep's step is that share of the way to the minimum. So between two sweeps, the step shrinks
    by that share of the distance between their starts.
    """
    began, last_began, last_ended = (
        work.history[BEGAN],
        work.history[LAST_BEGAN],
        work.history[LAST_ENDED],
    )
    shrinkage, distance = 0.0, 1e-300
    for j in range(len(coef)):
        travel = began[j] - last_began[j]
        shrinkage += work.curvature[j] * travel * (travel - (coef[j] - last_ended[j]))
        distance += work.curvature[j] * travel * travel
    return shrinkage / distance


@callee
def coast(
    operator: Operator, state: Floats, terms: Terms, coef: Floats, work: Work, share: float
) -> None:
    """Go on by `share` of the way from the last sweep's end to this one's, and remember this."""
    began, last_ended, last_state = work.history[BEGAN], work.history[LAST_ENDED], work.last_state
    copy(work.history[LAST_BEGAN], began[: len(coef)])
    if share == 0:
        copy(last_state, state)
        copy(last_ended, coef)
        return
    for i in range(len(state)):
        state[i], last_state[i] = state[i] + share * (state[i] - last_state[i]), state[i]
    for j in range(len(coef)):
        free, last_ended[j] = coef[j] + share * (coef[j] - last_ended[j]), coef[j]
        coef[j] = continued(free, coef[j], terms.lower[j], terms.upper[j])
        if coef[j] != free:
            move(operator, state, j, coef[j] - free)
