"""The penalized quadratics of a round's models, each with its Hessian stored in full."""

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.glm.kernels.on_gram import Points, minimize_on_gram
from foldwise.glm.kernels.subproblem import FACTOR_SIZE, Terms, new_memory, new_scratch
from foldwise.glm.matrix import INDEX, aligned_zeros, padded
from foldwise.glm.scaling import Scaling
from foldwise.glm.solvers.base import LEAST_DEVIANCE
from foldwise.parallel import thread_map


def _with_intercepts(by_column: Floats, intercept: float) -> Floats:
    """Flatten (..., outputs, columns), putting `intercept` after each output's columns."""
    padded = np.full((*by_column.shape[:-1], by_column.shape[-1] + 1), intercept)
    padded[..., :-1] = by_column
    return padded.reshape(*by_column.shape[:-2], -1)


class StackedTerms:
    """The penalty of every model, for coefficients by output: the columns, then the intercept."""

    def __init__(self, scaling: Scaling) -> None:
        problem = scaling.problem
        self._limits = scaling.limits(
            scaling.scale[:, None] * scaling.response_unit[..., None], slice(None)
        )
        self._intercept_limit = np.inf if problem.intercept else 0.0
        grouping = problem.columns.grouping(
            np.arange(problem.n_columns), problem.n_outputs, problem.family.grouped, intercepts=True
        )
        ridge = problem.columns.l2 / scaling.ridge_divisor[:, None, None]
        l2 = _with_intercepts(ridge.repeat(problem.n_outputs, axis=1), 0.0)
        self._terms = Terms(*grouping, l2, *self._boxes(None))

    def _boxes(self, supports: Bools | None) -> tuple[Floats, Floats]:
        lower, upper = (limit[:, None] for limit in self._limits)
        if supports is not None:
            lower, upper = (np.where(supports[:, :, None], limit, 0.0) for limit in (lower, upper))
        limit = self._intercept_limit
        return _with_intercepts(lower, -limit), _with_intercepts(upper, limit)

    def within(self, supports: Bools | None) -> Terms:
        return self._terms if supports is None else Terms(*self._terms[:4], *self._boxes(supports))


def new_hessians(n_models: int, size: int, single: bool) -> Floats:
    """Room for Hessians. Sweeps over large ones wait on memory, so `single` halves those."""
    dtype = np.float32 if single and size > 256 else np.float64
    return aligned_zeros((n_models, size, padded(size)), dtype)


class Quadratics:
    """`deviance` is each model's at its start, and sets a floor under its tolerance."""

    def __init__(self, hessians: Floats, deviance: Floats, workers: int) -> None:
        self.hessians, self._workers = hessians, workers
        n_models, self.size = hessians.shape[:2]
        self.least_deviance = LEAST_DEVIANCE * deviance + 1e-250
        self._kept = (
            np.empty((n_models, self.size, self.size)),
            np.empty((n_models, self.size), INDEX),
            new_memory(n_models),
        )

    def hessians_changed(self, models: slice) -> None:
        self._kept[2][models, FACTOR_SIZE] = 0

    def follow(
        self, trail: Points, terms: Terms, lambdas: Floats, onward: Floats, tol: Floats
    ) -> tuple[Points, Bools]:
        """Continue from the two solutions of `trail`: the new ones after it, and which failed."""
        n_models, slots = len(self.hessians), 2 + len(lambdas)
        points = Points(*(np.empty((n_models, slots, *part.shape[2:])) for part in trail))
        for part, start in zip(points, trail, strict=True):
            part[:, :2] = start
        pending = np.ones((n_models, len(lambdas)), bool)
        self.solve(points, terms, lambdas, pending, tol, onward)
        return points, pending

    def solve(
        self,
        points: Points,
        terms: Terms,
        lambdas: Floats,
        pending: Bools,
        tol: Floats,
        onward: Floats | None = None,
    ) -> None:
        """See `minimize_on_gram`."""
        ratios = np.zeros(len(lambdas)) if onward is None else onward

        def solve_some(models: Ints) -> None:
            accuracy, gradient = (tol, self.least_deviance), aligned_zeros(self.hessians.shape[2:])
            minimize_on_gram(
                models,
                self.hessians,
                self._kept,
                terms,
                lambdas,
                points,
                ratios,
                pending,
                accuracy,
                gradient,
                new_scratch(self.size, gradient),
            )

        models = np.flatnonzero(pending.any(axis=1))
        # A task should outlast the tenth of a millisecond that it takes to wake a thread.
        n_tasks = min(
            len(models), 1 + np.count_nonzero(pending) * self.size**2 // 2**18, 6 * self._workers
        )
        thread_map(solve_some, [models[i::n_tasks].copy() for i in range(n_tasks)], self._workers)
