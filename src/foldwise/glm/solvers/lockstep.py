"""Any family on more rows than columns: all folds, at several penalties, in each pass over X.

Each point takes proximal Newton steps on an approximate Hessian. The gradients are exact, so the
approximation affects only how many steps it takes. The folds' fits are close to the full one, so
their Hessians are sums of cell Hessians taken there. A fold on which that converges slowly, as
near separation, gets a Hessian of its own.
"""

import sys
from functools import partial
from operator import methodcaller

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm import matrix
from foldwise.glm.kernels.on_gram import Points
from foldwise.glm.models import Models
from foldwise.glm.moments import all_moments
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import Round
from foldwise.glm.scaling import Scaling
from foldwise.glm.solvers.base import MAX_NEWTON_STEPS, Solver
from foldwise.glm.solvers.newton_steps import NewtonSteps
from foldwise.glm.solvers.passes import Request, WorkingRows
from foldwise.glm.solvers.quadratics import Quadratics, StackedTerms, new_hessians
from foldwise.parallel import thread_map

_NONE = -1
# Penalties to a window. A pass over streamed rows costs far more than the arithmetic in it.
_SHORTEST, _LONGEST, _STREAMED = 4, 8, 20


class LockstepSolver(Solver):
    def __init__(self, problem: Problem, round: Round, workers: int) -> None:
        super().__init__(problem, round, workers)
        moments = problem.shards.total(partial(all_moments, origin=self.origin))
        self.scaling = Scaling(problem, round, *moments)
        self._shape = round.n_models, problem.n_outputs, problem.n_columns + 1
        self._terms = StackedTerms(self.scaling)
        self._use(np.float32 if self._single_precision_suffices(1, 1, 1) else np.float64)
        self.restart()

    def _use(self, dtype: type) -> None:
        self._dtype, self._rows = dtype, self.problem.shards.map(len)  # Free the old copy first.
        weight = self.scaling.weight
        self._rows = self.problem.shards.map(
            partial(WorkingRows, origin=self.origin, training_weight=weight, dtype=dtype)
        )

    def restart(self) -> None:
        n_models = self.round.n_models
        coef = np.zeros(self._shape)
        coef[..., -1] = self.scaling.starting_intercepts()
        coef = coef.reshape(n_models, 1, -1)
        self._own = self.scaling.atypical.copy()
        self._hessians = new_hessians(n_models, coef.shape[2], self._dtype is np.float32)
        self.window = _SHORTEST if self.problem.shards.in_memory else _STREAMED
        slots = np.where(self._own | (np.arange(n_models) == 0), 0, _NONE)
        gradient, deviance, products = self._evaluate(
            coef, np.ones((n_models, 1), bool), slots, n_models
        )
        self._anchor = Points(coef, gradient, deviance)
        self._start_deviance = float(deviance[0, 0])
        self._quadratics = Quadratics(self._hessians, deviance[:, 0], self.workers)
        self._adopt(products, slots, slots == 0)

    def _evaluate(
        self, coef: Floats, open: Bools, slots: Floats, scored: int = 1
    ) -> tuple[Floats, Floats, Floats]:
        """One pass: gradients where `open`, deviances of `scored` models, Hessians at `slots`."""
        n_models, n_outputs, width = self._shape
        shared = self.scaling.to_shared(coef.reshape(n_models, -1, n_outputs, width))
        point_of = (np.cumsum(open) - 1).reshape(open.shape).tolist()
        cells = range(self.round.n_cells) if self.problem.family.separable else [None]
        hessians = [
            (point_of[m][slots[m]], cell)
            for m in np.flatnonzero(slots != _NONE)
            for cell in ([None] if m else cells)
        ]
        request = Request(
            shared[open], np.nonzero(open)[0], np.count_nonzero(open[:scored]), hessians
        )
        gradients, deviances, products = self._rows.total(methodcaller("evaluate", request))
        shared[open] = gradients
        deviance = np.zeros(open.shape)
        deviance[open] = deviances
        with np.errstate(all="ignore"):
            return self.scaling.gradient_from_shared(shared).reshape(coef.shape), deviance, products

    def _adopt(self, products: Floats, slots: Floats, sound: Bools) -> None:
        """Take up the Hessians of a pass, except those from points that were not `sound`."""
        round, weight = self.round, self.scaling.weight
        owners = np.flatnonzero(slots[1:] != _NONE) + 1
        cells, own = np.split(products, [len(products) - len(owners)])
        updates = [(m, line[None]) for m, line in zip(owners, own, strict=True) if sound[m]]
        if len(cells) and sound[0]:
            separable = self.problem.family.separable
            shares = (
                round.train * (weight[0] / weight)[:, None]
                if separable
                else np.ones((round.n_models, 1))
            )
            sums = shares.astype(cells.dtype) @ cells.reshape(len(cells), -1)
            sums = sums.reshape(-1, *cells.shape[1:])
            if self._own.any():
                updates += [(m, sums[m, None]) for m in np.flatnonzero(~self._own)]
            else:
                updates += [
                    (s.start, sums[s]) for s in matrix.spans(len(sums), 2**18 // sums[0].size)
                ]
            self._points_since_hessian = 0

        def update(task: tuple[int, Floats]) -> None:
            models = slice(task[0], task[0] + len(task[1]))
            self.scaling.hessians_from_shared(task[1], models, self._hessians)
            self._quadratics.hessians_changed(models)

        thread_map(update, updates, self.workers if self._quadratics.size > 128 else 1)

    def _routine_hessians(self, n_slots: int) -> Floats:
        """Refresh in the middle of a window once the passes have cost as much as that will."""
        size, n_rows = self._quadratics.size, self.problem.n_rows
        # In multiply-adds of a matrix product; copying and factoring are far slower for each.
        point = 2 * n_rows * (size + 32 * self.problem.n_outputs)
        refresh = n_rows * size**2 + self.round.n_models * size**2 * (100 + size)
        due = self._points_since_hessian * point >= 2 * refresh
        slots = np.where(self._own, n_slots // 2, _NONE)
        if not self.problem.family.quadratic and (due or not self.problem.shards.in_memory):
            slots[0] = n_slots // 2
        return slots

    def _promote(self) -> None:
        self._use(np.float64)
        hessians = new_hessians(*self._hessians.shape[:2], single=False)
        hessians[:] = self._hessians
        self._hessians = self._quadratics.hessians = hessians
        self._points_since_hessian = sys.maxsize

    def _watch_precision(self, least: float) -> None:
        coef, deviance = self._anchor.coef[0, 0], float(self._anchor.deviance[0, 0])
        size = self._start_deviance + self._hessians[0].diagonal() @ coef**2
        if self._dtype is np.float32 and not self._single_precision_suffices(size, deviance, least):
            self._promote()

    def advance(self, lambdas: Floats, tol: Floats, supports: Bools | None = None) -> Models:
        self._watch_precision(lambdas[-1] if supports is None or supports.any() else np.inf)
        steps = NewtonSteps(
            self._quadratics, self._anchor, lambdas, self._terms.within(supports), tol
        )
        slots, refreshed = self._routine_hessians(len(lambdas)), False
        for iteration in range(MAX_NEWTON_STEPS):
            gradient, deviance, products = self._evaluate(steps.trial(), steps.open, slots)
            self._points_since_hessian += np.count_nonzero(steps.open)
            accepted = steps.judge(gradient, deviance[0], iteration)
            self._adopt(products, slots, accepted[np.arange(len(slots)), slots])
            slow = steps.step_from(accepted)
            if not steps.open.any():
                break
            if iteration == 20 and self._dtype is np.float32:
                self._promote()
            refreshed |= slots[0] != _NONE
            slots = np.where(slow.any(axis=1), slow.argmax(axis=1), _NONE)
            if not refreshed and slow.any():
                # A stale shared Hessian is the likelier cause, and the cheaper one to mend.
                slots = np.where(self._own, slots, _NONE)
                slots[0] = slow.any(axis=0).argmax()
                steps.open[0, slots[0]] = True
            self._own[1:] |= slots[1:] != _NONE
        if self.problem.shards.in_memory and supports is None:
            self.window = _LONGEST if iteration < 2 and len(lambdas) > 1 else _SHORTEST
        points = steps.solutions()
        self._anchor = Points(*(part[:, -1:].copy() for part in points))
        n_models, n_outputs, width = self._shape
        shared = self.scaling.to_shared(points.coef.reshape(n_models, -1, n_outputs, width))
        columns = np.arange(width - 1)
        coefs = self._in_original_units(columns, shared[..., : width - 1], shared[..., width - 1])
        return Models(columns, *coefs, points.deviance[0], ~(steps.open | steps.failed).any(axis=0))

    def gradient(self) -> Floats:
        return self._anchor.gradient[0].reshape(self._shape[1:])[:, :-1]
