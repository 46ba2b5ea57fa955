"""Proximal Newton steps for a batch of models, each minimised on the columns themselves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.glm import matrix
from foldwise.glm.families import Family
from foldwise.glm.kernels.on_columns import (
    Curvature,
    Point,
    Selection,
    add_columns,
    extrapolate,
    judge_steps,
    minimize_on_columns,
    observe_onward,
)
from foldwise.glm.kernels.subproblem import FACTOR_SIZE, Terms, new_scratch
from foldwise.glm.solvers.base import MAX_NEWTON_STEPS, allowance
from foldwise.parallel import thread_map

Solved = tuple[Point, Floats, Bools]
"""A point, the residuals there, and which models converged."""


@dataclass(frozen=True)
class TrainingLoss:
    """Each model's loss as a function of its eta. Its `weights` (models, 1, rows) sum to 1."""

    family: Family
    y: Any
    offset: Floats | None
    weights: Floats
    n_outputs: int
    #: Whether constants may be added to the linear predictor.
    centred: bool

    def at(self, eta: Floats) -> tuple[Any, Floats, Floats]:
        return self.y, eta if self.offset is None else eta + self.offset, self.weights

    def deviance(self, eta: Floats) -> Floats:
        return self.family.total_deviance(*self.at(eta))

    def of_first(self) -> "TrainingLoss":
        y = self.y[:1] if self.family.quadratic else self.y
        return replace(self, y=y, weights=self.weights[:1])

    def residuals(self, eta: Floats) -> Floats:
        return self.family.residuals(*self.at(eta))


class ColumnNewton:
    """The kernels' view of the working sets. See `minimize_on_columns` for the arguments."""

    def __init__(
        self,
        loss: TrainingLoss,
        selection: Selection,
        terms: Terms,
        bounds: Ints,
        costs: Floats,
        kept: tuple[Floats, Ints, Floats],
        workers: int,
    ) -> None:
        self._loss, self._selection, self._terms, self._bounds = loss, selection, terms, bounds
        self._costs, self._kept = costs, kept
        (n_models, _, n_rows), n_outputs = loss.weights.shape, loss.n_outputs
        size, dtype = len(terms.l2), selection.matrix.values.dtype
        self._curvature = Curvature(
            matrix.aligned_zeros((n_models, n_outputs, n_rows), dtype),
            np.empty((n_models, 0, n_rows), dtype),
            np.empty((n_models, n_outputs, n_outputs)),
            np.empty((size, n_outputs)),
            np.empty(size),
        )
        # A task should outlast the tenth of a millisecond that it takes to wake a thread.
        n_tasks = min(workers, n_models, 1 + size * n_rows // 2**18)
        self._tasks = []
        for models in np.array_split(np.arange(n_models)[::-1].copy(), n_tasks):
            state = matrix.aligned_zeros((n_outputs * (n_rows + 1),), dtype)
            self._tasks.append((models, state, new_scratch(np.diff(bounds[:, 0]).max(), state)))
        #: The models whose row weights are due to be taken afresh.
        self._stale = np.ones(n_models, bool)

    def _reweight(self, eta: Floats, stale: Bools) -> None:
        loss, curvature, identity = self._loss, self._curvature, np.eye(eta.shape[1])
        diagonal, coupling = loss.family.row_hessians(*loss.at(eta))
        models = slice(None) if stale.all() else stale
        curvature.diagonal[models] = diagonal[models]
        totals = curvature.diagonal.sum(axis=2, dtype=float)[..., None]
        if coupling is None:
            curvature.whitening[:] = loss.centred * identity / np.sqrt(totals + 1e-300)
        else:
            if not curvature.coupling.size:
                self._curvature = curvature._replace(coupling=np.zeros_like(curvature.diagonal))
            self._curvature.coupling[models] = coupling[models]
            coupling = self._curvature.coupling.astype(float)
            values, vectors = np.linalg.eigh(totals * identity - coupling @ coupling.mT)
            rounding = max(1e-13, 10 * np.finfo(curvature.diagonal.dtype).eps)
            kept = loss.centred & (values > rounding * totals.max(axis=1))
            inverse_roots = np.where(kept, np.abs(values) ** -0.5, 0.0)
            curvature.whitening[:] = inverse_roots[..., None] * vectors.mT
        if not loss.family.quadratic:
            self._kept[2][stale, FACTOR_SIZE] = 0

    def _newton_step(
        self, point: Point, residuals: Floats, lam: float, tolerance: Floats, pending: Bools
    ) -> tuple[Point, Floats]:
        """The minimum of the quadratic models, and the residuals that they expect there."""
        stale, self._stale = self._stale & pending, self._stale & ~pending
        if stale.any():
            self._reweight(point.eta, stale)
        end = Point(*map(np.empty_like, point)), np.empty_like(residuals)
        problem = self._selection, self._curvature, stale, self._terms, self._bounds, lam
        given = *problem, (point, residuals), end, pending, (tolerance, self._costs), self._kept
        thread_map(
            lambda task: minimize_on_columns(task[0], *given, *task[1:]),
            self._tasks,
            len(self._tasks),
        )
        return end

    def _between(self, start: Point, end: Point, fraction: Floats) -> Point:
        shares = fraction[self._selection.model], fraction[:, None], fraction[:, None, None]
        parts = zip(start, end, shares, strict=True)
        return Point(*(b + (1 - share) * (a - b) for a, b, share in parts))

    def _minimize(self, point: Point, lam: float, tolerance: Floats, open: Bools) -> Solved:
        loss = self._loss
        residuals, failed = loss.residuals(point.eta), np.zeros(len(open), bool)
        rise, modelled, surprise = verdict = np.empty((3, len(open)))
        for iteration in range(MAX_NEWTON_STEPS):
            pending = open.copy()
            goal, expected = self._newton_step(point, residuals, lam, tolerance, pending)
            failed |= pending
            if loss.family.quadratic:
                return goal, expected, ~failed
            found, diagonal = loss.residuals(goal.eta), self._curvature.diagonal
            judge_steps(diagonal, residuals, expected, found, point.eta, goal.eta, verdict)
            # Old weights serve while the surprise that they cause is well within the tolerance.
            self._stale |= open & ~(surprise <= tolerance / 16)
            open = open & ~(failed | (surprise <= tolerance))
            if not open.any():
                return goal, found, ~failed
            target, fraction = goal, np.ones(len(open))
            allowed = allowance(iteration) * modelled + tolerance
            while (overshot := open & ~(rise <= allowed) & (fraction > 1e-9)).any():
                fraction[overshot] *= np.fmin(np.fmax(modelled / rise, 0.1), 0.8)[overshot]
                target = self._between(point, goal, fraction)
                found = loss.residuals(target.eta)
                rise[:] = ((found - residuals) * (goal.eta - point.eta)).sum(axis=(1, 2))
            point, residuals = target, found
        return point, residuals, ~(open | failed)

    def point(self, coef: Floats, intercepts: Floats) -> Point:
        eta = intercepts[..., None].repeat(self._loss.weights.shape[2], axis=2)
        add_columns(self._selection, coef, eta)
        return Point(coef, intercepts, eta)

    def follow(
        self,
        ends: tuple[Point, Point],
        lambdas: Floats,
        onward: Floats,
        pace: Floats,
        tolerance: Floats,
        open: Bools,
    ) -> Iterator[Solved]:
        """Solve at each penalty, starting on the line through the two solutions before it.

        Under squared error the path is linear in the penalty; near separation, in its logarithm.
        `pace` learns the correction for each model.
        """
        before, last = ends
        start, observed = Point(*map(np.empty_like, last)), np.empty(len(pace))
        for lam, ratio in zip(lambdas.tolist(), onward.tolist(), strict=True):
            extrapolate(self._selection, self._terms, before, last, ratio * pace, start)
            solved = self._minimize(start, lam, tolerance, open)
            if ratio and not self._loss.family.quadratic:
                observe_onward(
                    self._curvature.diagonal, before.eta, last.eta, solved[0].eta, observed
                )
                observed /= ratio
                np.copyto(pace, observed, where=open & (np.abs(observed - 1) < 0.1))
            before, last = last, solved[0]
            yield solved
