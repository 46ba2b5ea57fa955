"""Many columns, dense or sparse: each model solves on the few that may matter to it.

A model guesses its working set for the next few penalties by extrapolating its gradient, and
solves them all. One product with X then checks every other column, for every model and penalty at
once. A model that missed a column goes back to the penalty at which it first mattered.
"""

from functools import partial

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm.models import Models
from foldwise.glm.moments import all_moments, training_weights
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import Round
from foldwise.glm.scaling import Scaling
from foldwise.glm.solvers.base import Solver, onward
from foldwise.glm.solvers.column_fit import ColumnFit, Solution
from foldwise.glm.solvers.column_store import ColumnStore
from foldwise.parallel import thread_map

# A column joins the working set if it is forecast to come within this share of the fall in lambda.
_MARGIN = 0.6


class _Screen:
    """One model's forecast of its gradient, and its progress through a window of penalties."""

    def __init__(self, fit: ColumnFit, gradient: Floats) -> None:
        self.fit, self.gradient, self.lam = fit, gradient, np.inf
        self.change, self.fall = np.zeros_like(gradient), np.inf
        self.wanted: Bools | None = None
        self.tolerance: float
        self.trial: list[Solution]

    def forecast(self, lam: float) -> Floats:
        reach = min((self.lam - lam) / self.fall, 1.5) if 0 < self.fall < np.inf else 0.0
        return self.gradient + np.float32(reach) * self.change

    def record(self, lam: float, gradient: Floats) -> None:
        self.change, self.fall = gradient - self.gradient, self.lam - lam
        self.gradient, self.lam, self.wanted = gradient.copy(), lam, None


class WorkingSetSolver(Solver):
    def __init__(self, problem: Problem, round: Round, workers: int) -> None:
        super().__init__(problem, round, workers)
        self.scaling = Scaling(problem, round, *all_moments(problem.rows, self.origin))
        single = self._single_precision_suffices(1, 1, 1)
        self._store = ColumnStore(problem, np.float32 if single else np.float64, workers)
        cells = round.cells(problem.rows)
        self._scored_rows = [
            np.flatnonzero(test[cells]) if problem.family.separable else slice(None)
            for test in round.test
        ]
        self.window = 4
        self.restart()

    def restart(self) -> None:
        problem, scaling = self.problem, self.scaling
        y, offset = self.origin.response(problem.rows)
        y = problem.family.prepare(y, float)
        weights = training_weights(problem.rows, self.round) / scaling.weight[:, None]
        self._fits = [
            ColumnFit(
                scaling, m, y / unit[:, None] if problem.family.quadratic else y, offset, weights[m]
            )
            for m, unit in enumerate(scaling.response_unit)
        ]
        self._screens: list[_Screen] = []

    def _standardized(self, products: Floats, model: int) -> Floats:
        """Gradients (penalties, outputs, columns). Residuals sum to zero, so no shift is needed."""
        own = self._store.imputed(products, self.scaling.mean[model])
        own *= self.scaling.scale[model].astype(own.dtype)
        return own.reshape(-1, self.problem.n_outputs, own.shape[-1])

    def _ensure_screens(self) -> None:
        if self._screens:
            return
        with np.errstate(all="ignore"):
            residuals = np.array(
                [fit.residuals(fit.trail[-1].eta) for fit in self._fits], self._store.dtype
            )
        products = self._store.products(residuals.reshape(-1, len(self.problem.rows)))
        by_model = enumerate(np.split(products, len(self._fits)))
        self._screens = [
            _Screen(self._fits[m], self._standardized(own, m)[0].copy()) for m, own in by_model
        ]

    def gradient(self) -> Floats:
        self._ensure_screens()
        return self._screens[0].gradient.astype(float)

    def _watch_precision(self, least: float) -> None:
        full = self._fits[0]
        size, deviance = full.start_deviance, full.deviance(full.trail[-1])
        if self._store.dtype is np.float32 and not self._single_precision_suffices(
            size, deviance, least
        ):
            self._store = ColumnStore(self.problem, np.float64, self.workers)

    def advance(self, lambdas: Floats, tol: float, supports: Bools | None = None) -> Models:
        for fit in self._fits:
            del fit.trail[:-2]
        self._watch_precision(lambdas[-1] if supports is None else np.inf)
        if supports is None:
            self._follow_path(lambdas, tol)
        else:
            self._screens = []
            thread_map(
                partial(self._fit_supports, lambdas, tol, supports),
                range(len(self._fits)),
                self.workers,
            )
        return self._models()

    def _fit_supports(self, lambdas: Floats, tol: float, supports: Bools, model: int) -> None:
        fit = self._fits[model]
        for lam, support in zip(lambdas[:, None], supports[model], strict=True):
            fit.trail += fit.solve(
                self._store, support, lam, np.zeros(1), fit.tolerance(tol), only=True
            )[0]

    def _follow_path(self, lambdas: Floats, tol: float) -> None:
        self._ensure_screens()
        behind = list(range(len(self._fits)))
        while behind:
            residuals = thread_map(partial(self._try_window, lambdas, tol), behind, self.workers)
            if self.problem.columns.l1_ratio == 0:  # Every column is in every working set.
                for screen in self._screens:
                    screen.fit.trail += screen.trial
                    screen.wanted = None
                return
            products = self._store.products(np.concatenate(residuals))
            by_model = np.split(products, np.cumsum([len(lines) for lines in residuals])[:-1])
            thread_map(self._review, list(zip(behind, by_model, strict=True)), self.workers)
            behind = [m for m in behind if len(self._fits[m].trail) - 2 < len(lambdas)]

    def _try_window(self, lambdas: Floats, tol: float, model: int) -> Floats:
        screen, penalty = self._screens[model], self.problem.columns
        fit, least = screen.fit, lambdas[-1]
        if screen.wanted is None:
            fall = 1 - least / (min(screen.lam, lambdas[0] / 0.95) or 1.0)
            pull = penalty.pull(screen.forecast(least), self.problem.family.grouped)
            screen.wanted = pull >= penalty.l1 * (least * (1 - _MARGIN * min(fall, 0.3)))
            screen.wanted &= self.scaling.scale[model] > 0
            screen.tolerance = fit.tolerance(tol)
        lambdas = lambdas[len(fit.trail) - 2 :]
        ratios = onward(fit.trail[-2].lam, fit.trail[-1].lam, lambdas)
        screen.trial, residuals = fit.solve(
            self._store, screen.wanted, lambdas, ratios, screen.tolerance
        )
        return residuals.reshape(-1, len(self.problem.rows))

    def _review(self, task: tuple[int, Floats]) -> None:
        """Keep a model's solutions up to the first that an outside column would have improved."""
        model, products = task
        screen, penalty = self._screens[model], self.problem.columns
        gradients = self._standardized(products, model)
        lambdas = np.array([solution.lam for solution in screen.trial])
        pull = penalty.pull(gradients, self.problem.family.grouped)
        pull[:, screen.trial[0].columns] = 0
        suspects = np.flatnonzero(pull.max(axis=0) > lambdas[-1] * penalty.l1)
        missed = pull[:, suspects] > lambdas[:, None] * penalty.l1[suspects]
        wrong = missed.any(axis=1)
        screen.fit.trail += screen.trial[: wrong.argmax() if wrong.any() else None]
        if screen.wanted is not None and wrong.any():
            screen.wanted[suspects] = True
        else:
            screen.record(lambdas[-1], gradients[-1])

    def _models(self) -> Models:
        problem, scaling = self.problem, self.scaling
        paths = [fit.trail[2:] for fit in self._fits]
        used = np.zeros(problem.n_columns, bool)
        actives = [[solution.coef.any(axis=0) for solution in path] for path in paths]
        for path, masks in zip(paths, actives, strict=True):
            for solution, mask in zip(path, masks, strict=True):
                used[solution.columns[mask]] = True
        columns, position = np.flatnonzero(used), np.cumsum(used) - 1
        coefs = np.zeros((len(paths), len(paths[0]), problem.n_outputs, len(columns)))
        for model, (path, masks) in enumerate(zip(paths, actives, strict=True)):
            for step, (solution, mask) in enumerate(zip(path, masks, strict=True)):
                coefs[model, step][:, position[solution.columns[mask]]] = solution.coef[:, mask]
        unit = scaling.response_unit[:, None]
        coefs *= scaling.scale[:, None, None, columns] * unit[..., None]
        intercepts = unit * np.array([[solution.intercepts for solution in path] for path in paths])
        held_out = tuple(
            np.array([solution.eta[:, rows] for solution in path]) * own[0, :, None]
            + problem.response_centre[:, None]
            for path, rows, own in zip(paths[1:], self._scored_rows, unit[1:], strict=True)
        )
        return Models(
            columns,
            *self._in_original_units(columns, coefs, intercepts),
            np.array([self._fits[0].deviance(solution) for solution in paths[0]]),
            np.array([[solution.converged for solution in path] for path in paths]).all(axis=0),
            held_out or None,
        )
