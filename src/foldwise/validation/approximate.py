"""Approximate leave-one-out for GLM paths (Rad and Maleki 2020), from the full fit alone.

It is exact for squared error while no coefficient changes sign, with the columns' scales and the
penalty on the summed loss held fixed.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.arrays import Floats
from foldwise.curve import Finding
from foldwise.errors import InputError
from foldwise.folds import FoldPlan
from foldwise.folds.plan import Partition
from foldwise.glm import PathValidation, Problem, fit_path, linear_predictor, score_rows
from foldwise.glm.families import Binomial, Multinomial
from foldwise.glm.scoring import check_metric
from foldwise.metrics import Metric
from foldwise.parallel import single_threaded_blas
from foldwise.progress import Progress
from foldwise.validation.linearization import Linearization

# A row that all but fixes a coefficient by itself, such as the only one of its level, is beyond a
# Newton step. A few such rows are really refitted; penalties with more get no score.
HIGH_LEVERAGE = 0.95
MOST_REFITS = 20


class ApproximatePlan(Partition):
    """Leave-one-out, under the name that says that it was not refitted."""

    def __init__(self, n_rows: int) -> None:
        super().__init__(np.arange(n_rows)[None], n_rows)

    @property
    def description(self) -> str:
        return "approximate leave-one-out cross-validation"


class ApproximateValidation(PathValidation):
    """A full fit that also answers for the n fits that it stands in for."""

    def __init__(self, full: PathValidation, plan: FoldPlan) -> None:
        vars(self).update(vars(full), plan=plan)
        self._refits: dict[int, PathValidation] = {}
        self._unscored: list[float] = []

    def score(self, metric: Metric, progress: Progress) -> None:
        """Fill in each row's score, or the pooled score where single rows have none."""
        rows, family = self.problem.rows, self.problem.family
        is_pooled = not (metric.is_row_mean and family.separable)
        self.fold_weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        self.fold_scores = np.full((1, len(rows), len(self.lambdas)), np.nan)
        self.pooled_scores = np.full((1, len(self.lambdas)), np.nan) if is_pooled else None
        Linearization(self, self.lambdas[-1])  # A path that is too large is refused at once.
        for index, lam in enumerate(self.lambdas):
            eta = self.out_of_fold(lam)
            if np.isnan(eta).any():
                self._unscored.append(lam)
            elif self.pooled_scores is not None:
                self.pooled_scores[:, index] = score_rows(family, metric, rows.y, eta, rows.weights)
            else:
                self.fold_scores[0, :, index] = _row_scores(self.problem, metric, eta)
            progress.advance(1 / len(self.lambdas))

    def out_of_fold(self, lam: float, gamma: float = 1.0) -> Floats:
        self._check_data()
        near, rows = Linearization(self, lam), self.problem.rows
        eta = near.held_out()
        for row, refit in self._refitted(near).items():
            if refit is None:
                eta[:, row] = np.nan
                continue
            offset = None if rows.offset is None else rows.offset[:, [row]]
            eta[:, [row]] = linear_predictor(rows.X[[row]], *refit.solve(lam), refit.fill, offset)
        return eta[None]

    def fold_models(self, lam: float, gamma: float = 1.0) -> tuple[Floats, Floats]:
        self._check_data()
        near = Linearization(self, lam)
        intercepts, coefs = near.models_without_each_row()
        for row, refit in self._refitted(near).items():
            intercepts[row], coefs[row] = (np.nan, np.nan) if refit is None else refit.solve(lam)
        return intercepts, coefs

    def _refitted(self, near: Linearization) -> dict[int, PathValidation | None]:
        """The real fit without each row of high leverage; None where those are too many."""
        problem = self.problem
        is_linear = problem.family.quadratic and problem.penalty.l1_ratio == 0
        rows = np.flatnonzero(near.leverage > (1 - 1e-8 if is_linear else HIGH_LEVERAGE)).tolist()
        if len({*rows, *self._refits}) <= MOST_REFITS:
            for row in sorted({*rows} - {*self._refits}):
                weights = np.where(np.arange(len(near.weights)) == row, 0.0, near.weights)
                with suppress(InputError):  # Too few of its class would be left to fit.
                    self._refits[row] = fit_path(_reweighted(problem, weights), self.lambdas)
        return {row: self._refits.get(row) for row in rows}

    def findings(self) -> list[Finding]:
        if not self._unscored:
            return super().findings()
        message = (
            f"At {len(self._unscored)} penalties, the largest being {self._unscored[0]:.4g}, the "
            "model all but interpolates many rows. Approximate leave-one-out cannot be trusted "
            "there, so they have no score. To score them, use folds=10 or folds='loo'."
        )
        return [*super().findings(), Finding("high_leverage", message)]


def _reweighted(problem: Problem, weights: Floats) -> Problem:
    return Problem(
        replace(problem.rows, weights=weights),
        problem.family,
        replace(problem.penalty, max_predictors=None),
        problem.intercept,
        problem.tol(),
        problem.impute,
        problem.labels,
    )


def _row_scores(problem: Problem, metric: Metric, eta: Floats) -> Floats:
    family, y = problem.family, problem.rows.y
    with np.errstate(all="ignore"):
        if metric.name == "deviance" and not isinstance(family, Binomial | Multinomial):
            return np.asarray(family.deviance(y, eta)[0].sum(axis=0))
        mean = family.mean(eta)
    return metric.row_losses(*((y[0], mean[:, 0]) if len(y) == 1 else (y, mean))).ravel()


def approximate_loo(
    problem: Problem,
    plan: FoldPlan,
    metric: Metric,
    lambdas: Any = None,
    *,
    relax: bool = False,
    workers: int = 1,
    progress: Progress | None = None,
) -> PathValidation:
    """`cross_validate_path` for an `ApproximatePlan`, at the cost of one path and its Hessians."""
    check_metric(problem, metric)
    if relax:
        raise InputError(
            "Approximate leave-one-out holds the chosen predictors fixed, which would flatter a "
            "relaxed fit. Use folds=10, or leave out relax."
        )
    if metric.is_built_in and metric.name in ("auc", "cindex"):
        raise InputError(
            f"The {metric.label} cannot be computed on folds of one row, and pooling them biases "
            "it downward. Use folds=10, or metric='deviance'."
        )
    result = ApproximateValidation(fit_path(problem, lambdas, workers=workers), plan)
    with single_threaded_blas():
        result.score(metric, progress or Progress())
    return result
