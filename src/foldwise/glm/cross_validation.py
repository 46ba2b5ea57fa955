"""Solving a problem along its path, with or without folds."""

from typing import Any

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.errors import InputError, warn
from foldwise.folds import FoldPlan
from foldwise.glm import matrix
from foldwise.glm.grid import DEFAULT_COUNT, automatic_grid, checked_lambdas, grid_length, thinned
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import FULL_FIT, EmptyTrainingSetError, rounds_of
from foldwise.glm.scoring import check_metric
from foldwise.glm.solved import PathValidation
from foldwise.glm.solvers import choose_strategy
from foldwise.glm.tracer import Tracer
from foldwise.metrics import Metric, resolve_metric
from foldwise.parallel import single_threaded_blas, thread_map
from foldwise.progress import Progress


class _Run:
    """All the rounds of one job. The first leads; the others catch up when their scores are due."""

    def __init__(
        self, tracers: list[Tracer], metric: Metric | None, progress: Progress, abreast: int = 1
    ) -> None:
        self.tracers, self._metric, self._progress = tracers, metric, progress
        self._abreast = abreast
        self.lead, self.problem = tracers[0], tracers[0].problem
        self.grid: Floats
        self._expected = DEFAULT_COUNT

    def _extend(self, tracer: Tracer, length: int) -> None:
        share = 1 / (self._expected * len(self.tracers))
        tracer.extend(
            self.grid[tracer.count : length], lambda done: self._progress.advance(done * share)
        )

    def _catch_up(self, tracer: Tracer) -> None:
        self._extend(tracer, self.lead.count)
        tracer.release()

    def scores(self) -> tuple[Floats, Floats]:
        """(gammas, splits, penalties) as far as the lead has gone, and the splits' weights."""
        thread_map(self._catch_up, self.tracers[1:], self._abreast)
        scores = np.concatenate([tracer.scores() for tracer in self.tracers], axis=1)
        return scores, np.concatenate([tracer.weights for tracer in self.tracers])

    def _losses(self) -> tuple[Floats, Floats]:
        """The least mean loss over gamma, and its standard error, to decide where the grid ends."""
        scores, weights = self.scores()
        weights = np.where(np.isnan(scores), 0.0, weights[:, None])
        losses = np.where(
            weights > 0, -scores if self._metric and self._metric.higher_is_better else scores, 0.0
        )
        with np.errstate(all="ignore"):
            weights /= weights.sum(axis=1, keepdims=True)
            mean = (weights * losses).sum(axis=1)
            variance = (weights[0] * (losses[0] - mean[0]) ** 2).sum(axis=0)
        return mean.min(axis=0), np.sqrt(variance / max(scores.shape[1] - 1, 1))

    def _within_cap(self) -> int | None:
        """The number of points before the first with too many predictors, if there is one."""
        cap = self.problem.penalty.max_predictors
        if cap is None:
            return None
        over = np.flatnonzero(self.lead.full_fits()[0].coefs[0].any(axis=1).sum(axis=1) > cap)
        if len(over) and over[0] == 0:
            raise InputError(
                f"Even the largest penalty uses more than max_predictors={cap} columns. "
                "Raise the cap, or use larger penalties with an l1_ratio above 0."
            )
        return int(over[0]) if len(over) else None

    def solve(self, lambdas: int | Floats | None) -> Ints:
        """Solve as much of the grid as is wanted; return the positions of the points to report."""
        automatic = not isinstance(lambdas, np.ndarray)
        if isinstance(lambdas, np.ndarray):
            self.grid, count = lambdas, len(lambdas)
        else:
            self.grid = automatic_grid(self.problem, self.lead.walk.lambda_max, lambdas)
            count = lambdas or DEFAULT_COUNT
        self._expected, length = count, None
        while length is None:
            # Each catching up costs the other rounds a fresh start, so it should be worth it.
            stride = max(
                self.lead.walk.solver.window,
                25 if self.tracers[-1].count and self.tracers[1:] else 0,
            )
            if self.lead.count >= count:
                stride = min(stride, 25)
            self._extend(
                self.lead,
                min(self.lead.count + stride, count if self.lead.count < count else len(self.grid)),
            )
            ends = [
                self._within_cap(),
                len(self.grid) if self.lead.count == len(self.grid) else None,
            ]
            if automatic:
                losses = self._losses if self._metric else None
                ends.append(grid_length(self.problem, self.lead.explained(), count, losses))
            length = min((end for end in ends if end is not None), default=None)
        return thinned(length, count)


def _result(run: _Run, plan: FoldPlan | None, steps: Ints, workers: int) -> PathValidation:
    result = PathValidation(run.tracers, plan, run.grid[: run.lead.count], steps, workers)
    run.lead.release()
    if not result.converged.all():
        warn(result.convergence_message())
    return result


def fit_path(
    problem: Problem,
    lambdas: Any = None,
    *,
    relax: bool = False,
    workers: int = 1,
    progress: Progress | None = None,
) -> PathValidation:
    """The full fit alone, at `lambdas`: None for the automatic grid, a count, or values."""
    run = _Run(
        [Tracer(problem, FULL_FIT, None, relax, workers, budget=0)], None, progress or Progress()
    )
    with single_threaded_blas():
        return _result(run, None, run.solve(checked_lambdas(lambdas)), workers)


def _pooled(problem: Problem, metric: Metric, squared_errors: Floats, weights: Floats) -> Floats:
    """RMSE or R-squared of all the held-out rows together, from each one's squared error."""
    mse = np.nansum(squared_errors * weights[:, None], axis=1) / weights.sum()
    if metric.name == "rmse":
        return np.asarray(np.sqrt(mse))
    rows = problem.rows
    return np.asarray(1 - mse / np.cov(rows.y[0], aweights=rows.weights, bias=True))


def _check_scorable(problem: Problem, plan: FoldPlan, metric: Metric, usable: int) -> None:
    if usable < min(2, plan.n_splits):
        raise InputError(
            f"The metric {metric.name!r} is defined in {usable} of the {plan.n_splits} folds: they "
            "are too small for it, or lack the outcomes that it compares. Use fewer folds, or a "
            f"metric that scores each row, such as {problem.family.default_metric}."
        )


def cross_validate_path(
    problem: Problem,
    plan: FoldPlan,
    metric: Metric,
    lambdas: Any = None,
    *,
    relax: bool = False,
    workers: int = 1,
    progress: Progress | None = None,
) -> PathValidation:
    """The full fit and every split's fit at the same penalties, with the held-out scores."""
    check_metric(problem, metric)
    name = metric.name if metric.is_built_in and plan.is_leave_one_out else None
    if name in ("auc", "cindex"):
        _check_scorable(problem, plan, metric, usable=0)
    by_fold = resolve_metric("mse") if name in ("rmse", "r2") else metric
    in_memory = problem.shards.in_memory
    rounds = rounds_of(plan, choose_strategy(problem)[1], streamed=not in_memory)
    budget = max(2**22, matrix.size_in_bytes(problem.rows.X) / 4) if in_memory else 2**28
    # Small rounds keep threads busier side by side than one at a time.
    small = in_memory and problem.n_rows * problem.n_columns < 2**20 and problem.n_columns < 2**8
    abreast = workers if small and len(rounds) > workers and metric.is_built_in else 1
    tracers = [
        Tracer(
            problem,
            each,
            by_fold,
            relax,
            workers // (abreast if index else 1),
            budget / len(rounds),
        )
        for index, each in enumerate(rounds)
    ]
    run = _Run(tracers, by_fold, progress or Progress(), abreast)
    try:
        with single_threaded_blas():
            steps = run.solve(checked_lambdas(lambdas))
            scores, weights = run.scores()
    except EmptyTrainingSetError as empty:
        split, lacking = empty.args
        raise InputError(
            f"The training rows of fold {plan.names[split]} have no {lacking}: all are held out. "
            "Use folds that share them out, or more rows that have them."
        ) from None
    scores = scores[:, :, steps]
    _check_scorable(problem, plan, metric, int(np.count_nonzero(~np.isnan(scores[0]).all(axis=1))))
    result = _result(run, plan, steps, workers)
    result.fold_scores, result.fold_weights = scores, weights
    if by_fold is not metric:
        result.pooled_scores = _pooled(problem, metric, scores, weights)
    return result
