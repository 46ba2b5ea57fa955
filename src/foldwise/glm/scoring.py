"""Held-out scores of a round's models."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.arrays import Floats, Ints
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

_CHUNK_VALUES, _BLOCK_VALUES = 2**17, 2**20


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
            return np.asarray(
                family.total_deviance(family.prepare(y, float), eta, weights) / weights.sum()
            )
        # Only the order matters to these, and the mean can round distinct values together.
        ranked = metric.is_built_in and metric.name in ("auc", "cindex")
        predictions = eta if ranked else family.mean(eta)
        single = eta.shape[1] == 1
        return metric.score_many(
            y[0] if len(y) == 1 else y, predictions[:, 0] if single else predictions, weights
        )


class _ShardScores:
    """Each split's scores on one shard, times the held-out weight there."""

    def __init__(self, rows: Rows, origin: Origin, models: Models, fills: Floats | None) -> None:
        self._rows, self._origin, self._models, self._fills = rows, origin, models, fills
        self._cells = origin.round.cells(rows)
        self._weights = np.ones(len(rows)) if rows.weights is None else rows.weights

    def _predictors(self, split: int, scored: Ints | None) -> Iterator[Floats]:
        """eta on the `scored` rows (None for all), for a few penalties at a time."""
        rows, models, model = self._rows, self._models, split + 1
        which = slice(None) if scored is None else scored
        height = len(rows) if scored is None else len(scored)
        if models.held_out is None:
            every_column = len(models.columns) == rows.X.shape[1]
            X = matrix.take(rows.X, scored, None if every_column else models.columns)
            if self._fills is not None:
                X = np.where(np.isnan(X), self._fills[model, models.columns], X)
        offset = None if rows.offset is None else rows.offset[:, which]
        for steps in matrix.spans(
            len(models), max(_CHUNK_VALUES // (height * models.coefs.shape[2]), 8)
        ):
            if models.held_out is None:
                eta = matrix.predictors(
                    X, models.intercepts[model, steps], models.coefs[model, steps]
                )
            else:
                eta = models.held_out[split][steps]
                eta = eta if eta.shape[-1] == height else eta[..., which]
            yield eta if offset is None else eta + offset

    def by_metric(self, metric: Metric, split: int, block: slice) -> Floats:
        test = block.start + np.flatnonzero(self._origin.round.test[split][self._cells[block]])
        weight, family = self._weights[test].sum(), self._origin.family
        if weight == 0:
            return np.zeros(len(self._models))
        y, weights = (
            self._rows.y[:, test],
            None if self._rows.weights is None else self._weights[test],
        )
        scores = [
            score_rows(family, metric, y, eta, weights) for eta in self._predictors(split, test)
        ]
        return np.concatenate(scores) * float(weight)

    def by_added_deviance(self, prepared: Any, split: int, _: slice) -> Floats:
        """What a fold adds to the deviance of the training rows (Verweij and van Houwelingen).

        The risk sets within a fold alone are too small to give a stable Cox deviance.
        """
        round, deviance = self._origin.round, self._origin.family.total_deviance
        train, test = round.train[split + 1], round.test[split]
        both, alone = (self._weights * cells[self._cells] for cells in (train | test, train))
        with np.errstate(all="ignore"):
            etas = self._predictors(split, None)
            return np.concatenate(
                [deviance(prepared, eta, both) - deviance(prepared, eta, alone) for eta in etas]
            )


def _weighted_scores(
    rows: Rows, origin: Origin, metric: Metric, models: Models, fills: Floats | None
) -> Floats:
    scores = _ShardScores(rows, origin, models, fills)
    score = partial(scores.by_metric, metric)
    if metric.is_built_in and metric.name == "deviance" and not origin.family.separable:
        score = partial(scores.by_added_deviance, origin.family.prepare(rows.y, float))
    # A user's own metric need not be safe to call from two threads.
    large = len(rows) * len(models) > 2**16
    workers = origin.workers if metric.is_built_in and large else 1
    # Every fold picks its rows from all over X, so they take turns at a block while it is cached.
    in_blocks = metric.is_row_mean and origin.family.separable and models.held_out is None
    height = (
        len(rows) if matrix.is_sparse(rows.X) or not in_blocks else _BLOCK_VALUES // rows.X.shape[1]
    )
    blocks, splits = matrix.spans(len(rows), max(height, 2**13)), range(len(origin.round.splits))
    parts = thread_map(lambda task: score(task[1], task[0]), list(product(blocks, splits)), workers)
    return np.asarray(np.reshape(parts, (len(blocks), len(splits), -1)).sum(axis=0))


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
        self.weights: Floats = solver.round.test.astype(float) @ solver.scaling.cells.weight

    @cached_property
    def _variances(self) -> Floats:
        """Of y within each held-out set; NaN where it is constant."""
        solver = self._solver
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
                return 1 - scores / self._variances[:, None]
            return np.sqrt(scores) if self._name == "rmse" else scores
