"""Held-out scores of a round's models."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from foldwise.arrays import Floats
from foldwise.errors import InputError
from foldwise.glm import matrix
from foldwise.glm.families import Binomial, Family, Multinomial
from foldwise.glm.models import Models
from foldwise.glm.moments import Origin
from foldwise.glm.problem import Problem
from foldwise.glm.rows import Rows
from foldwise.metrics import Metric, resolve_metric
from foldwise.parallel import thread_map

if TYPE_CHECKING:
    from foldwise.glm.solvers.base import Solver

_CHUNK_VALUES = 2**17


def check_metric(problem: Problem, metric: Metric) -> None:
    family = problem.family
    if metric.is_built_in and metric.name not in family.metrics:
        raise InputError(
            f"The metric {metric.name!r} does not suit the {family.name} family. "
            f"Use one of {', '.join(family.metrics)}."
        )
    summed = metric.is_row_mean or (metric.is_built_in and metric.name in ("rmse", "r2"))
    if not (summed or problem.shards.in_memory):
        raise InputError(
            f"The metric {metric.name!r} needs a whole fold in memory, but the rows are streamed. "
            f"Use a mean over rows, such as {family.default_metric}."
        )


def score_rows(
    family: Family, metric: Metric, y: Floats, eta: Floats, weights: Floats | None
) -> Floats:
    """The score of each linear predictor in eta (candidates, outputs, rows)."""
    with np.errstate(all="ignore"):
        if (
            metric.is_built_in
            and metric.name == "deviance"
            and not isinstance(family, Binomial | Multinomial)
        ):
            weights = np.ones(y.shape[1]) if weights is None else weights
            return family.total_deviance(family.prepare(y, float), eta, weights) / weights.sum()
        # Only the order matters to these, and the mean can round distinct values together.
        ranked = metric.is_built_in and metric.name in ("auc", "cindex")
        predictions = eta if ranked else family.mean(eta)
        single = eta.shape[1] == 1
        return metric.score_many(
            y[0] if len(y) == 1 else y, predictions[:, 0] if single else predictions, weights
        )


def _weighted_scores(
    rows: Rows, origin: Origin, metric: Metric, models: Models, fills: Floats | None
) -> Floats:
    """Each split's scores on one shard, times the held-out weight there."""
    family, round = origin.family, origin.round
    cells = round.cells(rows)
    columns = None if len(models.columns) == rows.X.shape[1] else models.columns
    all_weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    by_difference = metric.is_built_in and metric.name == "deviance" and not family.separable
    times = family.prepare(rows.y, float) if by_difference else None

    def score(split: int) -> Floats:
        tested = round.test[split][cells]
        test = np.flatnonzero(tested)
        weight = all_weights[test].sum()
        if weight == 0:
            return np.zeros(len(models))
        scored = slice(None) if by_difference else test
        if models.held_out is None:
            X = matrix.take(rows.X, None if by_difference else test, columns)
            if fills is not None:
                X = np.where(np.isnan(X), fills[split + 1, models.columns], X)
        y, weights = rows.y[:, test], None if rows.weights is None else rows.weights[test]
        scores = np.empty(len(models))
        height = len(rows) if by_difference else len(test)
        for steps in matrix.spans(
            len(models), max(_CHUNK_VALUES // (height * models.coefs.shape[2]), 4)
        ):
            if models.held_out is None:
                eta = matrix.predictors(
                    X, models.intercepts[split + 1, steps], models.coefs[split + 1, steps]
                )
            else:
                eta = models.held_out[split][steps][
                    ..., slice(None) if family.separable else scored
                ]
            if rows.offset is not None:
                eta = eta + rows.offset[:, scored]
            if by_difference:
                # Small held-out risk sets are unstable, so a fold is scored by what it adds to the
                # deviance of the training rows (Verweij and van Houwelingen).
                trained = round.train[split + 1][cells]
                with np.errstate(all="ignore"):
                    both, train = (
                        family.total_deviance(times, eta, all_weights * among)
                        for among in (trained | tested, trained)
                    )
                scores[steps] = both - train
            else:
                scores[steps] = weight * score_rows(family, metric, y, eta, weights)
        return scores

    large = len(rows) * len(models) > 2**16 and metric.is_built_in
    return np.array(thread_map(score, range(len(round.splits)), origin.workers if large else 1))


def _response_sums(rows: Rows, origin: Origin) -> Floats:
    y, cells = rows.y[0] - origin.response_centre[0], origin.round.cells(rows)
    weights = 1.0 if rows.weights is None else rows.weights
    return np.array(
        [np.bincount(cells, weights * y**power, origin.round.n_cells) for power in (1, 2)]
    )


class Scorer:
    """Scores the folds of one solver. RMSE and R-squared are derived from sums of squares."""

    def __init__(self, solver: "Solver", metric: Metric) -> None:
        self._solver, self._metric = solver, metric
        self._name = metric.name if metric.is_built_in else None
        self.weights: Floats = solver.round.test @ solver.scaling.cells.weight

    def _variances(self) -> Floats:
        """Of y within each held-out set; NaN where it is constant."""
        solver, cells = self._solver, self._solver.scaling.cells
        if (
            solver.problem.family.quadratic
            and solver.problem.intercept
            and not solver.problem.has_offset
        ):
            sums = np.array([cells.response[:, 0], cells.response_square[:, 0]])
        else:
            sums = solver.problem.shards.total(partial(_response_sums, origin=solver.origin))
        mean, square = sums @ solver.round.test.T / self.weights
        return np.where(square - mean**2 > 1e-13 * square, square - mean**2, np.nan)

    def __call__(self, models: Models) -> Floats:
        """(splits, penalties); NaN where a fold has no score."""
        solver, problem = self._solver, self._solver.problem
        squared = self._name in ("mse", "rmse", "r2") or (
            self._name == "deviance" and problem.family.quadratic
        )
        sums = solver.squared_errors(models) if squared else None
        if sums is None:
            metric = resolve_metric("mse") if squared else self._metric
            sums = problem.shards.total(
                partial(
                    _weighted_scores,
                    origin=solver.origin,
                    metric=metric,
                    models=models,
                    fills=solver.scaling.fill,
                )
            )
        with np.errstate(invalid="ignore", divide="ignore"):
            scores = np.where(self.weights[:, None] > 0, sums / self.weights[:, None], np.nan)
            if self._name == "r2":
                return 1 - scores / self._variances()[:, None]
            return np.sqrt(scores) if self._name == "rmse" else scores
