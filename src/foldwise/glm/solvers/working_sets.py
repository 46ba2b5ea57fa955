"""Many columns, dense or sparse: each model solves on the few that may matter to it.

A model guesses its working set for a window of penalties, and solves them all. One product with X
then gives every model's gradient at the end of the window, which clears nearly all other columns
for the whole of it. A model that missed a column solves the window again.
"""

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm import matrix
from foldwise.glm.models import Models, join
from foldwise.glm.moments import all_moments, training_weights
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import Round
from foldwise.glm.solvers.base import LEVERED_TOL, ROWS_TO_AVERAGE, Solver
from foldwise.glm.solvers.column_fit import ColumnFit
from foldwise.glm.solvers.column_newton import TrainingLoss
from foldwise.glm.solvers.column_store import ColumnStore
from foldwise.glm.solvers.screen import Checkpoint, Screen
from foldwise.glm.solvers.trail import Attempt
from foldwise.parallel import thread_map

# Models are solved in batches, or Python's share of the work would keep threads waiting.
_BATCH_ROWS = 2**16
# With fewer rows than this among all the models, threads share only the kernel of a single batch.
_FEW_ROWS = 2**15


class WorkingSetSolver(Solver):
    def __init__(self, problem: Problem, round: Round, workers: int) -> None:
        super().__init__(problem, round, workers)
        self._standardize(*all_moments(problem.rows, self.origin))
        # Residuals held in float32 gather rounding at every update, so the margin is wider.
        single = self._single_precision_suffices(100, 1, 1)
        self._store = ColumnStore(problem, np.float32 if single else np.float64, workers)
        self._scored = np.zeros((round.n_models, self._store.height), bool)
        held_out = round.test.take(round.cells(problem.rows), axis=1)
        self._scored[1:, : held_out.shape[1]] = held_out | (not problem.family.separable)
        self.window = 4 if matrix.is_sparse(problem.rows.X) else 5
        self.restart()

    def _batches(self) -> list[slice]:
        n_models, problem = self.round.n_models, self.problem
        rows = problem.n_rows * problem.n_outputs
        even_share = n_models if rows * n_models < _FEW_ROWS else -(-n_models // self.workers)
        return matrix.spans(
            n_models, min(_BATCH_ROWS // rows, even_share) * problem.family.separable
        )

    def restart(self) -> None:
        problem, scaling, family = self.problem, self.scaling, self.problem.family
        # The rows that pad the columns repeat the last one, with no weight.
        padding = (0, 0), (0, self._store.height - len(problem.rows))
        y, offset = self.origin.response(problem.rows)
        y = family.prepare(np.pad(y, padding, "edge"), float)
        offset = None if offset is None else np.pad(offset, padding, "edge")
        shares = training_weights(problem.rows, self.round) / scaling.weight[:, None]
        weights = np.pad(shares, padding)[:, None]
        self._fits, batches = [], self._batches()
        for models in batches:
            own_y = y / scaling.response_unit[models, :, None] if family.quadratic else y
            loss = TrainingLoss(
                family, own_y, offset, weights[models], problem.n_outputs, problem.centred
            )
            self._fits.append(
                ColumnFit(
                    scaling,
                    models,
                    loss,
                    self._scored[models],
                    self._store.order,
                    self.workers if len(batches) == 1 else 1,
                )
            )
        self._deviance = self._fits[0].start_deviance[0]
        self._screens: list[Screen] = []

    def _products(self, residuals: list[Floats]) -> Floats:
        joined: Floats = np.concatenate(residuals, dtype=self._store.dtype)
        return self._store.products(joined, self.scaling.mean)

    def _checkpoint(
        self, lam: float, models: slice, residuals: Floats, products: Floats
    ) -> Checkpoint:
        """Residuals sum to zero wherever columns are centred, so only the scale is applied."""
        gradient = products[models].copy()
        np.multiply(gradient, self.scaling.scale[models, None], out=gradient, dtype=gradient.dtype)
        return Checkpoint(float(lam), residuals.astype(gradient.dtype), gradient)

    def _start_screens(self) -> None:
        if self._screens:
            return
        products = self._products([fit.residuals for fit in self._fits])
        for fit in self._fits:
            start = self._checkpoint(np.inf, fit.models, fit.residuals, products)
            self._screens.append(Screen(self.scaling, fit.models, fit.loss.weights, start))

    def gradient(self) -> Floats:
        self._start_screens()
        return np.asarray(self._screens[0].last.gradient[0], float)

    def _watch_precision(self, least: float) -> None:
        size = self._fits[0].start_deviance[0]
        single = self._store.dtype is np.float32
        if single and not self._single_precision_suffices(size, self._deviance, least):
            self._store, self._screens = ColumnStore(self.problem, np.float64, self.workers), []

    def advance(self, lambdas: Floats, tol: Floats, supports: Bools | None = None) -> Models:
        self._watch_precision(lambdas[-1] if supports is None else np.inf)
        if self.problem.n_rows < ROWS_TO_AVERAGE:
            tol = np.where(self.scaling.atypical, np.minimum(tol, LEVERED_TOL), tol)
        if supports is None:
            return self._accept(self._follow_path(lambdas, tol))
        self._screens = []
        steps = zip(lambdas[:, None], supports.swapaxes(0, 1), strict=True)
        return join([self._accept(self._fit_supports(lam, tol, each)) for lam, each in steps])

    def _fit_supports(self, lam: Floats, tol: Floats, supports: Bools) -> list[Attempt]:
        def solve(fit: ColumnFit) -> Attempt:
            return fit.solve(self._store, supports[fit.models], lam, tol, only=True)

        return thread_map(solve, self._fits, self.workers)

    def _follow_path(self, lambdas: Floats, tol: Floats) -> list[Attempt]:
        def guess(batch: int) -> tuple[Bools, Attempt]:
            wanted = self._screens[batch].candidates(lambdas)
            return wanted, self._fits[batch].solve(self._store, wanted, lambdas, tol)

        def settle(batch: int) -> Attempt:
            fit, screen, (wanted, attempt) = self._fits[batch], self._screens[batch], guesses[batch]
            screen.record(
                self._checkpoint(lambdas[-1], fit.models, attempt.residuals[-1], products)
            )
            while (wrong := screen.review(self._store, wanted, lambdas, attempt.residuals)).any():
                attempt = fit.solve(self._store, wanted, lambdas, tol, redo=(attempt, wrong))
            return attempt

        self._start_screens()
        guesses = thread_map(guess, range(len(self._fits)), self.workers)
        products = self._products([attempt.residuals[-1] for _, attempt in guesses])
        return thread_map(settle, range(len(self._fits)), self.workers)

    def _accept(self, attempts: list[Attempt]) -> Models:
        problem, scaling, trails = self.problem, self.scaling, [each.trail for each in attempts]
        count, used, places = len(trails[0].lambdas) - 2, np.zeros(problem.n_columns, bool), []
        for fit, attempt in zip(self._fits, attempts, strict=True):
            fit.trail, fit.residuals = attempt.trail.last(2), attempt.residuals[-1].copy()
            new = attempt.trail.last(count)
            model, output, column = fit.places(new.keys)
            used[column] = True
            places.append((fit.models.start + model, output, column, new.coefs))
        columns, position = np.flatnonzero(used), np.cumsum(used) - 1
        coefs = np.zeros((self.round.n_models, count, problem.n_outputs, len(columns)))
        unit = scaling.response_unit
        for model, output, column, values in places:
            values *= scaling.scale.take(model * problem.n_columns + column) * unit[model, output]
            coefs[model, :, output, position[column]] = values.T
        intercepts = np.concatenate([trail.intercepts[2:] for trail in trails], axis=1) * unit
        etas = [eta for attempt in attempts for eta in attempt.held_out]
        held_out = tuple(
            eta * own[:, None] + problem.response_centre[:, None]
            for eta, own in zip(etas[1:], unit[1:], strict=True)
        )
        self._deviance = attempts[0].deviance[-1]
        return Models(
            columns,
            *self._in_original_units(columns, coefs, intercepts.swapaxes(0, 1)),
            attempts[0].deviance,
            np.asarray(np.hstack([each.converged for each in attempts]).all(axis=1)),
            held_out or None,
        )
