"""Damped proximal Newton steps for a grid of points: every model at each of a few penalties."""

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm.kernels.on_gram import Points
from foldwise.glm.kernels.subproblem import Terms
from foldwise.glm.solvers.base import LEAST_DEVIANCE, allowance
from foldwise.glm.solvers.quadratics import Quadratics

# A step that is more than this share of the one before calls for a better Hessian. After a few
# steps, so does half that share.
_SLOW, _PATIENCE = 0.5, 4


class NewtonSteps:
    """Each point has a `base` with its true gradient, and a `goal` that minimises the model there.

    The first goals follow the quadratic model along the path from the last solution, which
    foresees columns entering and leaving. Most points then need one gradient and one correction.
    """

    def __init__(
        self,
        quadratics: Quadratics,
        anchor: Points,
        lambdas: Floats,
        terms: Terms,
        tol: Floats,
    ) -> None:
        self._quadratics, self._lambdas, self._tol = quadratics, lambdas, tol
        self._terms = terms
        path, self._failed = quadratics.follow(anchor, self._terms, lambdas, 0 * lambdas, tol)
        self._goal = Points(*(part[:, 2:].copy() for part in path))
        self._base = Points(*(part.repeat(len(lambdas), axis=1) for part in anchor))
        self._start_deviance = quadratics.least_deviance[:, None] / LEAST_DEVIANCE
        self._fraction = np.ones(self._failed.shape)
        self._size = self._squared_steps()
        self.open = np.ones(self._failed.shape, bool)
        self._anchor = anchor
        #: The points whose base has an interpolated gradient.
        self._sketched = ~self.open

    def _squared_steps(self) -> Floats:
        """In the Hessian norm: the modelled rise in slope along each step."""
        goal, base = self._goal, self._base
        return np.asarray(np.abs(np.vecdot(goal.coef - base.coef, goal.gradient - base.gradient)))

    def _tolerance(self) -> Floats:
        deviance = np.maximum(self._base.deviance, self._quadratics.least_deviance[:, None])
        return self._tol[:, None] ** 2 * deviance

    def trial(self) -> Floats:
        """Where the next gradients are wanted."""
        self._trial = self._base.coef + self._fraction[..., None] * (
            self._goal.coef - self._base.coef
        )
        return self._trial

    def interpolate(self, gradient: Floats, known: Bools, anchor_lambda: float) -> None:
        """Fill in the first gradients that are not `known`, as model 0's and some slots' all are.

        A gradient differs from the quadratic model's by a defect that is much the same for every
        fold, and what is left of it changes smoothly along the path from 0 at the anchor.
        """
        knots = known.all(axis=0)
        positions = -np.append(anchor_lambda, self._lambdas[knots])
        shares = [np.interp(-self._lambdas, positions, hat) for hat in np.eye(len(positions))[1:]]
        with np.errstate(all="ignore"):
            defect = gradient - self._goal.gradient
            estimate = defect[0] + np.transpose(shares) @ (defect[:, knots] - defect[0, knots])
            np.copyto(gradient, self._goal.gradient + estimate, where=~known[..., None])
        self._sketched = ~known

    def judge(self, gradient: Floats, deviance: Floats, iteration: int) -> Bools:
        """Move to the trials that went downhill, and return them. Shorten the other steps."""
        base = self._base
        with np.errstate(all="ignore"):
            rise = np.vecdot(gradient - base.gradient, self._goal.coef - base.coef)
            doubted = self._sketched & (iteration > 0)
            allowed = (allowance(iteration) + 2 * doubted) * self._size + self._tolerance()
            accepted: Bools = (
                self.open & np.isfinite(rise) & ((rise <= allowed) | (self._fraction < 1e-9))
            )
            self._fraction *= np.clip(np.nan_to_num(self._size / rise), 0.1, 0.8)
            # Along an exact step, true over modelled curvature shows what a step leaves undone.
            self._mismatch = np.abs(1 - rise / (self._size + 1e-300)) * ~doubted * (iteration > 0)
        self._fraction[accepted | ~self.open] = 1
        self._sketched &= accepted & ~doubted
        if (misled := doubted & self.open & ~accepted).any():  # Backtrack towards sure ground.
            for part, sure in zip(base, self._anchor, strict=True):
                part[misled] = sure[misled.nonzero()[0], 0]
            self._size[misled] = self._squared_steps()[misled]
        base.coef[accepted], base.gradient[accepted] = self._trial[accepted], gradient[accepted]
        # Only model 0's deviance is computed. It stands for the others', unless theirs began lower.
        known = accepted[0]
        base.deviance[1:, known] = np.minimum(self._start_deviance[1:], deviance[known])
        base.deviance[0, known] = deviance[known]
        return accepted

    def step_from(self, accepted: Bools, iteration: int, fresh: bool = False) -> Floats:
        """Set new goals, and close the points they finish. Returns the steps of slow points.

        `fresh` says that the Hessians were taken within this window.
        """
        for goal, base in zip(self._goal, self._base, strict=True):
            goal[accepted] = base[accepted]
        pending = accepted.copy()
        self._quadratics.solve(self._goal, self._terms, self._lambdas, pending, self._tol / 2)
        self._failed[accepted] = pending[accepted]
        previous, self._size = self._size, self._squared_steps()
        # If each step is `rate` times the last, rate / (1 - rate) of this one is still to come.
        # Steps no longer than the tolerance are mostly the slack of the inner solver.
        tolerance = self._tolerance()
        rate = np.sqrt(self._size) / np.sqrt(previous + 4 * tolerance)
        # The slowest direction shows itself last, so the rate to come is taken to be worse.
        least = np.where(self._sketched, 0.25, 0.05 if iteration or fresh else 0.15)
        worse = np.clip(np.fmax(1.5 * rate, self._mismatch), least, 0.9)
        self.open &= ~(accepted & (self._size * (worse / (1 - worse)) ** 2 <= tolerance))
        slow = (
            self.open
            & (np.fmax(rate, self._mismatch) > (_SLOW if iteration < _PATIENCE else _SLOW / 2))
            & (self._size > tolerance)
        )
        return np.where(slow, self._size, 0.0)

    def converged(self) -> Bools:
        """By penalty, for all the models."""
        return np.asarray(~(self.open | self._failed).any(axis=0))

    def solutions(self) -> Points:
        goal, base = self._goal, self._base
        change = np.vecdot(goal.coef[0] - base.coef[0], goal.gradient[0] + base.gradient[0])
        goal.deviance[0] = np.maximum(base.deviance[0] + change, 0)
        return goal
