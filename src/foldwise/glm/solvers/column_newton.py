"""Proximal Newton steps for one model, each minimised on the columns themselves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.glm import matrix
from foldwise.glm.families import Family
from foldwise.glm.kernels.on_columns import extrapolate, judge_step, minimize_on_columns
from foldwise.glm.kernels.operators import Columns, Dense, Sparse
from foldwise.glm.kernels.subproblem import FACTOR_SIZE, Terms, Work, new_scratch
from foldwise.glm.solvers.base import MAX_NEWTON_STEPS, allowance

Solved = tuple[Floats, Floats, bool]
"""A point (see `kernels.on_columns`), the residuals there, and whether it converged."""


@dataclass(frozen=True)
class TrainingLoss:
    """One model's loss as a function of its flat linear predictor. Its weights sum to 1."""

    family: Family
    y: Any
    offset: Floats | None
    weights: Floats
    #: Whether constants may be added to the linear predictor.
    centred: bool

    def at(self, eta: Floats) -> tuple[Any, Floats, Floats]:
        eta = eta.reshape(*eta.shape[:-1], -1, len(self.weights))
        return self.y, eta if self.offset is None else eta + self.offset, self.weights

    def deviance(self, eta: Floats) -> float:
        with np.errstate(all="ignore"):
            return float(self.family.total_deviance(*self.at(eta)))

    def residuals(self, eta: Floats) -> Floats:
        return self.family.residuals(*self.at(eta)).reshape(eta.shape)


class ColumnNewton:
    """The kernels' view of one working set. `kept` is the factor, its order and the memory."""

    def __init__(
        self,
        loss: TrainingLoss,
        selection: tuple[Dense | Sparse, Ints, float],
        scale: Floats,
        terms: Terms,
        kept: tuple[Floats, Ints, Floats],
    ) -> None:
        stored, positions, reading = selection
        size, n_rows, n_outputs = len(terms.l2), len(loss.weights), len(scale)
        self._loss, self._terms, self._eta = loss, terms, slice(size + n_outputs, None)
        self._operator = Columns(
            stored,
            np.concatenate([positions] * n_outputs),
            np.arange(n_outputs).repeat(len(positions)),
            scale.ravel(),
            matrix.aligned_zeros((n_outputs, n_rows)),
            np.empty((0, n_rows)),
            np.empty((size, n_outputs)),
        )
        self._costs = reading, reading * (1.0 if loss.family.quadratic else n_outputs + 0.5)
        self._state = matrix.aligned_zeros((n_outputs * (n_rows + 1),))
        self._work = Work(*kept, *new_scratch(size, len(self._state)))
        self._whitening: Floats = np.empty((0, 0))

    def _reweight(self, eta: Floats) -> None:
        loss = self._loss
        diagonal, coupling = loss.family.row_hessians(*loss.at(eta))
        self._operator.diagonal[:] = diagonal
        totals = diagonal.sum(axis=1)
        if coupling is None:
            self._whitening = np.diag(loss.centred * (totals + 1e-300) ** -0.5)
        else:
            self._operator = self._operator._replace(coupling=coupling)
            values, vectors = np.linalg.eigh(np.diag(totals) - coupling @ coupling.T)
            kept = loss.centred & (values > 1e-13 * totals.max())
            inverse_roots = np.where(kept, np.abs(values) ** -0.5, 0.0)
            self._whitening = np.multiply(inverse_roots[:, None], vectors.T, order="C")
        if not loss.family.quadratic:
            self._work.memory[FACTOR_SIZE] = 0

    def _minimize(self, point: Floats, lam: float, tolerance: float) -> Solved:
        loss, eta, state = self._loss, self._eta, self._state
        residuals = loss.residuals(point[eta])
        for iteration in range(MAX_NEWTON_STEPS):
            reweight = not (loss.family.quadratic and self._whitening.size)
            if reweight:
                self._reweight(point[eta])
            state[: len(residuals)], target = residuals, np.empty_like(point)
            model = self._operator, self._whitening, reweight, self._work, self._terms, lam
            solved = minimize_on_columns(*model, point, state, target, tolerance, self._costs)
            if loss.family.quadratic:
                return target, state[: len(residuals)].copy(), solved
            found, diagonal = loss.residuals(target[eta]), self._operator.diagonal.ravel()
            rise, modelled, surprise = judge_step(
                diagonal, residuals, state, found, point[eta], target[eta]
            )
            if surprise <= tolerance or not solved:
                return target, found, solved
            step, fraction = target - point, 1.0
            while not rise <= allowance(iteration) * modelled + tolerance and fraction > 1e-9:
                fraction *= min(0.8, max(0.1, modelled / rise))
                target = point + fraction * step
                found = loss.residuals(target[eta])
                rise = float((found - residuals) @ step[eta])
            point, residuals = target, found
        return point, residuals, False

    def follow(
        self, before: Floats, last: Floats, lambdas: Floats, onward: Floats, tolerance: float
    ) -> list[Solved]:
        """Solve at each penalty, starting on the line through the two solutions before it."""
        solved = []
        for lam, ratio in zip(lambdas.tolist(), onward.tolist(), strict=True):
            start = np.empty_like(last)
            extrapolate(self._operator, self._terms, before, last, ratio, start)
            solved.append(self._minimize(start, lam, tolerance))
            before, last = last, solved[-1][0]
        return solved
