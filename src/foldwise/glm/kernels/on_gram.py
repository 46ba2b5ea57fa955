"""Many models at many penalties, each model with its Hessian stored in full."""

from typing import NamedTuple

from foldwise.arrays import Array, Bools, Floats, Ints
from foldwise.glm.kernels.minimize import minimize
from foldwise.glm.kernels.operators import Gram, clear, copy, move
from foldwise.glm.kernels.subproblem import Terms, Work, clip, continued
from foldwise.jit import kernel


class Points(NamedTuple):
    """Coefficients, with the gradient and the deviance there, by model and then by slot."""

    coef: Floats
    gradient: Floats
    deviance: Floats


@kernel
def minimize_on_gram(
    models: Ints,
    hessians: Floats,
    kept: tuple[Floats, Ints, Floats],
    stacked: Terms,
    lambdas: Floats,
    points: Points,
    onward: Floats,
    pending: Bools,
    accuracy: tuple[Floats, Floats],
    gradient: Floats,
    scratch: tuple[Array, ...],
) -> None:
    """Solve the last len(lambdas) slots of `points` where `pending`, and clear those that converge.

    With no more slots than penalties, each slot starts from what it holds. With two more, the
    slots form a path: each starts from the one before plus `onward` times the last step, which is
    exact while a lasso path stays on one linear piece. In `stacked`, l2 is by model and the limits
    by model and penalty (or by model alone, with an axis of one). `gradient` is scratch.
    """
    factors, orders, memories = kept
    tol, least_deviance = accuracy
    lead, size = points.coef.shape[1] - len(lambdas), points.coef.shape[2]
    for m in models:
        gram, work = Gram(hessians[m]), Work(factors[m], orders[m], memories[m], *scratch)
        coefs, gradients, deviances = points.coef[m], points.gradient[m], points.deviance[m]
        clear(work.steepness)
        for j in range(size):
            work.curvature[j] = gram.hessian[j, j] + 1e-300
        for step in range(len(lambdas)):
            if not pending[m, step]:
                continue
            slot, box = lead + step, step % stacked.lower.shape[1]
            lower, upper = stacked.lower[m][box], stacked.upper[m][box]
            terms = Terms(stacked.starts, stacked.members, stacked.l1, stacked.l2[m], lower, upper)
            coef, origin = coefs[slot], slot - 1 if lead else slot
            copy(gradient, gradients[origin])
            if lead:
                last, before, old_gradient = coefs[origin], coefs[origin - 1], gradients[origin - 1]
                for j in range(size):
                    gradient[j] += onward[step] * (gradient[j] - old_gradient[j])
                    coef[j] = last[j] + onward[step] * (last[j] - before[j])
            for j in range(size):
                allowed = continued(coef[j], coefs[origin, j], lower[j], upper[j])
                if allowed != coef[j]:
                    move(gram, gradient, j, allowed - coef[j])
                    coef[j] = allowed
            tolerance = tol[m] ** 2 * clip(deviances[origin], least_deviance[m], 1e300)
            pending[m, step] = not minimize(
                gram, gradient, terms, lambdas[step], coef, work, tolerance, (1.0, float(size))
            )
            copy(gradients[slot], gradient[:size])
            if lead:
                change = 0.0
                for j in range(size):
                    change += (coef[j] - coefs[origin, j]) * (gradient[j] + gradients[origin, j])
                deviances[slot] = deviances[origin] + change
