"""A penalized GLM near one solution, where it is a linear smoother.

Coefficients that are zero or at a limit stay fixed. The others have the Hessian M = Z'WZ + P,
with Z their standardized columns, W the loss's curvature and P the penalty's. The degrees of
freedom are trace(M^+ Z'WZ), and one Newton step with M predicts the fit without any one row.
"""

from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.errors import InputError
from foldwise.glm import PathValidation, matrix

MOST_COEFFICIENTS = 3000
MOST_VALUES = 2**28


class _Output(NamedTuple):
    """One output's free coefficients: `basis` maps them to those of `columns`, if they differ."""

    columns: Ints
    design: Floats
    ridge: Floats
    basis: Floats | None


class Linearization:
    """The full fit of `solved` at the penalty `lam`, in each output's own unit."""

    def __init__(self, solved: PathValidation, lam: float) -> None:
        self._solved, self._problem = solved, solved.problem
        rows, family = self._problem.rows, self._problem.family
        self.weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        self._strength = lam * self.weights.sum()  # The penalty on the summed loss.
        self.intercept, self.coef = solved.solve(lam)
        self._used = np.flatnonzero(self.coef.any(axis=1))
        _check_size(len(rows) * len(self._used), MOST_VALUES, "values in the columns in use")
        X = matrix.dense(matrix.take(rows.X, None, self._used))
        self._X = np.where(np.isnan(X), solved.fill[self._used], X) if self._problem.impute else X
        self.eta = matrix.linear_predictor(
            self._X, self.intercept, self.coef[self._used], offset=rows.offset
        )
        y = family.prepare(rows.y, float)
        self._ridge_divisor, self._unit = self._response_scales()
        self._gradient = family.residuals(y, self.eta, self.weights) / self._unit[:, None]
        diagonal, shared = family.row_hessians(y, self.eta, self.weights)
        self._curvature = diagonal.T[:, :, None] * np.eye(len(diagonal))  # Rows by K by K.
        if shared is not None:
            self._curvature -= shared.T[:, :, None] * shared.T[:, None, :]
        self._scales = (
            solved.scales if self._problem.penalty.standardize else np.ones(len(self.coef))
        )
        self._outputs = [self._output(k) for k in range(len(self.eta))]
        ends = np.cumsum([0, *(each.design.shape[1] for each in self._outputs)])
        self._spans = [slice(*pair) for pair in pairwise(ends)]
        _check_size(ends[-1], MOST_COEFFICIENTS, "free coefficients")

    def _response_scales(self) -> tuple[float, Floats]:
        problem, rows = self._problem, self._problem.rows
        if not problem.family.quadratic:
            return 1.0, np.ones(len(self.eta))
        y = rows.y if rows.offset is None else rows.y - rows.offset
        y = y - problem.intercept * np.average(y, axis=1, weights=self.weights)[:, None]
        spread = np.sqrt(np.average(y**2, axis=1, weights=self.weights))
        divisor, unit = problem.family.penalty_scales(np.where(spread > 0, spread, 1)[None])
        return float(divisor[0]), unit[0]

    def _output(self, k: int) -> _Output:
        problem, limits, coef = self._problem, self._problem.columns, self.coef[:, k]
        at_limit = np.isclose(coef, [limits.lower, limits.upper], rtol=1e-9, atol=0).any(axis=0)
        columns = np.flatnonzero((coef != 0) & ~at_limit)
        design = self._centred(self._X.take(np.searchsorted(self._used, columns), 1), columns)
        design /= self._scales[columns]
        ridge, basis = self._strength * limits.l2[columns] / self._ridge_divisor, None
        if np.count_nonzero(ridge) > len(design) and not self._has_group_norms:
            basis, ridge = _row_space(design, ridge)
            design = design @ basis
        if problem.intercept:
            design, ridge = np.column_stack([design, np.ones(len(design))]), np.append(ridge, 0)
        return _Output(columns, design, ridge, basis)

    def _centred(self, X: Floats, columns: Ints) -> Floats:
        if self._problem.family.separable:
            return np.asarray(X - self._problem.intercept * self._solved.fill[columns])
        # Cox: the baseline hazard absorbs each stratum's mean among those expected to fail.
        strata, expected = self._problem.rows.y[3].astype(int), self._curvature[:, 0]
        sums = np.zeros((strata.max() + 1, X.shape[1]))
        np.add.at(sums, strata, expected * X)
        totals = np.bincount(strata, expected[:, 0])
        return np.asarray(X - (sums / np.where(totals > 0, totals, 1)[:, None])[strata])

    @property
    def _has_group_norms(self) -> bool:
        penalty = self._problem.columns
        return penalty.l1_ratio > 0 and (penalty.groups is not None or self._problem.family.grouped)

    @cached_property
    def _penalty_hessian(self) -> Floats:
        hessian = np.diag(np.concatenate([each.ridge for each in self._outputs]))
        if not self._has_group_norms:
            return hessian
        penalty, sizes = self._problem.columns, [len(each.columns) for each in self._outputs]
        columns = np.concatenate([each.columns for each in self._outputs])
        outputs = np.repeat(np.arange(len(sizes)), sizes)
        places = np.arange(len(columns)) + self._problem.intercept * outputs
        labels = columns if penalty.groups is None else penalty.groups[columns]
        labels = labels * len(sizes) + (0 if self._problem.family.grouped else outputs)
        values = self.coef[columns, outputs] * self._scales[columns] / self._unit[outputs]
        for label in np.unique(labels):
            own = labels == label
            b, weight = values[own], self._strength * penalty.l1[columns[own][0]]
            # A norm is straight along b, and curves by 1/|b| across it.
            across = np.eye(len(b)) - np.outer(b, b) / (b @ b)
            hessian[np.ix_(places[own], places[own])] += weight * across / np.linalg.norm(b)
        return hessian

    @cached_property
    def _root(self) -> Floats:
        """R with R R' = M^+. M is singular for copied columns, and for the softmax's free shift."""
        hessian, blocks = self._penalty_hessian.copy(), list(enumerate(self._outputs))
        for (k, first), (m, second) in product(blocks, blocks):
            if self._curvature[:, k, m].any():
                weighted = second.design * self._curvature[:, k, m, None]
                hessian[self._spans[k], self._spans[m]] += first.design.T @ weighted
        lengths = np.sqrt(np.maximum(hessian.diagonal(), 1e-300))
        values, vectors = np.linalg.eigh(hessian / lengths / lengths[:, None])
        kept = values > 1e-11 * values.max(initial=0)
        return np.asarray(vectors[:, kept] / np.sqrt(values[kept]) / lengths[:, None])

    @property
    def degrees_of_freedom(self) -> float:
        """For the lasso, the rank of the columns in use. The intercepts count."""
        root = self._root
        return float(root.shape[1] - np.vdot(root, self._penalty_hessian @ root))

    @cached_property
    def _whitened(self) -> Floats:
        """Rows by outputs by rank: Z_i R, so that Z_i M^+ Z_i' is its own square."""
        pairs = zip(self._outputs, self._spans, strict=True)
        return np.stack([each.design @ self._root[span] for each, span in pairs], axis=1)

    @cached_property
    def _variances(self) -> Floats:
        return np.asarray(np.einsum("nkr,nmr->nkm", self._whitened, self._whitened))

    @cached_property
    def leverage(self) -> Floats:
        """For each row, the largest eigenvalue of W_i Q_i, where Q_i = Z_i M^+ Z_i'."""
        products = self._curvature @ self._variances
        leverage = np.einsum("nkk->n", products).copy()
        if len(self.eta) > 1:  # The trace bounds it, and spares most rows the decomposition.
            high = leverage > 0.5
            leverage[high] = np.linalg.eigvals(products[high]).real.max(axis=1)
        return np.asarray(leverage)

    @cached_property
    def _pull(self) -> Floats:
        """(I - W_i Q_i)^-1 g_i: row i's gradient, enlarged by its own hold on the fit."""
        room = (1 + 1e-13) * np.eye(len(self.eta)) - self._curvature @ self._variances
        if len(self.eta) == 1:
            return np.asarray(self._gradient.T[:, :, None] / room)
        return np.linalg.solve(room, self._gradient.T[:, :, None])

    def held_out(self) -> Floats:
        """Outputs by rows: each row's linear predictor from the fit without it."""
        return np.asarray(
            self.eta + (self._variances @ self._pull)[:, :, 0].T * self._unit[:, None]
        )

    def models_without_each_row(self) -> tuple[Floats, Floats]:
        """Intercepts (rows, outputs) and coefficients (rows, columns, outputs)."""
        steps = (self._whitened * self._pull).sum(axis=1) @ self._root.T
        intercepts = np.tile(self.intercept, (len(steps), 1))
        coefs = np.tile(self.coef, (len(steps), 1, 1))
        for k, (each, span) in enumerate(zip(self._outputs, self._spans, strict=True)):
            step = steps[:, span] * self._unit[k]
            slopes = step[:, :-1] if self._problem.intercept else step
            slopes = slopes if each.basis is None else slopes @ each.basis.T
            slopes = slopes / self._scales[each.columns]
            coefs[:, each.columns, k] += slopes
            if self._problem.intercept:
                intercepts[:, k] += step[:, -1] - slopes @ self._solved.fill[each.columns]
        return intercepts, coefs


def _row_space(design: Floats, ridge: Floats) -> tuple[Floats, Floats]:
    """A basis, and its ridge weights: n rows move ridge coefficients in only n directions."""
    shrunk, free = np.flatnonzero(ridge), np.flatnonzero(ridge == 0)
    roots, n = np.sqrt(ridge[shrunk]), len(design)
    basis = np.zeros((len(ridge), n + len(free)))
    basis[shrunk, :n] = np.linalg.qr((design[:, shrunk] / roots).T)[0] / roots[:, None]
    basis[free, n + np.arange(len(free))] = 1
    return basis, np.r_[np.ones(n), np.zeros(len(free))]


def _check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(
            f"In-sample criteria and approximate leave-one-out take at most {limit:,} {what}, and "
            f"this path has {size:,}. Use k folds, or end the path sooner with max_predictors."
        )
