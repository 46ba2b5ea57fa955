"""Following one round along the path: its solutions, their relaxed refits and their scores."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm import matrix
from foldwise.glm.grid import bridged
from foldwise.glm.models import Models, join
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import Round
from foldwise.glm.scoring import Scorer
from foldwise.glm.solvers import choose_strategy
from foldwise.metrics import Metric

if TYPE_CHECKING:
    from foldwise.glm.solvers.base import Solver

GAMMAS = (1.0, 0.75, 0.5, 0.25, 0.0)

Fits = tuple[Models, Models | None]
"""Penalized models and, for a relaxed path, their refits."""


def _joined(batch: list[Fits]) -> Fits:
    refits = [refit for _, refit in batch if refit is not None]
    return join([models for models, _ in batch]), join(refits) if refits else None


def _one(fits: Fits, step: int) -> Fits:
    models, refit = fits
    return models.at(slice(step, step + 1)), refit and refit.at(slice(step, step + 1))


class _Walk:
    """A solver under way, which starts from the fit of the unpenalised columns."""

    def __init__(self, solver: "Solver", relax: bool) -> None:
        self.solver, self._last = solver, np.inf
        problem, n_models = solver.problem, solver.round.n_models
        free = problem.columns.unpenalised
        supports = np.array([free & False, free][: 1 + free.any()])
        self._tol = np.full(n_models, problem.tol())
        tight = np.append(min(problem.tol(), 1e-6), self._tol[1:])
        # lambda_max is read off this fit's gradient, and should be right to six digits.
        self.start = solver.advance(
            np.zeros(len(supports)), tight, np.tile(supports, (n_models, 1, 1))
        )
        self.lambda_max = problem.columns.lambda_max(solver.gradient(), problem.family.grouped)
        self._refitter = solver.fork() if relax else None
        self._support = np.tile(free, (n_models, 1))

    def _supports(self, models: Models) -> Bools:
        """The columns in use. A set too large to refit borrows the last that was not."""
        problem, limit = self.solver.problem, self.solver.scaling.count - 3
        supports = np.tile(problem.columns.unpenalised, (*models.coefs.shape[:2], 1))
        supports[..., models.columns] |= models.coefs.any(axis=2)
        for support in supports.swapaxes(0, 1):
            too_large = support.sum(axis=1) > limit
            support[too_large] = self._support[too_large]
            self._support = support
        return supports

    def _hold_empty(self, models: Models, lambdas: Floats) -> None:
        """From lambda_max up the full model is empty, whatever rounding let in."""
        columns = self.solver.problem.columns
        above = lambdas >= self.lambda_max * (1 - 1e-3 * self._tol[0])
        if columns.l1_ratio >= 1e-3 and above.any():
            models.coefs[0, above] *= columns.unpenalised[models.columns]
            if not columns.unpenalised.any():
                models.intercepts[0, above] = self.start.intercepts[0, 0]

    def advance(self, lambdas: Floats, solved: Callable[[Fits], None]) -> None:
        lambdas, asked = bridged(self._last, lambdas, self.lambda_max)
        self._last = lambdas[-1]
        for span in matrix.spans(len(lambdas), self.solver.window):
            models = self.solver.advance(lambdas[span], self._tol)
            self._hold_empty(models, lambdas[span])
            self._tol[1:] = self.solver.problem.tol(int(np.count_nonzero(models.coefs[0, -1])))
            if not asked[span].any():
                continue
            models, refit = models if asked[span].all() else models.at(asked[span]), None
            if self._refitter:
                refit = self._refitter.advance(
                    np.zeros(len(models)), self._tol, self._supports(models)
                )
                models = replace(models, converged=models.converged & refit.converged)
            solved((models, refit))


class Tracer:
    """The results of one round so far. Its solver can be let go, and is remade if needed.

    The folds' coefficients are kept for as long as they fit in `budget` bytes.
    """

    def __init__(
        self,
        problem: Problem,
        round: Round,
        metric: Metric | None,
        relax: bool,
        workers: int,
        budget: float,
    ) -> None:
        self.problem, self.round, self._metric = problem, round, metric
        self._relax, self._workers, self._budget = relax, workers, budget
        self.count = 0
        self._walk: _Walk | None = None
        self._latest: Fits | None = None
        self._full: list[Fits] = []
        self._kept: list[Fits] = []
        self._unscored: list[Fits] = []
        self._scores: list[Floats] = []

    @property
    def walk(self) -> _Walk:
        if self._walk is None:
            solver = choose_strategy(self.problem)[0](self.problem, self.round, self._workers)
            self._walk = _Walk(solver, self._relax)
            scaling = solver.scaling
            self.null_deviance = float(self._walk.start.deviance[0])
            self.full_mean, self.full_sd = scaling.mean[0] + self.problem.centre, scaling.full_sd
            self.fills = scaling.fill
            self.weights = self.round.test @ solver.scaling.cells.weight
        return self._walk

    def extend(self, lambdas: Floats, progress: Callable[[int], None] | None = None) -> None:
        def solved(fits: Fits) -> None:
            models, refit = fits
            self.count += len(models)
            self._latest = fits
            self._full.append((models.full_fit(), refit and refit.full_fit()))
            self._budget -= models.coefs.nbytes * (1 + self._relax)
            if self._budget >= 0:
                self._kept.append(
                    (replace(models, held_out=None), refit and replace(refit, held_out=None))
                )
            if self._metric is not None:
                self._unscored.append(fits)
                # Scoring from coefficients takes a pass over X, so those are saved up.
                if sum(models.nbytes for models, _ in self._unscored) > (
                    2**25 if models.held_out is None else 2**21
                ):
                    self._score()
            if progress:
                progress(len(models))

        if len(lambdas):
            self.walk.advance(lambdas, solved)

    def _score(self) -> None:
        if self._unscored and self._metric is not None:
            (models, refit), self._unscored = _joined(self._unscored), []
            scorer = Scorer(self.walk.solver, self._metric)
            gammas = GAMMAS if self._relax else GAMMAS[:1]
            blends = join([models.blend(refit, gamma) for gamma in gammas])
            self._scores.append(scorer(blends).reshape(-1, len(gammas), len(models)).swapaxes(0, 1))

    def scores(self) -> Floats:
        """(gammas, splits, penalties)."""
        self._score()
        return np.concatenate(self._scores, axis=2)

    def release(self) -> None:
        self._score()
        self._walk = self._latest = None

    def explained(self) -> Floats:
        """The share of the null deviance that the full fit explains."""
        deviance = np.concatenate([models.deviance for models, _ in self._full])
        return 1 - deviance / (self.null_deviance or 1.0)

    def converged(self) -> Bools:
        return np.concatenate([models.converged for models, _ in self._full])

    @property
    def latest(self) -> Fits:
        """All the round's models at the last penalty solved."""
        assert self._latest is not None
        return _one(self._latest, len(self._latest[0]) - 1)

    def full_fits(self) -> Fits:
        return _joined(self._full)

    def kept(self, step: int) -> Fits | None:
        """All the round's models at one of the penalties, if they were kept."""
        for models, refit in self._kept:
            if step < len(models):
                return _one((models, refit), step)
            step -= len(models)
        return None
