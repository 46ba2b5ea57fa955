"""Least squares on more rows than columns: one pass over X serves every fold and penalty.

The pass takes the cross-products of [z 1 g y] within each cell. A training set's sum of them is
its whole problem, and a held-out set's gives its squared error as a quadratic form.
"""

from functools import partial

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm import matrix
from foldwise.glm.design import design_width, sort_by_cell, write_design
from foldwise.glm.kernels.on_gram import Points
from foldwise.glm.models import Models
from foldwise.glm.moments import CellTotals, Origin, cell_totals
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import Round
from foldwise.glm.rows import Rows
from foldwise.glm.solvers.base import Solver, onward
from foldwise.glm.solvers.quadratics import Quadratics, StackedTerms, new_hessians
from foldwise.parallel import thread_map

_BLOCK_VALUES = 2**21  # 16 MB: written to the last-level cache, and read back from it.


def _cell_products(rows: Rows, origin: Origin) -> tuple[CellTotals, Floats]:
    width, n_cells = design_width(origin) + 1, origin.round.n_cells
    X = rows.X.tocsr() if matrix.is_sparse(rows.X) else rows.X
    cells, y = origin.round.cells(rows), origin.response(rows)[0][0]
    spans = matrix.spans(len(rows), max(_BLOCK_VALUES // width, 4 * width))
    buffer = np.empty((len(rows) // len(spans) + 1, width))
    products = np.zeros((n_cells, width, width))
    workers = origin.workers if len(buffer) * width**2 > 2**22 else 1

    def accumulate(cell: int) -> None:
        part = block[bounds[cell]]
        with np.errstate(all="ignore"):
            if roots is not None:
                part *= roots[bounds[cell], None]
            if span.start:
                products[cell] += part.T @ part
            else:
                np.matmul(part.T, part, out=products[cell])

    for span in spans:
        order, bounds = sort_by_cell(cells[span], n_cells)
        block = buffer[: len(order)]
        write_design(X[span], order, origin, block)
        block[:, -1] = y[span][order]
        roots = None if rows.weights is None else np.sqrt(rows.weights[span][order])
        thread_map(accumulate, range(n_cells), workers)
    with np.errstate(over="ignore"):
        return cell_totals(rows, origin), products


class GramSolver(Solver):
    def __init__(self, problem: Problem, round: Round, workers: int) -> None:
        super().__init__(problem, round, workers)
        totals, self._cells = problem.shards.total(partial(_cell_products, origin=self.origin))
        p, width = problem.n_columns, self._cells.shape[1]
        if not np.isfinite(self._cells.diagonal(axis1=1, axis2=2)).all():
            problem.refuse_predictors()
        shares = round.train / np.maximum(round.train @ totals.weight, 1e-300)[:, None]
        lines = self._cells.reshape(round.n_cells, -1)
        products = np.empty((round.n_models, width**2))
        thread_map(
            lambda span: np.matmul(shares, lines[:, span], out=products[:, span]),
            matrix.spans(width**2, 2**16),
            workers,
        )
        products = products.reshape(-1, width, width)
        weight = (round.train @ totals.weight)[:, None]
        ones, squares = products[:, p] * weight, products.diagonal(axis1=1, axis2=2) * weight
        self._standardize(totals, (ones[:, :p], squares[:, :p], ones[:, p + 1 : -1]))
        gradient = -self.scaling.gradient_from_shared(products[:, None, None, -1, :-1])[:, :, 0]
        self._start = Points(np.zeros_like(gradient), gradient, products[:, -1:, -1].copy())
        self._products, self._terms = products, StackedTerms(self.scaling)
        self._hessians = self._standardized(self._single_precision_suffices(1, 1, 1))
        self.window = min(max(10**7 // width**2, 4), 100)
        self.restart()

    def _standardized(self, single: bool) -> Floats:
        n_models, size = self._start.coef.shape[::2]
        hessians, products = new_hessians(n_models, size, single), self._products
        thread_map(
            lambda models: self.scaling.hessians_from_shared(products[models], models, hessians),
            matrix.spans(n_models, 2**18 // size**2),
            self.workers,
        )
        return hessians

    def restart(self) -> None:
        self._quadratics = Quadratics(self._hessians, self._start.deviance[:, 0], self.workers)
        self._trail, self._lambdas = self._start, (np.inf, np.inf)

    def _watch_precision(self, least: float) -> None:
        if self._quadratics.hessians.dtype == np.float64:
            return
        coef, deviance = self._trail.coef[:, -1:], self._trail.deviance[:, -1:]
        size = self._start.deviance[0, 0] + self._hessians[0].diagonal() @ coef[0, 0] ** 2
        if not self._single_precision_suffices(size, deviance[0, 0], least):
            self._hessians = self._standardized(single=False)
            self.restart()
            gradient = self._start.gradient + (coef @ self._hessians)[..., : coef.shape[2]]
            self._trail = Points(coef, gradient, deviance)

    def advance(self, lambdas: Floats, tol: Floats, supports: Bools | None = None) -> Models:
        self._watch_precision(lambdas[-1] if supports is None or supports.any() else np.inf)
        terms, ratios = self._terms.within(supports), onward(*self._lambdas, lambdas)
        points, failed = self._quadratics.follow(self._trail, terms, lambdas, ratios, tol)
        self._trail = Points(*(part[:, -2:].copy() for part in points))
        self._lambdas = (self._lambdas[1] if len(lambdas) == 1 else lambdas[-2]), lambdas[-1]
        p, shared = self.problem.n_columns, self.scaling.to_shared(points.coef[:, 2:, None])
        columns = np.arange(p)
        coefs = self._in_original_units(columns, shared[..., :p], shared[..., p])
        return Models(
            columns,
            *coefs,
            np.maximum(points.deviance[0, 2:], 0),
            np.logical_not(failed.any(axis=0)),
        )

    def gradient(self) -> Floats:
        return self._trail.gradient[0, -1:, :-1]

    def squared_errors(self, models: Models) -> Floats | None:
        problem, round, width = self.problem, self.round, self._cells.shape[1]
        rows_are_cheaper = width > max(128, (round.test @ self.scaling.cells.size).mean())
        if rows_are_cheaper and problem.shards.in_memory:
            return None
        p, slopes = problem.n_columns, models.coefs[1:, :, 0]
        shared = np.empty((*slopes.shape[:2], width))
        shared[..., :p], shared[..., -1] = slopes, -1
        shared[..., p] = (
            models.intercepts[1:, :, 0] - problem.response_centre + slopes @ problem.centre
        )
        shared[..., p + 1 : -1] = (
            slopes[..., problem.missing] * self.scaling.mean[1:, None, problem.missing]
        )
        held_out = (round.test @ self._cells.reshape(round.n_cells, -1)).reshape(-1, width, width)
        return np.asarray(np.maximum(np.vecdot(shared @ held_out, shared), 0))
