"""The paths of a batch of models, each on a working set of columns that changes along it."""

from collections.abc import Iterable

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.glm import matrix
from foldwise.glm.kernels.on_columns import Selection
from foldwise.glm.kernels.subproblem import Terms
from foldwise.glm.scaling import Scaling
from foldwise.glm.solvers.base import LEAST_DEVIANCE, onward
from foldwise.glm.solvers.column_newton import ColumnNewton, Solved, TrainingLoss
from foldwise.glm.solvers.column_store import ColumnStore
from foldwise.glm.solvers.coupled_newton import follow_coupled
from foldwise.glm.solvers.kept_factors import KeptFactors
from foldwise.glm.solvers.trail import Attempt, Trail


class ColumnFit:
    """`trail` holds the last two accepted solutions, and `residuals` those of the last.

    `scored` (models, rows) marks the rows whose linear predictor is wanted.
    """

    def __init__(
        self,
        scaling: Scaling,
        models: slice,
        loss: TrainingLoss,
        scored: Bools,
        order: Ints,
        workers: int,
    ) -> None:
        self._scaling, self._problem, self._order = scaling, scaling.problem, order
        self.models, self.loss, self._workers = models, loss, workers
        intercepts = scaling.starting_intercepts()[models]
        self._shape = *intercepts.shape, len(order)
        no_keys = np.zeros(0, np.int64)
        self.trail = Trail(
            np.full(2, np.inf), no_keys, np.zeros((2, 0)), np.array([intercepts] * 2)
        )
        eta = intercepts[..., None].repeat(loss.weights.shape[2], axis=2)
        with np.errstate(all="ignore"):
            self.start_deviance, self.residuals = loss.deviance(eta), loss.residuals(eta)
        self._scored = np.flatnonzero(np.broadcast_to(scored[:, None], eta.shape))
        self._scored_ends = np.cumsum(scored.sum(axis=1)) * eta.shape[1]
        sparse = matrix.is_sparse(self._problem.rows.X)
        self._factors = KeptFactors(len(eta), loss.family.quadratic, sparse)
        self._pace = np.ones(len(eta))

    def places(self, keys: Ints) -> tuple[Ints, Ints, Ints]:
        """The model, output and column of each of a trail's keys."""
        model, output, rank = np.unravel_index(keys, self._shape)
        return model, output, self._order[rank]

    def _keys(self, wanted: Bools) -> Ints:
        """Every output of the `wanted` columns and of those in use."""
        members = wanted.copy()
        model, _, column = self.places(np.concatenate([self.trail.keys, *self._factors.keys]))
        members[model, column] = True
        ranked = members.take(self._order, axis=1)
        return np.flatnonzero(np.broadcast_to(ranked[:, None], self._shape))

    def _terms(self, selection: Selection, columns: Ints, edges: Ints) -> tuple[Terms, Ints]:
        """The models' penalties end to end, and where each one's coefficients and groups begin."""
        problem, scaling, sizes = self._problem, self._scaling, np.diff(edges) // self._shape[1]
        unit = selection.scale * scaling.response_unit[self.models].repeat(
            sizes.repeat(self._shape[1])
        )
        l2 = problem.columns.l2[columns] / scaling.ridge_divisor[self.models].repeat(np.diff(edges))
        grouped = problem.family.grouped
        groupings = [
            problem.columns.grouping(columns[edge : edge + size], self._shape[1], grouped, False)
            for edge, size in zip(edges.tolist(), sizes.tolist(), strict=False)
        ]
        starts, members, l1 = map(np.concatenate, zip(*groupings, strict=True))
        group_edges = np.cumsum([0, *(len(each[2]) for each in groupings)])
        terms = Terms(starts, members, l1, l2, *scaling.limits(unit, columns))
        return terms, np.column_stack([edges, group_edges])

    def solve(
        self,
        store: ColumnStore,
        wanted: Bools,
        lambdas: Floats,
        tol: Floats,
        *,
        only: bool = False,
        redo: tuple[Attempt, Bools] | None = None,
    ) -> Attempt:
        """The solutions that follow `trail`, on the `wanted` (models, columns).

        Columns already in use join them; with `only`, those are held at zero. `redo` is an earlier
        attempt, and the models for which it must be repeated.
        """
        keys, means = self._keys(wanted), self._scaling.mean[self.models]
        model, output, columns = self.places(keys)
        edges = np.searchsorted(model, np.arange(len(wanted) + 1))
        stored, positions, costs = store.select(model, columns, means)
        scale = self._scaling.scale[self.models].take(model * self._shape[2] + columns)
        owners = model.astype(matrix.INDEX), output.astype(matrix.INDEX)
        selection = Selection(stored, positions, *owners, scale)
        terms, bounds = self._terms(selection, columns, edges)
        if only:
            held = ~wanted[model, columns]
            terms.lower[held] = terms.upper[held] = 0
        # The lasso ends with no more coefficients than rows, but may pass through more.
        largest = min(self.residuals[0].size + 64, store.largest_factor)
        trail = self.trail.continued(keys, lambdas)
        open = np.ones(len(wanted), bool) if redo is None else redo[1]
        with np.errstate(all="ignore"), self._factors.on(keys, edges, largest) as kept:
            newton = ColumnNewton(self.loss, selection, terms, bounds, costs, kept, self._workers)
            before, last = map(newton.point, trail.coefs[:2], trail.intercepts[:2])
            deviance = np.fmax(self.loss.deviance(last.eta), LEAST_DEVIANCE * self.start_deviance)
            share = tol[self.models] ** 2 + store.rounding * np.diff(edges)
            tolerance = share * deviance + 1e-250
            solved: Iterable[Solved]
            if not self.loss.family.separable and 0 < len(keys) <= min(1024, 2**23 // store.height):
                centred = matrix.dense(store.lines(columns, means[0])) - means[0, columns, None]
                lines = centred * scale[:, None]
                solved = follow_coupled(self.loss, lines, terms, last.coef, lambdas, tolerance)
            else:
                ratios = onward(trail.lambdas[0], trail.lambdas[1], lambdas)
                solved = newton.follow((before, last), lambdas, ratios, self._pace, tolerance, open)
            attempt = self._record(trail, solved, store.dtype)
        return attempt if redo is None else attempt.keeping(redo[0], ~open, model)

    def _record(self, trail: Trail, solved: Iterable[Solved], dtype: type) -> Attempt:
        count, (n_models, n_outputs, n_rows) = len(trail.lambdas) - 2, self.residuals.shape
        residuals: Floats = np.empty((count, *self.residuals.shape), dtype)
        converged, scored = np.empty((count, n_models), bool), np.empty((count, len(self._scored)))
        full = np.empty((count, int(self.models.start == 0), n_outputs, n_rows))
        for step, (point, residuals[step], converged[step]) in enumerate(solved):
            trail.coefs[2 + step], trail.intercepts[2 + step] = point.coef, point.intercepts
            scored[step], full[step] = point.eta.take(self._scored), point.eta[: full.shape[1]]
        held_out: list[Floats] = [
            eta.reshape(count, n_outputs, -1) for eta in np.split(scored, self._scored_ends[:-1], 1)
        ]
        deviance = self.loss.of_first().deviance(full)[:, 0] if full.size else np.zeros(0)
        return Attempt(trail, residuals, converged, held_out, deviance)
