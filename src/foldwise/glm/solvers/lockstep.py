"""Any family on more rows than columns: all folds, at several penalties, in each pass over X.

Each point takes proximal Newton steps on an approximate Hessian. The gradients are exact, so the
approximation affects only how many steps it takes.
"""

from functools import partial
from operator import methodcaller

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm.kernels.on_gram import Points
from foldwise.glm.models import Models
from foldwise.glm.moments import all_moments
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import Round
from foldwise.glm.rows import Shards
from foldwise.glm.solvers.base import LEVERED_TOL, MAX_NEWTON_STEPS, Solver
from foldwise.glm.solvers.newton_steps import NewtonSteps
from foldwise.glm.solvers.passes import Request, WorkingRows
from foldwise.glm.solvers.quadratics import Quadratics, StackedTerms, new_hessians
from foldwise.glm.solvers.shared_hessians import SharedHessians

# Penalties to a window. A pass over streamed rows costs far more than the arithmetic in it.
_SHORTEST, _LONGEST, _STREAMED = 4, 16, 20
# After this many passes in one window, rounding may be what holds it back.
_STALLED = 20


class LockstepSolver(Solver):
    def __init__(self, problem: Problem, round: Round, workers: int) -> None:
        super().__init__(problem, round, workers)
        self._standardize(*problem.shards.total(partial(all_moments, origin=self.origin)))
        self._shape = round.n_models, -1, problem.n_outputs, problem.n_columns + 1
        self._terms = StackedTerms(self.scaling)
        self._single = self._single_precision_suffices(1, 1, 1)
        self._rows = self._working_rows()
        self.restart()

    def _working_rows(self) -> Shards[WorkingRows]:
        dtype, weight = np.float32 if self._single else np.float64, self.scaling.weight
        prepare = partial(WorkingRows, origin=self.origin, training_weight=weight, dtype=dtype)
        return self.problem.shards.map(prepare)

    def restart(self) -> None:
        n_models, _, n_outputs, width = self._shape
        coef = np.zeros((n_models, 1, n_outputs * width))
        coef[:, 0, width - 1 :: width] = self.scaling.starting_intercepts()
        self.window = _SHORTEST if self.problem.shards.in_memory else _STREAMED
        self._tame, self._last = self.problem.shards.in_memory, np.inf
        self._steering = SharedHessians(self.scaling, self.round, self.workers)
        everywhere = np.ones((n_models, 1), bool)
        gradient, deviance, products = self._evaluate(coef, everywhere, scored=n_models)
        self._anchor, self._start_deviance = Points(coef, gradient, deviance), deviance[0, 0]
        hessians = new_hessians(n_models, coef.shape[2], self._single)
        self._quadratics = Quadratics(hessians, deviance[:, 0], self.workers)
        self._steering.adopt(products, everywhere, self._quadratics)

    def _evaluate(self, coef: Floats, open: Bools, scored: int) -> tuple[Floats, Floats, Floats]:
        """One pass: the gradients where `open`, deviances of `scored` models, and Hessians."""
        shared, deviance = self.scaling.to_shared(coef.reshape(self._shape)), np.zeros(open.shape)
        hessians = self._steering.requests(open)
        request = Request(shared[open], np.nonzero(open)[0], int(open[:scored].sum()), hessians)
        shared[open], deviance[open], products = self._rows.total(methodcaller("evaluate", request))
        with np.errstate(all="ignore"):
            return self.scaling.gradient_from_shared(shared).reshape(coef.shape), deviance, products

    def _use_double_precision(self) -> None:
        self._single, old = False, self._quadratics.hessians
        del self._rows  # Free the old copy first.
        self._rows = self._working_rows()
        self._quadratics.hessians = new_hessians(len(old), old.shape[1], single=False)
        self._quadratics.hessians[:] = old
        self._steering.expire()

    def _watch_precision(self, least: float) -> None:
        coef, deviance = self._anchor.coef[0, 0], self._anchor.deviance[0, 0]
        size = self._start_deviance + self._quadratics.hessians[0].diagonal() @ coef**2
        if self._single and not self._single_precision_suffices(size, deviance, least):
            self._use_double_precision()

    def _outline(self, n_slots: int) -> Bools:
        """The points to evaluate in a window's first pass; the rest are interpolated."""
        asked = np.full((self.round.n_models, n_slots), not self._tame)
        asked[0] = asked[:, :: -max(n_slots // 4, 4)] = asked[self._steering.slots >= 0] = True
        return asked

    def advance(self, lambdas: Floats, tol: Floats, supports: Bools | None = None) -> Models:
        self._watch_precision(lambdas[-1] if supports is None or supports.any() else np.inf)
        tol = np.where(self.scaling.levered, np.minimum(tol, LEVERED_TOL), tol)
        steps = NewtonSteps(
            self._quadratics, self._anchor, lambdas, self._terms.within(supports), tol
        )
        self._steering.plan_window(len(lambdas))
        for iteration in range(MAX_NEWTON_STEPS):
            asked = steps.open if iteration or supports is not None else self._outline(len(lambdas))
            gradient, deviance, products = self._evaluate(steps.trial(), asked, scored=1)
            if not iteration and not asked.all():
                steps.interpolate(gradient, asked, min(self._last, lambdas[0] / 0.9))
            accepted = steps.judge(gradient, deviance[0], iteration)
            self._steering.adopt(products, accepted, self._quadratics)
            slow = steps.step_from(accepted, iteration, self._steering.fresh)
            if not steps.open.any():
                break
            if iteration == _STALLED and self._single:
                self._use_double_precision()
            self._steering.plan_pass(slow, steps.open)
        if self.problem.shards.in_memory and supports is None:
            self._tame = iteration < 3
            growth = 2 if iteration < 2 else 1 if self._tame else 0.5
            self.window = int(min(max(growth * self.window, _SHORTEST), _LONGEST))
        self._last = lambdas[-1] if supports is None else np.inf
        points = steps.solutions()
        self._anchor = Points(*(part[:, -1:].copy() for part in points))
        shared, p = self.scaling.to_shared(points.coef.reshape(self._shape)), self.problem.n_columns
        coefs = self._in_original_units(np.arange(p), shared[..., :p], shared[..., p])
        return Models(np.arange(p), *coefs, points.deviance[0], steps.converged())

    def gradient(self) -> Floats:
        return self._anchor.gradient.reshape(self._shape)[0, 0, :, :-1]
