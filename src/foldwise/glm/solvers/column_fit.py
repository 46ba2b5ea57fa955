"""One model's path on a working set of columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.glm.kernels.on_columns import extrapolate, judge_step, minimize_on_columns
from foldwise.glm.kernels.operators import Columns
from foldwise.glm.kernels.subproblem import FACTOR_SIZE, Terms, Work, new_memory, new_scratch
from foldwise.glm.scaling import Scaling
from foldwise.glm.solvers.base import LEAST_DEVIANCE, MAX_NEWTON_STEPS, allowance
from foldwise.glm.solvers.column_store import ColumnStore


@dataclass
class Solution:
    """A point (see `kernels.on_columns`) with the columns that its coefficients belong to."""

    lam: float
    columns: Ints
    point: Floats
    n_outputs: int
    converged: bool = True

    @property
    def coef(self) -> Floats:
        return self.point[: self.n_outputs * len(self.columns)].reshape(self.n_outputs, -1)

    @property
    def intercepts(self) -> Floats:
        return self.point[self.n_outputs * len(self.columns) :][: self.n_outputs]

    @property
    def eta(self) -> Floats:
        return self.point[self.n_outputs * (len(self.columns) + 1) :].reshape(self.n_outputs, -1)

    @property
    def active(self) -> Ints:
        return self.columns[self.coef.any(axis=0)]

    def point_on(self, columns: Ints) -> Floats:
        """The same point, for sorted columns that include all those in use."""
        used = self.coef.any(axis=0)
        coef = np.zeros((self.n_outputs, len(columns)))
        coef[:, np.searchsorted(columns, self.columns[used])] = self.coef[:, used]
        return np.concatenate([coef.ravel(), self.point[self.coef.size :]])


class ColumnFit:
    """Proximal Newton steps whose quadratics are minimised on the columns themselves."""

    def __init__(
        self, scaling: Scaling, model: int, y: Any, offset: Floats | None, weights: Floats
    ) -> None:
        self._scaling, self._model, self._problem = scaling, model, scaling.problem
        self._y, self._offset, self._weights = y, offset, weights
        intercepts = scaling.starting_intercepts()[model]
        point = np.concatenate([intercepts, intercepts.repeat(weights.size)])
        start = Solution(np.inf, np.zeros(0, np.int64), point, len(intercepts))
        self.trail = [start, start]
        self.start_deviance = self.deviance(start)
        self._columns = start.columns
        self._kept = np.empty((0, 0)), np.empty(0, np.int64), new_memory()

    def _at(self, eta: Floats) -> tuple[Any, Floats, Floats]:
        eta = eta.reshape(self._problem.n_outputs, -1)
        return self._y, eta if self._offset is None else eta + self._offset, self._weights

    def deviance(self, solution: Solution) -> float:
        with np.errstate(all="ignore"):
            return float(self._problem.family.total_deviance(*self._at(solution.eta)))

    def residuals(self, eta: Floats) -> Floats:
        return self._problem.family.residuals(*self._at(eta)).ravel()

    def tolerance(self, tol: float) -> float:
        floor = LEAST_DEVIANCE * self.start_deviance + 1e-250
        return tol**2 * max(self.deviance(self.trail[-1]), floor)

    def _carry_factor(self, columns: Ints, capacity: int) -> None:
        """Under squared error the Hessian never changes, so its factor moves to the new set."""
        factor, order, memory = self._kept
        size = int(memory[FACTOR_SIZE])
        output, slot = np.divmod(order[:size], max(len(self._columns), 1))
        if len(factor) < capacity:
            self._kept = np.empty((capacity, capacity)), np.empty(capacity, np.int64), memory
            self._kept[0][:size, :size] = factor[:size, :size]
        self._kept[1][:size] = output * len(columns) + np.searchsorted(columns, self._columns[slot])
        self._columns = columns

    def solve(
        self,
        store: ColumnStore,
        wanted: Floats,
        lambdas: Floats,
        onward: Floats,
        tolerance: float,
        only: bool = False,
    ) -> tuple[list[Solution], Floats]:
        """The solutions that follow `trail`, and their residuals, on the `wanted` columns.

        Columns already in use join them; with `only`, those are held at zero.
        """
        _, order, memory = self._kept
        members = wanted.copy()
        for solution in self.trail[-2:]:
            members[solution.active] = True
        members[self._columns[order[: int(memory[FACTOR_SIZE])] % max(len(self._columns), 1)]] = (
            True
        )
        columns = np.flatnonzero(members)
        newton = _Newton(self, store, columns, wanted[columns] if only else None)
        self._carry_factor(columns, newton.capacity)
        before, last = (solution.point_on(columns) for solution in self.trail[-2:])
        solutions, residuals = [], np.empty((len(lambdas), self.trail[-1].eta.size), store.dtype)
        with np.errstate(all="ignore"):
            for step, lam in enumerate(lambdas.tolist()):
                start = np.empty_like(last)
                extrapolate(newton.operator, newton.terms, before, last, onward[step], start)
                before = last
                last, residuals[step], converged = newton.minimize(start, lam, tolerance)
                solutions.append(Solution(lam, columns, last, self._problem.n_outputs, converged))
        if not self._problem.family.quadratic:
            memory[FACTOR_SIZE] = 0
            self._kept = np.empty((0, 0)), np.empty(0, np.int64), memory
        return solutions, residuals


class _Newton:
    """The kernels' view of one working set."""

    def __init__(
        self, fit: ColumnFit, store: ColumnStore, columns: Ints, free: Floats | None
    ) -> None:
        problem, scaling, m = fit._problem, fit._scaling, fit._model
        n_outputs, n_rows = problem.n_outputs, fit._weights.size
        self._fit, size = fit, n_outputs * len(columns)
        self._eta = slice(size + n_outputs, None)
        lower, upper = (limit[0] for limit in scaling.limits(slice(m, m + 1), columns))
        if free is not None:
            lower, upper = np.where(free, lower, 0.0), np.where(free, upper, 0.0)
        grouping = problem.columns.grouping(
            columns, n_outputs, problem.family.grouped, intercepts=False
        )
        l2 = np.tile(problem.columns.l2[columns] / scaling.ridge_divisor[m], n_outputs)
        self.terms = Terms(*grouping, l2, lower.ravel(), upper.ravel())
        stored, positions, height = store.select(columns, scaling.mean[m])
        self.operator = Columns(
            stored,
            np.tile(positions, n_outputs),
            np.arange(n_outputs).repeat(len(columns)),
            np.tile(scaling.scale[m, columns], n_outputs),
            np.empty((n_outputs, n_rows)),
            np.empty((0, n_rows)),
            np.empty((size, n_outputs)),
        )
        self._costs = height, height * (1.0 if problem.family.quadratic else n_outputs + 0.5)
        self._state = np.empty(n_outputs * (n_rows + 1))
        self._scratch = new_scratch(size, len(self._state))
        self._weighted = False
        self.capacity = min(-(-size // 64) * 64 + 8, n_outputs * n_rows + 64, store.largest_factor)

    def _reweight(self, eta: Floats) -> None:
        problem = self._fit._problem
        diagonal, coupling = problem.family.row_hessians(*self._fit._at(eta))
        self.operator.diagonal[:] = diagonal
        totals = diagonal.sum(axis=1)
        if not problem.centred:
            self._whitening = np.zeros((len(totals), len(totals)))
        elif coupling is None:
            self._whitening = np.diag((totals + 1e-300) ** -0.5)
        else:
            values, vectors = np.linalg.eigh(np.diag(totals) - coupling @ coupling.T)
            inverse_roots = np.where(values > 1e-13 * totals.max(), np.abs(values) ** -0.5, 0.0)
            self._whitening = np.multiply(inverse_roots[:, None], vectors.T, order="C")
        if not problem.family.quadratic:
            self._fit._kept[2][FACTOR_SIZE] = 0
        if coupling is not None:
            self.operator = self.operator._replace(coupling=coupling)

    def minimize(self, point: Floats, lam: float, tolerance: float) -> tuple[Floats, Floats, bool]:
        """The minimum near `point`, its residuals, and whether it converged."""
        fit, eta, state = self._fit, self._eta, self._state
        residuals = fit.residuals(point[eta])
        for iteration in range(MAX_NEWTON_STEPS):
            reweight = not (self._weighted and fit._problem.family.quadratic)
            if reweight:
                self._reweight(point[eta])
                self._weighted = True
            state[: len(residuals)] = residuals
            target = np.empty_like(point)
            solved = minimize_on_columns(
                self.operator,
                self._whitening,
                reweight,
                Work(*fit._kept, *self._scratch),
                self.terms,
                lam,
                point,
                state,
                target,
                tolerance,
                self._costs,
            )
            found = fit.residuals(target[eta])
            rise, modelled, surprise = judge_step(
                self.operator.diagonal.ravel(), residuals, state, found, point[eta], target[eta]
            )
            if surprise <= tolerance or not solved:
                return target, found, solved
            step, fraction = target - point, 1.0
            while not rise <= allowance(iteration) * modelled + tolerance and fraction > 1e-9:
                fraction *= min(0.8, max(0.1, modelled / rise))
                target = point + fraction * step
                found = fit.residuals(target[eta])
                rise = (found - residuals) @ step[eta]
            point, residuals = target, found
        return point, residuals, False
