"""Newton steps on a working set, for a loss that ties its rows together.

Row weights alone model the Cox loss poorly once the risks spread out, and steps on them crawl. A
working set is small enough for its true Hessian, and is then a lockstep fit of one model.
"""

import numpy as np

from foldwise.arrays import Floats
from foldwise.glm.kernels.on_columns import Point
from foldwise.glm.kernels.on_gram import Points
from foldwise.glm.kernels.subproblem import Terms
from foldwise.glm.solvers.base import MAX_NEWTON_STEPS
from foldwise.glm.solvers.column_newton import Solved, TrainingLoss
from foldwise.glm.solvers.newton_steps import NewtonSteps
from foldwise.glm.solvers.quadratics import Quadratics, new_hessians


def follow_coupled(
    loss: TrainingLoss,
    lines: Floats,
    terms: Terms,
    last: Floats,
    lambdas: Floats,
    tolerance: Floats,
) -> list[Solved]:
    """Solve at each penalty from the coefficients `last`. `lines` are the standardized columns."""
    size = len(lines)
    # With a deviance of 1 throughout, `tol` is the tolerance itself.
    quadratics = Quadratics(new_hessians(1, size, single=False), np.ones(1), workers=1)

    def refresh(coef: Floats) -> None:
        hessian = loss.family.hessian(*loss.at((coef @ lines)[None, None]), lines.T)
        quadratics.hessians[0, :, :size] = hessian + 1e-13 * np.eye(size)
        quadratics.hessians_changed(slice(None))

    coef = last[None, None].copy()
    refresh(coef[0, 0])
    anchor = Points(coef, loss.residuals(coef @ lines) @ lines.T, np.ones((1, 1)))
    stacked = Terms(*terms[:3], terms.l2[None], terms.lower[None, None], terms.upper[None, None])
    steps = NewtonSteps(quadratics, anchor, lambdas, stacked, np.sqrt(tolerance))
    slow: Floats = np.eye(1, len(lambdas), len(lambdas) // 2)
    for iteration in range(MAX_NEWTON_STEPS):
        trial = steps.trial()
        gradient = loss.residuals((trial[0] @ lines)[:, None])[:, 0] @ lines.T
        accepted = steps.judge(gradient[None], np.ones(len(lambdas)), iteration)
        if slow.any() and accepted[0, slow.argmax()]:
            refresh(trial[0, slow.argmax()])
        slow = steps.step_from(accepted, iteration)
        if not steps.open.any():
            break
    coefs = steps.solutions().coef[0]
    etas = (coefs @ lines)[:, None, None]
    points = [Point(coef, np.zeros((1, 1)), eta) for coef, eta in zip(coefs, etas, strict=True)]
    return list(zip(points, loss.residuals(etas), steps.converged()[:, None], strict=True))
