"""One model's path, on a working set of columns that changes along it."""

from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.glm import matrix
from foldwise.glm.kernels.subproblem import FACTOR_SIZE, Terms, new_memory
from foldwise.glm.scaling import Scaling
from foldwise.glm.solvers.base import LEAST_DEVIANCE, onward
from foldwise.glm.solvers.column_newton import ColumnNewton, TrainingLoss
from foldwise.glm.solvers.column_store import ColumnStore
from foldwise.glm.solvers.coupled_newton import follow_coupled


@dataclass(frozen=True)
class Solution:
    """`coef` is (outputs, columns) for the columns in use; `rest` is the intercepts and eta."""

    lam: float
    columns: Ints
    coef: Floats
    rest: Floats
    converged: bool = True

    @classmethod
    def of(
        cls, lam: float, columns: Ints, point: Floats, n_outputs: int, converged: bool
    ) -> "Solution":
        coef = point[: n_outputs * len(columns)].reshape(n_outputs, -1)
        used = np.flatnonzero(coef[0] if n_outputs == 1 else coef.any(axis=0))
        return cls(
            lam, columns[used], coef.take(used, axis=1), point[coef.size :].copy(), converged
        )

    @property
    def intercepts(self) -> Floats:
        return self.rest[: len(self.coef)]

    @property
    def eta(self) -> Floats:
        return self.rest[len(self.coef) :]

    def point_on(self, position: Ints, size: int) -> Floats:
        """As a point on a working set of `size` columns, in which column j is at position[j]."""
        coef = np.zeros((len(self.coef), size))
        coef[:, position[self.columns]] = self.coef
        return np.concatenate([coef.ravel(), self.rest])


class ColumnFit:
    """`trail` holds the accepted solutions; the last two start the next."""

    def __init__(self, scaling: Scaling, model: int, loss: TrainingLoss) -> None:
        self._scaling, self._model, self._problem, self.loss = scaling, model, scaling.problem, loss
        intercepts = scaling.starting_intercepts()[model]
        rest = np.concatenate([intercepts, intercepts.repeat(len(loss.weights))])
        start = Solution(np.inf, np.zeros(0, np.int64), np.zeros((len(intercepts), 0)), rest)
        self.trail = [start, start]
        self.start_deviance = loss.deviance(start.eta)
        self._factor, self._order, self._memory = np.empty((0, 0)), start.columns, new_memory()
        self._columns = start.columns

    def tolerance(self, tol: float) -> float:
        floor = LEAST_DEVIANCE * self.start_deviance + 1e-250
        return tol**2 * max(self.loss.deviance(self.trail[-1].eta), floor)

    def _terms(self, columns: Ints, free: Bools | None) -> Terms:
        problem, m = self._problem, self._model
        lower, upper = (limit[0] for limit in self._scaling.limits(slice(m, m + 1), columns))
        if free is not None:
            lower, upper = np.where(free, lower, 0.0), np.where(free, upper, 0.0)
        grouping = problem.columns.grouping(
            columns, problem.n_outputs, problem.family.grouped, intercepts=False
        )
        l2 = problem.columns.l2[columns] / self._scaling.ridge_divisor[m]
        return Terms(
            *grouping, np.concatenate([l2] * problem.n_outputs), lower.ravel(), upper.ravel()
        )

    def _factored(self) -> tuple[Ints, Ints]:
        """The outputs and columns of the coefficients in the Cholesky factor."""
        order = self._order[: int(self._memory[FACTOR_SIZE])]
        output, slot = np.divmod(order, max(len(self._columns), 1))
        return output, self._columns[slot]

    def _carry_factor(self, columns: Ints, position: Ints, largest: int) -> None:
        """Under squared error the Hessian never changes, so its factor moves to the new set."""
        output, factored = self._factored()
        size, n_outputs = len(factored), self._problem.n_outputs
        needed = min(n_outputs * min(len(columns), len(self.loss.weights)) + 8, largest)
        if len(self._factor) < needed:
            factor = np.empty(
                (min(2 * needed, n_outputs * len(self.loss.weights) + 8, largest),) * 2
            )
            factor[:size, :size] = self._factor[:size, :size]
            self._factor, self._order = factor, np.empty(len(factor), np.int64)
        self._order[:size], self._columns = output * len(columns) + position[factored], columns

    def solve(
        self,
        store: ColumnStore,
        wanted: Bools,
        lambdas: Floats,
        tolerance: float,
        only: bool = False,
    ) -> tuple[list[Solution], Floats]:
        """The solutions that follow `trail`, and their residuals, on the `wanted` columns.

        Columns already in use join them; with `only`, those are held at zero.
        """
        problem, before, last = self._problem, self.trail[-2], self.trail[-1]
        members = wanted.copy()
        members[before.columns] = members[last.columns] = members[self._factored()[1]] = True
        columns, position = np.flatnonzero(members), np.empty(len(members), np.int64)
        position[columns] = np.arange(len(columns))
        terms = self._terms(columns, wanted[columns] if only else None)
        mean, scale = self._scaling.mean[self._model], self._scaling.scale[self._model, columns]
        start = last.point_on(position, len(columns))
        with np.errstate(all="ignore"):
            if (
                not problem.family.separable
                and 0 < len(columns) <= 1024
                and len(columns) * store.height < 2**23
            ):
                lines = (matrix.dense(store.lines(columns, mean)) - mean[columns, None]) * scale[
                    :, None
                ]
                solved = follow_coupled(self.loss, lines, terms, start, lambdas, tolerance)
            else:
                self._carry_factor(columns, position, store.largest_factor)
                kept, scales = (
                    (self._factor, self._order, self._memory),
                    np.array([scale] * problem.n_outputs),
                )
                newton = ColumnNewton(self.loss, store.select(columns, mean), scales, terms, kept)
                ratios = onward(before.lam, last.lam, lambdas)
                solved = newton.follow(
                    before.point_on(position, len(columns)), start, lambdas, ratios, tolerance
                )
        if not problem.family.quadratic:
            self._factor, self._memory[FACTOR_SIZE] = np.empty((0, 0)), 0
        solutions = [
            Solution.of(lam, columns, point, problem.n_outputs, converged)
            for lam, (point, _, converged) in zip(lambdas.tolist(), solved, strict=True)
        ]
        residuals: Floats = np.array([residuals for _, residuals, _ in solved], store.dtype)
        return solutions, residuals.reshape(len(lambdas), problem.n_outputs, -1)
