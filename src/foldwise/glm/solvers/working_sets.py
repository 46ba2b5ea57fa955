"""Many columns, dense or sparse: each model solves on the few that may matter to it.

A model guesses its working set for a window of penalties, and solves them all. One product with X
then gives every model's gradient at the end of the window, which clears nearly all other columns
for the whole of it. A model that missed a column goes back to where that column first mattered.
"""

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm.models import Models
from foldwise.glm.moments import all_moments, training_weights
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import Round
from foldwise.glm.scaling import Scaling
from foldwise.glm.solvers.base import Solver
from foldwise.glm.solvers.column_fit import ColumnFit, Solution
from foldwise.glm.solvers.column_newton import TrainingLoss
from foldwise.glm.solvers.column_store import ColumnStore
from foldwise.glm.solvers.screen import Checkpoint, Screen
from foldwise.parallel import thread_map


class WorkingSetSolver(Solver):
    def __init__(self, problem: Problem, round: Round, workers: int) -> None:
        super().__init__(problem, round, workers)
        self.scaling = Scaling(problem, round, *all_moments(problem.rows, self.origin))
        single = self._single_precision_suffices(1, 1, 1)
        self._store = ColumnStore(problem, np.float32 if single else np.float64, workers)
        cells = round.cells(problem.rows)
        self._scored_rows = [
            np.flatnonzero(test[cells] | (not problem.family.separable)) for test in round.test
        ]
        self.window = 5
        self.restart()

    def restart(self) -> None:
        problem, scaling, family = self.problem, self.scaling, self.problem.family
        # The rows that pad the columns repeat the last one, with no weight.
        padding = (0, 0), (0, self._store.height - len(problem.rows))
        y, offset = self.origin.response(problem.rows)
        y = family.prepare(np.pad(y, padding, "edge"), float)
        offset = None if offset is None else np.pad(offset, padding, "edge")
        weights = np.pad(
            training_weights(problem.rows, self.round) / scaling.weight[:, None], padding
        )
        self._fits = []
        for model, unit in enumerate(scaling.response_unit):
            own_y = y / unit[:, None] if family.quadratic else y
            loss = TrainingLoss(family, own_y, offset, weights[model], problem.centred)
            self._fits.append(ColumnFit(scaling, model, loss))
        self._screens: list[Screen] = []

    def _checkpoints(self, lam: float, residuals: Floats) -> list[Checkpoint]:
        """Residuals sum to zero wherever columns are centred, so only the scale is applied."""
        products = self._store.products(residuals, self.scaling.mean)
        return [
            Checkpoint(lam, own, np.multiply(product, scale, dtype=own.dtype, order="C"))
            for own, product, scale in zip(residuals, products, self.scaling.scale, strict=True)
        ]

    def _start_screens(self) -> None:
        if self._screens:
            return
        with np.errstate(all="ignore"):
            flat = [fit.loss.residuals(fit.trail[-1].eta) for fit in self._fits]
        residuals: Floats = np.array(flat, self._store.dtype).reshape(
            len(flat), self.problem.n_outputs, -1
        )
        self._screens = [
            Screen(self.scaling, model, self._fits[model].loss.weights, start)
            for model, start in enumerate(self._checkpoints(np.inf, residuals))
        ]

    def gradient(self) -> Floats:
        self._start_screens()
        return self._screens[0].last.gradient.astype(float)

    def _watch_precision(self, least: float) -> None:
        full = self._fits[0]
        if self._store.dtype is np.float32 and not self._single_precision_suffices(
            full.start_deviance, full.loss.deviance(full.trail[-1].eta), least
        ):
            self._store = ColumnStore(self.problem, np.float64, self.workers)

    def advance(self, lambdas: Floats, tol: Floats, supports: Bools | None = None) -> Models:
        self._watch_precision(lambdas[-1] if supports is None else np.inf)
        if supports is None:
            self._follow_path(lambdas, tol)
        else:
            self._fit_supports(lambdas, tol, supports)
        models = self._models()
        for fit in self._fits:
            del fit.trail[:-2]
        return models

    def _fit_supports(self, lambdas: Floats, tol: Floats, supports: Bools) -> None:
        def fit_each(model: int) -> None:
            fit = self._fits[model]
            for lam, support in zip(lambdas[:, None], supports[model], strict=True):
                fit.trail += fit.solve(
                    self._store, support, lam, fit.tolerance(tol[model]), only=True
                )[0]

        self._screens = []
        thread_map(fit_each, range(len(self._fits)), self.workers)

    def _follow_path(self, lambdas: Floats, tol: Floats) -> None:
        def attempt(model: int) -> tuple[Bools, float, list[Solution], Floats]:
            fit, wanted = self._fits[model], self._screens[model].candidates(lambdas)
            tolerance = fit.tolerance(tol[model])
            return wanted, tolerance, *fit.solve(self._store, wanted, lambdas, tolerance)

        def settle(model: int) -> None:
            fit, screen, left = self._fits[model], self._screens[model], lambdas
            wanted, tolerance, solutions, residuals = attempts[model]
            screen.record(checkpoints[model])
            while True:
                good = screen.review(self._store, wanted, left, residuals)
                fit.trail += solutions[:good]
                left = left[good:]
                if not len(left):
                    return
                solutions, residuals = fit.solve(self._store, wanted, left, tolerance)

        self._start_screens()
        attempts = thread_map(attempt, range(len(self._fits)), self.workers)
        checkpoints = self._checkpoints(lambdas[-1], np.array([each[-1][-1] for each in attempts]))
        thread_map(settle, range(len(self._fits)), self.workers)

    def _models(self) -> Models:
        problem, scaling = self.problem, self.scaling
        paths = [fit.trail[2:] for fit in self._fits]
        used = np.zeros(problem.n_columns, bool)
        used[np.concatenate([solution.columns for path in paths for solution in path])] = True
        columns, position = np.flatnonzero(used), np.cumsum(used) - 1
        coefs = np.zeros((len(paths), len(paths[0]), problem.n_outputs, len(columns)))
        for model, path in enumerate(paths):
            for step, solution in enumerate(path):
                coefs[model, step][:, position[solution.columns]] = solution.coef
        unit = scaling.response_unit[:, None]
        coefs *= scaling.scale[:, None, None, columns] * unit[..., None]
        intercepts = unit * np.array([[solution.intercepts for solution in path] for path in paths])
        held_out = tuple(
            np.array([each.eta.reshape(len(own), -1).take(rows, axis=1) for each in path])
            * own[:, None]
            + problem.response_centre[:, None]
            for path, rows, own in zip(paths[1:], self._scored_rows, unit[1:, 0], strict=True)
        )
        return Models(
            columns,
            *self._in_original_units(columns, coefs, intercepts),
            np.array([self._fits[0].loss.deviance(solution.eta) for solution in paths[0]]),
            np.array([all(each.converged for each in step) for step in zip(*paths, strict=True)]),
            held_out or None,
        )
